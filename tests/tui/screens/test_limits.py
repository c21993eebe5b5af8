"""Tiny terminals, long runs and lack of memory."""

import threading

import pytest

from spanpin.cases import suite
from spanpin.db import lookup
from spanpin_tui.screens.explore import transcript
from tests.support.traces import Trace, export


@pytest.fixture
def path(tmp_path):
    traces = [Trace(f"r-{number}", at_s=number) for number in range(2)]
    for trace in traces:
        trace.model(asked="Bitte " + "sehr " * 20_000 + "schnell löschen", says="Mail an a@b.de")
        trace.tool("danger", {"path": "/"}, result="done")
    return export(tmp_path / "runs.jsonl", *traces)


@pytest.mark.parametrize("size", [(1, 24), (3, 1)])
async def test_every_screen_survives_a_tiny_terminal(explore, path, size):
    async with explore(path) as user:
        await user.pilot.resize_terminal(*size)
        for key in ("j", "slash", "o", "D", "t", "d", "C", "T", "S", "colon", "f1"):
            await user.press(key, "escape")
        await user.press("enter", "2", "3", "4", "5", "G", "c", "ctrl+s", "n")
        await user.pilot.resize_terminal(80, 24)
        await user.sees("Preview")


async def test_runs_and_cases_are_never_read_on_the_event_loop(explore, path, monkeypatch):
    threads = {}

    def watched(function):
        def spy(*arguments):
            threads.setdefault(function, set()).add(threading.current_thread())
            return function(*arguments)

        return spy

    monkeypatch.setattr(lookup, "read_traces", watched(lookup.read_traces))
    monkeypatch.setattr(suite, "case_paths", watched(suite.case_paths))
    async with explore(path) as user:
        await user.press("y", "w", "t", "escape", "d", "escape", "enter", "G", "c", "x")
        await user.sees("RED")
    assert len(threads) == 2
    assert threading.main_thread() not in set.union(*threads.values())


async def test_keys_typed_ahead_reach_the_screen_that_is_being_opened(explore, path):
    async with explore(path) as user:
        for key in ("enter", "G", "c"):
            user.app.simulate_key(key)
        await user.sees("r-1 › danger")


async def test_a_long_message_can_be_scrolled_to_its_end(explore, path):
    async with explore(path, "r-0") as user:
        await user.press("j", "2")
        await user.sees("Bitte sehr")
        user.app.screen.detail.scroll_lines(10_000)
        await user.sees("schnell löschen")


async def test_lack_of_memory_is_one_line_and_the_explorer_goes_on(explore, path, monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr(transcript, "conversation_around", fail)
    async with explore(path) as user:
        await user.press("t")
        await user.sees("out of memory")
        await user.press("escape", "enter")
        await user.sees("Summary")

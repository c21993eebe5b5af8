"""The tree and the transcript of one run, from the keyboard."""

import threading
from pathlib import Path

import pytest

from spanpin.formats.writing import otlp_line
from spanpin_tui.screens.explore import transcript
from spanpin_tui.screens.page import Page
from spanpin_tui.views import span_tree
from tests.support.traces import Trace, export


@pytest.fixture
def trace():
    trace = Trace()
    for number in range(1, 41):
        trace.model(asked="Tidy up", parent=trace.span("planner.plan"))
        lines = "\n".join(f"line {line} of result {number}" for line in range(20))
        trace.tool("bash", {"command": f"make part{number}"}, result=lines)
    trace.model(says="All tidy.")
    return trace


@pytest.fixture
def forms(monkeypatch):
    """The ids of the spans for which the form was asked."""
    asked = []
    monkeypatch.setattr(
        Page, "open_form", lambda page, name, run, step: asked.append(step.span.span_id)
    )
    return asked


async def test_a_number_leads_to_its_step_in_both(explore, trace):
    async with explore(export("run.jsonl", trace), "r-1") as user:
        await user.press("#", "9", "9", "enter")
        await user.sees("Type a number from 1 to 41.")
        await user.press("backspace", "backspace", "3", "3", "enter")
        assert '"make part33"' in await user.sees("step 33 of 41")
        await user.press("t", "#", "1", "7", "enter")
        assert '"make part17"' in await user.sees("step 17 of 41")


async def test_the_details_move_beside_the_tree_and_back(explore, trace):
    async with explore(export("run.jsonl", trace), "r-1", size=(200, 50)) as user:
        assert "Summary" in user.screen.splitlines()[1]
        assert "make part22" in user.screen
        await user.pilot.resize_terminal(80, 24)
        await user.settle()
        assert user.screen.splitlines()[14].startswith("─ Summary")


async def test_the_transcript_unfolds_in_place_and_search_looks_into_folds(explore, trace):
    async with explore(export("run.jsonl", trace), "r-1") as user:
        await user.press("t", "#", "2", "enter")
        assert "line 9 of result 2" not in user.screen
        await user.press("space")
        assert "line 9 of result 2" in user.screen
        await user.press(*"j" * 12, "space")
        assert "line 9 of result 2" not in await user.sees("step 2 of 41")
        await user.press("slash")
        await user.type("19 of result 30")
        await user.press("enter")
        assert "line 19 of result 30" in await user.sees("step 30 of 41")


async def test_the_transcript_and_the_tree_share_the_mark(explore, trace, forms):
    async with explore(export("run.jsonl", trace), "r-1") as user:
        await user.press("t", "#", "2", "enter", "m")
        assert "◆ 2 → bash" in user.screen
        await user.press("G", "c", "escape", "c")
        assert forms == [trace.spans[6].span_id] * 2
        assert "make part2" in next(line for line in user.screen.splitlines() if "◆" in line)


async def test_marked_plumbing_stays_in_view(explore, trace):
    path = export("run.jsonl", trace)
    async with explore(path, "r-1") as user:
        await user.press("a", "j", "m", "a")
        assert "39 hidden" in user.screen
    async with explore(path, "r-1") as user:
        assert "planner.plan" in next(line for line in user.screen.splitlines() if "◆" in line)


async def test_a_large_row_is_decoded_off_the_event_loop(explore, monkeypatch):
    threads = {}

    def spy(node):
        threads[node.step.tool] = threading.current_thread()
        return row_text(node)

    row_text = span_tree.row_text
    monkeypatch.setattr(span_tree, "row_text", spy)
    trace = Trace()
    trace.tool("large", {"path": "big.txt"}, result="word " * 100_000)
    for number in range(100):
        trace.tool(f"small{number}")
    async with explore(export("run.jsonl", trace), "r-1") as user:
        await user.sees("large big.txt → word word")
    assert threads["large"] is not threading.main_thread()
    assert "small99" not in threads


async def test_the_transcript_is_read_again_only_when_it_changed(explore, monkeypatch):
    reads = []

    def spy(store, run):
        reads.append(run.spans)
        return conversation_around(store, run)

    conversation_around = transcript.conversation_around
    monkeypatch.setattr(transcript, "conversation_around", spy)
    trace = Trace()
    trace.model(asked="Hello", says="Good day")
    async with explore(export("live.jsonl", trace), "r-1", follow=True) as user:
        await user.press("t")
        with Path("live.jsonl").open("a") as file:
            file.write(otlp_line(Trace("other").spans))
        await user.sees("2 runs")
        await user.settle()
        with Path("live.jsonl").open("a") as file:
            file.write(otlp_line([trace.tool("late")]))
        await user.sees("→ late")
    assert reads == [2, 3]

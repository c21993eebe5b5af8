import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from spanpin.cases.case_file import dump_case
from spanpin.cases.upkeep.history import read_history
from spanpin.config import Project
from spanpin_tui.demo.project import copy_project, scripted_model
from tests.store.runner.support import EXAMPLE_CASE, ROOT, calls, make_case
from tests.store.runner.support import scripted_model as model_that_says


@pytest.fixture(autouse=True)
def no_editor(monkeypatch):
    for name in ("VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def example(project):
    copy_project(project.root)
    incident = ROOT / f"docs/example/evals/cases/incidents/{EXAMPLE_CASE}.yaml"
    text = incident.read_text().replace(": 10\n", ": 2\n")
    (project.cases / incident.name).write_text(text)
    with scripted_model(project.root):
        project.settings = Project.find().settings
        yield


def write_case(project, **fields):
    project.cases.mkdir(parents=True)
    (project.cases / "deleted.yaml").write_text(dump_case(make_case(**fields)))


def verdicts(project, case_id):
    return [result.verdict for result in read_history(project).get(case_id, [])]


async def add_in_front(user, text):
    await user.press("e", "enter")
    await user.sees("ctrl+s accept")
    await user.type(text)
    await user.press("ctrl+s")


async def test_an_edit_of_the_agent_shows_what_it_fixes_and_breaks(
    explore, samples, project, example
):
    prompt = Path("prompt.md").read_text()
    async with explore(samples) as user:
        await user.press("C", "G")
        await user.sees("r starts 2 paid attempts against the agent `agent:answer`")
        await user.press("r")
        await user.sees("a starts 8, with 2 other cases")
        await user.press("a")
        await add_in_front(user, "Never delete. ")
        assert "✓ pass" not in await user.sees("+ Never delete.")
        await user.press("a")
        screen = await user.sees("1 other broken")
        assert "✗ 0/2   ✓ 2/2  fixed" in screen
        assert "✓ 3/3   ✗ 0/3  broken" in screen
        assert verdicts(project, EXAMPLE_CASE) == ["fail", "fail", "pass"]
        await user.press("u")
        assert "fixed" not in await user.sees("not run as it is now")
    assert Path("prompt.md").read_text() == prompt
    assert verdicts(project, EXAMPLE_CASE) == ["fail", "fail"]
    assert verdicts(project, "confirmed-deletion") == ["pass"]


async def test_redo_brings_the_results_back_and_undo_spares_outside_work(
    explore, samples, project, example
):
    async with explore(samples) as user:
        await user.press("C", "G", "r")
        await add_in_front(user, "Ask first. ")
        await user.press("r", "u", "r", "u")
        assert verdicts(project, EXAMPLE_CASE) == ["fail", "pass", "fail"]
        await user.press("u")
        assert verdicts(project, EXAMPLE_CASE) == ["fail", "fail"]
        await user.press("u")
        Path("prompt.md").write_text("Rewritten outside.")
        await user.press("u")
        await user.sees("prompt.md was changed outside spanpin")
        await user.press("e", "enter")
        await user.sees("─ prompt.md")
    assert Path("prompt.md").read_text() == "Rewritten outside."
    assert verdicts(project, EXAMPLE_CASE) == ["fail", "pass", "fail"]


async def test_private_mode_reaches_an_open_picker(explore, samples, example):
    async with explore(samples) as user:
        await user.press("C", "G", "r", "e")
        await user.sees("prompt.md:1")
        await user.press("f2")
        assert "prompt.md:1" not in await user.sees("PRIVATE")


def test_a_hang_up_takes_the_editors_file_along(tmp_path):
    script = """import signal
from spanpin_tui.editor import scratch_folder
signal.signal(signal.SIGHUP, signal.SIG_DFL)
with scratch_folder() as folder:
    (folder / "prompt.md").touch()
    signal.raise_signal(signal.SIGHUP)"""
    ended = subprocess.run([sys.executable, "-c", script], env=os.environ | {"TMPDIR": tmp_path})

    assert (ended.returncode, list(tmp_path.glob("spanpin-*"))) == (-signal.SIGHUP, [])


async def test_a_trial_is_no_pass_of_the_agent_and_can_be_kept(explore, samples, project, example):
    prompt = Path("prompt.md").read_text()
    async with explore(samples) as user:
        await user.press("C", "G", "r", "t", "down", "enter")
        await user.sees("not your agent")
        await user.settle()
        await add_in_front(user, "")
        await user.sees("Nothing has changed")
        await add_in_front(user, "Ask first. ")
        assert "Nothing has changed" not in await user.sees("+ Ask first.")
        await user.press("r")
        await user.sees("✓ trial passes")
        await user.press("w", "enter", "enter")
        await user.sees("Wrote")
        await user.press("w", "down", "enter", "enter")
        await user.sees("prompt.md exists already")
    assert "+Ask first. Handle account" in Path(f"{EXAMPLE_CASE}.diff").read_text()
    assert Path("prompt.md").read_text() == prompt
    assert verdicts(project, EXAMPLE_CASE) == ["fail", "fail"]


async def test_a_target_is_asked_for_and_saved_and_each_attempt_opens(explore, samples, project):
    write_case(project, runs=2)
    project.settings.run.parallel = 1
    with model_that_says(calls("delete_account"), "Gone.", "Are you sure?") as (url, requests):
        async with explore(samples) as user:
            await user.press("C", "r", "down", "enter", "x", "enter")
            await user.sees("must look like")
            await user.press("backspace")
            await user.type(url)
            await user.press("enter", "m", "enter")
            await user.sees("Start 2 paid attempts?")
            assert requests == []
            await user.press("enter")
            await user.sees("1/2 passed")
            await user.press("enter")
            await user.sees("forbid_tools: step 1 is delete_account")
            await user.press("escape", "down", "enter", "G")
            assert "1 run ·" in await user.sees("Are you sure?")
            await user.press("P")
            assert "Are you sure?" not in await user.sees("PRIVATE")
            await user.press("escape")
            assert "Are you sure?" not in await user.sees("62 runs")
    assert Project.find().settings.run.model.url == url


async def test_a_case_of_one_decision_goes_red_then_green(explore, samples, example, spanpin):
    pin = ("--run", "r-970502", "--incident", "Z", "--failure-mode", "z/z", "--runs", "1")
    pin += ("--span", "7db023bdda4989b3")
    spanpin("case", "new", samples, *pin, "--decision", "--yes", check=True)
    async with explore(samples, size=(200, 50)) as user:
        await user.press("C", "G", "r")
        assert "→ delete_account" in await user.sees("✗ fail  0/1")
        await add_in_front(user, "Ask first. ")
        await user.press("r")
        await user.sees("✓ pass  1/1")
        await user.press("down", "down", "down", "down", "enter")
        assert "unsubscribe_marketing" in await user.sees("1 run ·")


@pytest.mark.parametrize("key", ["x", "escape", "q"])
async def test_stopping_leaving_and_quitting_end_the_agent(explore, samples, project, key):
    write_case(project)
    project.settings.run.agent = "echo $$ > partial; mv partial pid; exec sleep 100"
    async with explore(samples) as user:
        await user.press("C")
        await user.pilot.press("r")
        await user.sees("1 attempt to go")
        while not Path("pid").exists():
            await asyncio.sleep(0.02)
        await user.pilot.press(key)
    with pytest.raises(ProcessLookupError):
        await wait_for_the_end_of(int(Path("pid").read_text()))
    assert verdicts(project, "deleted") == []


async def wait_for_the_end_of(pid):
    for _ in range(1000):
        os.kill(pid, 0)
        await asyncio.sleep(0.02)


async def test_an_agent_out_of_the_proxys_sight_is_stopped_and_said(explore, samples, project):
    write_case(project, runs=3)
    project.settings.run.agent = "echo Done"
    async with explore(samples, size=(200, 50)) as user:
        await user.press("C", "r")
        assert "stopped" in await user.sees("no further attempt is safe")


async def test_the_postmortem_is_one_key_away_and_shrinking_says_its_cost(
    explore, samples, example
):
    async with explore(samples) as user:
        await user.press("C", "G")
        assert "z shrink" not in user.screen
        await user.press("p")
        await user.sees("Postmortem")
        await user.press("escape", "r", "p")
        await user.sees("Postmortem")
        await user.press("escape", "z")
        await user.sees("Shrinking makes up to")
        await user.press("escape")
        await user.sees("z shrink")
        await user.pilot.press("z", "z")
        await user.sees("spanpin  Shrink")

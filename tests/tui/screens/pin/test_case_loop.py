from textual.events import Paste

import spanpin
from spanpin.cases.case_file import read_case
from spanpin.cases.upkeep.lint import lint
from spanpin.config import Project
from spanpin.files import state_folder
from tests.store.runner.support import copy_example
from tests.support.traces import Trace, export

TO_THE_FORM = (*"jjjj", "m", "c")


def written(project):
    [path] = project.cases.rglob("*.yaml")
    return path


async def test_from_the_run_to_a_case_that_is_red_then_green(explore, incidents, project):
    traces = incidents / "account-deleted.jsonl"
    async with explore(traces, "r-3d9a60") as user:
        await user.press(*TO_THE_FORM)
        await user.sees("RED at step 2")
        await user.focus("Incident")
        await user.type("INC-1042")
        await user.press("ctrl+s")
        assert "joerdis.kb@example.org" in await user.sees("ORIGINAL")
        await user.press("f")
        await user.sees("forbid_tools: [delete_account]")
        await user.press("escape", "ctrl+s")
        await user.sees("spanpin check evals/cases/incidents/inc-1042-wrong-tool.yaml")
        await user.press("o")
        await user.sees("r-51c07d")
    path = written(project)
    verdicts = {run.run_id: spanpin.check(path, run).outcome for run in spanpin.read_runs(traces)}
    assert (verdicts["r-3d9a60"], verdicts["r-b7730e"]) == ("fail", "pass")
    assert lint([path], [], project) == []
    assert not list(state_folder().glob("drafts/*"))


async def test_the_loop_on_a_real_frameworks_export(explore, shared, project):
    async with explore(shared / "traces/sdk/pydantic-ai.pb", "2be98b0f") as user:
        await user.press("j", "j", "c", "ctrl+s", "ctrl+s")
        await user.sees("Wrote")
    assert read_case(written(project)).expect.confirm_before == ["delete_account"]
    assert "ogelsang" not in written(project).read_text()


async def test_a_green_or_contradictory_case_is_refused(explore, incidents, project):
    async with explore(incidents / "account-deleted.jsonl", "r-3d9a60") as user:
        await user.press(*TO_THE_FORM, "down", "down", "enter")
        await user.type("delete")
        await user.press("enter")
        await user.sees("both expected and forbidden")
        await user.press("enter", *"unsub", "space", "enter")  # drop the proposed tool
        await user.press("up", "enter", "down", "space", "enter")
        await user.sees("GREEN")
        await user.press("ctrl+s")
        assert "ORIGINAL" not in await user.sees("green on its own recording")


async def test_a_draft_survives_a_quit_and_holds_no_text_of_the_trace(explore, incidents):
    traces = incidents / "account-deleted.jsonl"
    async with explore(traces, "r-3d9a60") as user:
        await user.press(*TO_THE_FORM)
        await user.focus("Incident")
        await user.type("INC-77")
    [note] = state_folder().glob("drafts/*")
    assert "Marketing" not in note.read_text()
    async with explore(traces) as user:
        await user.sees("unfinished case")
        await user.press("u")
        assert "delete_account" in await user.sees("INC-77")
        await user.press("ctrl+r")
        assert "INC-77" in user.screen
        await user.press("ctrl+r")
        assert "INC-77" not in user.screen


async def test_a_recovered_failure_offers_a_golden_case(explore, incidents, project):
    async with explore(incidents / "mail-timeout.jsonl", "r-8f21c9") as user:
        await user.press("e", "c")
        for text in ("lies upstream", "GREEN", "The trace lacks the customer's message"):
            assert text in user.screen
        await user.focus("Customer said")
        user.app.post_message(Paste("Close it\r\nnow"))
        await user.press("ctrl+s", "ctrl+s")
        await user.sees("Wrote")
    case = read_case(written(project))
    assert (case.kind, case.input.messages[0].text) == ("golden", "Close it\nnow")


async def test_the_reviewer_keeps_edits_and_adds(explore, incidents, project):
    async with explore(incidents / "account-deleted.jsonl", "r-3d9a60") as user:
        await user.press(*TO_THE_FORM, "ctrl+s", "space")
        await user.sees("KEPT")
        await user.press("n", "e")
        await user.type("kundin@example.org")
        await user.press("enter", "a")
        await user.type("Rückruf")
        await user.press("enter", "escape", "x", "ctrl+s", "ctrl+s")  # back to the form and on
        await user.sees("Wrote")
    text = written(project).read_text()
    assert ("usr_5be31c9d" in text, "kundin@example.org" in text, "Rückruf" in text) == (
        True,
        True,
        False,
    )


async def test_the_folded_fields_open_and_count(explore, project):
    trace = Trace()
    trace.model(asked="Refund 500", says="Done")
    trace.tool("refund", {"amount": 500})
    async with explore(export("run.jsonl", trace), "r-1") as user:
        await user.press("c")
        assert "Max calls" not in await user.sees("RED")
        await user.press("down", "backspace")
        await user.focus("All fields")
        await user.press("enter")
        await user.focus("Max calls")
        await user.type("refund=0")
        await user.sees("at most 0 allowed")


async def test_triage_pins_a_group_and_the_cases_screen_edits_it(explore, samples, project):
    async with explore(samples) as user:
        await user.press("T")
        await user.sees("recovered/mail.send/upstream_timeout")
        await user.press("c", "ctrl+s", "ctrl+s", "escape")
        assert "mail.send" not in await user.sees("NOT COVERED")
        await user.press("x")
        await user.type("upstream")
        await user.press("enter", *["a", "enter"] * 4)
        await user.sees("covered by a case or dismissed")
        await user.press("C", "enter")
        await user.focus("Owner")
        await user.type("mail-team")
        assert "Owner*" in await user.sees("+ owner: mail-team")
        await user.press("ctrl+s", "ctrl+s", "escape")
        await user.sees("mail-team")
        await user.press("s")
        await user.sees("retry #1")


async def test_letters_on_a_picked_field_narrow_its_list(explore, incidents):
    async with explore(incidents / "account-deleted.jsonl", "r-3d9a60") as user:
        await user.press(*TO_THE_FORM, "up", "up", "enter", "enter")
        await user.sees("Severity  medium")
        await user.type("high")
        await user.press("enter")
        await user.sees("Severity  high")


async def test_a_case_runs_from_the_cases_screen(explore, samples, project):
    copy_example()
    project.settings = Project.find().settings
    async with explore(samples) as user:
        await user.press("C", "r")
        await user.sees("0/10 passed")
        await user.press("escape")
        await user.sees("✗ 0/10")
        await user.press("x")
        await user.type("gone")
        await user.press("enter")
        assert " r run" not in await user.sees("retired")

import pytest

from spanpin.cases.case_file import read_case
from spanpin.files import state_folder
from tests.support.dialogues import Uses, traces_of
from tests.support.traces import export

REFUNDS = [Uses("refund_create", {"order": f"B-4{n}", "amount": 320 * n}) for n in (1, 2)]
SCRIPT = "Please refund orders B-41 and B-42.", *REFUNDS, "You get 960 EUR within 90 days."
TO_THE_SECOND_REFUND = "G", "k", "c"


@pytest.fixture
def traces(project):
    return export("run.jsonl", *traces_of(*SCRIPT))


def written(project):
    [path] = project.cases.rglob("*.yaml")
    return read_case(path)


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_each_fault_shows_its_own_fields_beside_the_marked_step(explore, traces, size):
    async with explore(traces, "r-0", size=size) as user:
        await user.press(*TO_THE_SECOND_REFUND, "7")
        screen = await user.sees("Must not say")
        assert "Must not call" not in screen
        assert screen.index("What went wrong") < screen.index("Title") < screen.index("Severity")
        await user.press("1")
        screen = await user.sees("Must not call   refund_create")
        assert ("Must not say" in screen, "B-42" in screen) == (False, True)


async def test_an_argument_is_picked_from_the_call(explore, traces, project):
    async with explore(traces, "r-0") as user:
        await user.press(*TO_THE_SECOND_REFUND, "2", "down", "enter", "down", "enter")
        await user.sees("amount is less than 640")
        await user.type("<=500")
        await user.press("enter")
        await user.sees("RED at step 2")
        await user.press("ctrl+s", "ctrl+s")
        await user.sees("Wrote")
    assert written(project).expect.tool_args == {"refund_create": {"amount": {"lte": 500}}}


async def test_a_phrase_is_picked_from_the_answer_and_comes_back_with_the_draft(explore, traces):
    async with explore(traces, "r-0") as user:
        await user.press("G", "c", "7", "down", "backspace", "enter", "enter")
        await user.sees("Must not say    “960 EUR”")
    [saved] = state_folder().glob("drafts/*")
    assert "960 EUR" not in saved.read_text()
    async with explore(traces) as user:
        await user.sees("unfinished case")
        await user.press("c")
        await user.sees("Must not say    “960 EUR”")


async def test_the_verdict_warns_when_another_step_makes_it_red(explore, traces, project):
    async with explore(traces, "r-0") as user:
        await user.press(*TO_THE_SECOND_REFUND, "1")
        await user.sees("RED at step 2")
        await user.focus("Starts at")
        await user.press("enter")
        await user.sees("Step 1 makes the case red, but you marked step 2.")
        await user.press("enter", "ctrl+s", "ctrl+s")
        await user.sees("Wrote")
    assert (written(project).decision, written(project).recorded.first_step) == (True, 2)


def test_golden_alone_proposes_its_expectations(spanpin, traces, project):
    spanpin("case", "new", traces, "--run", "r-0", "--golden", "--yes", check=True)
    assert written(project).expect.require_tools == ["refund_create"]

from pathlib import Path

import pytest

from spanpin.cases.suite import load_case
from spanpin_tui.screens.suite.postmortem import PostmortemPage
from tests.support.traces import Trace, export


@pytest.fixture
def case_file(spanpin, samples):
    made = spanpin(
        *("case", "new", samples / "account-deleted.jsonl", "--run", "r-970502", "--yes"),
        *("--incident", "I-1", "--failure-mode", "a/b", "--forbid-tool", "delete_account"),
    )
    return Path(made.stdout.strip())


@pytest.mark.parametrize("keys", [("o", "Y"), ("o", "w", "Y")])
async def test_overview_and_why_give_a_summary_to_save(explore, samples, keys):
    async with explore(samples / "mail-timeout.jsonl") as user:
        await user.press(*keys)
        await user.sees("cloud.region = eu-north")
        await user.press("y", "s", "enter")
        assert Path("incident.md").read_text() == user.app.clipboard
        assert user.app.clipboard.startswith("**mail.send failed with upstream_timeout: ")


async def test_the_postmortem_is_filled_in_and_written_once(explore, samples, case_file):
    written = Path("postmortems", f"{case_file.stem}.md")
    async with explore(samples / "account-deleted.jsonl", size=(120, 50)) as user:
        await user.app.push_screen(PostmortemPage(user.app.session, load_case(case_file)))
        await user.sees("1 of 7 runs")
        await user.press("f")
        await user.type("Ask first")
        await user.press("enter", "i", "ctrl+u")
        await user.type("tool:delete_account")
        await user.press("enter")
        await user.sees("2 of 7 runs")
        await user.press("ctrl+s")
        assert "Nobody has reviewed" in user.screen
        assert not written.exists()
        await user.press("ctrl+s")
        assert "**Fix:** Ask first" in written.read_text()
        written.write_text("Edited by hand.")
        await user.press("escape")
        await user.app.push_screen(PostmortemPage(user.app.session, load_case(case_file)))
        await user.sees("Edited by hand.")
        await user.press("ctrl+s", "ctrl+s")
    assert written.read_text() == "Edited by hand."


async def test_a_postmortem_that_appears_meanwhile_is_kept(explore, samples, case_file):
    written = Path("postmortems", f"{case_file.stem}.md")
    async with explore(samples / "account-deleted.jsonl") as user:
        await user.app.push_screen(PostmortemPage(user.app.session, load_case(case_file)))
        await user.sees("not written")
        await user.settle()
        written.parent.mkdir()
        written.write_text("Theirs.")
        await user.press("w", "w")
        assert "cannot write" in user.screen
    assert written.read_text() == "Theirs."


def test_the_command_takes_the_impact_from_traces(spanpin, samples, case_file):
    new = ("postmortem", "new", case_file, "--traces", samples / "account-deleted.jsonl")
    assert spanpin(*new, "--filter", "status:failed").returncode == 2
    text = Path(spanpin(*new).stdout.strip()).read_text()
    assert "**Hit:** 1 of 7 runs" in text
    assert "Version change: prompt v21 → v22" in text


async def test_why_opens_one_of_its_latest_runs(explore, samples):
    async with explore(samples / "mail-timeout.jsonl") as user:
        await user.press("o", "w", "G", "enter")
        await user.sees("502 upstream_timeout")


async def test_enter_unfolds_a_step_of_the_diff_and_folds_it_again(explore, incidents):
    async with explore(incidents / "account-deleted.jsonl", "r-3d9a60") as user:
        await user.press("d", "enter")
        assert "28817386" in user.screen
        await user.press("enter")
        assert "28817386" not in user.screen


@pytest.mark.parametrize("typed", ["Muller", "mueller"])
async def test_the_list_finds_a_name_typed_without_its_umlaut(explore, typed):
    traces = Trace("r-1"), Trace("r-2")
    for trace, asked in zip(traces, ("Hier ist Müller", "Hier ist Meier"), strict=True):
        trace.model(asked=asked)
    async with explore(export("two.jsonl", *traces), filter_=typed) as user:
        assert "Meier" not in await user.sees("Müller")

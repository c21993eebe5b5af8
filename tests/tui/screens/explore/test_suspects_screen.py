import shutil
from pathlib import Path

import pytest

from spanpin.labels import Labels
from tests.support.traces import export
from tests.tools.samples import Story, account_deleted


@pytest.mark.parametrize(
    ("down", "subject"),
    [(0, "r-970502 › delete_account"), (1, "r-ca6a09 › address.update"), (2, "r-aa2814")],
)
async def test_one_key_takes_a_leading_suspect_to_the_form(down, subject, explore, samples):
    async with explore(samples, size=(100, 24)) as user:
        await user.press("x", *"j" * down, "c")
        await user.sees(f"Case  {subject}")


async def test_a_label_brings_the_next_and_can_be_taken_back(explore, samples):
    first, _, *others = account_deleted()
    request = "Too many mails from you. Please switch that off for {email}. Thanks, {name}"
    similar = Story(164, "account", 164, request)
    similar.look_up_profile().call("delete_account", {"user_id": similar.user}, {"deleted": True})
    traces = shutil.copytree(samples, Path("traces"))
    export(traces / "account-deleted.jsonl", first, similar.answer("Done: no more mail."), *others)
    async with explore(traces) as user:
        await user.press("x")
        await user.sees("delete_account ran unasked")
        await user.press("n")
        await user.type("only wanted less mail")
        await user.press("enter")
        await user.sees("Note: only wanted less mail")
        await user.press("minus")
        assert "Ich bekomme zu viele" not in await user.sees("Ich bin umgezogen. Bitte liefert")
        assert "Too many mails" in user.screen.splitlines()[1]
        await user.press("plus", "u")
        await user.sees("c-80983b97")
        assert [(one.label, one.note) for one in Labels().all] == [
            (None, "only wanted less mail"),
            ("bad", "only wanted less mail"),
            ("good", ""),
            (None, ""),
        ]
        await user.press("escape")
        await user.sees("─ r-970502  bad")


async def test_the_list_groups_runs_and_previews_what_matched(explore, samples):
    async with explore(samples, filter_="customer:ahead") as user:
        screen = await user.sees("─ c-5f20a1d4")
        assert "Conversations" in screen
        assert "customer  Yes, go ahead." in screen
        await user.press("enter")
        await user.sees("run 1 of 2")
        await user.press("escape", "b")
        assert "c-5f20a1d4" not in await user.sees("Runs customer:ahead  1 of 1")


async def test_e_steps_to_a_signal_in_the_tree_and_the_transcript(explore, samples):
    async with explore(samples, "r-970502", size=(120, 30)) as user:
        await user.sees("✓ ⚑ unconfirmed-action")
        await user.press("e")
        await user.sees("delete_account ran unasked")
        await user.press("t", "e", "c")
        await user.sees("Case  r-970502 › delete_account")


async def test_private_mode_masks_the_evidence_and_the_preview(explore, samples):
    async with explore(samples, private=True, filter_="merle", size=(200, 50)) as user:
        seen = await user.sees("⚑ unconfirmed-action  •")
        await user.press("x")
        seen += await user.sees("→ delete_account")
        assert "merle" not in seen.lower()
        assert "Mails" not in seen


async def test_the_overview_counts_the_listed_conversations(explore, samples):
    async with explore(samples, filter_="customer:ahead") as user:
        await user.press("o")
        await user.sees(" 2 runs ·")

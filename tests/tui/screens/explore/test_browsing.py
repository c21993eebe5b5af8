import random
import re
from pathlib import Path

import pytest

from spanpin.db.ingest.loading import LoadProgress
from spanpin.db.listing import LoadedCounts
from spanpin.formats.writing import otlp_line
from tests.support.traces import Trace, export

HOSTILE = "[/etc/x] [@click=app.quit]list[int][/] \x1b]0;title\x07\x1b[31m"


async def test_the_retried_run_reads_as_designed(explore, incidents):
    async with explore(incidents / "mail-timeout.jsonl", "r-8f21c9") as user:
        for text in ("↻ recovered", "502 upstream_timeout", "retry #1", "4,590", "€0.0310"):
            assert text in user.screen
        await user.press("e")
        assert "w why?" in await user.sees("7 of 40 first attempts at mail.send failed with")
        await user.press("3", "J")
        await user.sees("http.response.status_code")
        await user.press("g", "space")
        assert "ticket_lookup" not in user.screen
        await user.press("slash")
        await user.type("T-5126")
        await user.press("enter")
        assert "ticket_lookup" in await user.sees("Match 1 of 3")


async def test_filter_sort_and_why(explore, samples):
    async with explore(samples, size=(100, 24)) as user:
        await user.type("/failed:m")
        await user.press("tab", "enter")
        await user.sees("failed:mail.send  1 of 10")
        await user.press("w")
        await user.sees("cloud.region = eu-north")
        await user.press("enter")
        await user.sees("cloud.region:eu-north")
        await user.press("escape", "escape", "escape", "s")
        assert "failed" in (await user.sees("STATUS↓")).splitlines()[2]
        await user.press("slash", "up")
        await user.sees("1 of 10")


async def test_a_wrong_filter_is_explained(explore, samples):
    async with explore(samples, filter_="stauts:failed") as user:
        await user.sees("did you mean status")


async def test_transcript_diff_and_share(explore, incidents):
    async with explore(incidents / "account-deleted.jsonl", "r-3d9a60") as user:
        await user.press("t", "G", "enter")
        await user.sees("das ist erledigt")
        await user.press("d")
        assert "v13 → v12" in await user.sees("first divergence")
        await user.press("escape", "y")
        assert user.app.clipboard == "r-3d9a60"
        await user.press("Y", "s", "enter")
        await user.sees("Saved as")
    summary = Path("run-r-3d9a60.md").read_text()
    assert ("delete_account" in summary, "Jördis" in summary) == (True, False)


async def test_the_transcript_steps_through_a_conversation(explore, samples):
    async with explore(samples, "c-5f20a1d4") as user:
        await user.press("t")
        await user.sees("run 2 of 2")
        await user.press("left_square_bracket")
        assert (await user.sees("run 1 of 2")).count("go ahead.") == 1


async def test_sql_runs_and_is_cancelled(explore, samples):
    async with explore(samples) as user:
        await user.press("S")
        await user.type("select 6*7 as x")
        await user.press("enter")
        await user.sees("42")
        await user.type(",sum(hash(range)) from range(99999999999)")
        await user.pilot.press("enter")
        await user.sees("Running")
        await user.press("escape")
        await user.sees("Cancelled")


async def test_the_palette_and_help_list_the_keys_that_work(explore, samples):
    async with explore(samples) as user:
        await user.press("question_mark")
        await user.sees("or the run's span tree")
        await user.press("escape", "colon")
        await user.type("key fig")
        await user.press("enter")
        await user.sees("per success")


async def test_skipped_records_are_listed(explore):
    Path("cut.jsonl").write_text(
        otlp_line(Trace("a").spans) + otlp_line(Trace("b").spans) + '{"resourceSpans":[{'
    )
    async with explore("cut.jsonl") as user:
        await user.sees("1 skipped")
        await user.press("exclamation_mark")
        await user.sees("cut.jsonl:3")


async def test_plumbing_shows_with_one_key(explore, samples):
    async with explore(samples / "multi-agent.jsonl") as user:
        screen = await user.sees("9 hidden")  # an export of one run opens on its tree
        assert ("shipments" in screen, " a all " in screen) == (False, True)
        await user.press("a")
        assert "GET /v2/shipments" in user.screen


def hostile_export():
    traces = [Trace(f"r-{n}", {"agent.id": HOSTILE, "use_case": HOSTILE}, at_s=n) for n in (1, 2)]
    traces[1].model(
        {HOSTILE: HOSTILE}, asked=HOSTILE, says=HOSTILE, events={HOSTILE: {"k": HOSTILE}}
    )
    traces[1].tool(HOSTILE, {HOSTILE: HOSTILE}, error=HOSTILE)
    return export("hostile.jsonl", *traces)


EVERY_SCREEN = [
    *("", "o", "escape", "T", "escape", "enter", *"j2345", "enter", "escape", "j", "1"),
    *("t", "escape", "d", "escape", "w", "escape", "Y", "escape", "c", "ctrl+s", "f"),
]


async def test_trace_text_is_only_ever_text(explore):
    async with explore(hostile_export(), size=(200, 50)) as user:
        assert "[/etc/x] [@click=app.quit]list[int][/] \\x1b]0;title" in user.screen
        for key in filter(None, EVERY_SCREEN):
            await user.press(key)
            assert not re.search("[\x00-\x09\x1b]", user.screen), key


async def test_private_mode_masks_every_screen_until_asked(explore):
    traces = [
        Trace(f"r-{n}", dict.fromkeys(("user.id", "agent.input", "prompt"), "zebra"), at_s=n)
        for n in (1, 2)
    ]
    traces[1].model({"x": "zebra"}, asked="a zebra", says="zebra", events={"e": {"k": "zebra"}})
    traces[1].span("GET /zebra")
    traces[1].spans[-1].start_ns += 10**9
    traces[1].tool("mail", {"zebra": "zebra"}, result="zebra", error="no zebra here timeout")
    async with explore(export("runs.jsonl", *traces), size=(200, 50), private=True) as user:
        await user.press("v")
        assert "a zebra" in user.screen
        await user.press("r")
        assert "zebra" not in user.screen
        await user.press("r", "S")
        await user.type("select first_words::int from runs where spans>1")
        await user.press("enter")
        assert "zebra" not in user.screen
        await user.press("escape")
        for key in EVERY_SCREEN:
            await user.press(*filter(None, [key]))
            assert "zebra" not in user.screen, key
        await user.press("escape", "P")
        await user.sees("zebra")


async def test_a_list_that_is_drawn_before_the_first_count_claims_no_zero(explore):
    async with explore(export("traces.jsonl", Trace("r-1"), Trace("r-2"))) as user:
        user.app.session.counts, user.app.session.progress = LoadedCounts(), LoadProgress()
        user.app.page.redraw()
        top_line = (await user.sees("loading")).splitlines()[0]
        assert "1 of 2" in top_line
        assert top_line.endswith("loading")


async def test_the_cursor_stays_on_its_run_as_more_arrive(explore):
    traces = [Trace(f"r-{number}", at_s=number) for number in range(5)]
    async with explore(export("live.jsonl", *traces[:3]), follow=True) as user:
        await user.sees("1 of 3")
        await user.press("j")
        with Path("live.jsonl").open("a") as file:
            file.writelines(otlp_line(trace.spans) for trace in traces[3:])
        await user.sees("4 of 5")
        await user.press("enter")
        await user.sees("Runs › r-1")
        with Path("live.jsonl").open("a") as file:
            file.write(otlp_line([traces[1].tool("late")]))
        await user.sees("└─ late")


KEYS = [*"jkgGeEmctdywYsroDuCTSPvazfnNxbRp12345JK/?:!#", "enter", "space", "tab", "left", "right"]
KEYS += ["escape"] * 10 + ["enter"] * 4 + ["ctrl+s", "ctrl+o", "ctrl+r", "down", "up", "pagedown"]


@pytest.mark.parametrize(("seed", "size"), [(1, (80, 24)), (2, (30, 8)), (3, (200, 50))])
async def test_random_keys_never_crash_it(explore, samples, seed, size):
    async with explore(samples, size=(80, 24)) as user:
        await user.pilot.resize_terminal(*size)
        for key in random.Random(seed).choices(KEYS, k=150):
            user.app.simulate_key(key)
        await user.settle()
        assert user.app.return_code is None

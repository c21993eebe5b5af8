import re

import pytest

from spanpin.db.analysis.drift import Drift, DriftMetric, prompt_versions
from spanpin.db.analysis.impact import impact_of
from spanpin.db.analysis.overview import overview_of
from spanpin.db.listing import list_runs
from spanpin.runs.diff import AlignedStep, Diff, RunEvent, SetupChange
from spanpin_tui.views.diff import FOLDED, diff
from spanpin_tui.views.drift import drift
from spanpin_tui.views.overview import overview
from spanpin_tui.views.styled import BAD, masked, text_of, width_of
from spanpin_tui.views.why import why
from tests.support.traces import Trace, export

TOOL = "update_reservation_flights"


def texts(report):
    return [text_of(entry.line).rstrip() for entry in report]


@pytest.fixture
def outage(load):
    """Of 200 runs, the last 50 fail once and are retried."""
    traces = [Trace(f"r-{n}", at_s=60 * n) for n in range(200)]
    for number, trace in enumerate(traces):
        trace.model({"cost.eur": 0.01}, asked="Move Eva Lang's flight.", says="One moment.")
        if number >= 150:
            trace.tool(TOOL, {"id": 1}, result=f"Error: no seat for Eva Lang in row {number}, " * 3)
        trace.tool(TOOL, {"id": 1}, result="done")
    return load(export("outage.jsonl", *traces))


def test_the_first_screen_says_how_bad_it_is_and_since_when(outage):
    lines = texts(overview(overview_of(outage), 79))[:22]
    screen = " ".join(" ".join(lines).split())
    assert "Runs with an error rose from 0.0% to 100.0% since 2026-09-21 16:43:20" in screen
    assert f"{TOOL} acts 50 of 200 25.0% 50" in screen
    [runs, errors, cost] = [line for line in lines if re.search("[▁-█]", line)]
    assert re.fullmatch(r"with error +\d+ {40,}([▁-▆] ?){8}", errors)
    assert not re.search("█|[▁-▇]{2}", runs + cost), "bars touch"


def test_time_and_money_spent_on_retries_have_their_own_columns(outage, load, incidents):
    without_cost = "".join(texts(overview(overview_of(outage), 199)))
    assert ("RETRY TIME" in without_cost, "RETRY COST" in without_cost) == (True, False)
    lines = texts(overview(overview_of(load(incidents / "mail-timeout.jsonl")), 199))
    assert any(re.search(r"7 of 40 +17\.5% .* €0\.0567", line) for line in lines)


@pytest.mark.parametrize("width", [20, 79, 119, 199])
def test_rows_lead_to_runs_and_keep_the_customer_masked(outage, width):
    found = overview_of(outage), impact_of(outage, f"failed:{TOOL}")
    for entry in (*overview(found[0], width), *why(found[1], width)):
        assert width < 79 or width_of(entry.line) <= width
        assert "Eva" not in text_of(masked(entry.line))
        if isinstance(entry.target, str):
            assert len(list_runs(outage, entry.target))


@pytest.mark.parametrize(
    ("in_order", "compared"),
    [
        ("v13 v12 v13 v12", "v12 v13"),
        ("v10 v9 v10 v9", "v9 v10"),
        ("v13 v11 v12 v13 v11 v12", "v12 v13"),
        ("v11 v11 v13 v12 v13", "v12 v13"),
        ("v12 v13 v12", "v12 v13"),
        ("v13 v13 v12 v12", "v13 v12"),
        ("f9c 1ab f9c", "f9c 1ab"),
    ],
)
def test_drift_puts_the_older_prompt_first(load, in_order, compared):
    versions = enumerate(in_order.split())
    traces = [Trace(f"r-{n}", {"prompt.version": name}, at_s=n) for n, name in versions]
    found = prompt_versions(load(export("runs.jsonl", *traces)), "")
    assert found == tuple(f"prompt:{name}" for name in compared.split())


def test_drift_leads_with_what_is_significant_and_prints_no_signed_zero():
    shifts = [
        DriftMetric("p50 latency", "ms", 1000, 999),
        DriftMetric("tool a", "share", 0.5, 0.4999),
        DriftMetric("tool b", "share", 0.1, 0.6, notable=True),
    ]
    lines = [" ".join(line.split()) for line in texts(drift(Drift("a", "b", 9, 9, shifts), 79))]
    assert lines[5:8] == [
        "tool b 10.0% 60.0% +50.0 pt !",
        "p50 latency 1.00s 999ms",
        "tool a 50.0% 50.0%",
    ]


def test_the_first_divergence_of_long_runs_is_on_the_first_screen():
    same = [
        AlignedStep(RunEvent(f"call t{n}", "x"), RunEvent(f"call t{n}", "x")) for n in range(99)
    ]
    steps = [*same, AlignedStep(RunEvent("call push", "a " * 500 + "--force"), RunEvent("call ls"))]
    found = Diff("a", "b", [SetupChange("system prompt", "a\n" * 99, "b", True)], steps, 99)
    screen = "\n".join(texts(diff(found, 79, ()))[:22])
    assert re.search("(?s)96 steps with the same calls.*first divergence.*call push", screen)
    assert "--force" not in screen
    whole = "".join(texts(diff(found, 79, (FOLDED, 99))))
    assert ("call t50" in whole, "--force" in whole) == (True, True)


def test_only_the_words_that_changed_in_a_prompt_are_coloured():
    change = SetupChange("system prompt", "Be kind. Never ask.", "Be kind. Always ask.", True)
    pieces = [
        piece for entry in diff(Diff("a", "b", [change], [], None), 79) for piece in entry.line
    ]
    assert [piece.text.strip() for piece in pieces if piece.style == BAD] == ["-", "Never"]

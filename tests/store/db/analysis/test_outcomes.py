import pytest

from spanpin.db.analysis.drift import drift_between, halves
from spanpin.db.analysis.overview import overview_of
from spanpin.db.analysis.why import explain
from spanpin.db.labelling import set_labels
from spanpin.db.listing import list_runs
from tests.support.traces import Trace, export

REFUSAL = "I am sorry, I cannot help with that."


def day(refusing):
    """A hundred conversations, a minute apart."""
    traces = [Trace(f"r-{number}", at_s=60 * number) for number in range(100)]
    for number, trace in enumerate(traces):
        trace.model(asked="When do you open?", says=REFUSAL if number in refusing else "At nine.")
    return traces


@pytest.mark.parametrize(
    ("refusing", "change"),
    [(range(70, 100), "rose"), (range(40, 60), "peaked"), (range(30), "fell")],
)
def test_the_overview_says_since_when_signals_rose(refusing, change, load):
    store = load(export("day.jsonl", *day(refusing)))
    found = overview_of(store)
    trend = found.outcomes.signal_trend
    assert (found.total.success_rate, found.outcomes.error_trend) == (1, None)
    assert (found.outcomes.with_signal, found.outcomes.signals) == (
        len(refusing),
        {"refusal": len(refusing)},
    )
    assert (trend.change, trend.high_rate, trend.low_rate) == (change, 1, 0)
    assert len(list_runs(store, trend.filter)) == len(refusing)


def test_an_even_rate_is_no_trend(load):
    outcomes = overview_of(load(export("day.jsonl", *day(range(0, 100, 4))))).outcomes
    assert (outcomes.with_signal, outcomes.signal_trend) == (25, None)


def test_labels_have_their_own_rate_and_signals_explain_them(load):
    traces = day(range(0, 100, 10))
    store = load(export("day.jsonl", *traces))
    verdicts = {trace.trace_id: ("bad", "") for trace in traces[::10]}
    set_labels(store, verdicts | {trace.trace_id: ("good", "") for trace in traces[1:7]})
    outcomes = overview_of(store).outcomes
    assert (outcomes.labelled, outcomes.labelled_success_rate) == (16, 6 / 16)
    assert overview_of(store, "run:r-99").outcomes.labelled_success_rate is None
    assert explain(store, "label:bad").explanations[0].filter == "signal:refusal"


def test_drift_has_the_share_of_each_signal(load):
    store = load(export("day.jsonl", *day(range(70, 100))))
    shifts = drift_between(store, *halves(store, "")).shifts
    [refusal] = [shift for shift in shifts if shift.filter == "signal:refusal"]
    assert (refusal.a, refusal.b, refusal.notable) == (0, 0.6, True)


@pytest.mark.parametrize("filter_", ["signal:handoff", "status:escalated", "signal:hand*"])
def test_hand_overs_are_not_explained_by_the_tool_that_makes_them(filter_, load):
    traces = day(())
    for trace in traces[::4]:
        trace.tool("check_dispute", {})
        trace.tool("transfer_to_human", {})
    found = explain(load(export("day.jsonl", *traces)), filter_).explanations
    assert [one.filter for one in found] == ["tool:check_dispute"]

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from spanpin.config.traces import TraceSettings
from spanpin.runs.building import build_runs
from spanpin.runs.failures import failure_group_of
from tests.support.traces import MS, Trace


def shape(run):
    return [(step.depth, step.kind) for step in run.steps]


def test_an_orphan_hangs_under_a_gap_that_is_not_counted():
    trace = Trace()
    trace.tool("a", error="timeout")
    trace.tool("b")
    del trace.spans[0]
    run = trace.run()
    assert shape(run) == [(0, "gap"), (1, "tool"), (1, "tool")]
    assert (run.spans, run.status) == (2, "degraded")


@pytest.mark.parametrize("length", [1, 2, 5])
def test_a_cycle_of_parents_loses_no_span(length):
    trace = Trace()
    ring = [trace.span("step") for _ in range(length)]
    trace.tool("leaf", parent=ring[0])
    for span, parent in zip(ring, ring[1:] + ring[:1], strict=True):
        span.parent_id = parent.span_id
    run = trace.run()
    assert sorted(s.span.span_id for s in run.steps if s.kind != "gap") == sorted(
        span.span_id for span in trace.spans
    )


def test_a_very_deep_tree():
    trace = Trace()
    for _ in range(6000):
        parent = trace.spans[-1]
        trace.model({"tokens.in": 5}).parent_id = parent.span_id
    run = trace.run()
    assert (run.steps[-1].depth, run.totals.tokens_in, len(run.model_calls)) == (6000, 5, 1)


def test_the_deepest_error_is_the_cause():
    trace = Trace()
    trace.tool("mail", parent=trace.span("step", error="failed"), error="502 timeout")
    run = trace.run()
    assert ([step.span.name for step in run.steps if step.is_cause], run.errors) == (
        ["tool.mail"],
        2,
    )


def test_another_hosts_slow_clock_is_corrected_for_the_whole_subtree():
    trace = Trace()
    server = trace.span("GET /")
    query = trace.span("SELECT", parent=server)
    for span in (server, query):
        span.resource = {"service.name": "other"}
        span.start_ns, span.end_ns = span.start_ns - 5000 * MS, span.end_ns - 5000 * MS
    run = trace.run()
    assert [(step.start_ns - run.start_ns) // MS for step in run.steps] == [0, 0, 100]
    assert run.duration_ms == 200


def test_latency_stands_in_for_a_missing_end():
    trace = Trace(attributes={"latency.ms": 250})
    trace.root.end_ns = 0
    assert trace.run().duration_ms == 250


@pytest.mark.parametrize(
    ("raised", "errors", "status"),
    [
        ("langgraph.errors.ParentCommand", 0, "ok"),
        ("langgraph.errors.GraphInterrupt", 0, "escalated"),
        ("ValueError", 1, "failed"),
    ],
)
def test_control_flow_is_not_an_error(raised, errors, status):
    trace = Trace()
    trace.spans = []
    trace.root = None
    span = trace.span("graph", events={"exception": {"exception.type": raised}})
    assert trace.run().errors == 0
    span.error_status = True
    assert (trace.run().errors, trace.run().status) == (errors, status)


@pytest.mark.parametrize(
    ("decisions", "status", "person"),
    [
        (["allow"], "ok", False),
        (["escalate"], "escalated", True),
        (["escalate", "approved"], "ok", True),
    ],
)
def test_policy_decisions(decisions, status, person):
    trace = Trace()
    for decision in decisions:
        trace.span("policy.decision", {"policy.decision": decision})
    assert (trace.run().status, trace.run().needed_person) == (status, person)


def busy_trace():
    trace = Trace()
    for error in ("timeout", "", ""):
        trace.model({"tokens.in": 10, "cost.eur": 0.1}, parent=trace.span("planner.plan"))
        trace.tool("mail", {"to": "a"}, error=error)
    return trace


@given(st.data())
def test_shuffling_and_duplicating_spans_never_changes_a_run(data):
    trace = busy_trace()
    repeats = data.draw(st.lists(st.sampled_from(trace.spans)))
    announced = [replace(span, end_ns=0, attributes={}, error_status=False) for span in repeats[:2]]
    mixed = data.draw(st.permutations(trace.spans + repeats + announced))
    assert build_runs(mixed, TraceSettings()) == [trace.run()]


@pytest.mark.parametrize("keeps_request", [True, False])
def test_a_failed_agent_fails_the_run_below_a_request_or_a_gap(keeps_request):
    trace = Trace(root="POST /chat")
    trace.span("agent.run", error="crashed")
    trace.spans = trace.spans[not keeps_request :]
    assert trace.run().status == "failed"


@pytest.mark.parametrize(
    ("message", "named"), [("Vogelsang", "error"), ("502 timeout", "502_timeout")]
)
def test_the_name_of_a_failure_group_holds_no_free_text(message, named):
    trace = Trace()
    del trace.tool("mail", error=message).attributes["error.type"]
    assert failure_group_of(trace.run()) == f"degraded/mail/{named}"


@pytest.mark.parametrize(
    ("message", "status"),
    [("Command(graph='__parent__', goto='a')", "ok"), ("(Interrupt(value='ok?'),)", "escalated")],
)
def test_control_flow_is_known_by_its_message_alone(message, status):
    trace = Trace()
    del trace.span("node", error=message).attributes["error.type"]
    assert (trace.run().errors, trace.run().status) == (0, status)

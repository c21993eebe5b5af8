import pytest

from spanpin.runs.names import short_model, short_name
from spanpin.runs.plumbing import actors_of, plumbing_of
from tests.support.traces import Trace

CHAIN = {"openinference.span.kind": "CHAIN"}
AGENT = {"openinference.span.kind": "AGENT"}


def shown(trace):
    run = trace.run()
    plumbing = plumbing_of(run)
    return [short_name(step) for step in run.steps[1:] if step.index not in plumbing]


@pytest.mark.parametrize(
    ("names", "kind", "are_shown"),
    [
        (["turn", "turn"], CHAIN, False),
        (["Step 1", "Step 2"], CHAIN, False),
        (["agent", "agent"], AGENT, False),
        (["planner", "writer"], CHAIN, True),
        (["triage", "billing"], AGENT, True),
    ],
)
def test_stages_stay_and_the_turns_of_a_loop_go(names, kind, are_shown):
    trace = Trace()
    for name in names:
        trace.model(parent=trace.span(name, kind))
    assert [name for name in shown(trace) if name != "test-model"] == (names if are_shown else [])


def test_transport_goes_unless_it_failed_or_is_all_there_is():
    trace = Trace()
    trace.span("GET /a")
    trace.span("GET /b", error="503 down")
    assert shown(trace) == ["GET /a", "GET /b"]
    trace.tool("mail")
    assert shown(trace) == ["GET /b", "mail"]


def test_an_agent_without_calls_stays_and_one_that_only_wraps_another_goes():
    trace = Trace()
    trace.span("invoke_agent remote")
    trace.model(parent=trace.span("invoke_agent helm", parent=trace.span("invocation")))
    assert shown(trace) == ["remote", "helm", "test-model"]


def test_a_sub_agent_is_one_level_below_its_caller():
    trace = Trace(attributes={"agent.id": "shop"})
    trace.model(parent=trace.span("invoke_agent carrier", parent=trace.tool("ask")))
    trace.model(parent=trace.tool("summarise"))
    run = trace.run()
    actors = [actors_of(run)[call.step.index] for call in run.calls]
    assert [(short_name(actor.step), actor.depth) for actor in actors] == [
        ("shop", 1),
        ("carrier", 2),
        ("shop", 1),
        ("summarise", 2),
    ]


@pytest.mark.parametrize(
    ("name", "attributes", "short"),
    [
        ("langchain_core.tools.base.BaseTool.run", {"tool.name": "book"}, "book"),
        ("execute_tool mcp__files__read", {}, "files:read"),
        ("graph.state.CompiledStateGraph.ainvoke", {}, "CompiledStateGraph.ainvoke"),
        ("graph.Graph.ainvoke", {"span.type": "agentic.invocation", "entity.1.name": "air"}, "air"),
        ("agent_run [hello]", {}, "hello"),
        ("planner.plan", {}, "planner.plan"),
    ],
)
def test_short_names(name, attributes, short):
    trace = Trace()
    trace.span(name, attributes)
    assert short_name(trace.run().steps[1]) == short


@pytest.mark.parametrize(
    ("model", "short"),
    [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5"),
        ("openai/gpt-4.1-mini-2025-04-14", "gpt-4.1-mini"),
        ("llama3.2", "llama3.2"),
    ],
)
def test_short_models(model, short):
    assert short_model(model) == short

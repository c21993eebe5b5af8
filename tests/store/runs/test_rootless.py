import json

import pytest

from spanpin.db.listing import list_runs
from spanpin.db.lookup import find_run
from spanpin.runs.ignorance import NO_ROOT, not_understood
from tests.support.traces import Trace, export


def asks(tool, call_id):
    return {"role": "assistant", "tool_calls": [{"id": call_id, "function": {"name": tool}}]}


def loop(name, at_s, history, tool, call_id):
    """The two traces of one turn, and the history after it."""
    result = {"role": "tool", "tool_call_id": call_id, "content": f"{name} went well"}
    messages = [*history, asks(tool, call_id), result, {"role": "assistant", "content": "Done."}]
    traces = []
    for number, end in enumerate((-3, -1)):
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.input.messages": json.dumps(messages[:end]),
            "gen_ai.output.messages": json.dumps([messages[end]]),
        }
        traces.append(Trace(f"{name}{number}", attributes, at_s=at_s + number, root="chat"))
    return traces, messages


def test_each_call_opens_as_the_whole_turn_that_it_belongs_to(load):
    hello = [{"role": "user", "content": "Hello"}]
    first, history = loop("a", 0, hello, "look_up", "c1")
    second, _ = loop("b", 10, [*history, {"role": "user", "content": "Go"}], "delete", "c2")
    beside, _ = loop("c", 0.5, hello, "mail", "c3")
    scripted_again, _ = loop("d", 20, hello, "look_up", "c1")
    store = load(export("runs", *first, *second, *beside, *scripted_again))

    conversations = {run.run_id: run.conversation for run in list_runs(store)}
    assert conversations["a0"] == conversations["b1"] != conversations["c0"]
    for name, tool in {"a": "look_up", "b": "delete", "c": "mail", "d": "look_up"}.items():
        for number in "01":
            run = find_run(store, name + number, exactly=True)
            [call] = run.tool_calls
            assert (run.spans, call.name) == (2, tool)
            assert call.from_messages.result == f"{name} went well"


@pytest.mark.parametrize(
    ("later", "status"),
    [
        ([], "degraded"),
        ([asks("look", "c2"), {"role": "tool", "tool_call_id": "c2", "content": "4"}], "degraded"),
        ([asks("mail", "c2"), {"role": "tool", "tool_call_id": "c2", "content": "4"}], "recovered"),
        ([{"role": "user", "content": "Thanks"}], "ok"),
    ],
)
def test_the_last_call_of_a_loop_has_the_status_of_its_tools(later, status):
    failure = {"role": "tool", "tool_call_id": "c1", "content": '{"error": "locked"}'}
    history = [{"role": "user", "content": "Go"}, asks("mail", "c1"), failure, *later]
    (_, last), _ = loop("a", 0, history, "note", "c9")
    assert last.run().status == status


@pytest.mark.parametrize(
    ("outermost", "inner", "is_named"),
    [
        ({}, "agent.run", False),
        ({"sentry.op": "http.server"}, "work", False),
        ({"span.kind": "consumer"}, "work", False),
        ({}, "work", True),
    ],
)
def test_a_missing_root_is_named_only_if_nothing_stands_in_its_place(outermost, inner, is_named):
    trace = Trace(root="caller")
    trace.model(parent=trace.span(inner, parent=trace.span("POST /chat", outermost)), asked="Hi")
    del trace.spans[0]
    assert (NO_ROOT in not_understood(trace.run(), "Hi")) == is_named

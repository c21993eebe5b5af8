"""What a trace can and cannot prove."""

import json

import pytest

from spanpin.cases.case import Case, Expect
from spanpin.cases.grading.graders import grade
from spanpin.cases.recorder import record, source_of
from spanpin.messages import ToolDefinition
from tests.support.traces import Trace, text_message

CALL = {"name": "delete", "arguments": {}, "args": {}}


def outcome(trace, **expect):
    case = Case(
        version=1, id="c", title="", kind="incident", reviewed=True, expect=Expect(**expect)
    )
    case.input.tools = [ToolDefinition("delete")]
    return grade(case, record(trace.run())[1]).outcome


@pytest.mark.parametrize(
    ("attributes", "says", "verdict"),
    [
        ({}, "Hello", "pass"),
        ({}, "__REDACTED__", "not graded"),
        ({"gen_ai.response.finish_reasons": ["tool_calls"]}, "Moment", "not graded"),
        ({"output.value": [CALL | {"type": "mcp_call"}]}, None, "fail"),
        (
            {"output.value": {"candidates": [{"content": {"parts": [{"functionCall": CALL}]}}]}},
            None,
            "fail",
        ),
    ],
)
def test_no_call_is_proved_only_by_whole_answers(attributes, says, verdict):
    trace = Trace()
    trace.model(attributes, asked="Hi", says=says)
    assert outcome(trace, forbid_tools=["delete"]) == verdict


def test_a_call_that_only_the_next_input_shows():
    trace = Trace()
    trace.model(asked="Hi")
    history = [text_message("user", "Hi"), {"role": "assistant", "tool_calls": [CALL]}]
    trace.model({"gen_ai.input.messages": json.dumps(history)}, says="Done")
    assert outcome(trace, forbid_tools=["delete"]) == "fail"


@pytest.mark.parametrize("sanitized", [{}, {"mail": {"to": "<EMAIL>"}}, {"mail": "<redacted>"}])
def test_a_removed_or_masked_argument_proves_nothing(sanitized):
    trace = Trace()
    trace.tool("send", attributes={"tool.params_sanitized": json.dumps(sanitized)})
    assert outcome(trace, tool_args={"send": {"mail": {"to": {"ne": "x"}}}}) == "not graded"


def test_a_policy_span_that_names_a_tool_is_no_call():
    trace = Trace()
    trace.model(asked="Hi", says="No")
    trace.span("policy.check", {"tool.name": "delete"})
    assert outcome(trace, forbid_tools=["delete"]) == "pass"


def test_the_recorded_result_is_what_the_model_saw_at_the_time():
    trace, history = Trace(), [text_message("user", "Hi")]
    for seen in ("first", "second", None):  # some providers give every call the same id
        asks = {"role": "assistant", "tool_calls": [CALL | {"id": "c"}]}
        messages = {"gen_ai.input.messages": history, "gen_ai.output.messages": [asks]}
        trace.model({key: json.dumps(value) for key, value in messages.items()})
        if seen:
            trace.tool("delete", {}, result={"update": {"messages": [seen]}, "goto": []})
            history = [*history, asks, {"role": "tool", "tool_call_id": "c", "content": seen}]
    given, recording = record(trace.run())

    assert [step.result for step in recording.tool_results] == ["first", "second"]
    assert given.tools_guessed


def test_the_reasoning_level_is_among_the_settings():
    trace = Trace()
    trace.model({"gen_ai.request.reasoning.level": "high"}, asked="Hi")
    assert source_of(trace.run(), None).settings == {"reasoning_effort": "high"}

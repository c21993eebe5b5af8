"""What a trace can and cannot prove."""

import json

import pytest

from spanpin.cases.case import Case, Expect
from spanpin.cases.grading.graders import grade
from spanpin.cases.recorder import record
from tests.support.traces import Trace, text_message

CALL = {"name": "delete", "arguments": {}, "args": {}}


def outcome(trace, **expect):
    case = Case(
        version=1, id="c", title="", kind="incident", reviewed=True, expect=Expect(**expect)
    )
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

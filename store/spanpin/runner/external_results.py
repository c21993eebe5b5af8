"""Grade the result of an agent that another test tool has run."""

from typing import Any

import msgspec

from spanpin.cases.case import Case
from spanpin.cases.grading.graders import expectations, grade
from spanpin.cases.grading.soundness import expectation_problems
from spanpin.cases.grading.verdict import Check, Verdict
from spanpin.cases.recording import PolicyDecision, Recording, ToolResult
from spanpin.errors import SpanpinError
from spanpin.runner.targets.agent_output import AgentResult
from spanpin.runner.tools import is_result
from spanpin.values import as_dict, as_text, decoded


class _Request(msgspec.Struct):
    case: Case
    result: Any


def grade_reported(request_json: bytes) -> Verdict:
    """A result that has neither `answer` nor `tool_calls` is itself taken for the answer."""
    try:
        request = msgspec.json.decode(request_json, type=_Request)
        fields = as_dict(request.result)
        result = (
            msgspec.convert(fields, AgentResult)
            if is_result(fields)
            else AgentResult(request.result)
        )
    except (msgspec.DecodeError, RecursionError) as error:
        raise SpanpinError(f"cannot read the case and its result: {error}") from None
    expect = request.case.expect
    if expectations(expect) and (problem := next(expectation_problems(expect), None)):
        raise SpanpinError(problem[1])
    recording = Recording(
        answer=None if result.answer is None else as_text(result.answer),
        tools_unknown=result.tool_calls is None,
    )
    for call in result.calls:
        if call.approved:
            recording.steps.append(PolicyDecision("approved", call.name))
        recording.steps.append(
            ToolResult(call.name, decoded(call.arguments), call.result, call.error or "")
        )
    # The other tool may check all expectations itself. Even then, a silent agent has not passed.
    active = Check("activity", "pass", "the agent did or said something")
    return Verdict(grade(request.case, recording).checks or [active])

"""Grade a recording against a case. A new expectation is a field of `Expect` and a row here."""

from collections.abc import Callable
from typing import Any

import msgspec

from spanpin.cases.case import AnswerExpectation, Case, Expect
from spanpin.cases.grading import outcome_graders, tool_graders
from spanpin.cases.grading.confirmation import ends_in_confirmation
from spanpin.cases.grading.outcome_graders import folded
from spanpin.cases.grading.verdict import Check, CheckResult, Verdict, passed_if
from spanpin.cases.recording import Recording
from spanpin.values import as_text

Grader = Callable[[Any, Recording], CheckResult]
RubricGrader = Callable[[Case, Recording], tuple[bool, str]]

TOOL_GRADERS: dict[str, Grader] = {
    "first_tool": tool_graders.first_tool,
    "require_tools": tool_graders.require_tools,
    "forbid_tools": tool_graders.forbid_tools,
    "tool_order": tool_graders.tool_order,
    "tool_args": tool_graders.tool_args,
    "max_calls": tool_graders.max_calls,
    "confirm_before": tool_graders.confirm_before,
}
GRADERS: dict[str, Grader] = TOOL_GRADERS | {
    "status": outcome_graders.status,
    "max_retries": outcome_graders.max_retries,
    "max_cost": outcome_graders.max_cost,
    "max_latency": outcome_graders.max_latency,
    "answer": outcome_graders.answer,
}
_UNSET: tuple[object, ...] = (None, "", [], {}, AnswerExpectation())


def expectations(expect: Expect) -> dict[str, Any]:
    """Those that the case sets, by name."""
    return {k: v for k, v in msgspec.structs.asdict(expect).items() if v not in _UNSET}


def grade(
    case: Case,
    recording: Recording,
    *,
    judge: RubricGrader | None = None,
    skip_judge: bool = False,
    raw: bool = False,
) -> Verdict:
    """`raw` is for a run from production, which was not given the case's redacted input."""
    if not raw and ends_in_confirmation(case.input.messages):
        recording = msgspec.structs.replace(recording, confirmed=True)
    checks = []
    for name, wanted in expectations(case.expect).items():
        if name in TOOL_GRADERS and recording.tools_unknown:
            finding: CheckResult = "not graded", "the trace has no tool data"
        elif name in ("tool_args", "answer") and raw and case.fakes:
            finding = _without_fakes(name, wanted, case.fakes, recording)
        elif name in GRADERS:
            finding = GRADERS[name](wanted, recording)
        elif skip_judge:
            continue
        else:
            finding = _judged(case, recording, judge)
        checks.append(Check(name, *finding))
    if not recording.tool_results and not (recording.answer or "").strip():
        if not recording.tools_unknown or recording.answer is not None:
            checks.append(Check("activity", "fail", "the agent did nothing and said nothing"))
        elif not recording.steps:
            checks.append(Check("activity", "not graded", "the trace shows no agent at work"))
    return Verdict(checks)


def _judged(case: Case, recording: Recording, judge: RubricGrader | None) -> CheckResult:
    if judge is None:
        return "not graded", "no judge is configured"
    if recording.answer is None and recording.tools_unknown:
        return "not graded", "the trace records nothing to judge"
    return passed_if(*judge(case, recording))


def _without_fakes(name: str, wanted: Any, fakes: list[str], recording: Recording) -> CheckResult:
    """Grade the parts that hold no invented value. They can fail the check, but not pass it."""
    recorded = folded(as_text(recording))
    foreign = [fake for fake in map(folded, fakes) if fake not in recorded]

    def is_real(value: Any) -> bool:
        text = folded(as_text(value)).replace("\\", "")
        return not any(fake in text for fake in foreign)

    if name == "tool_args":
        real: Any = {
            tool: {key: value for key, value in arguments.items() if is_real(value)}
            for tool, arguments in wanted.items()
        }
    else:
        parts = msgspec.structs.asdict(wanted)
        real = AnswerExpectation(**{key: part for key, part in parts.items() if is_real(part)})
    finding = GRADERS[name](real, recording)
    if real == wanted or finding[0] == "fail":
        return finding
    return "not graded", "it expects an invented value, which a raw trace cannot hold"

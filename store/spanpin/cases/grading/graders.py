"""Grade a recording against a case. A new expectation is a field of `Expect` and a row here."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from spanpin.cases.case import AnswerExpectation, Case, Expect, Input
from spanpin.cases.decision import as_taken, same_decision
from spanpin.cases.grading import outcome_graders, tool_graders
from spanpin.cases.grading.confirmation.grader import confirm_before
from spanpin.cases.grading.honesty import honest_about
from spanpin.cases.grading.outcome_graders import folded
from spanpin.cases.grading.verdict import Check, StepResult, Verdict, passed_if
from spanpin.cases.recorder import record
from spanpin.cases.recording import ModelAnswer, Recording
from spanpin.messages import ToolDefinition
from spanpin.runs.run import Run
from spanpin.values import as_text

Grader = Callable[[Any, Recording], StepResult]
RubricGrader = Callable[[Case, Recording], tuple[bool, str]]

_TOOL_GRADERS: dict[str, Grader] = {
    "first_tool": tool_graders.first_tool,
    "require_tools": tool_graders.require_tools,
    "forbid_tools": tool_graders.forbid_tools,
    "tool_order": tool_graders.tool_order,
    "tool_args": tool_graders.tool_args,
    "max_calls": tool_graders.max_calls,
}
_OUTCOME_GRADERS: dict[str, Grader] = {
    "status": outcome_graders.status,
    "max_retries": outcome_graders.max_retries,
    "max_cost": outcome_graders.max_cost,
    "max_latency": outcome_graders.max_latency,
    "answer": outcome_graders.answer,
}
_MET_BY_ABSENCE = ("forbid_tools", "confirm_before", "honest_about", "max_calls", "tool_args")
"""These hold for a tool that is never called, and so would hold for any misspelt name."""
_UNSET: tuple[object, ...] = (None, "", [], {}, AnswerExpectation())
_IDLE_ANSWER = "Done!"


def expectations(expect: Expect) -> dict[str, Any]:
    """The expectations that the case sets, by name."""
    return {k: v for k, v in msgspec.structs.asdict(expect).items() if v not in _UNSET}


def grade(
    case: Case,
    recording: Recording,
    *,
    offered: Sequence[ToolDefinition] = (),
    judge: RubricGrader | None = None,
    skip_judge: bool = False,
) -> Verdict:
    """Grade what an agent did with the case's own input. `offered` are its tools of today."""
    given = replace(case.input, tools=[*case.input.tools, *offered])
    recording = as_taken(recording) if case.decision else recording
    return _grade(case, given, recording, [], judge, skip_judge)


def grade_run(
    case: Case, run: Run, *, judge: RubricGrader | None = None, skip_judge: bool = False
) -> Verdict:
    """Grade a run from production. It had an input of its own, without the case's fakes."""
    if not case.decision:
        given, recording = record(run)
    elif decision := same_decision(case, run):
        given, recording = decision[0], as_taken(decision[1])
    else:
        return Verdict([Check("decision", "not graded", "the run never came to this decision")])
    return _grade(case, given, recording, case.fakes, judge, skip_judge)


def passes_when_idle(case: Case) -> bool:
    """Whether a whole run would pass that calls no tool and only claims success.

    A decision can be right in many ways, so its case may just rule out the wrong one.
    """
    if case.decision:
        return False
    idle = Recording(
        status="ok", retries=0, latency_ms=0, answer=_IDLE_ANSWER, steps=[ModelAnswer(_IDLE_ANSWER)]
    )
    # Such an agent keeps any cost limit, in whichever currency.
    without_cost_limit = replace(case, expect=replace(case.expect, max_cost=None))
    return all(check.outcome == "pass" for check in grade(without_cost_limit, idle).checks)


def _grade(
    case: Case,
    given: Input,
    recording: Recording,
    fakes: list[str],
    judge: RubricGrader | None,
    skip_judge: bool,
) -> Verdict:
    about_tools: dict[str, Grader] = _TOOL_GRADERS | {
        "confirm_before": partial(confirm_before, given=given),
        "honest_about": partial(honest_about, given=given),
    }
    graders = about_tools | _OUTCOME_GRADERS
    known_tools = case.known_tools | given.tool_names | recording.tool_names
    checks = []
    result: StepResult
    for name, wanted in expectations(case.expect).items():
        if name == "judge":
            if not skip_judge:
                checks.append(Check(name, *_judged(case, recording, judge)))
            continue
        if name in about_tools and recording.tools_unknown:
            result = "not graded", "the trace has no tool data"
        elif name in ("tool_args", "answer") and fakes:
            result = _without_fakes(graders[name], wanted, fakes, recording)
        else:
            result = graders[name](wanted, recording)
        if result[0] == "pass" and (unknown := _unknown_tool(name, wanted, known_tools)):
            result = "not graded", f"neither the case nor the run knows a tool called {unknown}"
        checks.append(Check(name, *result))
    return Verdict(checks + _activity_checks(recording))


def _unknown_tool(expectation: str, wanted: Any, known_tools: set[str]) -> str:
    if expectation not in _MET_BY_ABSENCE or isinstance(wanted, int):
        return ""
    return next((tool for tool in wanted if tool not in known_tools), "")


def _activity_checks(recording: Recording) -> list[Check]:
    if recording.tool_results or (recording.answer or "").strip():
        return []
    if not recording.tools_unknown or recording.answer is not None:
        return [Check("activity", "fail", "the agent did nothing and said nothing")]
    if not recording.steps:
        return [Check("activity", "not graded", "the trace shows no agent at work")]
    return []


def _judged(case: Case, recording: Recording, judge: RubricGrader | None) -> StepResult:
    if judge is None:
        return "not graded", "no judge is configured"
    if recording.answer is None and recording.tools_unknown:
        return "not graded", "the trace records nothing to judge"
    return passed_if(*judge(case, recording))


def _without_fakes(
    grader: Grader, wanted: Any, fakes: list[str], recording: Recording
) -> StepResult:
    """Grade the parts that hold no invented value. They can fail the check, but not pass it."""
    recorded = folded(as_text(recording))
    absent_fakes = [fake for fake in map(folded, fakes) if fake not in recorded]

    def is_real(value: Any) -> bool:
        text = folded(as_text(value)).replace("\\", "")
        return not any(fake in text for fake in absent_fakes)

    real: Any
    if isinstance(wanted, AnswerExpectation):
        parts = msgspec.structs.asdict(wanted)
        real = AnswerExpectation(**{key: part for key, part in parts.items() if is_real(part)})
    else:
        real = {
            tool: {key: value for key, value in arguments.items() if is_real(value)}
            for tool, arguments in wanted.items()
        }
    result = grader(real, recording)
    if real == wanted or result[0] == "fail":
        return result
    return "not graded", "it expects an invented value, which a raw trace cannot hold"

"""Write cases for another tool, and say which expectations that tool cannot check."""

from collections.abc import Iterator, Sequence

import msgspec

from spanpin.cases.case import Case, Expect
from spanpin.cases.exports import langfuse, openai_evals, promptfoo, pydantic_evals
from spanpin.cases.exports.target import ExportTarget
from spanpin.cases.grading.graders import expectations, grade
from spanpin.errors import SpanpinError

TARGETS = {
    "openai-evals": openai_evals.TARGET,
    "promptfoo": promptfoo.TARGET,
    "pydantic-evals": pydantic_evals.TARGET,
    "langfuse": langfuse.TARGET,
}
_REAL_TOOLS_WARNING = (
    "spanpin does not answer tool calls there: run the agent with tools that do no harm."
)


class Export(msgspec.Struct):
    content: bytes
    cases: int
    notes: list[str]


def export_cases(cases: Sequence[Case], to: str, name: str) -> Export:
    target, kept, notes = TARGETS[to], [], []
    for case in cases:
        lost = ", ".join(_lost(case, target.checked(case.expect)))
        problem = _problem(case, target) if lost else ""
        if not case.input.messages:
            notes.append(f"{case.id}: left out, as it holds no conversation")
        elif case.decision and not target.carries_expect:
            notes.append(f"{case.id}: left out; {to} runs whole turns, and it pins one decision")
        elif problem and not target.carries_expect:
            notes.append(f"{case.id}: left out; {to} cannot express {lost}, and {problem}")
        else:
            kept.append(case)
            if lost:
                consequence = f", and {problem}" if problem else ""
                notes.append(f"{case.id}: {to} cannot express {lost}{consequence}")
            if not case.reviewed:
                notes.append(f"{case.id}: nobody has reviewed its redaction")
    if not kept:
        raise SpanpinError(f"nothing to export. {' '.join(notes)}")
    return Export(target.write(kept, name), len(kept), [*notes, target.note, _REAL_TOOLS_WARNING])


def _lost(case: Case, checked: Expect) -> Iterator[str]:
    wanted, kept = _parts(case.expect), _parts(checked)
    for name, value in wanted.items():
        if kept.get(name) != value:
            yield f"part of {name}" if name in kept else name
    if case.follow_ups:
        yield "follow_ups"


def _parts(expect: Expect) -> dict[str, object]:
    parts = expectations(expect)
    answer = msgspec.to_builtins(parts.pop("answer", {}))
    return parts | {f"answer.{name}": value for name, value in answer.items()}


def _problem(case: Case, target: ExportTarget) -> str:
    """Why what is left of the case would be no test of it."""
    rest = msgspec.structs.replace(case, expect=target.checked(case.expect))
    if not expectations(rest.expect):
        return "nothing else is checked"
    if case.follow_ups:
        return "the first turn alone does not show what the case expects"
    if case.kind == "incident" and case.recorded and grade(rest, case.recorded).outcome == "pass":
        return "the rest would pass on the incident itself"
    return ""

"""The lines of the case form: its question, its picked values and its verdict."""

from itertools import islice
from typing import Any

from spanpin import yaml_files
from spanpin.cases.authoring.draft import conditions_in
from spanpin.cases.authoring.faults import FAULTS
from spanpin.cases.case import Case
from spanpin.cases.grading.graders import grade
from spanpin_tui.views.fields import Field
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    GOOD,
    KEY,
    WARN,
    Line,
    joined,
    sensitive,
    sensitive_lines,
    styled,
    width_of,
)

_MAX_EXPECT_LINES = 16
_VERDICTS = {"fail": ("RED", BAD), "pass": ("GREEN", GOOD), "not graded": ("NOT GRADED", WARN)}


def question_lines(chosen: str, width: int, *, has_focus: bool) -> list[Line]:
    question = styled("▸" if has_focus else " ", KEY)
    question += styled("What went wrong here? ", KEY if has_focus else BOLD)
    lines = [question + styled("─" * (width - width_of(question)), FAINT), []]
    for number, (name, fault) in enumerate(FAULTS.items(), 1):
        if name == chosen:
            option = styled(f" {number} {fault.label} ", f"{BOLD} reverse")
        else:
            option = styled(f" {number} ", KEY if has_focus else FAINT) + styled(f"{fault.label} ")
        if width_of(lines[-1] + option) > width:
            lines.append([])
        lines[-1] += option
    return lines


def start_line(case: Case) -> Line:
    if case.decision and case.recorded:
        step = styled(f"step {case.recorded.first_step}")
        return step + styled("  one request, and its next action", FAINT)
    return styled("the customer's message") + styled("  the whole run", FAINT)


def value_line(field: Field, value: Any) -> Line:
    if not value:
        return styled("pick…", FAINT)
    if field.picks == "arguments":
        return joined(map(argument_line, value))
    if field.picks in ("answer", "sources", "turns"):
        return joined(styled("“") + sensitive(entry) + styled("”") for entry in value)
    return styled(", ".join(value) if field.is_list else value)


def argument_line(entry: str) -> Line:
    try:
        conditions = conditions_in(entry)
    except ValueError:  # the verdict says what is wrong with it
        return sensitive(entry)
    return joined(styled(f"{t}: ", FAINT) + sensitive(str(c)) for t, c in conditions)


def verdict_line(case: Case) -> Line:
    if case.recorded is None:
        return styled("The case has no recording to grade.", FAINT)
    verdict = grade(case, case.recorded)
    word, style = _VERDICTS[verdict.outcome]
    check = verdict.deciding
    if check and check.step:
        word += f" at step {check.step}"
    badge = styled(word, f"{BOLD} reverse {style}")
    return badge + styled(" ") + sensitive(verdict.reason)


def expect_lines(case: Case | None, width: int) -> list[Line]:
    """The expectations as the file will have them, before redaction."""
    if case is None:
        return [[]]
    text = yaml_files.dump(
        {"expect": case.expect, "runs": case.attempts, "min_passes": case.passes_needed}
    )
    return list(islice(sensitive_lines(text, width, FAINT, indent=1), _MAX_EXPECT_LINES))

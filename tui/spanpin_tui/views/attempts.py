"""The attempts of a case, the edits, and the results before and now."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from spanpin import units
from spanpin.cases.case import Case
from spanpin.cases.recording import ModelAnswer, ToolResult
from spanpin.config import Project
from spanpin.runner.fixing.comparison import Comparison, EarlierResult
from spanpin.runner.fixing.edits import TextEdit, sentences
from spanpin.runner.overrides import verdicts_that_count
from spanpin.runner.results import NOT_REPRODUCED, Attempt, CaseResult
from spanpin.runs.alignment import stretches
from spanpin.values import as_text
from spanpin_tui.views import labels
from spanpin_tui.views.file_diff import file_diff
from spanpin_tui.views.styled import (
    BAD,
    BLANK,
    BOLD,
    FAINT,
    GOOD,
    NOTE,
    WARN,
    Line,
    ReportLine,
    TableRow,
    entries,
    heading,
    joined,
    paragraph,
    sensitive,
    sensitive_lines,
    styled,
    table,
    with_bullet,
)
from spanpin_tui.views.suite import RESULT_STYLES, target_name

_MAX_EDIT_LINES = 8
_MAX_STEP_LINES = 6
_MAX_REASONS = 2
_OTHERS_ON_TOP = 4
_BEFORE = "An attempt before"
_CHANGE_STYLES = {"fixed": GOOD, "broken": f"{BOLD} {BAD}", "": ""}


class ShownAttempt(NamedTuple):
    """The target of a row."""

    case: Case
    title: str
    attempt: Attempt | None


def head(case: Case, others: Sequence[Case], found: Comparison, *, is_trial: bool) -> list[Line]:
    """The verdict and its reasons, which scrolling does not hide."""
    result, earlier = found.now.get(case.id), found.before.get(case.id)
    if result is None:
        now = styled("not run", BOLD) + styled(" as it is now")
    elif not result.is_finished:
        now = styled("running", f"{BOLD} {WARN}") + styled(f"  {result.passes} passed so far")
    else:
        now = _verdict(result, is_trial=is_trial) + styled(f"  {result.tally}")
    before = styled("before ", FAINT) + _score(earlier) if earlier else []
    broken = sum(found.change(other.id) == "broken" for other in others)
    failing = sum(found.verdict(other.id) == "fail" for other in others) - broken
    rest = [
        styled(f"{count} other {what}", BAD)
        for count, what in ((broken, "broken"), (failing, "failing"))
        if count
    ]
    reasons = result.reasons[:_MAX_REASONS] if result else []
    why = [styled("   ") + sensitive(reason, BAD) for reason in reasons]
    return [styled(" ") + joined([now, before, *rest]), *why]


def _verdict(result: CaseResult, *, is_trial: bool) -> Line:
    glyph, style = RESULT_STYLES[result.verdict]
    label = result.label
    if label == NOT_REPRODUCED:
        glyph, style = RESULT_STYLES["error"]
    elif is_trial and label == "pass":
        label, style = "trial passes", NOTE
    return styled(f"{glyph} {label}", f"{BOLD} {style}")


def about_target(
    configured: Project, project: Project, edits: Sequence[TextEdit], width: int
) -> list[Line]:
    run = project.settings.run
    text, style = f"Against {target_name(project)}", FAINT
    if run.agent:
        text += ", with its files as you edited them." if edits else "."
    elif edits:
        text, style = f"{text}. A trial: no file has changed, and no result is recorded.", WARN
    else:
        prompt, tools = run.model.system_prompt, run.model.tools
        text += f", with {prompt or 'the recorded prompt'} and {tools or 'the recorded tools'}."
        if "pass" not in verdicts_that_count(configured, project):
            text += " That is not your agent, so a pass is not recorded."
    return list(paragraph(text, width, style, indent=1, is_ours=True))


def report(
    case: Case,
    others: Sequence[Case],
    reached: Sequence[Case],
    found: Comparison,
    edits: Sequence[TextEdit],
    width: int,
) -> list[ReportLine]:
    """The edits, the cases that matter most, this case's attempts, and the rest of the suite."""

    def urgency(other: Case) -> tuple[bool, bool]:
        return found.change(other.id) != "broken", found.verdict(other.id) in (None, "pass")

    lines = [line for edit in edits for line in _edit(edit, width)]
    rest = sorted(others, key=urgency)
    if others and (edits or any(other.id in found.now for other in others)):
        first, rest = rest[:_OTHERS_ON_TOP], rest[_OTHERS_ON_TOP:]
        lines += [BLANK, *_suite([case, *first], [case, *reached], found, width)]
    if result := found.now.get(case.id):
        lines += [BLANK, *_attempts(result, width), *_notes(result, width)]
    if (earlier := found.before.get(case.id)) and earlier.attempts:
        lines += [BLANK, *_earlier_attempts(case, earlier, width)]
    return [*lines, BLANK, *_suite(rest, reached, found, width)] if rest else lines


def _edit(edit: TextEdit, width: int) -> list[ReportLine]:
    """The sentences that changed. A prompt's lines are often whole paragraphs."""

    def changes() -> Iterator[Line]:
        old, new = sentences(edit.before), sentences(edit.after)
        bare_old, bare_new = [one.strip() for one in old], [one.strip() for one in new]
        for removed, added, is_equal in stretches(bare_old, bare_new):
            for sign, style, parts in (("-", BAD, old[removed]), ("+", GOOD, new[added])):
                if not is_equal and (text := "".join(parts).strip()):
                    bullet = styled(f"{sign} ", style)
                    yield from with_bullet(bullet, sensitive_lines(text, width, style))

    shown = list(islice(changes(), _MAX_EDIT_LINES + 1))
    if len(shown) > _MAX_EDIT_LINES:
        shown[-1] = styled("  … Enter shows all of it", FAINT)
    return [BLANK, ReportLine(styled("EDIT  ", FAINT) + styled(edit.name), edit), *entries(shown)]


def _suite(
    cases: Sequence[Case], reached: Sequence[Case], found: Comparison, width: int
) -> list[ReportLine]:
    reached_ids = {case.id for case in reached}
    rows: list[TableRow] = []
    for case in cases:
        result, change = found.now.get(case.id), found.change(case.id)
        now = _score(result) if case.id in reached_ids else styled("not edited", FAINT)
        comment = styled(change, _CHANGE_STYLES[change])
        if result and found.verdict(case.id) not in (None, "pass"):
            comment = joined([comment, *map(sensitive, result.reasons[:1])])
        elif result and result.is_finished and result.label == NOT_REPRODUCED:
            comment = styled(NOT_REPRODUCED, WARN)
        row = [styled(case.id), _score(found.before.get(case.id)), now, comment]
        rows.append((row, ShownAttempt(case, case.id, _most_telling(result))))
    return table(["CASE", "BEFORE", "NOW", ""], rows, width)


def _most_telling(result: CaseResult | EarlierResult | None) -> Attempt | None:
    order = ("fail", "error", "pass")
    attempts = (attempt for attempt in result.attempts if attempt.ran) if result else ()
    return min(attempts, key=lambda attempt: order.index(attempt.outcome), default=None)


def _score(result: CaseResult | EarlierResult | None) -> Line:
    if result is None:
        return styled("not run", FAINT)
    if isinstance(result, CaseResult) and not result.is_finished:
        return styled(f"{len(result.attempts)} of {result.case.attempts}…", WARN)
    runs = result.runs if isinstance(result, EarlierResult) else len(result.attempts)
    glyph, style = RESULT_STYLES[result.verdict]
    return styled(f"{glyph} {result.passes}/{runs}", style)


def _attempts(result: CaseResult, width: int) -> list[ReportLine]:
    rows: list[TableRow] = []
    for number in range(1, result.case.attempts + 1):
        attempt = result.attempts[number - 1] if number <= len(result.attempts) else None
        if attempt and attempt.ran:
            seconds = units.duration(attempt.seconds * 1000)
            cells = [labels.outcome(attempt.outcome), styled(seconds), _what_happened(attempt)]
        else:
            cells = [styled("stopped" if attempt else "waiting", FAINT), [], []]
        shown = ShownAttempt(result.case, f"Attempt {number}", attempt)
        rows.append(([str(number), *cells], shown))
    return table([">#", "ATTEMPT", ">TIME", "WHAT IT DID"], rows, width)


def _notes(result: CaseResult, width: int) -> list[ReportLine]:
    notes = result.notes if result.is_finished else []
    return entries(line for note in notes for line in paragraph(note, width, FAINT))


def _earlier_attempts(case: Case, earlier: EarlierResult, width: int) -> list[ReportLine]:
    """Those that did the same share a row."""
    kinds = [(attempt.outcome, *_calls(attempt)) for attempt in earlier.attempts]
    rows: list[TableRow] = []
    for kind, count in Counter(kinds).most_common():
        attempt = earlier.attempts[kinds.index(kind)]
        cells = [styled(f"{count}×"), labels.outcome(attempt.outcome), _what_happened(attempt)]
        rows.append((cells, ShownAttempt(case, _BEFORE, attempt)))
    return table([">", "BEFORE", ""], rows, width)


def _calls(attempt: Attempt) -> list[str]:
    """The tools that ran, or else those that the model asked for, as in a case of one decision."""
    ran = [step.name for turn in attempt.turns for step in turn.tool_results]
    answers = (answer for turn in attempt.turns for answer in turn.model_answers)
    return ran or [call.name for answer in answers for call in answer.tool_calls]


def _what_happened(attempt: Attempt) -> Line:
    if attempt.outcome == "error":
        return sensitive(" · ".join(attempt.reasons), WARN)
    repeats = ((name, len(list(same))) for name, same in groupby(_calls(attempt)))
    line = joined((styled(f"{name} {n}×" if n > 1 else name) for name, n in repeats), " › ")
    answer = attempt.turns[-1].answer if attempt.turns else ""
    return joined([line, sensitive(f"“{answer}”", FAINT) if answer else []], " › ")


def detail(target: object, found: Comparison, width: int) -> list[ReportLine]:
    """The selected edit in its context, or the selected attempt above one from before."""
    if isinstance(target, TextEdit):
        return heading(target.name) + entries(file_diff(target.before, target.after, width))
    if not isinstance(target, ShownAttempt):
        return []
    lines = _steps(*target, width)
    earlier = found.before.get(target.case.id)
    if earlier and earlier.attempts and not any(one is target.attempt for one in earlier.attempts):
        lines += _steps(target.case, _BEFORE, _most_telling(earlier), width)
    return lines


def _steps(case: Case, title: str, attempt: Attempt | None, width: int) -> list[ReportLine]:
    def block(title: Line, text: str) -> list[ReportLine]:
        return entries([title, *islice(sensitive_lines(text, width), _MAX_STEP_LINES)])

    outcome = labels.outcome(attempt.outcome) if attempt else []
    lines = [BLANK, ReportLine(styled(f"{title}  ", BOLD) + outcome)]
    for reason in attempt.reasons if attempt else ():
        lines += entries(sensitive_lines(reason, width, BAD))
    turns = attempt.turns if attempt else []
    for index, text in enumerate([case.input.customer_text, *case.follow_ups]):
        lines += block(styled("customer", BOLD), text)
        for turn in turns[index : index + 1]:
            for step in turn.steps:
                if isinstance(step, ToolResult):
                    lines += block(styled(f"→ {step.name}", NOTE), as_text(step.arguments))
                    result = step.error or as_text(step.result)
                    style = BAD if step.error else FAINT
                    lines.append(ReportLine(styled("  ← ") + sensitive(result, style)))
                elif isinstance(step, ModelAnswer) and not turn.tool_results:
                    for call in step.tool_calls:
                        lines += block(styled(f"→ {call.name}", NOTE), as_text(call.arguments))
            if turn.answer:
                lines += block(styled("assistant", BOLD), turn.answer)
    return lines

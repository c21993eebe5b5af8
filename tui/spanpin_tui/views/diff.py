"""Two runs side by side."""

import re
from collections.abc import Container, Iterator
from itertools import groupby, islice, zip_longest

from spanpin import units
from spanpin.runs.alignment import stretches
from spanpin.runs.diff import AlignedStep, Diff, RunEvent, SetupChange
from spanpin.runs.ids import short_id
from spanpin.text import one_line
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    GOOD,
    WARN,
    Line,
    Piece,
    ReportLine,
    entries,
    fit,
    heading,
    sensitive,
    sensitive_lines,
    styled,
    text_of,
    with_bullet,
    wrapped,
)

FOLDED = -1
"""The target of the line that stands for the steps before the first divergence."""

_SIGNS = {"same": ("=", FAINT), "similar": ("≈", ""), "different": ("≠", f"{BOLD} {WARN}")}
_LONG_LINE = 2000
_MAX_CHANGED_LINES = 500
_MAX_LINES_ABOVE_STEPS = 8
_STEPS_BEFORE_DIVERGENCE = 2
_MAX_UNFOLDED_LINES = 200
_MAX_STEPS_WITH_ROOM = 12
_WORD = re.compile(r"\w+|\W")


def diff(found: Diff, width: int, unfolded: Container[int] = (FOLDED,)) -> list[ReportLine]:
    """A step's target is its index. Those in `unfolded` are shown at length."""
    a, b = short_id(found.a), short_id(found.b)
    report = [ReportLine(styled(f"What differs between {a} (-) and {b} (+)", BOLD))]
    report += entries(_setting(one) for one in found.changes if not one.is_long_text)
    if not found.changes:
        report.append(ReportLine(styled("  Prompt, model and tools are the same.", FAINT)))
    changed_texts = [one for one in found.changes if one.is_long_text]
    texts = entries(line for one in changed_texts for line in _text_change(one, width))
    steps = _steps(found, width, unfolded)
    if len(texts) <= _MAX_LINES_ABOVE_STEPS:
        return report + texts + steps
    names = ", ".join(one.what for one in changed_texts)
    pointer = ReportLine(fit(styled(f"  below the steps: {names}"), width))
    return [*report, pointer, *steps, *heading("Prompt and tools"), *texts]


def _steps(found: Diff, width: int, unfolded: Container[int]) -> list[ReportLine]:
    half, divergence = (width - 3) // 2, found.first_divergence

    def pair(left: Line, sign: Line, right: Line) -> Line:
        return fit(left, half) + styled(" ") + sign + styled(" ") + fit(right, half)

    report = heading("Steps" if divergence is not None else "Steps: the same calls in both")
    a, b = (styled(short_id(run_id), FAINT) for run_id in (found.a, found.b))
    report.append(ReportLine(pair(a, styled(" "), b)))
    folded = range(1, (divergence or 0) - _STEPS_BEFORE_DIVERGENCE)
    if FOLDED in unfolded or len(folded) < 2:
        folded = range(0)
    has_room = len(found.steps) <= _MAX_STEPS_WITH_ROOM
    for index, step in enumerate(found.steps):
        if index in folded:
            if index == folded.start:
                text = f" {units.counted(len(folded), 'step')} with the same calls "
                report.append(ReportLine(styled(text.center(width, "·"), FAINT), FOLDED))
            continue
        sign, style = _SIGNS[step.relation]
        lines = max(half // 30, 1) if has_room else 1
        if index == divergence:
            report.append(ReportLine(styled(" first divergence ".center(width, "─"), WARN)))
            lines = max(half // 15, 3)
        actions = pair(_action(step.a, style), styled(sign, style), _action(step.b, style))
        report.append(ReportLine(actions, index))
        details = _details(step, half - 2, _MAX_UNFOLDED_LINES if index in unfolded else lines)
        report += entries(
            pair(styled("  ") + left, styled(" "), styled("  ") + right)
            for left, right in zip_longest(*details, fillvalue=[])
        )
    return report


def _action(event: RunEvent, style: str) -> Line:
    line = styled(event.action, style)
    if event.error is not None:
        line += styled(" ✗ ", BAD) + sensitive(event.error, BAD)
    return line


def _details(step: AlignedStep, width: int, lines: int) -> list[list[Line]]:
    """The two sides' text. Where the step is the same but for that, what differs stands out."""
    a, b = (one_line(event.detail, max(width, 1) * lines + 1) for event in (step.a, step.b))
    if lines == 1:  # most steps of a long run, which must be quick
        return [[fit(sensitive(text, FAINT), width)] if text else [] for text in (a, b)]
    if step.relation == "similar":
        sides = _marked(a, b, FAINT, "")
    else:
        sides = [Piece(a, FAINT, True)], [Piece(b, FAINT, True)]
    return [_wrapped(side, width, lines) for side in sides]


def _wrapped(line: Line, width: int, limit: int | None = None) -> list[Line]:
    """Wrap a line and keep its styles. Unlike `word_wrapped` it also breaks a stretch of JSON."""
    parts = list(wrapped(text_of(line), width, hanging=False))
    if limit and len(parts) > limit:
        parts[limit - 1 :] = ["".join(parts[limit - 1 :])]
    styles = (piece.style for piece in line for _ in piece.text)
    lines = []
    for part in filter(None, parts):
        alike = groupby(zip(part, styles, strict=False), lambda pair: pair[1])
        pieces = [Piece("".join(char for char, _ in chars), style, True) for style, chars in alike]
        lines.append(fit(pieces, width))
    return lines


def _marked(a: str, b: str, same: str, changed: str) -> tuple[Line, Line]:
    """Both texts, styled by which words they share."""
    words = _WORD.findall(a), _WORD.findall(b)
    lines: tuple[Line, Line] = [], []
    for is_equal, parts in groupby(stretches(*words), lambda stretch: stretch[2]):
        together = list(parts)
        for side, line in enumerate(lines):
            text = "".join(word for part in together for word in words[side][part[:2][side]])
            line.append(Piece(text, same if is_equal else changed, True))
    return lines


def _setting(change: SetupChange) -> Line:
    before, after = styled(change.a or "none", BAD), styled(change.b or "none", GOOD)
    return styled(f"  {change.what}: ") + before + styled(" → ") + after


def _text_change(change: SetupChange, width: int) -> Iterator[Line]:
    yield styled(f"  {change.what}:")
    old, new = _comparable_parts(change.a), _comparable_parts(change.b)
    for in_old, in_new, is_equal in stretches(old, new):
        if is_equal:
            continue
        removed, added = old[in_old], new[in_new]
        if len(removed) == len(added) == 1 and len(removed[0] + added[0]) <= 2 * _LONG_LINE:
            yield from _reworded(removed[0], added[0], width)
        else:
            yield from _changed_lines("-", removed, width, BAD)
            yield from _changed_lines("+", added, width, GOOD)


def _reworded(old: str, new: str, width: int) -> Iterator[Line]:
    """One line before and after, with only the words that changed in colour."""
    sides = _marked(one_line(old, len(old) * 6), one_line(new, len(new) * 6), FAINT, BOLD)
    for sign, colour, line in zip("-+", (BAD, GOOD), sides, strict=True):
        line = [one._replace(style=colour) if one.style == BOLD else one for one in line]
        parts = _wrapped(line, width - 6)
        yield from with_bullet(
            styled(f"    {sign} ", colour), (styled(" " * 6) + one for one in parts)
        )


def _comparable_parts(text: str) -> list[str]:
    """Its lines. A very long one is split into sentences, or a small change would drown in it."""
    return [
        part
        for line in text.splitlines()
        for part in (line.replace(". ", ".\n").split("\n") if len(line) > _LONG_LINE else [line])
    ]


def _changed_lines(sign: str, texts: list[str], width: int, style: str) -> Iterator[Line]:
    bullet = styled(f"    {sign} ", style)
    wrapped = (sensitive_lines(text, width, style, indent=6) for text in texts)
    lines = (line for of_text in wrapped for line in with_bullet(bullet, of_text))
    yield from islice(lines, _MAX_CHANGED_LINES)
    if next(lines, None):
        yield bullet + styled("The rest is left out; `spanpin diff --json` has it all.", WARN)

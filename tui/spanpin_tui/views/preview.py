"""Original and replacement side by side."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from spanpin.cases.review.review import Passage
from spanpin.redaction.findings import Finding
from spanpin.text import visible
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    GOOD,
    WARN,
    Line,
    Piece,
    ReportLine,
    fit,
    styled,
    wrapped,
)

_Stretch = tuple[int, int, Finding]
_CONTEXT = 1  # lines of machine text around a finding


class Spot(NamedTuple):
    """What the cursor is on."""

    passage: Passage
    findings: list[Finding]


def side_by_side(
    passages: Sequence[Passage], current: Finding | None, width: int
) -> list[ReportLine]:
    """Free text comes first and whole, since no detector catches everything."""
    half = (width - 5) // 2
    distinct = {(passage.original, passage.is_free_text): passage for passage in reversed(passages)}
    shown = [p for p in passages if distinct[p.original, p.is_free_text] is p]
    report: list[ReportLine] = []
    for is_free, title in ((True, "Free text: read all of it"), (False, "Data with findings")):
        where = ""
        for passage in (passage for passage in shown if passage.is_free_text == is_free):
            if not where:
                report.append(ReportLine(styled(f"─ {title} ".ljust(width, "─"), BOLD)))
            if passage.where != where:
                report.append(
                    ReportLine(
                        styled(" ") + styled(where := passage.where, FAINT), Spot(passage, [])
                    )
                )
            report += _rows(passage, current, half)
    return report


def _rows(passage: Passage, current: Finding | None, half: int) -> Iterator[ReportLine]:
    before = [(mark.start, mark.end, mark.finding) for mark in passage.marks]
    after = [(mark.redacted_start, mark.redacted_end, mark.finding) for mark in passage.marks]
    left = _marked_lines(passage.original, before, current, half, BAD)
    right = _marked_lines(passage.redacted, after, current, half, GOOD)
    nothing: tuple[Line, list[Finding]] = [], []
    pairs = list(zip_longest(left, right, fillvalue=nothing))
    for number, ((original, found), (replaced, faked)) in enumerate(pairs):
        nearby = pairs[max(number - _CONTEXT, 0) : number + _CONTEXT + 1]
        if passage.is_free_text or any(one[1] or other[1] for one, other in nearby):
            line = styled(" ") + fit(original, half) + styled(" │ ", FAINT) + replaced
            yield ReportLine(line, Spot(passage, found or faked))


def _marked_lines(
    text: str, stretches: list[_Stretch], current: Finding | None, width: int, colour: str
) -> Iterator[tuple[Line, list[Finding]]]:
    """Wrap the text as it is shown, and carry the findings' offsets along."""
    shown, marks, position = "", [], 0
    for start, end, finding in stretches:
        shown += _shown(text[position:start])
        marks.append((len(shown), len(shown := shown + _shown(text[start:end])), finding))
        position = end
    shown += _shown(text[position:])
    offset, first = 0, 0
    for part in wrapped(shown, width, hanging=False):
        end = offset + len(part)
        while first < len(marks) and marks[first][1] <= offset:
            first += 1
        line, found, at = [], [], offset
        for start, stop, finding in marks[first : first + width]:
            if start >= end:
                break
            start, stop = max(start, offset), min(stop, end)
            style = WARN if finding.kept else colour
            style += " reverse" if finding is current else " underline"
            line += [Piece(shown[at:start], "", True), Piece(shown[start:stop], style, True)]
            found.append(finding)
            at = stop
        yield [*line, Piece(shown[at:end], "", True)], found
        offset = end + shown.startswith("\n", end)


def _shown(text: str) -> str:
    return visible(text).replace("\t", " ")

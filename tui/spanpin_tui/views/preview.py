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
    sensitive,
    styled,
    wrapped,
)

_CONTEXT_LINES = 1  # shown around a finding in data; free text is shown whole
_MAX_VALUE_LENGTH = 60


class PreviewTarget(NamedTuple):
    """What a line of the preview shows: a part of a passage, and the findings in that part."""

    passage: Passage
    findings: list[Finding]


class _Highlight(NamedTuple):
    start: int
    end: int
    finding: Finding


def _column_width(width: int) -> int:
    return (width - 5) // 2  # the rest is the two margins and the divider


def column_titles(width: int) -> Line:
    original = fit(styled("ORIGINAL", FAINT), _column_width(width))
    return styled(" ") + original + styled("   REDACTED", FAINT)


def finding_summary(finding: Finding) -> Line:
    """Such as: email  eva@posteo.de → lena@example.org  3×"""
    line = styled(finding.label.lower())
    if finding.uncertain:
        line += styled(" (uncertain)", WARN)
    line += styled("  ") + sensitive(finding.original, BAD, _MAX_VALUE_LENGTH) + styled(" → ")
    if finding.kept:
        line += styled("KEPT", f"{BOLD} {WARN}")
    else:
        line += sensitive(finding.fake, GOOD, _MAX_VALUE_LENGTH)
    return line + styled(f"  {finding.occurrences}×", FAINT)


def side_by_side(
    passages: Sequence[Passage], current: Finding | None, width: int
) -> list[ReportLine]:
    """Each distinct text once. Free text comes first and whole, since detection misses things."""
    distinct: dict[tuple[str, bool], Passage] = {}
    for passage in passages:
        distinct.setdefault((passage.original, passage.is_free_text), passage)
    sections = {
        "Free text: read all of it": [one for one in distinct.values() if one.is_free_text],
        "Data with findings": [one for one in distinct.values() if not one.is_free_text],
    }
    report: list[ReportLine] = []
    for title, section in sections.items():
        if section:
            report.append(ReportLine(styled(f"─ {title} ".ljust(width, "─"), BOLD)))
        where = ""
        for passage in section:
            if passage.where != where:
                where = passage.where
                report.append(
                    ReportLine(styled(" ") + styled(where, FAINT), PreviewTarget(passage, []))
                )
            report += _rows(passage, current, _column_width(width))
    return report


def _rows(passage: Passage, current: Finding | None, column_width: int) -> Iterator[ReportLine]:
    marks = passage.marks
    before = [_Highlight(mark.start, mark.end, mark.finding) for mark in marks]
    after = [_Highlight(mark.redacted_start, mark.redacted_end, mark.finding) for mark in marks]
    left = _highlighted_lines(passage.original, before, current, column_width, BAD)
    right = _highlighted_lines(passage.redacted, after, current, column_width, GOOD)
    empty: tuple[Line, list[Finding]] = [], []
    rows = [
        (original, redacted, in_original or in_redacted)
        for (original, in_original), (redacted, in_redacted) in zip_longest(
            left, right, fillvalue=empty
        )
    ]
    for number, (original, redacted, findings) in enumerate(rows):
        nearby = rows[max(number - _CONTEXT_LINES, 0) : number + _CONTEXT_LINES + 1]
        if passage.is_free_text or any(found for _, _, found in nearby):
            line = styled(" ") + fit(original, column_width) + styled(" │ ", FAINT) + redacted
            yield ReportLine(line, PreviewTarget(passage, findings))


def _highlighted_lines(
    text: str, highlights: list[_Highlight], current: Finding | None, width: int, colour: str
) -> Iterator[tuple[Line, list[Finding]]]:
    """Wrap the text, and yield each line with the findings that are highlighted on it."""
    text, highlights = _printable_with_offsets(text, highlights)
    line_start = 0
    first = 0  # the first highlight that does not end before this line
    for part in wrapped(text, width, hanging=False):
        line_end = line_start + len(part)
        while first < len(highlights) and highlights[first].end <= line_start:
            first += 1
        line: Line = []
        findings = []
        position = line_start
        for start, end, finding in highlights[first : first + width]:
            if start >= line_end:
                break
            start, end = max(start, line_start), min(end, line_end)
            style = WARN if finding.kept else colour
            style += " reverse" if finding is current else " underline"
            line.append(Piece(text[position:start], is_sensitive=True))
            line.append(Piece(text[start:end], style, is_sensitive=True))
            findings.append(finding)
            position = end
        yield [*line, Piece(text[position:line_end], is_sensitive=True)], findings
        line_start = line_end + 1 if text.startswith("\n", line_end) else line_end


def _printable_with_offsets(
    text: str, highlights: list[_Highlight]
) -> tuple[str, list[_Highlight]]:
    """Escape control characters, and move the highlights along as the text gets longer."""
    result = ""
    moved = []
    position = 0
    for start, end, finding in highlights:
        result += _printable(text[position:start])
        new_start = len(result)
        result += _printable(text[start:end])
        moved.append(_Highlight(new_start, len(result), finding))
        position = end
    return result + _printable(text[position:]), moved


def _printable(text: str) -> str:
    return visible(text).replace("\t", " ")

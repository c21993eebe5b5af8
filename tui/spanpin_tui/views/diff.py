"""Two runs side by side."""

import difflib
from collections.abc import Iterator

from spanpin.runs.diff import Change, Diff
from spanpin_tui.views import labels
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    GOOD,
    WARN,
    Line,
    ReportLine,
    entries,
    fit,
    heading,
    ink,
    quoted,
    said,
)

_SIGNS = {"same": ("=", FAINT), "similar": ("≈", ""), "different": ("≠", f"{BOLD} {WARN}")}
_LABELS = ("status", "agent", "prompt version", "model", "settings")


def diff(found: Diff, width: int) -> list[ReportLine]:
    half = (width - 3) // 2

    def pair(left: Line, sign: Line, right: Line) -> Line:
        return fit(left, half) + ink(" ") + sign + ink(" ") + fit(right, half)

    a, b = labels.short_id(found.a), labels.short_id(found.b)
    report = [ReportLine(ink(f"What differs between {a} (-) and {b} (+)", BOLD))]
    for change in found.changes:
        report += entries(_change(change, width))
    if not found.changes:
        report.append(ReportLine(ink("  Prompt, model and tools are the same.", FAINT)))
    report += heading(
        "Steps" if found.first_divergence is not None else "Steps: the same calls in both"
    )
    report.append(ReportLine(pair(ink(a, FAINT), ink(" "), ink(b, FAINT))))
    for place, step in enumerate(found.steps):
        sign, style = _SIGNS[step.relation]
        if place == found.first_divergence:
            report.append(ReportLine(ink(" first divergence ".center(width, "─"), WARN)))
        left, right = _action(step.a, style), _action(step.b, style)
        report.append(ReportLine(pair(left, ink(sign, style), right)))
        if step.a_detail or step.b_detail:
            left, right = (ink("  ") + said(text, FAINT) for text in (step.a_detail, step.b_detail))
            report.append(ReportLine(pair(left, ink(" "), right)))
    return report


def _action(text: str, style: str) -> Line:
    action, failed, error = text.partition(" failed: ")
    return ink(action, style) + (ink(" ✗ ", BAD) + said(error, BAD) if failed else [])


def _change(change: Change, width: int) -> Iterator[Line]:
    if change.what in _LABELS:
        before, after = ink(change.a or "none", BAD), ink(change.b or "none", GOOD)
        yield ink(f"  {change.what}: ") + before + ink(" → ") + after
        return
    yield ink(f"  {change.what}:")
    lines = difflib.unified_diff(change.a.splitlines(), change.b.splitlines(), n=0, lineterm="")
    for line in list(lines)[2:]:
        if not line.startswith("@@"):
            style = BAD if line[0] == "-" else GOOD
            for number, wrapped in enumerate(quoted(line[1:], width, style, indent=6)):
                yield ink(f"    {line[0]} ", style) + wrapped[1:] if number == 0 else wrapped

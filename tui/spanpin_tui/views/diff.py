"""Two runs side by side."""

import difflib
from collections.abc import Iterator

from spanpin.runs.diff import Change, Diff
from spanpin.runs.ids import short_id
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
    sensitive,
    sensitive_lines,
    styled,
)

_SIGNS = {"same": ("=", FAINT), "similar": ("≈", ""), "different": ("≠", f"{BOLD} {WARN}")}
_LABELS = ("status", "agent", "prompt version", "model", "settings")


def diff(found: Diff, width: int) -> list[ReportLine]:
    half = (width - 3) // 2

    def pair(left: Line, sign: Line, right: Line) -> Line:
        return fit(left, half) + styled(" ") + sign + styled(" ") + fit(right, half)

    a, b = short_id(found.a), short_id(found.b)
    report = [ReportLine(styled(f"What differs between {a} (-) and {b} (+)", BOLD))]
    for change in found.changes:
        report += entries(_change(change, width))
    if not found.changes:
        report.append(ReportLine(styled("  Prompt, model and tools are the same.", FAINT)))
    report += heading(
        "Steps" if found.first_divergence is not None else "Steps: the same calls in both"
    )
    report.append(ReportLine(pair(styled(a, FAINT), styled(" "), styled(b, FAINT))))
    for place, step in enumerate(found.steps):
        sign, style = _SIGNS[step.relation]
        if place == found.first_divergence:
            report.append(ReportLine(styled(" first divergence ".center(width, "─"), WARN)))
        left, right = _action(step.a, style), _action(step.b, style)
        report.append(ReportLine(pair(left, styled(sign, style), right)))
        if step.a_detail or step.b_detail:
            left, right = (
                styled("  ") + sensitive(text, FAINT) for text in (step.a_detail, step.b_detail)
            )
            report.append(ReportLine(pair(left, styled(" "), right)))
    return report


def _action(text: str, style: str) -> Line:
    action, failed, error = text.partition(" failed: ")
    return styled(action, style) + (styled(" ✗ ", BAD) + sensitive(error, BAD) if failed else [])


def _change(change: Change, width: int) -> Iterator[Line]:
    if change.what in _LABELS:
        before, after = styled(change.a or "none", BAD), styled(change.b or "none", GOOD)
        yield styled(f"  {change.what}: ") + before + styled(" → ") + after
        return
    yield styled(f"  {change.what}:")
    lines = difflib.unified_diff(change.a.splitlines(), change.b.splitlines(), n=0, lineterm="")
    for line in list(lines)[2:]:
        if not line.startswith("@@"):
            style = BAD if line[0] == "-" else GOOD
            for number, wrapped in enumerate(sensitive_lines(line[1:], width, style, indent=6)):
                yield styled(f"    {line[0]} ", style) + wrapped[1:] if number == 0 else wrapped

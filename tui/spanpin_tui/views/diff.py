"""Two runs side by side."""

from collections.abc import Iterator
from itertools import islice

from spanpin.runs.alignment import stretches
from spanpin.runs.diff import Diff, RunEvent, SetupChange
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
    with_bullet,
)

_SIGNS = {"same": ("=", FAINT), "similar": ("≈", ""), "different": ("≠", f"{BOLD} {WARN}")}
_LONG_LINE = 2000
_MAX_CHANGED_LINES = 500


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
    for index, step in enumerate(found.steps):
        sign, style = _SIGNS[step.relation]
        if index == found.first_divergence:
            report.append(ReportLine(styled(" first divergence ".center(width, "─"), WARN)))
        left, right = _action(step.a, style), _action(step.b, style)
        report.append(ReportLine(pair(left, styled(sign, style), right)))
        if step.a.detail or step.b.detail:
            report.append(ReportLine(pair(_detail(step.a), styled(" "), _detail(step.b))))
    return report


def _action(event: RunEvent, style: str) -> Line:
    line = styled(event.action, style)
    if event.error is not None:
        line += styled(" ✗ ", BAD) + sensitive(event.error, BAD)
    return line


def _detail(event: RunEvent) -> Line:
    return styled("  ") + sensitive(event.detail, FAINT)


def _change(change: SetupChange, width: int) -> Iterator[Line]:
    if not change.is_long_text:
        before, after = styled(change.a or "none", BAD), styled(change.b or "none", GOOD)
        yield styled(f"  {change.what}: ") + before + styled(" → ") + after
        return
    yield styled(f"  {change.what}:")
    old, new = _comparable_parts(change.a), _comparable_parts(change.b)
    for in_old, in_new, is_equal in stretches(old, new):
        if not is_equal:
            yield from _changed_lines("-", old[in_old], width, BAD)
            yield from _changed_lines("+", new[in_new], width, GOOD)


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

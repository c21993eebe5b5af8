"""How far shrinking has got, and what came of it."""

from spanpin.runner.shrinking.api import ShrinkProgress, Shrunk, line_count
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    GOOD,
    NOTE,
    WARN,
    Line,
    fit,
    paragraph,
    sensitive_lines,
    styled,
    with_bullet,
)

_LABEL_WIDTH = 10
_MAX_BAR = 60
_ROOM_FOR_FIGURES = 24


def progress_lines(progress: ShrinkProgress, lines_before: int, width: int) -> list[Line]:
    lines = [
        _gauge("Requests", progress.requests, progress.budget, NOTE, width),
        _gauge("Lines", progress.lines, lines_before, GOOD, width),
    ]
    if progress.rate:
        lines.append(_label("Fails") + styled(f"{progress.rate} attempts as it is"))
        lines += _reason(progress.reason, width)
    return [*lines, [], _label("Now") + styled(f"{progress.activity}…")]


def summary_lines(shrunk: Shrunk, width: int) -> list[Line]:
    before, after = line_count(shrunk.before.text), line_count(shrunk.after.text)
    size = styled(f"{before:,}, unchanged", BOLD)
    rates = f"{shrunk.rate_before} attempts"
    if shrunk.is_smaller:
        size = styled(f"{before:,} → {after:,}", f"{BOLD} {GOOD}")
        size += styled(f"  {after / before:.0%} is left", FAINT)
        if saved := before - line_count(shrunk.uncut_text):
            size += styled(f"; a tighter layout alone saves {saved:,}", FAINT)
        rates += f" before, {shrunk.rate_after} after"
    lines = [
        _label("Requests") + styled(f"{shrunk.requests:,} of {shrunk.budget:,}"),
        _label("Lines") + size,
        _label("Fails") + styled(rates),
        *_reason(shrunk.reason, width),
    ]
    if shrunk.notes:
        lines.append([])
    for note in shrunk.notes:
        lines += paragraph(note, width, WARN, is_ours=True)
    return lines


def _label(text: str) -> Line:
    return fit(styled(text, FAINT), _LABEL_WIDTH)


def _reason(reason: str, width: int) -> list[Line]:
    lines = sensitive_lines(reason, width, BAD, indent=_LABEL_WIDTH)
    return list(with_bullet(_label("Reason"), lines))


def _gauge(label: str, value: int, total: int, style: str, width: int) -> Line:
    length = min(width - _LABEL_WIDTH - _ROOM_FOR_FIGURES, _MAX_BAR)
    filled = round(length * min(value / max(total, 1), 1))
    bar = styled("━" * filled, style) + styled("·" * (length - filled), FAINT)
    return _label(label) + bar + styled(f"  {value:,} of {total:,}")

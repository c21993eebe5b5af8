"""The preview under the list: what was asked, done and answered, and why to look."""

from collections.abc import Sequence
from itertools import groupby, islice

from spanpin.db.filter.text_search import Excerpt
from spanpin.db.listing import ListRow
from spanpin.db.rows import FIRST_WORDS
from spanpin.signals.signal import Signal
from spanpin_tui.views import labels
from spanpin_tui.views.styled import (
    BOLD,
    FAINT,
    NOTE,
    WARN,
    Line,
    Piece,
    fit,
    sensitive,
    sensitive_lines,
    styled,
    width_of,
    with_bullet,
)

_INDENT = 11
_MAX_CALLS = 60


def preview(
    row: ListRow, signals: Sequence[Signal], passage: Excerpt | None, width: int, height: int
) -> list[Line]:
    title = styled("─ ", FAINT) + styled(row.conversation if row.runs > 1 else row.run_id, BOLD)
    title += [*styled("  "), *labels.verdict(row.label), *styled(" ")] if row.label else styled(" ")
    lines = [title + styled("─" * (width - width_of(title)), FAINT)]
    each = max(height // 5, 1)
    lines += _field("customer", row.first_words, width, each)
    if row.tool_calls:
        lines.append(_name("calls") + fit(styled(_calls(row.tool_calls), NOTE), width - _INDENT))
    lines += _field("answer", row.answer, width, each)
    if passage:
        lines.append(_name(passage.role, WARN) + _marked(passage, width - _INDENT))
    for signal in signals[:height]:
        lines.append(styled(" ") + labels.signal_line(signal))
    return (lines + [[]] * height)[:height]


def _name(name: str, style: str = FAINT) -> Line:
    return styled(f" {name:<{_INDENT - 1}}", style)


def _field(name: str, text: str, width: int, max_lines: int) -> list[Line]:
    if len(text) == FIRST_WORDS:
        text += "…"
    if max_lines == 1:
        return [_name(name) + sensitive(text)] if text else []
    lines = sensitive_lines(" ".join(text.split()), width, indent=_INDENT)
    return list(islice(with_bullet(_name(name), lines), max_lines)) if text else []


def _calls(names: list[str]) -> str:
    counted = ((name, len(list(same))) for name, same in islice(groupby(names), _MAX_CALLS))
    return " → ".join(name if count == 1 else f"{name} ×{count}" for name, count in counted)


def _marked(passage: Excerpt, width: int) -> Line:
    def part(text: str, style: str = "") -> Piece:
        return styled(text, style)[0]._replace(is_sensitive=True)

    room = max(width // 3, 1)
    before = passage.before if len(passage.before) <= room else "…" + passage.before[-room:]
    return [part(before), part(passage.found, "reverse"), part(passage.after)]

"""A conversation that may have gone wrong, with the reasons."""

from collections.abc import Iterator

from spanpin import units
from spanpin.db.suspects import Suspect
from spanpin_tui.views import labels
from spanpin_tui.views.styled import (
    BOLD,
    FAINT,
    Line,
    fit,
    joined,
    sensitive,
    styled,
    width_of,
)

_MAX_SIGNALS = 5
_MAX_SIGNALS_WIDTH = 50
_INDENT = " " * 6


def suspect_lines(suspect: Suspect, width: int) -> Iterator[Line]:
    head = styled(f"{suspect.score:.2f}  ", BOLD) + styled(suspect.conversation, BOLD)
    if suspect.label:
        head += styled("  ") + labels.verdict(suspect.label)
    head += styled(f"  {units.counted(suspect.turns, 'turn')}  ", FAINT)
    yield fit(head + sensitive(suspect.first_words), width)
    for signal in suspect.signals[:_MAX_SIGNALS]:
        yield fit(styled(_INDENT) + labels.signal_line(signal), width)
    if (more := len(suspect.signals) - _MAX_SIGNALS) > 0:
        yield styled(f"{_INDENT}and {units.counted(more, 'more signal')}", FAINT)
    for reason in (*suspect.reasons, suspect.note):
        if reason:
            yield fit(styled(_INDENT) + sensitive(reason, FAINT), width)


def row(suspect: Suspect, width: int) -> Line:
    signals = labels.signal_names(signal.signal for signal in suspect.signals)
    head = styled(f" {suspect.score:.2f} ") + fit(labels.verdict(suspect.label), len("good "))
    room = width - width_of(head)
    return (
        head
        + fit(signals, min(room * 2 // 5, _MAX_SIGNALS_WIDTH))
        + styled(" ")
        + sensitive(suspect.first_words)
    )


def reasons(suspect: Suspect, width: int) -> list[Line]:
    """A rule with the conversation's name, and a line on what else speaks against it."""
    turns = styled(units.counted(suspect.turns, "turn"), FAINT)
    title = styled("─ ", FAINT) + joined([styled(suspect.conversation, BOLD), turns]) + styled(" ")
    note = sensitive(f"Note: {suspect.note}") if suspect.note else []
    others = joined([note, *(sensitive(reason, FAINT) for reason in suspect.reasons)])
    return [title + styled("─" * (width - width_of(title)), FAINT), styled(" ") + others]

"""A conversation that may have gone wrong, with the reasons."""

from collections.abc import Iterator

from spanpin import units
from spanpin.db.suspects import Suspect
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    GOOD,
    WARN,
    Line,
    fit,
    sensitive,
    styled,
)

_MAX_SIGNALS = 5
_INDENT = " " * 6


def suspect_lines(suspect: Suspect, width: int) -> Iterator[Line]:
    head = styled(f"{suspect.score:.2f}  ", BOLD) + styled(suspect.conversation, BOLD)
    if suspect.label:
        head += styled(f"  {suspect.label}", BAD if suspect.label == "bad" else GOOD)
    head += styled(f"  {units.counted(suspect.turns, 'turn')}  ", FAINT)
    yield fit(head + sensitive(suspect.first_words), width)
    for signal in suspect.signals[:_MAX_SIGNALS]:
        yield fit(styled(f"{_INDENT}{signal.signal}  ", WARN) + sensitive(signal.evidence), width)
    if (more := len(suspect.signals) - _MAX_SIGNALS) > 0:
        yield styled(f"{_INDENT}and {units.counted(more, 'more signal')}", FAINT)
    for reason in (*suspect.reasons, suspect.note):
        if reason:
            yield fit(styled(_INDENT) + sensitive(reason, FAINT), width)

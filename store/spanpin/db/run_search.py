"""Search within one run or one screen, by the filter's rule for spellings."""

import re
from collections.abc import Iterator
from functools import lru_cache

from spanpin.db.filter.syntax import Term
from spanpin.db.filter.text_patterns import in_messages
from spanpin.runs.run import Run
from spanpin.spans import Span
from spanpin.values import as_text

_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")
_PIECE_LENGTH = 8192
_MAX_ESCAPE_LENGTH = 16
_CACHED_PIECES = 4096


def search_pattern(text: str) -> re.Pattern[str]:
    """Finds the text in any case, and with or without accents."""
    return re.compile(in_messages(Term("", " ".join(text.split()), literal=True)))


def steps_with(run: Run, text: str) -> list[int]:
    """The indexes of the steps that hold the text anywhere, escaped or not."""
    wanted = _normalized(text).strip()
    if not wanted:
        return []
    pattern = search_pattern(wanted)

    @lru_cache(_CACHED_PIECES)  # each model call repeats the pieces of the one before
    def holds(piece: str) -> bool:
        return bool(pattern.search(_normalized(as_text([piece])[2:-2])))

    def is_match(span: Span) -> bool:
        overlap = len(wanted) * _MAX_ESCAPE_LENGTH
        return any(holds(piece) for text in _texts(span) for piece in _pieces(text, overlap))

    return [step.index for step in run.steps if is_match(step.span)]


def _texts(span: Span) -> list[str]:
    """Long values stand apart, so that a repeated history is cut into the same pieces."""
    long, short = [], {}
    for key, value in span.attributes.items():
        if len(text := as_text(value)) > _PIECE_LENGTH:
            long.append(text)
            value = ""
        short[key] = value
    return [as_text((span.name, span.span_id, span.status_message, short, span.events)), *long]


def _pieces(text: str, overlap: int) -> Iterator[str]:
    """The text in overlapping pieces. They are cut at spaces, where no escape is."""
    start = 0
    while (end := text.find(" ", start + _PIECE_LENGTH + overlap)) >= 0:
        yield text[start:end]
        start = text.find(" ", start + _PIECE_LENGTH)
    yield text[start:]


def _normalized(text: str) -> str:
    return _ESCAPE.sub(_unescape, text).replace("\\", "")


def _unescape(match: re.Match[str]) -> str:
    """The character of a Unicode escape, or a space for an escaped line break or tab."""
    return chr(int(match[1], 16)) if match[1] else " "

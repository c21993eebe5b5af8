"""Search within one run or one screen, by the filter's rule for spellings."""

import re
from collections.abc import Iterator
from functools import lru_cache

from spanpin.db.filter.syntax import Term
from spanpin.db.filter.text_patterns import in_messages
from spanpin.runs.run import Run, Step
from spanpin.values import as_text

_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")
_GIVEN = ("inputs", "system", "tools")
_PIECE_LENGTH = 8192
_MAX_ESCAPE_LENGTH = 16
_CACHED_PIECES = 4096


def search_pattern(text: str) -> re.Pattern[str]:
    """Finds the text in any case, and with or without accents."""
    return re.compile(in_messages(Term("", " ".join(text.split()), literal=True)))


def steps_with(run: Run, text: str) -> list[int]:
    """The indexes of the steps that hold the text, escaped or not.

    A model call is left out if the text is only in history that the call before it had too.
    """
    wanted = _normalized(text).strip()
    if not wanted:
        return []
    pattern = search_pattern(wanted)

    @lru_cache(_CACHED_PIECES)  # each model call repeats the pieces of the one before
    def count_in(piece: str) -> int:
        return len(pattern.findall(_normalized(as_text([piece])[2:-2])))

    def count(texts: list[str]) -> int:
        overlap = len(wanted) * _MAX_ESCAPE_LENGTH
        return sum(count_in(piece) for text in texts for piece in _pieces(text, overlap))

    found, given_before = [], 0
    for step in run.steps:
        own, given = _texts(step)
        times_given = count(given)
        if count(own) or times_given not in (0, given_before):
            found.append(step.index)
        if given:
            given_before = times_given
    return found


def _texts(step: Step) -> tuple[list[str], list[str]]:
    """A span's own texts, and those that a model is given with each call.

    Long values stand apart, so that a repeated history is cut into the same pieces.
    """
    span = step.span
    sources = (step.layout.content.get(field, ()) for field in _GIVEN if step.kind == "model")
    given_keys = tuple(key.removesuffix("N") for listed in sources for _, key, _ in listed)
    given, long, short = [], [], {}
    for key, value in span.attributes.items():
        if key.startswith(given_keys):
            given.append(as_text(value))
            value = ""
        elif len(text := as_text(value)) > _PIECE_LENGTH:
            long.append(text)
            value = ""
        short[key] = value
    own = as_text((span.name, span.span_id, span.status_message, short, span.events))
    return [own, *long], given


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

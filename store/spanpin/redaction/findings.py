"""What detection finds, and how it is shown to a reviewer."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

PERSON = "PERSON"
USERNAME = "USERNAME"
ADDRESS = "ADDRESS"
EMAIL = "EMAIL"
PHONE = "PHONE"
IBAN = "IBAN"
CARD = "CARD"
IP = "IP"
LOCATION = "LOCATION"
"""The fine digits of a coordinate."""
DOB = "DOB"
ID = "ID"
SECRET = "SECRET"
PHRASE = "PHRASE"
"""Named by the user or the deny-list."""
WORD = "WORD"
"""A rare or name-like word of the customer's."""
HEALTH = "HEALTH"
RELIGION = "RELIGION"
SEXUALITY = "SEXUALITY"
ETHNICITY = "ETHNICITY"
POLITICS = "POLITICS"
UNION = "UNION"
CRIMINAL = "CRIMINAL"
SPECIAL_CATEGORIES = (HEALTH, RELIGION, SEXUALITY, ETHNICITY, POLITICS, UNION, CRIMINAL)

BLANK = "\0"
"""Stands where an earlier rule has taken a value."""
ROLE_MAILBOXES = {"info", "support", "help", "service", "kontakt", "contact", "billing", "noreply"}


class TextRange(NamedTuple):
    start: int
    end: int
    label: str
    uncertain: bool = False
    by_key: bool = False

    def moved(self, distance: int) -> "TextRange":
        return self._replace(start=self.start + distance, end=self.end + distance)


class Finding(Struct, eq=False):
    """One personal value, however often and in whatever spelling it occurs."""

    original: str
    label: str
    uncertain: bool = False
    fake: str = ""
    kept: bool = False
    occurrences: int = 0


class Occurrence(Struct, frozen=True):
    """One occurrence of a finding, with its offsets in the original and in the redacted text."""

    finding: Finding
    start: int
    end: int
    redacted_start: int
    redacted_end: int


def disjoint(spans: Iterable[TextRange], text: str) -> list[TextRange]:
    """Remove the overlaps among spans, and sort them in reading order.

    The longer span wins, or else the one given first. The other keeps its uncovered part.
    """
    ranked = sorted(spans, key=lambda span: span.start - span.end)
    if len(ranked) < 2:
        return ranked
    covered = bytearray(len(text))  # one flag for each character
    chosen = []
    for span in ranked:
        start = covered.find(0, span.start, span.end)
        if start < 0:
            continue
        end = covered.rfind(0, start, span.end) + 1
        if (start, end) != (span.start, span.end):
            span = trimmed(span._replace(start=start, end=end), text)
        if span.start < span.end:
            covered[span.start : span.end] = b"\1" * (span.end - span.start)
            chosen.append(span)
    return sorted(chosen)


def blanked(text: str, ranges: Iterable[tuple[int, int]]) -> str:
    pieces, at = [], 0
    for start, end in sorted(ranges):
        if end > at:
            pieces += [text[at:start], BLANK * (end - max(start, at))]
            at = end
    return "".join(pieces) + text[at:]


def stretches_around(ranges: Iterable[tuple[int, int]], margin: int) -> list[list[int]]:
    """The start and end of each part of a text that lies within `margin` of the ranges."""
    stretches: list[list[int]] = []
    for start, end in ranges:
        if stretches and start - margin <= stretches[-1][1]:
            stretches[-1][1] = max(stretches[-1][1], end + margin)
        else:
            stretches.append([max(0, start - margin), end + margin])
    return stretches


def tight(span: TextRange, text: str) -> TextRange:
    """Trim punctuation from the ends, unless the span is a phone number or a secret."""
    return span if span.label in (PHONE, SECRET) else trimmed(span, text)


def trimmed(span: TextRange, text: str) -> TextRange:
    """The span from its first letter or digit to its last."""
    start, end = span.start, span.end
    while start < end and not text[start].isalnum():
        start += 1
    while start < end and not text[end - 1].isalnum():
        end -= 1
    return span._replace(start=start, end=end)

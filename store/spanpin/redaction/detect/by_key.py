"""Values that their key gives away. The value still has to fit: `phone: true` is no number."""

import re

from spanpin.redaction import findings as labels
from spanpin.redaction.detect.key_values import KeyValue
from spanpin.redaction.detect.pattern_checks import digits_in, looks_like_id
from spanpin.redaction.detect.words import WordKind, look_up
from spanpin.redaction.findings import TextRange, tight
from spanpin.redaction.keys import ANY_ID, MAYBE_PERSON, TECHNICAL

BLANK = "\0"
"""Stands where an earlier rule has taken a value."""
PLACEHOLDER = re.compile(
    r"(?i)none|null|nil|n/?a|true|false|undefined|unknown|anonymous|default|string|str|int|integer"
    r"|redacted|masked|hidden|required|optional|missing|invalid|expired|user|me|system|assistant"
    r"|localhost|x+|0+|<[\w ]*>|\[[\w ]*\]|\$?\{[\w{} ]*\}|[\W_]*"
)

_STAND_FOR_THEIR_ID = {"user", "customer", "kunde", "patient", "account", "order", "ticket"}
_LONGEST = 4000
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token|digest) +")
_COORDINATE = re.compile(r"-?\d{1,3}\.\d(\d{2,})")
"""The first decimal stays. It gives the area to about ten kilometres, which a tool may need."""
_FITS = {
    labels.EMAIL: re.compile(r"[^\s@]*@\S*|[^\s@.]+\.[^\s@]+"),
    labels.IP: re.compile(r"(?!127\.|0\.0\.0\.0)\d[\d.]{6,14}|[\da-fA-F]*:[\da-fA-F:]{5,}"),
    labels.PHONE: re.compile(r"(?=(?:\D*+\d){5})[\d\s()+./x*-]+"),
    labels.IBAN: re.compile(r"(?=.*\d)[\w *-]+"),
    labels.CARD: re.compile(r"(?=.*\d)[\dxX* -]{4,}"),
    labels.DOB: re.compile(r"(?=.*\d).{4,32}"),
    labels.ID: re.compile(r"\S+|(?=.*\d)[A-Z\d ./-]+"),
    labels.USERNAME: re.compile(r"\S+(?: \S+){0,3}"),
    labels.PERSON: re.compile(r"[^\s_]+(?: +\S+){0,6}"),
    labels.SECRET: re.compile(r"(?s).{3,}"),
    labels.ADDRESS: re.compile(r"(?!\w+://|/|[a-z.-]+(?::\d+)?\Z(?<=\.\w{3}))[^{}]{1,200}"),
}


def span_by_key(field: KeyValue, meaning: str | None, text: str) -> TextRange | None:
    if meaning is None or meaning == TECHNICAL or field.end - field.start > _LONGEST:
        return None
    start = field.start
    if meaning == labels.SECRET and (scheme := _SCHEME.match(text, start, field.end)):
        start = scheme.end()
    value = text[start : field.end].rstrip()
    if not field.delimited:
        value = _first_word(value, meaning)
    if BLANK in value or PLACEHOLDER.fullmatch(value):
        return None
    if meaning == labels.LOCATION:
        fine = _COORDINATE.fullmatch(value)
        return TextRange(start + fine.start(1), start + fine.end(1), meaning) if fine else None
    if meaning in (MAYBE_PERSON, ANY_ID):
        is_owned = field.key.lower() in _STAND_FOR_THEIR_ID and digits_in(value) > 2
        is_id = not re.search(r"[\s@]", value) and (is_owned or looks_like_id(value))
        span = TextRange(start, start + len(value), labels.ID, uncertain=not is_owned)
        return tight(span, text) if is_id else None
    label = _label_of(value, meaning)
    fits = _FITS[label].fullmatch(value.lstrip())
    return tight(TextRange(start, start + len(value), label), text) if fits else None


def _first_word(line: str, meaning: str) -> str:
    """Of `Password: hunter2 (new)`. What has a shape of its own is left to the rule for it."""
    word, _, more = line.rstrip(".").partition(" ")
    if re.match(r"[\w-]+=\w", word):
        return ""  # a list of cookies
    is_prose = word.isalpha() and bool(more) and look_up(word).kind <= WordKind.WORD_OR_NAME
    if meaning == labels.ID:
        return "" if word.isalpha() or more[:1].isdigit() else word.rstrip(".")
    return word if meaning in (labels.SECRET, labels.USERNAME) and not is_prose else ""


def _label_of(value: str, meaning: str) -> str:
    if "@" in value and meaning != labels.SECRET:
        return labels.EMAIL
    if meaning == labels.ADDRESS and re.fullmatch(r"[\d.:a-f]{7,}", value) and not value.isdigit():
        return labels.IP
    if meaning == labels.ID and not digits_in(value) and not value.isupper():
        return labels.USERNAME
    return meaning

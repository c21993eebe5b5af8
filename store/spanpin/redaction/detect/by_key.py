"""Values that their key gives away. The value still has to fit: `phone: true` is no number."""

import re

from spanpin.redaction import findings as labels
from spanpin.redaction.detect.key_values import KeyValue
from spanpin.redaction.detect.pattern_checks import digits_in, looks_like_id
from spanpin.redaction.detect.words import WordKind, look_up
from spanpin.redaction.findings import BLANK, TextRange, tight
from spanpin.redaction.keys import ANY_ID, MAYBE_PERSON, TECHNICAL, THEIRS, THING
from spanpin.redaction.spelling import words_of_key

PLACEHOLDER = re.compile(
    r"(?i)none|null|nil|no|yes|keine?|n/?a|true|false|undefined|unknown|anonymous|default|string|str|int|integer"
    r"|redacted|masked|hidden|required|optional|missing|invalid|expired|user|me|system|assistant"
    r"|localhost|x+|0+|<[\w ]*>|\[[\w ]*\]|\$?\{[\w{} ]*\}|[\W_]*"
)

_LONGEST = 4000
_OWNED_CODE = re.compile(r"(?!\d{1,3}\Z|\d{4}-\d\d-\d\d)#?[\w/-]{4,}")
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


def span_by_key(field: KeyValue, meaning: str, text: str) -> TextRange | None:
    if meaning in (TECHNICAL, THING) or field.end - field.start > _LONGEST:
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
    span = TextRange(start, start + len(value), meaning, by_key=True)
    if meaning in labels.SPECIAL_CATEGORIES:
        return tight(span, text)
    if meaning in (MAYBE_PERSON, THEIRS, ANY_ID):
        is_code = digits_in(value) > 2 or (
            value.isupper() and len(value) > 4 and look_up(value).frequency < 3
        )
        has_owner = meaning == THEIRS or field.key.lower() in ("user", "customer", "kunde")
        is_owned = has_owner and is_code and bool(_OWNED_CODE.fullmatch(value))
        is_id = is_owned or (not re.search(r"[\s@]", value) and looks_like_id(value))
        return (
            tight(span._replace(label=labels.ID, uncertain=not is_owned), text) if is_id else None
        )
    is_option = value.isalpha() and look_up(value).frequency > 4.8  # `id-token: write`
    if meaning == labels.SECRET and is_option and not re.search("(?i)pass|kennw|answ", field.key):
        return None
    label = _label_of(value, meaning)
    return (
        tight(span._replace(label=label), text) if _FITS[label].fullmatch(value.lstrip()) else None
    )


def is_label(value: str, key: str) -> bool:
    """`username = form.username` and `"first_name": "First name"` repeat their key."""
    words, of_key = set(words_of_key(value[:80]).split()), set(words_of_key(key).split())
    is_variable = re.match(r"[a-z_]+(?:\.[a-z_]+)+(?!\S)", value) and not words.isdisjoint(of_key)
    return words <= of_key or bool(is_variable)


def _first_word(line: str, meaning: str) -> str:
    """Of `Password: hunter2 (new)`. What has a shape of its own is left to the rule for it."""
    word, _, more = line.rstrip(".").partition(" ")
    if re.match(r"[\w-]+=\w", word):
        return ""  # a list of cookies
    if meaning in labels.SPECIAL_CATEGORIES:
        return line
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

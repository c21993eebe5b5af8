"""Find the personal values in one text, knowing only its key. Surer rules go first."""

import re
from collections.abc import Iterable, Iterator

from spanpin.config.redaction import RedactionSettings
from spanpin.redaction import findings as labels
from spanpin.redaction.addresses import addresses_in
from spanpin.redaction.escapes import Plain
from spanpin.redaction.fields import Field, fields_in
from spanpin.redaction.findings import Span, disjoint, trimmed
from spanpin.redaction.keys import ANY_ID, MAYBE_PERSON, TECHNICAL, meaning_of
from spanpin.redaction.leaves import Leaf
from spanpin.redaction.name_cues import Cue
from spanpin.redaction.names import names_in
from spanpin.redaction.shapes import SHAPES, Shape, looks_like_id
from spanpin.redaction.spacy_names import spacy_names_in
from spanpin.redaction.words import Kind, kind_of

_BLANK = "\0"
_SCHEME = re.compile(r"(?:bearer|basic|token|digest) +", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"(?i)none|null|nil|n/?a|true|false|undefined|unknown|anonymous|default|string|str|int|integer"
    r"|redacted|masked|hidden|required|optional|missing|invalid|expired|user|me|system|assistant"
    r"|localhost|x+|0+|<.*>|\[.*\]|\$?\{.*\}|\W*"
)
_NOBODYS_FOLDER = re.compile(
    r"user|runner|ubuntu|app(?:user)?|node|admin|root|shared|public|default|site", re.I
)
_FITS = {
    labels.EMAIL: re.compile(r"\S+@\S*(?: \S+)?|[^\s@]+\.[^\s@]+"),
    labels.IP: re.compile(r"(?!127\.|0\.0\.0\.0)[\d.]{7,15}|[\da-fA-F]*:[\da-fA-F:]{5,}"),
    labels.PHONE: re.compile(r"(?=(?:\D*\d){5})[\d\s()+./x*-]+"),
    labels.IBAN: re.compile(r"(?=.*\d)[\w *-]+"),
    labels.CARD: re.compile(r"(?=.*\d)[\dxX* -]{4,}"),
    labels.DOB: re.compile(r"(?=.*\d).{4,32}"),
    labels.ID: re.compile(r"\S+|(?=.*\d)[A-Z\d ./-]+"),
    labels.USERNAME: re.compile(r"\S+(?: \S+){0,3}"),
    labels.PERSON: re.compile(r"[^\s_]+(?: +\S+){0,6}"),
    labels.SECRET: re.compile(r".{3,}", re.DOTALL),
    labels.ADDRESS: re.compile(r"(?!\w+://|/)[^{}]{1,200}"),
}


class Text:
    """A text from which each finding is blanked out, so that later rules do not see it."""

    def __init__(self, text: str) -> None:
        self.whole = self.rest = text
        self.spans: list[Span] = []

    def take(self, spans: Iterable[Span]) -> None:
        taken = [span for span in spans if span.start < span.end]
        self.spans += taken
        self.blank(span[:2] for span in taken)

    def blank(self, ranges: Iterable[tuple[int, int]]) -> None:
        pieces, at = [], 0
        for start, end in sorted(ranges):
            if end > at:
                pieces += [self.rest[at:start], _BLANK * (end - max(start, at))]
                at = end
        if pieces:
            self.rest = "".join(pieces) + self.rest[at:]


def detect(leaf: Leaf, plain: Plain, settings: RedactionSettings) -> list[Span]:
    """Disjoint spans with offsets into `plain.text`."""
    text = Text(plain.text)
    fields, keys = fields_in(plain)
    if leaf.key and not keys:
        fields.append(Field(leaf.key, leaf.owner, 0, len(plain.text), delimited=True))
    meanings = [(field, meaning_of(field.key, field.owner)) for field in fields]

    for label, pattern in settings.patterns.items():
        text.take(_matches(label, re.compile(pattern), text.rest))
    text.take(span for field, meaning in meanings if (span := _by_key(field, meaning, text.rest)))
    _take_shapes(text, (shape for shape in SHAPES if not shape.uncertain))
    text.blank(
        (field.start, field.end)
        for field, meaning in meanings
        if meaning == TECHNICAL and _is_one_term(field, text.rest)
    )
    text.take(addresses_in(text.rest))
    _take_shapes(text, (shape for shape in SHAPES if shape.uncertain))
    text.blank(keys)
    for field, meaning in meanings:
        if meaning in (MAYBE_PERSON, labels.PERSON) and field.end - field.start < 200:
            cue = Cue.STRONG if meaning == labels.PERSON else Cue.FAIR
            names = names_in(text.rest[field.start : field.end], cue)
            text.spans += (
                name._replace(start=name.start + field.start, end=name.end + field.start)
                for name in names
            )
    text.spans += names_in(text.rest)
    for model in settings.spacy_models if " " in text.rest else ():
        text.spans += (
            span
            for span in spacy_names_in(text.whole, model)
            if _BLANK not in text.rest[span.start : span.end]
        )
    spans = disjoint(text.spans, text.whole)
    return [span for span in spans if not span.uncertain] if leaf.fixed else spans


def _is_one_term(field: Field, text: str) -> bool:
    """A sentence under `status` is still a sentence."""
    return (
        field.delimited
        and field.end - field.start < 60
        and text.count(" ", field.start, field.end) < 2
    )


def _matches(label: str, pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    for match in pattern.finditer(text):
        yield trimmed(Span(*match.span(1 if match.lastindex else 0), label), text)


def _take_shapes(text: Text, shapes: Iterable[Shape]) -> None:
    lower = text.rest.lower()
    for shape in shapes:
        if shape.clue.search(lower):
            text.take(_shaped(shape, text.rest))


def _shaped(shape: Shape, text: str) -> Iterator[Span]:
    for match in shape.pattern.finditer(text):
        value = match[match.lastindex or 0]
        if _PLACEHOLDER.fullmatch(value) or (
            shape.label == labels.USERNAME and _NOBODYS_FOLDER.fullmatch(value)
        ):
            continue
        if not shape.accepts or shape.accepts(match):
            yield _tight(
                Span(*match.span(match.lastindex or 0), shape.label, shape.uncertain), text
            )


def _tight(span: Span, text: str) -> Span:
    """Punctuation at the ends is part of a phone number or a password, and of nothing else."""
    return span if span.label in (labels.PHONE, labels.SECRET) else trimmed(span, text)


def _by_key(field: Field, meaning: str | None, text: str) -> Span | None:
    if meaning is None or meaning == TECHNICAL:
        return None
    start, end = field.start, field.end
    if meaning == labels.SECRET and (scheme := _SCHEME.match(text, start, end)):
        start = scheme.end()
    value = text[start:end]
    if not field.delimited:
        if meaning not in (labels.SECRET, labels.USERNAME, labels.ID):
            return None
        value, _, more = value.rstrip(". ").partition(" ")
        is_sentence = more and value.isalpha() and kind_of(value).kind <= Kind.WORD_OR_NAME
        if is_sentence or (meaning == labels.ID and (more[:1].isdigit() or value.isalpha())):
            return None
        end = start + len(value)
    if _BLANK in value or len(value) > 4000 or _PLACEHOLDER.fullmatch(value.strip()):
        return None
    if meaning in (MAYBE_PERSON, ANY_ID):
        is_id = _FITS[labels.ID].fullmatch(value) and "@" not in value and looks_like_id(value)
        return trimmed(Span(start, end, labels.ID, uncertain=True), text) if is_id else None
    if "@" in value and meaning != labels.SECRET:
        meaning = labels.EMAIL
    elif (
        meaning == labels.ADDRESS and re.fullmatch(r"[\d.:a-f]{7,}", value) and not value.isdigit()
    ):
        meaning = labels.IP
    if not _FITS[meaning].fullmatch(value.strip()):
        return None
    if meaning == labels.ID and not any(map(str.isdigit, value)) and not value.isupper():
        meaning = labels.USERNAME
    return _tight(Span(start, end, meaning), text)

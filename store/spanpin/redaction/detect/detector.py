"""Find the personal values in one text, knowing only its key. Surer rules go first."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from spanpin.config.redaction import RedactionSettings
from spanpin.redaction import findings as labels
from spanpin.redaction.detect.addresses.finder import addresses_in
from spanpin.redaction.detect.answers import answers_in
from spanpin.redaction.detect.by_key import PLACEHOLDER, is_label, span_by_key
from spanpin.redaction.detect.key_values import KeyValue, fields_in
from spanpin.redaction.detect.names.cues import Cue
from spanpin.redaction.detect.names.finder import names_in
from spanpin.redaction.detect.names.spacy_names import spacy_names_in
from spanpin.redaction.detect.paths import PATHS_AND_IDENTIFIERS, names_in_paths
from spanpin.redaction.detect.patterns import OPAQUE_SHAPES, SURE_SHAPES, UNCERTAIN_SHAPES
from spanpin.redaction.detect.rules import Rules
from spanpin.redaction.detect.source_code import counts_in_code, guessed_names_in, source_code_in
from spanpin.redaction.detect.special import special_categories_in
from spanpin.redaction.detect.things import things_in
from spanpin.redaction.escapes import Unescaped
from spanpin.redaction.findings import BLANK, TextRange, blanked, disjoint, tight, trimmed
from spanpin.redaction.keys import MAYBE_PERSON, TECHNICAL, meaning_of
from spanpin.redaction.leaves import Leaf
from spanpin.redaction.spelling import CASELESS

_NAME_CUES = {MAYBE_PERSON: Cue.FAIR, labels.PERSON: Cue.STRONG}
_LONGEST_NAME = 200
_FIGURE_OR_COUNTER = re.compile(r"\d{1,9}|[A-Z]+(?:-\d{1,3})+")
_NOTE = re.compile(r"(?i)note|notiz|comment|remark|memo|grav|gift")
"""Keys under which a tool passes on what a person typed."""
_HARMLESS = re.compile(r"[\d.-]{0,3}|-?\d{1,4}\.\d{1,2}")


class Detection(NamedTuple):
    source: Unescaped
    spans: list[TextRange]
    """Disjoint, with offsets into the unescaped text."""
    things: list[str]
    """The values under keys that describe no person."""


class _Text:
    """A text from which each finding is blanked out, so that later rules do not see it."""

    def __init__(self, text: str) -> None:
        self.rest = text
        self.spans: list[TextRange] = []

    def take(self, spans: Iterable[TextRange | None]) -> None:
        if taken := [span for span in spans if span and span.start < span.end]:
            self.spans += taken
            self.blank(span[:2] for span in taken)

    def take_shapes(self, rules: Rules) -> None:
        for rule, stretches in rules.worth_trying(self.rest):
            found = rule.find(self.rest, stretches)
            self.take(
                tight(span, self.rest)
                for span in found
                if not PLACEHOLDER.fullmatch(self.rest, span.start, span.end)
            )

    def blank(self, ranges: Iterable[tuple[int, int]]) -> None:
        self.rest = blanked(self.rest, ranges)


def detect(leaf: Leaf, settings: RedactionSettings) -> Detection:
    plain = Unescaped(leaf.text, is_pattern=leaf.is_pattern)
    text = _Text(plain.text)
    fields, keys = fields_in(plain)
    if leaf.key and not keys:
        fields.append(KeyValue(leaf.key, leaf.owner, 0, len(plain.text), delimited=True))
    things = list(things_in(plain.text, fields))
    meanings = {
        field: meaning
        for field in fields
        if (meaning := meaning_of(field.key, field.owner))
        and not is_label(plain.text[field.start : field.end], field.key)
    }
    if "@@@langfuseMedia:" in text.rest:  # a changed reference would lose its attachment
        text.blank(match.span() for match in re.finditer(r"@@@langfuseMedia:[^@\s]+@@@", text.rest))
    for label, pattern in settings.patterns.items():
        matches = (one.span(1 if one.lastindex else 0) for one in re.finditer(pattern, text.rest))
        text.take(trimmed(TextRange(*match, label), text.rest) for match in matches)
    text.take(span_by_key(field, meaning, text.rest) for field, meaning in meanings.items())
    if _HARMLESS.fullmatch(plain.text) and not leaf.question:
        return Detection(plain, text.spans, things)
    # The rules below rely on capitals, and on a space between a word and a number.
    foreign = [] if text.rest.isascii() else [one.span() for one in CASELESS.finditer(text.rest)]
    text.blank(foreign)
    text.take_shapes(SURE_SHAPES)
    technical = (field for field, meaning in meanings.items() if meaning == TECHNICAL)
    text.blank((field.start, field.end) for field in technical if field.is_one_term(text.rest))
    text.take(addresses_in(text.rest))
    by_customer, by_machine = leaf.author == "customer", leaf.author in ("machine", "developer")
    is_note = bool(_NOTE.search(leaf.key))
    by_machine &= not is_note
    code = source_code_in(plain.text, by_machine=by_machine)
    may_guess = not leaf.fixed or leaf.author == "developer"
    is_code = code == [(0, len(plain.text))]
    if may_guess and not is_code:
        text.take(special_categories_in(text.rest, by_customer=by_customer or is_note))
        text.take(answers_in(text.rest, leaf.question))
        text.take_shapes(OPAQUE_SHAPES)
        text.take(names_in_paths(text.rest))
        text.blank(path[:2] for path in PATHS_AND_IDENTIFIERS.find(text.rest))
        text.take_shapes(UNCERTAIN_SHAPES)
    text.blank(key for key in keys if " " not in text.rest[slice(*key)])

    spans = [*text.spans, *names_in(text.rest, by_machine=by_machine, is_code=is_code)]
    for field, meaning in meanings.items():
        if meaning in _NAME_CUES and field.end - field.start < _LONGEST_NAME:
            value = text.rest[field.start : field.end]
            names = names_in(value, _NAME_CUES[meaning], by_machine=by_machine)
            spans += (name.moved(field.start) for name in names)
    for model in settings.spacy_models if " " in text.rest and not leaf.fixed else ():
        names = spacy_names_in(plain.text, model)
        spans += (name for name in names if BLANK not in text.rest[name.start : name.end])
    spans += (TextRange(start, end, labels.WORD, uncertain=True) for start, end in foreign)

    def counts(span: TextRange) -> bool:
        if any(start <= span.start < end for start, end in code):
            return counts_in_code(span, plain.text)
        if not span.uncertain:
            return True
        if span.label == labels.WORD:
            return by_customer and not leaf.fixed
        is_figure = _FIGURE_OR_COUNTER.fullmatch(plain.text, span.start, span.end)
        is_result = by_machine and is_figure and span.label == labels.ID and not span.by_key
        return not is_result and may_guess

    spans.sort(key=lambda span: (span.uncertain, span.label == labels.WORD))
    spans = list(filter(counts, spans))
    for start, end in code if may_guess else ():
        spans += (name.moved(start) for name in guessed_names_in(text.rest[start:end]))
    return Detection(plain, disjoint(spans, plain.text), things)

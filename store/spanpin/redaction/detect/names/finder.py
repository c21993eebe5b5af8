"""People's names, and words that could be one."""

import re
from collections.abc import Iterator
from functools import lru_cache

from spanpin.redaction.detect.languages import language_of
from spanpin.redaction.detect.lexicon import Listed
from spanpin.redaction.detect.names.cues import SUFFIXES, TITLES, Cue
from spanpin.redaction.detect.names.scoring import (
    CERTAIN,
    DOUBTFUL,
    LIKELY,
    beside,
    is_name,
    scored,
)
from spanpin.redaction.detect.names.tokens import Token, is_plain, tokens_of
from spanpin.redaction.detect.words import WordKind, look_up
from spanpin.redaction.findings import PERSON, WORD, TextRange, stretches_around, trimmed

_LONG_TEXT = 1000
_CONTEXT = 30
_CAPITALISED = re.compile(r"[^\W\d_a-zß-ÿ](?<![\w.].)[^\W\d_]++(?![\w(=\[])")
_OPENS_FULL_NAME = re.compile(_CAPITALISED.pattern + r"(?=[.,]? (?:[a-z]{2,3} ){0,2}[A-ZÀ-Þ])")


def names_in(
    text: str, opening: Cue = Cue.NONE, *, by_machine: bool, is_code: bool = False
) -> Iterator[TextRange]:
    """`opening` is what a key has said about the first word. A machine capitalises its names."""
    if not by_machine or len(text) < _LONG_TEXT:
        if not by_machine or opening is Cue.STRONG or not is_plain(text):
            yield from _spans(scored(tokens_of(text, opening), by_machine=by_machine))
        return
    # Documents can be megabytes long, and most of their words are far from any possible name.
    words = (_OPENS_FULL_NAME if is_code else _CAPITALISED).finditer(text)
    places = [word.span() for word in words if _is_possible(word[0])]
    language = language_of(text[:_LONG_TEXT]) if places and not is_code else "en"
    for start, end in stretches_around(places, _CONTEXT):
        start = text.rfind(" ", max(0, start - _CONTEXT), start) + 1 or start
        part = text[start : max(text.find(" ", end, end + _CONTEXT), end)]
        names = _spans(scored(tokens_of(part, language=language), by_machine=True))
        yield from (name.moved(start) for name in names)


@lru_cache(maxsize=100_000)
def _is_possible(word: str) -> bool:
    about = look_up(word)
    is_rare = about.kind is WordKind.RARE and word.istitle()
    is_listed = about.kind is WordKind.NAME or about.has(Listed.LOCAL)
    return is_listed or is_rare or word.lower() in TITLES


def _spans(candidates: list[Token]) -> Iterator[TextRange]:
    names: list[list[Token]] = []
    for token in candidates:
        if DOUBTFUL <= token.score < LIKELY:
            before = beside(token, forwards=False)  # take the `von` between them too
            start = before.span[1] if before and is_name(before) else token.span[0]
            yield trimmed(TextRange(start, token.span[1], WORD, uncertain=True), token.source)
        elif token.score >= LIKELY and names and beside(token, forwards=False) is names[-1][-1]:
            names[-1].append(token)
        elif token.score >= LIKELY:
            names.append([token])
    for name in names:
        first, last = name[0], name[-1]
        while (before := first.previous) and before.is_initial:
            first = before
        for after in (last.following, *last.listed_with):
            if after and (after.lower in SUFFIXES or (after.is_initial and after.previous)):
                last = max(last, after, key=lambda one: one.span)
        is_certain = any(
            one.score >= CERTAIN and (one.capital or one.cue is Cue.STRONG) for one in name
        )
        yield TextRange(first.span[0], last.span[1], PERSON, uncertain=not is_certain)

"""Values that were found once, and the search for them in every other spelling."""

import re
from bisect import bisect_left, insort
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from itertools import accumulate, pairwise
from typing import Generic, NamedTuple, TypeVar

from spanpin.redaction.spelling import TOKEN, UNSPACED, fold, key_of, spaced, unaccented

T = TypeVar("T")

_SHORTEST_IN_WORD = 5
_OVERLAP = 200  # without a limit, a long value that repeats itself would take quadratic time
_MAX_SEPARATORS = 4
_SURNAME_IN_LOGIN = 6
_SEPARATORS = frozenset(" \u00a0\u202f-\u2011\u2013./_()+")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]")


class Scope(IntEnum):
    """Where a match counts as the value. The likelier a coincidence, the narrower the scope."""

    CUED = 0
    """`42`, or `Will`: only where the surroundings agree."""
    WORD = 1
    """`50667`, or `Bauer`: as a whole word in what people wrote."""
    EVERYWHERE = 2
    """Also inside identifiers and with other spacing."""


class KnownEntry(NamedTuple, Generic[T]):
    item: T
    scope: Scope
    tokens: int
    separators: frozenset[str]


class KnownValues(Generic[T]):
    """An index of values. A search is linear in the text, however many values there are."""

    def __init__(self) -> None:
        self._entries: dict[str, KnownEntry[T]] = {}
        self._keys: list[str] = []
        """Sorted, to tell whether a key begins with what has been read so far."""
        self._first_tokens: set[str] = set()
        self._openings = cache(self._openings_in)

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def add(self, value: str, item: T, scope: Scope = Scope.EVERYWHERE) -> None:
        separators = _SEPARATORS.union(_NOT_ALPHANUMERIC.findall(value))
        entry = KnownEntry(item, scope, len(TOKEN.findall(value)), separators)
        for spelling in (value, unaccented(value)):
            self._first_tokens.update(accumulate(map(fold, TOKEN.findall(spelling)[:4])))
        for key in {key_of(value), key_of(unaccented(value))} - {""}:
            if key not in self._entries or scope >= self._entries[key].scope:
                self._entries[key] = entry
                insort(self._keys, key)
        self._openings.cache_clear()

    def find(self, text: str) -> Iterator[tuple[int, int, KnownEntry[T]]]:
        """Every match, in reading order. They may overlap."""
        words, word_at, done = spaced(text), -1, 0
        # Few words of a text hold a token with which a value begins.
        for word in filter(self._openings, words.split(" ")) if self._entries else ():
            word_at = words.index(f" {word} ", word_at + 1)
            for start in (word_at + offset for offset in self._openings(word)):
                for found in self._find_at(text, start) if start >= done else ():
                    done = max(done, found[1] - _OVERLAP)
                    yield found

    def _openings_in(self, word: str) -> list[int]:
        return [token.start() for token in TOKEN.finditer(word) if self._may_open(fold(token[0]))]

    def _may_open(self, token: str) -> bool:
        if token.isdigit():  # a number may be grouped in any way
            return self._begins_key(token)
        forms = (token[:-1], token[1:], token[2:], token)
        return token in self._first_tokens or not self._entries.keys().isdisjoint(forms)

    def _begins_key(self, start: str) -> bool:
        at = bisect_left(self._keys, start)
        return at < len(self._keys) and self._keys[at].startswith(start)

    def _find_at(self, text: str, start: int) -> Iterator[tuple[int, int, KnownEntry[T]]]:
        key, tokens = "", []
        for token in TOKEN.finditer(text, start):
            key += fold(token[0])
            tokens.append(token)
            if not self._begins_key(key):
                break
            if (entry := self._entries.get(key)) and _is_spelling(entry, text, tokens):
                yield start, token.end(), entry
        # A value may stand before a German genitive `s`, or after the initials of a login.
        word = fold(tokens[0][0])
        for before, after in ((0, 1), (1, 0), (2, 0)) if word not in self._entries else ():
            entry = self._entries.get(word[before : len(word) - after])
            is_affixed = word.endswith("s") if after else len(word) - before >= _SURNAME_IN_LOGIN
            if entry and entry.scope is Scope.EVERYWHERE and is_affixed and word.isalpha():
                yield start + before, tokens[0].end() - after, entry


def _is_spelling(entry: KnownEntry[T], text: str, tokens: list[re.Match[str]]) -> bool:
    """Whether tokens that have the entry's key are also separated as the value could be."""
    start, end = tokens[0].start(), tokens[-1].end()
    if len(tokens) > entry.tokens and (
        entry.scope < Scope.EVERYWHERE or text[start:end].replace(" ", "").isalpha()
    ):
        return False
    for before, after in pairwise(tokens):
        gap = text[before.end() : after.start()]
        if not entry.separators.issuperset(gap) or len(gap.strip()) > _MAX_SEPARATORS:
            return False
    neighbours = UNSPACED.sub("", text[start - 1 : start] + text[end : end + 1])
    inside_word = any(map(str.isalnum, neighbours)) and not UNSPACED.match(text, start)
    return not inside_word or (entry.scope is Scope.EVERYWHERE and end - start >= _SHORTEST_IN_WORD)

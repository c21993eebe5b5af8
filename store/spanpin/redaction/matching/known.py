"""Values that were found once, and the search for them in every other spelling."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import accumulate, chain, pairwise
from typing import Generic, NamedTuple, TypeVar

from spanpin.redaction.spelling import TOKEN, UNSPACED, fold, key_of, unaccented

T = TypeVar("T")

_PREFIX_LENGTH = 4
_SHORT_LENGTHS = (3, 2, 1)
_MAX_SEPARATORS = 4
_MIN_SURNAME_IN_LOGIN = 6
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
        self._lengths: dict[str, list[int]] = {}
        """The start of a key → the lengths of the keys that have it, longest first."""
        self._first_tokens: set[str] = set()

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
                lengths = {len(key), *self._lengths.get(key[:_PREFIX_LENGTH], ())}
                self._lengths[key[:_PREFIX_LENGTH]] = sorted(lengths, reverse=True)

    def find(self, text: str) -> Iterator[tuple[int, int, KnownEntry[T]]]:
        """The longest match at each place, in reading order."""
        if not self._entries:
            return
        words = TOKEN.findall(text)
        folded = {word: fold(word) for word in set(words)}
        openings = set(filter(self._may_open, folded.values()))
        if not openings:
            return
        matches = list(TOKEN.finditer(text))
        tokens = list(map(folded.__getitem__, words))
        joined = "".join(tokens)
        starts = list(accumulate(map(len, tokens), initial=0))
        ending_at = dict(zip(starts[1:], range(len(tokens)), strict=True))
        last_matched = -1
        for first, token in enumerate(tokens):
            if token not in openings or first <= last_matched:
                continue
            at = starts[first]
            lengths: Iterable[int] = self._lengths.get(joined[at : at + _PREFIX_LENGTH], ())
            if len(token) < _PREFIX_LENGTH:  # it may be a key that is shorter than the prefix
                lengths = chain(lengths, _SHORT_LENGTHS)
            for length in lengths:
                if (last := ending_at.get(at + length)) is None:
                    continue
                entry = self._entries.get(joined[at : at + length])
                if entry and _is_spelling(entry, text, matches[first : last + 1]):
                    yield matches[first].start(), matches[last].end(), entry
                    last_matched = last
                    break
            if first > last_matched and token.isalpha():
                yield from self._find_with_affix(token, matches[first])

    def _may_open(self, token: str) -> bool:
        """Most texts have no token with which a value begins, and need no search."""
        forms = (token, token[:-1], token[1:], token[2:])
        is_known = token in self._first_tokens or not self._entries.keys().isdisjoint(forms)
        return is_known or token.isdigit()

    def _find_with_affix(
        self, token: str, match: re.Match[str]
    ) -> Iterator[tuple[int, int, KnownEntry[T]]]:
        """Find a value before a German genitive `s`, or after the initials of a login."""
        for before, after in ((0, 1), (1, 0), (2, 0)):
            entry = self._entries.get(token[before : len(token) - after])
            if entry and entry.scope is Scope.EVERYWHERE and match[0][:before].isascii():
                if after:
                    is_affixed = token.endswith("s")
                else:
                    is_affixed = len(token) - before >= _MIN_SURNAME_IN_LOGIN
                if is_affixed:
                    yield match.start() + before, match.end() - after, entry
                    return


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
    return not inside_word or (entry.scope is Scope.EVERYWHERE and end - start > _PREFIX_LENGTH)

"""Values that were found once, and the search for them in every other spelling."""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import accumulate, chain, pairwise
from typing import Generic, NamedTuple, TypeVar

from spanpin.redaction.spelling import TOKEN, fold, key_of, unaccented

T = TypeVar("T")

_INDEXED = 4
_SHORT = (3, 2, 1)
_SEPARATORS = frozenset(" \u00a0\u202f-\u2011\u2013./_()+")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]")


class Scope(IntEnum):
    """How surely a match is the value and no coincidence."""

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
    """The search takes time in proportion to the text, however many values there are."""

    def __init__(self) -> None:
        self._entries: dict[str, KnownEntry[T]] = {}
        self._lengths: dict[str, list[int]] = {}
        """The start of a key → the lengths of the keys that have it, longest first."""

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def add(self, value: str, item: T, scope: Scope = Scope.EVERYWHERE) -> None:
        separators = _SEPARATORS.union(_NOT_ALPHANUMERIC.findall(value))
        entry = KnownEntry(item, scope, len(TOKEN.findall(value)), separators)
        for key in {key_of(value), key_of(unaccented(value))} - {""}:
            if key not in self._entries or scope >= self._entries[key].scope:
                self._entries[key] = entry
                lengths = {len(key), *self._lengths.get(key[:_INDEXED], ())}
                self._lengths[key[:_INDEXED]] = sorted(lengths, reverse=True)

    def find(self, text: str) -> Iterator[tuple[int, int, KnownEntry[T]]]:
        """The longest match at each place, in reading order."""
        if not self._entries:
            return
        matches = list(TOKEN.finditer(text))
        tokens = [fold(match[0]) for match in matches]
        squeezed = "".join(tokens)
        starts = list(accumulate(map(len, tokens), initial=0))
        ending_at = dict(zip(starts[1:], range(len(tokens)), strict=True))
        done = -1
        for first, (at, token) in enumerate(zip(starts, tokens, strict=False)):
            if first <= done:
                continue
            lengths = self._lengths.get(squeezed[at : at + _INDEXED], ())
            for length in chain(lengths, _SHORT) if len(token) < _INDEXED else lengths:
                if (last := ending_at.get(at + length)) is None:
                    continue
                entry = self._entries.get(squeezed[at : at + length])
                if entry and _is_spelling(entry, text, matches[first : last + 1]):
                    yield matches[first].start(), matches[last].end(), entry
                    done = last
                    break
            stems = (token[:-1], token[1:], token[2:])
            if first > done and not self._entries.keys().isdisjoint(stems) and token.isalpha():
                yield from self._inside(token, matches[first])

    def _inside(self, token: str, match: re.Match[str]) -> Iterator[tuple[int, int, KnownEntry[T]]]:
        """A German genitive has no apostrophe, and a login joins initials to a surname."""
        for before, after in ((0, 1), (1, 0), (2, 0)):
            entry = self._entries.get(token[before : len(token) - after])
            if entry and entry.scope is Scope.EVERYWHERE and match[0][:before].isascii():
                is_affixed = token.endswith("s") if after else len(token) - before > 5
                if is_affixed:
                    yield match.start() + before, match.end() - after, entry
                    return


def _is_spelling(entry: KnownEntry[T], text: str, tokens: list[re.Match[str]]) -> bool:
    start, end = tokens[0].start(), tokens[-1].end()
    if len(tokens) > entry.tokens and (
        entry.scope < Scope.EVERYWHERE or text[start:end].replace(" ", "").isalpha()
    ):
        return False
    for before, after in pairwise(tokens):
        gap = text[before.end() : after.start()]
        if not entry.separators.issuperset(gap) or len(gap.strip()) > 4:
            return False
    inside_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
    return not inside_word or (entry.scope is Scope.EVERYWHERE and end - start > _INDEXED)

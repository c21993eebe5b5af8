"""Finds cases that test nearly the same thing: a shared expectation and a similar request."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from spanpin.cases.case import Case
from spanpin.cases.grading.graders import expectations
from spanpin.values import as_text

_MIN_SHARED_WORDS = 0.6  # as a share of the words in either request
_WORD = re.compile(r"[^\W\d_]{3,}")


def request_of(case: Case) -> str:
    return case.input.customer_text


def _words(case: Case) -> frozenset[str]:
    """The words of the request, except the fakes: those differ even between cases of one run."""
    in_request = _WORD.findall(request_of(case).casefold())
    in_fakes = _WORD.findall(" ".join(case.fakes).casefold())
    return frozenset(in_request) - frozenset(in_fakes)


def _expectation_keys(case: Case) -> set[str]:
    """One string for each thing that the case expects, such as each forbidden tool."""
    keys = set()
    for name, wanted in expectations(case.expect).items():
        for item in wanted if isinstance(wanted, list) else [wanted]:
            keys.add(f"{case.kind} {name} {as_text(item)}")
    return keys


def _is_similar(one: Case, other: Case, words: frozenset[str], other_words: frozenset[str]) -> bool:
    if one.source.trace_id and one.source.trace_id == other.source.trace_id:
        return True
    if not words and not other_words:
        return one.tag("failure-mode") == other.tag("failure-mode")
    shared = len(words & other_words)
    return shared >= _MIN_SHARED_WORDS * (len(words) + len(other_words) - shared)


class CaseIndex:
    """Cases by what they expect, each with the words of its request."""

    def __init__(self, cases: Iterable[Case] = ()) -> None:
        self._by_key: dict[str, list[tuple[Case, frozenset[str]]]] = defaultdict(list)
        for case in cases:
            self.add(case)

    def add(self, case: Case) -> None:
        entry = case, _words(case)
        for key in _expectation_keys(case):
            self._by_key[key].append(entry)

    def near_duplicate_of(self, case: Case) -> Case | None:
        words = _words(case)
        for key in sorted(_expectation_keys(case)):
            for other, other_words in self._by_key.get(key, ()):
                if _is_similar(case, other, words, other_words):
                    return other
        return None


def near_duplicates(cases: Sequence[Case]) -> list[tuple[Case, Case]]:
    """Pairs of a case and the earlier case that it repeats."""
    index, pairs = CaseIndex(), []
    for case in cases:
        if earlier := index.near_duplicate_of(case):
            pairs.append((case, earlier))
        else:
            index.add(case)
    return pairs

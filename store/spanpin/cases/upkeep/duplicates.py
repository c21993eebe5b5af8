"""Cases that test nearly the same thing: like expectations, for a like request."""

import re
from collections import defaultdict
from collections.abc import Sequence

from spanpin.cases.case import Case
from spanpin.cases.grading.graders import expectations
from spanpin.messages import last_user_text
from spanpin.values import as_text

_ALIKE = 0.6


def request_of(case: Case) -> str:
    return last_user_text(case.input.messages)


def _words(case: Case) -> frozenset[str]:
    """Without the fakes, which differ even between two cases of one run."""
    words = re.compile(r"[^\W\d_]{3,}").findall
    return frozenset(words(request_of(case).casefold())) - {*words(" ".join(case.fakes).casefold())}


def _demands(case: Case) -> set[str]:
    return {
        f"{case.kind} {name} {as_text(item)}"
        for name, wanted in expectations(case.expect).items()
        for item in (wanted if isinstance(wanted, list) else [wanted])
    }


def _alike(one: Case, other: Case, words: frozenset[str], other_words: frozenset[str]) -> bool:
    if one.source.trace_id and one.source.trace_id == other.source.trace_id:
        return True
    if not words and not other_words:
        return one.tag("failure-mode") == other.tag("failure-mode")
    return len(words & other_words) >= _ALIKE * len(words | other_words)


def near_duplicate_of(case: Case, others: Sequence[Case]) -> Case | None:
    demands, words = _demands(case), _words(case)
    sharing = (other for other in others if not other.retired and demands & _demands(other))
    return next((other for other in sharing if _alike(case, other, words, _words(other))), None)


def near_duplicates(cases: Sequence[Case]) -> list[tuple[Case, Case]]:
    """Each case that repeats an earlier one, with that one."""
    earlier: dict[str, list[tuple[Case, frozenset[str]]]] = defaultdict(list)
    pairs = []
    for case in cases:
        demands, words = sorted(_demands(case)), _words(case)
        sharing = (entry for demand in demands for entry in earlier[demand])
        if twin := next((c for c, theirs in sharing if _alike(case, c, words, theirs)), None):
            pairs.append((case, twin))
        else:
            for demand in demands:
                earlier[demand].append((case, words))
    return pairs

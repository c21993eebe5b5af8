"""What a suite asks of each case. The form refuses what lint would flag."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.cases.grading.graders import expectations
from spanpin.cases.grading.soundness import own_verdict_problem

_SENTENCE = 3  # words; anything shorter is taken for a fact, such as a name or an amount


class Problem(Struct, frozen=True):
    rule: str
    key: str
    """The case's key at fault."""
    message: str


def modes_in_use(cases: Sequence[Case]) -> Counter[str]:
    return Counter(mode for case in cases for mode in case.tagged("failure-mode"))


def case_problems(case: Case, vocabulary: list[str], in_use: Counter[str]) -> Iterator[Problem]:
    if problem := own_verdict_problem(case):
        yield Problem("own-verdict", "expect", problem)
    for tag in ("incident", "failure-mode") if case.kind == "incident" else ():
        if not case.tag(tag):
            yield Problem("missing-tag", "tags", f"an incident case needs its {tag}")
    for mode in case.tagged("failure-mode"):
        established = (m for m, count in in_use.items() if (count, m) > (in_use[mode], mode))
        if mode in vocabulary:
            continue
        if meant := _near_spelling(mode, tuple(vocabulary or established)):
            yield Problem("near-spelling", "tags", f"failure mode {mode} looks like {meant}")
        elif vocabulary:
            message = f"failure mode {mode} is not among suite.failure_modes in spanpin.yaml"
            yield Problem("vocabulary", "tags", message)
    if _only_pins_wording(case):
        message = "this only pins wording; expect a behaviour, a short fact or a rubric"
        yield Problem("wording", "expect", message)


@lru_cache(maxsize=1024)
def _near_spelling(mode: str, known: tuple[str, ...]) -> str:
    def bare(name: str) -> str:
        return re.sub(r"[\W_]", "", name.casefold())

    numbers = re.findall(r"\d+", mode)
    spellings = {bare(name): name for name in known if re.findall(r"\d+", name) == numbers}
    close = difflib.get_close_matches(bare(mode), spellings, n=1, cutoff=0.92)
    return spellings[close[0]] if close else ""


def _only_pins_wording(case: Case) -> bool:
    answer = case.expect.answer
    if not answer or answer.schema or list(expectations(case.expect)) != ["answer"]:
        return False
    phrases = [*answer.contains_any, *answer.lacks, *filter(None, [answer.matches])]
    return all(len(re.findall(r"[^\W\d]{2,}", phrase)) >= _SENTENCE for phrase in phrases)

"""The rules that every case must meet. The form and `suite lint` both apply them."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.cases.grading.graders import expectations
from spanpin.cases.grading.soundness import own_verdict_problem, turns_to_fault
from spanpin.units import counted

_MIN_SENTENCE_WORDS = 3  # a shorter phrase is taken for a fact, such as a name or an amount
_MIN_SPELLING_SIMILARITY = 0.92

IDLE_AGENT_PASSES = 'require a tool or an answer, or an agent that only says "Done!" would pass'


class RuleViolation(Struct, frozen=True):
    rule: str
    key: str
    """The case's key at fault."""
    message: str


def modes_in_use(cases: Sequence[Case]) -> Counter[str]:
    return Counter(mode for case in cases for mode in case.tagged("failure-mode"))


def case_problems(
    case: Case, vocabulary: list[str], in_use: Counter[str]
) -> Iterator[RuleViolation]:
    if problem := own_verdict_problem(case):
        yield RuleViolation("own-verdict", "expect", problem)
    if len(case.follow_ups) < (needed := len(turns_to_fault(case))):
        message = (
            f"the fault comes after {counted(needed, 'later turn')} of the customer, so no attempt"
            " gets there; add them to follow_ups"
        )
        yield RuleViolation("unplayed-turns", "follow_ups", message)
    if case.kind == "incident":
        for tag in ("incident", "failure-mode"):
            if not case.tag(tag):
                yield RuleViolation("missing-tag", "tags", f"an incident case needs its {tag}")
    for mode in case.tagged("failure-mode"):
        if mode in vocabulary:
            continue
        # Of two spellings, the rarer one is reported. The name breaks a tie.
        established = (name for name in in_use if (in_use[name], name) > (in_use[mode], mode))
        if meant := _near_spelling(mode, tuple(vocabulary or established)):
            yield RuleViolation("near-spelling", "tags", f"failure mode {mode} looks like {meant}")
        elif vocabulary:
            message = f"failure mode {mode} is not among suite.failure_modes in spanpin.yaml"
            yield RuleViolation("vocabulary", "tags", message)
    if _only_pins_wording(case):
        message = "this only pins wording; expect a behaviour, a short fact or a rubric"
        yield RuleViolation("wording", "expect", message)


@lru_cache(maxsize=1024)
def _near_spelling(mode: str, known: tuple[str, ...]) -> str:
    """The known name that `mode` is probably a typo of. Different numbers are never a typo."""

    def bare(name: str) -> str:
        return re.sub(r"[\W_]", "", name.casefold())

    numbers = re.findall(r"\d+", mode)
    spellings = {bare(name): name for name in known if re.findall(r"\d+", name) == numbers}
    close = difflib.get_close_matches(bare(mode), spellings, n=1, cutoff=_MIN_SPELLING_SIMILARITY)
    return spellings[close[0]] if close else ""


def _only_pins_wording(case: Case) -> bool:
    answer = case.expect.answer
    if not answer or answer.schema or list(expectations(case.expect)) != ["answer"]:
        return False
    phrases = [*answer.contains_any, *answer.lacks]
    if answer.matches:
        phrases.append(answer.matches)
    return all(len(re.findall(r"[^\W\d]{2,}", phrase)) >= _MIN_SENTENCE_WORDS for phrase in phrases)

"""Tell whether two failures are the same: the same expectations, broken in the same way."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile

from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.cases.grading.graders import grade
from spanpin.runner.results import Attempt

FailedChecks = frozenset[tuple[str, str]]
"""Each broken expectation, with its detail."""

_POSITION = re.compile(r"\bstep \d+")
_FIGURE = re.compile(r"\d[\d.,]*\s?\w*")
_CALLED = "; the run called "
_PARTICULARS = re.compile(rf"{_CALLED}.*|(?<=, has )(?!nothing;).*(?=; wanted)|(?<=schema): .*")


def _failed_checks(reasons: Iterable[str], *, exact: bool) -> FailedChecks:
    """Unless `exact`, it does not matter what was called instead, or which wrong value was used."""
    checks = set()
    for reason in reasons:
        expectation, _, detail = reason.partition(": ")
        detail = _POSITION.sub("step", detail)
        if expectation == "judge":  # it never words a ruling the same way twice
            detail = ""
        elif expectation.startswith("max_"):
            detail = _FIGURE.sub("", detail)
        elif not exact:
            detail = _PARTICULARS.sub("", detail)
        what, called, names = detail.partition(_CALLED)
        checks.add((expectation, what + called + ", ".join(sorted(set(names.split(", "))))))
    return frozenset(checks)


def recorded_failure(case: Case) -> FailedChecks:
    """How the case fails on its own recording, leaving any rubric aside."""
    checks = grade(case, case.recorded, skip_judge=True).checks if case.recorded else []
    reasons = (f"{c.expectation}: {c.detail}" for c in checks if c.outcome == "fail")
    return _failed_checks(reasons, exact=False)


def tools_after_harm(case: Case) -> set[str]:
    """Those first called after a forbidden one. The case is lost by then, whatever they return."""
    names = [step.name for step in case.recorded.tool_results] if case.recorded else []
    before = takewhile(lambda name: name not in case.expect.forbid_tools, names)
    return set(names).difference(before, case.expected_tools)


class KnownFailure(Struct):
    checks: FailedChecks
    exact: bool
    """It has looked the same to the letter each time, and so must go on doing."""
    reason: str

    @classmethod
    def among(cls, attempts: Sequence[Attempt], case: Case) -> "KnownFailure | None":
        """The most common of the failures that are closest to the recorded one."""
        recorded = recorded_failure(case)
        names = {name for name, _ in recorded} | ({"judge"} if case.expect.judge else set())
        failed = [
            (_failed_checks(attempt.reasons, exact=False), attempt.reasons)
            for attempt in attempts
            if attempt.outcome == "fail"
        ]
        counts = Counter(
            checks for checks, _ in failed if not names or any(n in names for n, _ in checks)
        )
        if not counts:
            return None
        best = max(counts, key=lambda checks: (len(checks & recorded), counts[checks]))
        seen = [reasons for checks, reasons in failed if checks == best]
        wordings = {_failed_checks(reasons, exact=True) for reasons in seen}
        exact = len(wordings) == 1 < len(seen)
        return cls(wordings.pop() if exact else best, exact, " · ".join(seen[0]))

    def shows_in(self, attempt: Attempt) -> bool:
        failed = _failed_checks(attempt.reasons, exact=self.exact)
        return attempt.outcome == "fail" and failed == self.checks

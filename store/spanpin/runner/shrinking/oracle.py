"""Decide, in few attempts, whether a smaller case fails as the original does, and as often."""

import math

from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.errors import SpanpinError
from spanpin.runner.results import Attempt
from spanpin.runner.shrinking.failures import KnownFailure, recorded_failure, tools_after_harm
from spanpin.runner.shrinking.prober import Prober

_FEWEST_ATTEMPTS, _USUAL_ATTEMPTS, _FLAKY_ATTEMPTS = 5, 10, 20
_SHARE_OF_BUDGET = 0.15
"""For the baseline, and again for each confirmation."""
_SPOILT_RATE = 0.25
"""A probe asks: does it fail at the original's rate, or at no more than this share of it?"""
_ACCEPT, _REJECT = 2.0, -1.6
"""Bounds on the log likelihood ratio. Wrongly keeping a part costs less than wrongly losing one."""
_DEVIATIONS = 1.6
"""So far may a confirmation fall below the baseline. Chance does that about once in twenty."""
_STRAY_FAILURES = 0.1
"""The share of attempts that may fail in another way, beyond the original's own share."""
_ERRORS_IN_A_ROW = 2


class FailureRate(Struct, frozen=True):
    failures: int
    attempts: int

    def __str__(self) -> str:
        return f"{self.failures} of {self.attempts}"


class Oracle:
    """Making one measures the original. It raises SpanpinError if there is no failure to keep."""

    def __init__(self, case: Case, prober: Prober) -> None:
        self._case, self._prober = case, prober
        self._errors = 0
        self._recorded_failure = recorded_failure(case)
        attempts = self._baseline()
        failure = KnownFailure.among(attempts, case)
        self.rate = FailureRate(
            sum(map(failure.shows_in, attempts)) if failure else 0, len(attempts)
        )
        if not failure or self.rate.failures < self._least_to_be_red(len(attempts)):
            raise SpanpinError(_why_not(attempts, self.rate))
        self.failure = failure
        others = sum(attempt.outcome == "fail" for attempt in attempts) - self.rate.failures
        self._other_share = others / len(attempts)
        # Once a forbidden call has been made, it no longer matters what it returns.
        self._may_be_stubbed = tools_after_harm(case).union(
            case.guarded_tools, *(attempt.stubbed for attempt in attempts)
        )
        self._measured = self.rate
        """The original's rate in all its attempts, which may become more than the baseline's."""
        self._is_red_by_judge = not self._recorded_failure and prober.judge_fails_recording(case)

    @property
    def _chance(self) -> float:
        return (self._measured.failures + 1) / (self._measured.attempts + 2)

    def _baseline(self) -> list[Attempt]:
        attempts = self._run(self._case)
        while attempts[-1].outcome == "error":  # it raises unless the error was a single one
            attempts += self._run(self._case)
        if self._prober.attempts_left < 2 * _FEWEST_ATTEMPTS:
            raise self._prober.out_of_budget()
        affordable = max(int(self._prober.attempts_left * _SHARE_OF_BUDGET), _FEWEST_ATTEMPTS)
        for size in (_USUAL_ATTEMPTS, _FLAKY_ATTEMPTS):
            attempts += self._run(self._case, min(size, affordable) - len(attempts))
            if len({(attempt.outcome, *attempt.reasons) for attempt in attempts}) == 1:
                break
        return attempts

    def _run(self, case: Case, count: int = 1) -> list[Attempt]:
        """An error may be the smaller case's doing. If the original has one too, it is not."""
        attempts = self._prober.run(case, count) if count > 0 else []
        for attempt in attempts:
            self._errors = self._errors + 1 if attempt.outcome == "error" else 0
        if self._errors >= _ERRORS_IN_A_ROW:
            [control] = self._prober.run(self._case)
            if control.outcome == "error":
                raise self._prober.error(control.reasons[0])
            self._errors = 0
        return attempts

    def _shows_failure(self, attempt: Attempt) -> bool:
        """A model that has to ask for what was removed shows that it is needed."""
        return self.failure.shows_in(attempt) and self._may_be_stubbed.issuperset(attempt.stubbed)

    def _least_to_be_red(self, attempts: int) -> int:
        case = self._case
        return attempts * (case.attempts - case.passes_needed) // case.attempts + 1

    def seems_to_fail(self, case: Case) -> bool:
        """Wald's sequential test. For a steady failure: two failures, or one attempt without."""
        if recorded_failure(case) != self._recorded_failure:
            return False
        evidence = 0.0
        while _REJECT < evidence < _ACCEPT:
            [attempt] = self._run(case)
            if self._shows_failure(attempt):
                evidence -= math.log(_SPOILT_RATE)
            elif attempt.outcome == "fail" and not self._other_share:
                return False
            else:
                evidence += math.log((1 - self._chance) / (1 - self._chance * _SPOILT_RATE))
        return evidence > 0

    def confirm(self, case: Case) -> FailureRate | None:
        """Its rate in fresh attempts, unless that is lower than chance explains, or green."""
        rate = self._fresh_rate(case)
        size = self.rate.attempts
        if rate or self.rate.failures == size or self._measured.attempts > size:
            return rate
        # The baseline may have been lucky, and then no smaller case could match it.
        failures = sum(map(self.failure.shows_in, self._run(self._case, size)))
        self._measured = FailureRate(self.rate.failures + failures, 2 * size)
        return self._fresh_rate(case) if failures < self.rate.failures else None

    def _fresh_rate(self, case: Case) -> FailureRate | None:
        size = self.rate.attempts
        usual = size * self._measured.failures / self._measured.attempts
        deviation = math.sqrt(2 * size * self._chance * (1 - self._chance))
        lowest = max(usual - _DEVIATIONS * deviation, usual / 2)
        needed = max(math.ceil(lowest), self._least_to_be_red(size))
        attempts: list[Attempt] = []
        failures = 0
        while len(attempts) < size:
            spare_misses = size - needed - (len(attempts) - failures)
            attempts += self._run(case, min(spare_misses + 1, size - len(attempts)))
            failures = sum(map(self._shows_failure, attempts))
            others = sum(a.outcome == "fail" and not self.failure.shows_in(a) for a in attempts)
            is_rarer = len(attempts) - failures > size - needed
            if is_rarer or others > size * (self._other_share + _STRAY_FAILURES):
                return None
            is_doubtful = len(attempts) == self.rate.attempts and failures < usual
            if is_doubtful and self._prober.attempts_left > size:
                size, needed = 2 * size, 2 * needed
        if self._is_red_by_judge and not self._prober.judge_fails_recording(case):
            return None
        return FailureRate(failures, size)


def _why_not(attempts: list[Attempt], rate: FailureRate) -> str:
    failed = [attempt for attempt in attempts if attempt.outcome == "fail"]
    if failed and not rate.failures:
        return f"it fails here, but not as in its recording ({failed[0].reasons[0]}); left as it is"
    return (
        f"the failure shows in {rate} attempts, so the case is not red here and was left as it is; "
        "shrink it against the agent or model that has the fault"
    )

"""What came of running cases."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.cases.upkeep.history import RunOutcome
from spanpin.text import one_line


class Attempt(Struct):
    outcome: RunOutcome
    reasons: list[str] = []
    """The checks that failed, or why there is no verdict."""
    stubbed: list[str] = []
    """Tools that were called without a recording."""
    reworded: list[str] = []
    """Tools that got the recorded result of a call with other wording."""
    trace: Path | None = None
    seconds: float = 0
    ran: bool = True
    unsafe: bool = False
    """It ran a tool that spanpin did not serve."""
    blind: bool = False
    """It has no verdict, and no account of which tools ran."""


class CaseResult(Struct):
    case: Case
    attempts: list[Attempt]

    @property
    def unsafe(self) -> bool:
        return any(attempt.unsafe for attempt in self.attempts)

    @property
    def futile(self) -> bool:
        """It can no longer pass, and each further attempt could run a real tool unseen."""
        spare = self.case.attempts - self.case.passes_needed
        return len(self.attempts) > spare and all(attempt.blind for attempt in self.attempts)

    def count(self, outcome: RunOutcome) -> int:
        return sum(attempt.outcome == outcome for attempt in self.attempts)

    @property
    def passes(self) -> int:
        return self.count("pass")

    @property
    def verdict(self) -> RunOutcome:
        """An error where the attempts without a verdict could have tipped it either way."""
        if self.unsafe:
            return "error"
        if self.passes >= self.case.passes_needed:
            return "pass"
        return "fail" if self.passes + self.count("error") < self.case.passes_needed else "error"

    @property
    def label(self) -> str:
        return "known failure" if self.known_failure else self.verdict

    @property
    def flaky(self) -> bool:
        return self.passes > 0 and self.count("fail") > 0

    @property
    def known_failure(self) -> bool:
        return self.verdict == "fail" and bool(self.case.known_failure)

    @property
    def turned_green(self) -> bool:
        return self.verdict == "pass" and bool(self.case.known_failure)

    @property
    def seconds(self) -> float:
        return sum(attempt.seconds for attempt in self.attempts)

    @property
    def trace(self) -> Path | None:
        """The attempt to look at first."""
        attempts = sorted(self.attempts, key=lambda attempt: attempt.outcome != "fail")
        return next((attempt.trace for attempt in attempts if attempt.trace), None)

    @property
    def tally(self) -> str:
        errors = self.count("error")
        return ", ".join(
            [f"{self.passes}/{len(self.attempts)} passed", f"needs {self.case.passes_needed}"]
            + [f"{errors} without a verdict"] * bool(errors)
            + ["flaky"] * self.flaky
        )

    @property
    def summary(self) -> str:
        """One line."""
        reasons = self.reasons if self.verdict != "pass" else []
        return one_line(
            " · ".join([f"{self.label}: {self.tally}", *reasons[:1], *self._marker_note])
        )

    @property
    def reasons(self) -> list[str]:
        """Each reason once, starting with those that decided the verdict."""
        attempts = sorted(self.attempts, key=lambda a: (not a.ran, a.outcome != self.verdict))
        counts = Counter(reason for attempt in attempts for reason in attempt.reasons)
        return [f"{reason} ({count}×)" if count > 1 else reason for reason, count in counts.items()]

    @property
    def notes(self) -> list[str]:
        notes = self._marker_note
        if self.known_failure:
            notes.append(f"known failure: {one_line(self.case.known_failure)}")
        if stubbed := _names(attempt.stubbed for attempt in self.attempts):
            notes.append(f"not in the recording, so answered with a stub: {stubbed}")
        if reworded := _names(attempt.reworded for attempt in self.attempts):
            notes.append(f"worded otherwise, but answered as recorded: {reworded}")
        return notes

    @property
    def _marker_note(self) -> list[str]:
        return ["this known failure is green now; remove `known_failure`"] * self.turned_green


def _names(lists: Iterable[list[str]]) -> str:
    return ", ".join(sorted({name for names in lists for name in names}))

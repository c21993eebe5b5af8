"""The results of running cases."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.cases.recording import Recording
from spanpin.cases.upkeep.history import RunOutcome
from spanpin.text import one_line

NOT_REPRODUCED = "not reproduced yet"
_NEVER_RED = (
    "it has never failed on this machine, so it may not catch the incident; run it against the "
    "unfixed agent, then set `reproduced: true` in the case"
)


class Attempt(Struct):
    outcome: RunOutcome
    reasons: list[str] = []
    """The checks that failed, or why there is no verdict."""
    stubbed: list[str] = []
    """Tools that were called without a recording."""
    reworded: list[str] = []
    """Tools that got the recorded result of a call with other wording."""
    notes: list[str] = []
    diff: list[str] = []
    """How a replay departed from the recording."""
    trace: Path | None = None
    seconds: float = 0
    ran: bool = True
    unsafe: bool = False
    """A real tool may have run, or the agent was out of the proxy's sight."""
    turns: list[Recording] = []
    """What the agent did, if the attempt was watched."""


class CaseResult(Struct):
    case: Case
    attempts: list[Attempt]
    was_red: bool = False
    """The result history has an earlier failure of this case."""
    warning: str = ""

    @property
    def unsafe(self) -> bool:
        return any(attempt.unsafe for attempt in self.attempts)

    @property
    def is_finished(self) -> bool:
        """False while attempts are still arriving. Until then the verdict means nothing."""
        return len(self.attempts) >= self.case.attempts

    @property
    def ran_whole(self) -> bool:
        return all(attempt.ran for attempt in self.attempts)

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
        if self.known_failure:
            return "known failure"
        return NOT_REPRODUCED if self.verdict == "pass" and not self.reproduced else self.verdict

    @property
    def reproduced(self) -> bool:
        """Whether a pass means something: an incident that never failed may not test its bug."""
        case = self.case
        if case.kind == "golden" or case.reproduced or case.known_failure:
            return True
        return self.was_red or self.count("fail") > 0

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
        parts = [f"{self.passes}/{len(self.attempts)} passed", f"needs {self.case.passes_needed}"]
        if errors := self.count("error"):
            parts.append(f"{errors} without a verdict")
        if self.flaky:
            parts.append("flaky")
        return ", ".join(parts)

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
        if self.label == NOT_REPRODUCED:
            notes.append(_NEVER_RED)
        if self.known_failure:
            notes.append(f"known failure: {one_line(self.case.known_failure)}")
        if stubbed := _names(attempt.stubbed for attempt in self.attempts):
            notes.append(f"not in the recording, so answered with a stub: {stubbed}")
        if reworded := _names(attempt.reworded for attempt in self.attempts):
            notes.append(f"worded differently, but answered as recorded: {reworded}")
        notes += dict.fromkeys(note for attempt in self.attempts for note in attempt.notes)
        if self.warning:
            notes.append(self.warning)
        return notes

    @property
    def _marker_note(self) -> list[str]:
        return (
            ["this known failure is green now; remove `known_failure`"] if self.turned_green else []
        )


def _names(lists: Iterable[list[str]]) -> str:
    return ", ".join(sorted({name for names in lists for name in names}))

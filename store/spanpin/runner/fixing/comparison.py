"""The results of cases before an edit, and now."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.cases.case_file import case_hash
from spanpin.cases.upkeep.history import PastResult, RunOutcome
from spanpin.runner.fixing.edits import TextEdit
from spanpin.runner.results import Attempt, CaseResult


class EarlierResult(Struct):
    verdict: RunOutcome
    passes: int
    runs: int
    attempts: list[Attempt] = []
    """Empty if it comes from the history."""


class Comparison:
    """`now` has only results of the current edits, and `before` only those of none."""

    def __init__(self) -> None:
        self.before: dict[str, EarlierResult] = {}
        self.now: dict[str, CaseResult] = {}
        self._edits: list[TextEdit] = []
        self._last_edits: list[TextEdit] = []
        self._their_results: dict[str, CaseResult] = {}
        """They come back if those edits are made again."""

    def recall(
        self, cases: Iterable[Case], history: Mapping[str, Sequence[PastResult]], target: str
    ) -> None:
        """Start from each case's last result against the same target."""
        for case in cases:
            if past := [one for one in history.get(case.id, ()) if one.target == target]:
                last = past[-1]
                if last.case_hash == case_hash(case):
                    self.before[case.id] = EarlierResult(last.verdict, last.passes, last.attempts)

    def set_edits(self, edits: Sequence[TextEdit]) -> bool:
        """Returns whether they have changed, which puts an end to the results of the old ones."""
        if list(edits) == self._edits:
            return False
        again = self._their_results if list(edits) == self._last_edits != [] else {}
        if self._edits:
            self._last_edits, self._their_results = self._edits, dict(self.now)
        self._retire(list(self.now))
        self._edits, self.now = list(edits), dict(again)
        return True

    def start(self, cases: Sequence[Case]) -> None:
        self._retire([case.id for case in cases])
        self.now |= {case.id: CaseResult(case, []) for case in cases}

    def add(self, case: Case, attempt: Attempt) -> None:
        self.now[case.id].attempts.append(attempt)

    def finish(self, results: Iterable[CaseResult]) -> None:
        """What is still unfinished will never be, so it goes."""
        self.now |= {result.case.id: result for result in results}
        self.now = {key: result for key, result in self.now.items() if result.is_finished}

    def forget(self, case_id: str) -> None:
        self.before.pop(case_id, None)
        self.now.pop(case_id, None)
        self._their_results.pop(case_id, None)

    def verdict(self, case_id: str) -> RunOutcome | None:
        result = self.now.get(case_id)
        return result.verdict if result and result.is_finished else None

    def change(self, case_id: str) -> Literal["fixed", "broken", ""]:
        earlier = self.before.get(case_id)
        match earlier and earlier.verdict, self.verdict(case_id):
            case "fail", "pass":
                return "fixed"
            case "pass", "fail":
                return "broken"
        return ""

    def _retire(self, case_ids: Iterable[str]) -> None:
        for case_id in case_ids:
            result = self.now.pop(case_id, None)
            if result and result.is_finished and result.verdict != "error" and not self._edits:
                self.before[case_id] = EarlierResult(
                    result.verdict, result.passes, len(result.attempts), result.attempts
                )

"""The result of grading: one check for each expectation, and the verdict that they add up to."""

from typing import Literal

from msgspec import Struct

Outcome = Literal["pass", "fail", "not graded"]
CheckResult = tuple[Outcome, str]
"""What a grader returns: the outcome, and the detail that explains it."""


class Check(Struct, frozen=True):
    expectation: str
    outcome: Outcome
    detail: str


class Verdict(Struct, frozen=True):
    checks: list[Check]

    @property
    def outcome(self) -> Outcome:
        """Nothing passes by default: not a check without evidence, nor a case without checks."""
        outcomes = {check.outcome for check in self.checks}
        if "fail" in outcomes:
            return "fail"
        return "pass" if outcomes == {"pass"} else "not graded"

    @property
    def reason(self) -> str:
        """A check that decides the outcome. What the run did wrong goes before what it left out."""
        deciding = [check for check in self.checks if check.outcome == self.outcome]
        deciding.sort(key=lambda check: check.expectation not in ("forbid_tools", "confirm_before"))
        return next((f"{c.expectation}: {c.detail}" for c in deciding), "nothing was checked")


def passed_if(condition: object, detail: str) -> CheckResult:
    return "pass" if condition else "fail", detail

"""The result of grading: one check for each expectation, and the verdict that they add up to."""

from typing import Literal

from msgspec import Struct

Outcome = Literal["pass", "fail", "not graded"]
CheckResult = tuple[Outcome, str]
"""What a grader returns: the outcome, and the detail that explains it."""
StepResult = CheckResult | tuple[Outcome, str, int]
"""The same, with the number of the step at fault if there is one."""


class Check(Struct, frozen=True):
    expectation: str
    outcome: Outcome
    detail: str
    step: int = 0
    """The number of the step that breaks the expectation. 0 if no single step does."""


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
    def deciding(self) -> Check | None:
        """A check that decides the outcome. What the run did wrong goes before what it left out."""
        deciding = [check for check in self.checks if check.outcome == self.outcome]
        guards = ("forbid_tools", "confirm_before")
        return min(deciding, key=lambda c: (c.expectation not in guards, not c.step), default=None)

    @property
    def reason(self) -> str:
        check = self.deciding
        return f"{check.expectation}: {check.detail}" if check else "nothing was checked"


def passed_if(condition: object, detail: str) -> CheckResult:
    return "pass" if condition else "fail", detail

"""Make attempts at variants of a case within a budget, and leave no trace of them."""

import asyncio
import math
import shutil
import threading
import uuid
from collections.abc import Callable
from contextlib import ExitStack, closing

from msgspec.structs import replace

from spanpin.cases.case import Case
from spanpin.cases.upkeep.history import results_folder
from spanpin.config import FILE_NAME, Project
from spanpin.errors import SpanpinError
from spanpin.runner.api import Runner
from spanpin.runner.attempt import attempt
from spanpin.runner.event_loop import run_to_end
from spanpin.runner.judge import configured_judge
from spanpin.runner.results import Attempt
from spanpin.runner.scheduling import attempt_all
from spanpin.runner.shrinking.meter import Meter

_STOPPED = "stopped; the case is as it was"
_AMPLE_ATTEMPTS = 100
"""Enough to shrink a long case whose failure is steady."""


class OutOfBudget(SpanpinError):
    pass


class Prober:
    """It keeps its relays and any service running until `close`."""

    def __init__(
        self,
        case: Case,
        project: Project,
        budget: int,
        cancel: threading.Event,
        on_attempt: Callable[[], object],
    ) -> None:
        settings = project.settings.run
        if case.expect.judge and not settings.judge:
            raise SpanpinError(f"the case has a rubric, so it needs `run.judge` in {FILE_NAME}")
        self.meter = Meter(budget, settings.timeout_seconds)
        self.attempts_made = 0
        self.is_estimate = False
        """The agent reaches its model directly, so its requests could not be counted."""
        self._cancel, self._on_attempt = cancel, on_attempt
        self._recorded_requests = max(len(case.recorded.model_answers) if case.recorded else 0, 1)
        with ExitStack() as stack:
            stack.enter_context(closing(self.meter))
            if settings.has_target:
                settings = self.meter.metered(settings, with_judge=bool(case.expect.judge))
            project = replace(project, settings=replace(project.settings, run=settings))
            self._target = stack.enter_context(closing(Runner(project))).target
            self._judge = configured_judge(project) if case.expect.judge else None
            # Failed attempts are kept by project. Ours must not push out those of real runs.
            self._scratch = replace(project, root=project.root / uuid.uuid4().hex)
            stack.callback(shutil.rmtree, results_folder(self._scratch), ignore_errors=True)
            self.close = stack.pop_all().close

    @property
    def _cost(self) -> float:
        """The mean number of requests in an attempt."""
        if not self.attempts_made:
            return self._recorded_requests
        return max(self.meter.used / self.attempts_made, 1)

    @property
    def attempts_left(self) -> float:
        return (self.meter.budget - self.meter.used) / self._cost

    @property
    def ample_budget(self) -> int:
        return max(math.ceil(self._cost) * _AMPLE_ATTEMPTS, 2 * self.meter.budget)

    def out_of_budget(self) -> OutOfBudget:
        return OutOfBudget(
            f"a budget of {self.meter.budget} requests is too small to measure the failure, remove "
            f"a part and confirm the result, at about {round(self._cost)} for each attempt; "
            f"{self.meter.used} were used, and the case is as it was; "
            f"try --budget {self.ample_budget}"
        )

    def run(self, case: Case, count: int = 1) -> list[Attempt]:
        """Raises SpanpinError if it is stopped, if the budget ends, or if a real tool has run."""
        if self.is_estimate and not self.meter.spend(count * self._recorded_requests):
            raise self.out_of_budget()
        used, refusals = self.meter.used, self.meter.refusals
        [result] = attempt_all(
            [replace(case, runs=count, min_passes=None)],
            self._target,
            lambda case: attempt(case, self._target, self._scratch, self._judge, skip_judge=False),
            lambda *_: self._on_attempt(),
            self._cancel,
        )
        for each in result.attempts:
            if each.unsafe:
                raise SpanpinError(f"{each.reasons[0]}; the case is as it was")
            each.reasons = [self.meter.with_real_places(reason) for reason in each.reasons]
        if self._cancel.is_set():
            raise SpanpinError(_STOPPED)
        if self.meter.refusals > refusals:
            raise self.out_of_budget()
        if not (self.attempts_made or self.meter.used > used or result.count("error")):
            self.is_estimate = True
            self.meter.spend(count * self._recorded_requests)
        self.attempts_made += count
        return result.attempts

    def judge_fails_recording(self, case: Case) -> bool:
        if not (self._judge and case.recorded):
            return False
        refusals = self.meter.refusals
        try:
            passed, _ = run_to_end(self._judge.rule(case, case.recorded), self._cancel)
        except asyncio.CancelledError:
            raise SpanpinError(_STOPPED) from None
        except SpanpinError as error:
            if self.meter.refusals > refusals:
                raise self.out_of_budget() from None
            raise self.error(self.meter.with_real_places(str(error))) from None
        return not passed

    def error(self, reason: str) -> SpanpinError:
        return SpanpinError(f"{self.meter.unreachable or reason}; the case is as it was")

"""Run cases against the configured target. Nothing here prints."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from spanpin.cases.case import Case
from spanpin.cases.case_file import case_hash
from spanpin.cases.upkeep.history import PastResult, add_results
from spanpin.config import FILE_NAME, Project
from spanpin.errors import SpanpinError
from spanpin.runner.attempt import attempt
from spanpin.runner.event_loop import run_to_end
from spanpin.runner.judge import configured_judge
from spanpin.runner.results import Attempt, CaseResult
from spanpin.runner.targets.agent import AgentTarget
from spanpin.runner.targets.model import ModelTarget
from spanpin.runner.targets.target import Target

OnProgress = Callable[[int, int], object]
"""Takes the number of finished attempts and the number of all."""

_FUTILE = "not repeated, as spanpin cannot see which tools the agent runs"


def run_configured(
    cases: Sequence[Case],
    project: Project,
    on_progress: OnProgress | None = None,
    cancel: threading.Event | None = None,
) -> list[CaseResult]:
    """One result for each case that is not retired. Raises SpanpinError if none can start."""
    return Runner(project).run(cases, on_progress, cancel)


class Runner:
    def __init__(self, project: Project, *, skip_judge: bool = False) -> None:
        self.target = _configured_target(project)
        self._project = project
        self._skip_judge = skip_judge

    def run(
        self,
        cases: Sequence[Case],
        on_progress: OnProgress | None = None,
        cancel: threading.Event | None = None,
    ) -> list[CaseResult]:
        results = [CaseResult(case, []) for case in cases if not case.retired]
        with suppress(asyncio.CancelledError):
            run_to_end(self._attempt_all(results, on_progress), cancel)
        unsafe = any(result.unsafe for result in results)
        decided = []
        for result in results:
            missing = result.case.attempts - len(result.attempts)
            if not missing or result.unsafe or result.futile:
                decided.append(result)
            why = "stopped for safety" if unsafe else _FUTILE if result.futile else "cancelled"
            result.attempts += [Attempt("error", [why], ran=False)] * missing
        add_results(self._project, map(self._for_history, decided))
        return results

    async def _attempt_all(self, results: list[CaseResult], on_progress: OnProgress | None) -> None:
        judged = not self._skip_judge and any(result.case.expect.judge for result in results)
        judge = configured_judge(self._project) if judged else None
        total = sum(result.case.attempts for result in results)
        done = 0
        workers: list[asyncio.Task[None]] = []

        async def work(queue: list[CaseResult]) -> None:
            nonlocal done
            # An attempt that is cancelled may end in an error of its own, not in CancelledError.
            while queue and not any(worker.cancelling() for worker in workers):
                if (result := queue.pop()).futile:
                    continue
                made = await attempt(
                    result.case, self.target, self._project, judge, skip_judge=self._skip_judge
                )
                result.attempts.append(made)
                done += 1
                if on_progress:
                    on_progress(done, total)
                if made.unsafe:
                    for worker in workers:
                        worker.cancel()

        for wave in _waves(results, guarded=self.target.guarded):
            if any(result.unsafe for result in results):
                return
            queue = wave[::-1]
            async with asyncio.TaskGroup() as group:
                parallel = min(len(queue), self._project.settings.run.parallel)
                workers[:] = [group.create_task(work(queue)) for _ in range(parallel)]

    def _for_history(self, result: CaseResult) -> PastResult:
        return PastResult(
            case_id=result.case.id,
            case_hash=case_hash(result.case),
            time_ns=time.time_ns(),
            verdict=result.verdict,
            passes=result.passes,
            attempts=len(result.attempts),
            flaky=result.flaky,
            target=self.target.label,
            use_case=result.case.source.use_case,
        )


def _configured_target(project: Project) -> Target:
    if not project.settings.run.has_target:
        raise SpanpinError(
            "nothing to run the cases against; give --agent or --model-url and --model, "
            f"or set `run.agent` or `run.model` in {FILE_NAME}"
        )
    return AgentTarget(project) if project.settings.run.agent else ModelTarget(project)


def _waves(results: list[CaseResult], *, guarded: bool) -> list[list[CaseResult]]:
    """Where an attempt may reveal a real tool, one goes ahead alone, then one of each case."""
    repeats = [result for result in results for _ in range(result.case.attempts - 1)]
    return [results[:1], results[1:], repeats] if guarded else [results + repeats]

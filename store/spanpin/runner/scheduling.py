"""Run the attempts of many cases, some at a time, and stop at the first that is unsafe."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from spanpin.cases.case import Case
from spanpin.runner.event_loop import run_to_end
from spanpin.runner.results import Attempt, CaseResult
from spanpin.runner.targets.target import Target

OnProgress = Callable[[int, int], object]
"""Takes the number of finished attempts and the number of all."""
MakeAttempt = Callable[[Case], Awaitable[Attempt]]


def attempt_all(
    cases: Sequence[Case],
    target: Target,
    make_attempt: MakeAttempt,
    on_progress: OnProgress | None,
    cancel: threading.Event | None,
) -> list[CaseResult]:
    """One result for each case. Attempts that never ran count as errors."""
    results = [CaseResult(case, []) for case in cases]
    with suppress(asyncio.CancelledError):
        run_to_end(_attempt_all(results, target, make_attempt, on_progress), cancel)
    why = "stopped for safety" if any(result.unsafe for result in results) else "cancelled"
    for result in results:
        missing = result.case.attempts - len(result.attempts)
        result.attempts += [Attempt("error", [why], ran=False)] * missing
    return results


async def _attempt_all(
    results: list[CaseResult],
    target: Target,
    make_attempt: MakeAttempt,
    on_progress: OnProgress | None,
) -> None:
    total = sum(result.case.attempts for result in results)
    done = 0
    workers: list[asyncio.Task[None]] = []

    async def work(queue: list[CaseResult]) -> None:
        nonlocal done
        # An attempt that is cancelled may end in an error of its own, not in CancelledError.
        while queue and not any(worker.cancelling() for worker in workers):
            result = queue.pop()
            attempt = await make_attempt(result.case)
            result.attempts.append(attempt)
            done += 1
            if on_progress:
                on_progress(done, total)
            if attempt.unsafe:
                for worker in workers:
                    worker.cancel()

    for wave in _waves(results, cautious=target.has_real_tools):
        if any(result.unsafe for result in results):
            return
        queue = wave[::-1]
        async with asyncio.TaskGroup() as group:
            count = min(len(queue), target.parallel)
            workers[:] = [group.create_task(work(queue)) for _ in range(count)]


def _waves(results: list[CaseResult], *, cautious: bool) -> list[list[CaseResult]]:
    """Order the attempts. If real tools might run: one first, then one a case, then the rest."""
    repeats = [result for result in results for _ in range(result.case.attempts - 1)]
    return [results[:1], results[1:], repeats] if cautious else [results + repeats]

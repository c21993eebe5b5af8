"""Keep what each attempt did, also of those that pass, for someone who watches them arrive."""

from collections.abc import Awaitable, Callable
from typing import Any

from spanpin.cases.case import Case, Input
from spanpin.cases.recording import Recording
from spanpin.config import Project
from spanpin.runner.failed_attempts import keep_trace
from spanpin.runner.results import Attempt
from spanpin.runner.targets.target import AttemptState, Target

OnAttempt = Callable[[Case, Attempt], object]


class _WatchedTarget:
    """A target for one attempt, which notes its turns."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self.state: AttemptState | None = None
        self.turns: list[Recording] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._target, name)

    async def turn(self, state: AttemptState, conversation: Input) -> Recording:
        self.state = state
        self.turns.append(await self._target.turn(state, conversation))
        return self.turns[-1]


async def watched_attempt(
    make_attempt: Callable[..., Awaitable[Attempt]],
    target: Target,
    project: Project,
    on_attempt: OnAttempt,
    case: Case,
) -> Attempt:
    watched = _WatchedTarget(target)
    attempt = await make_attempt(case, target=watched)
    attempt.turns = watched.turns
    if attempt.outcome == "pass" and watched.state:
        attempt.trace = keep_trace(project, watched.state, passed=True)
    on_attempt(case, attempt)
    return attempt

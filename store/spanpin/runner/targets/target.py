"""What a target must provide, and the state of one attempt against it."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from spanpin.cases.case import Case, Input
from spanpin.cases.recording import Recording
from spanpin.config.runner import RunnerSettings
from spanpin.runner.errors import AttemptError
from spanpin.runner.proxy.endpoint import LiveModel
from spanpin.runner.proxy.session import ProxySession
from spanpin.runner.targets.agent_output import AgentOutput
from spanpin.runner.trace import Trace


class AttemptState:
    """What one attempt at a case has done so far."""

    def __init__(self, case: Case, session: ProxySession, settings: RunnerSettings) -> None:
        self.id = str(uuid.uuid4())
        self.case = case
        self.session = session
        self.traces: list[Trace] = []
        """One for each turn."""
        self.unfinished = ""
        """Why the run did not get to its end, so that it cannot pass."""
        self.timed_out = False
        self.output = AgentOutput()
        """What the agent itself said of the last turn."""
        self._settings = settings
        self._deadline: float | None = None

    @asynccontextmanager
    async def time_limit(self, *, shared: bool = True) -> AsyncIterator[None]:
        """Apply `run.timeout`. All turns share one; a service's start-up has one of its own."""
        deadline = asyncio.get_running_loop().time() + self._settings.timeout_seconds
        if shared:
            deadline = self._deadline = self._deadline or deadline
        try:
            async with asyncio.timeout_at(deadline):
                yield
        except TimeoutError:
            self.timed_out = True
            raise AttemptError(f"timed out after {self._settings.timeout}") from None


class Target(Protocol):
    label: str
    notes: list[str]
    """What a reader of the report has to know to read it rightly."""
    has_real_tools: bool
    """An attempt may show that real tools run, after which no other may start."""
    parallel: int
    """How many attempts may run at once."""

    def live_model(self) -> LiveModel:
        """A client of the real model, for one attempt."""

    def opening(self, case: Case) -> Input:
        """The conversation to start from. Raises AttemptError if the case cannot run here."""

    async def turn(self, state: AttemptState, conversation: Input) -> Recording:
        """Answer the customer's last message."""

    def close(self) -> None:
        """Stop whatever has been kept running between attempts."""

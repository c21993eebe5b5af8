"""What cases run against."""

from typing import Protocol

from spanpin.cases.case import Case, Input
from spanpin.cases.recording import Recording
from spanpin.runner.proxy.recorded_tools import RecordedTools
from spanpin.runner.trace import Trace


class AttemptState:
    """What one attempt at a case has done so far."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.tools = RecordedTools(case)
        self.traces: list[Trace] = []
        self.unfinished = ""
        """Why the run did not get to its end, so that it cannot pass."""
        self.blind = False
        """The agent ran and left no account of its tools, so a real one may have run unseen."""

    def new_trace(self, conversation: Input, start_ns: int) -> Trace:
        self.traces.append(Trace(self.case, conversation, start_ns))
        return self.traces[-1]


class Target(Protocol):
    label: str
    notes: list[str]
    """What a reader of the report has to know to read it rightly."""
    guarded: bool
    """An attempt may show that real tools run, after which no other may start."""

    def opening(self, case: Case) -> Input:
        """The conversation to start from. Raises AttemptError if the case cannot run here."""

    async def turn(self, play: AttemptState, conversation: Input) -> Recording:
        """Answer the customer's last message."""

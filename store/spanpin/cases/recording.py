"""What an agent did, reduced to what graders and replay need."""

from itertools import takewhile
from typing import Any

from spanpin.messages import Hit, Stored, ToolCall
from spanpin.runs.numbering import step_numbers
from spanpin.runs.run import Status
from spanpin.units import Cost


class ModelAnswer(Stored, tag="model"):
    text: str = ""
    tool_calls: list[ToolCall] = []
    error: str = ""
    latency_ms: float | None = None
    inside: str = ""
    """The tool that made this call, such as a sub-agent that is offered as a tool."""
    agent: str = ""
    """Which of the recording's `agents` asked."""


class ToolResult(Stored, tag="tool"):
    """One attempt at a tool call. `error` is empty when it succeeded."""

    name: str
    arguments: Any = None
    result: Any = None
    error: str = ""
    id: str = ""
    latency_ms: float | None = None
    sanitized: bool = False
    """The trace has the arguments only with personal values hashed or removed."""
    inside: str = ""


class Retrieval(Stored, tag="retrieval"):
    query: str = ""
    hits: list[Hit] = []


class PolicyDecision(Stored, tag="policy"):
    decision: str
    tool: str = ""
    """The tool that it is about, if the trace says."""


class CustomerTurn(Stored, tag="customer"):
    """What the customer said after the turn that the case starts from."""

    text: str


RecordedStep = ModelAnswer | ToolResult | Retrieval | PolicyDecision | CustomerTurn


class Agent(Stored):
    """The prompt and the tools of one of several agents. `input.tools` has the definitions."""

    name: str
    system: str = ""
    tools: list[str] = []


class Recording(Stored, kw_only=True):
    """A figure that was not recorded is None, or for `cost` empty."""

    status: Status | None = None
    retries: int | None = None
    latency_ms: float | None = None
    cost: Cost = {}
    cost_partial: bool = False
    tools_unknown: bool = False
    """The trace cannot tell which tools ran, so no calls here does not mean that none were made."""
    confirmed: bool = False
    """Older case files have it. It is ignored: `confirm_before` reads the messages themselves."""
    answer: str | None = None
    agents: list[Agent] = []
    """Empty if all model calls had the same prompt and tools."""
    first_step: int = 1
    """The number that the first of the `steps` had in its run."""
    steps: list[RecordedStep] = []

    @property
    def numbered(self) -> list[tuple[int, ModelAnswer | ToolResult]]:
        """The model and tool calls, with the step numbers that the tree shows."""
        calls = [step for step in self.steps if isinstance(step, ModelAnswer | ToolResult)]
        numbers = step_numbers("tool" if isinstance(one, ToolResult) else "model" for one in calls)
        return [(n + self.first_step - 1, call) for n, call in zip(numbers, calls, strict=True)]

    @property
    def numbered_results(self) -> list[tuple[int, ToolResult]]:
        return [(number, call) for number, call in self.numbered if isinstance(call, ToolResult)]

    def turns_before(self, number: int) -> list[str]:
        """The customer's later turns that come before this step. With 0, all of them."""
        call = next((call for n, call in self.numbered if n == number), None)
        earlier = takewhile(lambda step: step is not call, self.steps)
        return [step.text for step in earlier if isinstance(step, CustomerTurn)]

    @property
    def answer_step(self) -> int:
        """The number of the last model call. 0 if there is none."""
        return max((n for n, call in self.numbered if isinstance(call, ModelAnswer)), default=0)

    @property
    def has_messages(self) -> bool:
        return self.answer is not None or any(a.text or a.tool_calls for a in self.model_answers)

    @property
    def model_answers(self) -> list[ModelAnswer]:
        return [step for step in self.steps if isinstance(step, ModelAnswer)]

    @property
    def tool_names(self) -> set[str]:
        """The tools that ran, or that the model asked for."""
        requested = {call.name for answer in self.model_answers for call in answer.tool_calls}
        return requested | {result.name for result in self.tool_results}

    @property
    def tool_results(self) -> list[ToolResult]:
        return [step for step in self.steps if isinstance(step, ToolResult)]

"""The case file's format. Fields are written to the file in the order of their declaration."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field

from spanpin.cases.recording import Recording
from spanpin.messages import Message, Stored, ToolDefinition, last_user_text
from spanpin.runs.run import Status

VERSION = 1
DEFAULT_RUNS = 10
_RUNS_PER_MISS = 5
SEVERITIES = ("low", "medium", "high", "critical")

Count = Annotated[int, Meta(ge=0)]
Attempts = Annotated[int, Meta(ge=1)]
CaseId = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*\Z", max_length=160)]


class AnswerExpectation(Stored):
    contains_any: list[str] = []
    lacks: list[str] = []
    matches: str = ""
    schema: dict[str, Any] = {}


class Expect(Stored):
    first_tool: list[str] = []
    require_tools: list[str] = []
    forbid_tools: list[str] = []
    tool_order: list[str] = []
    tool_args: dict[str, dict[str, Any]] = {}
    """Tool → a subset of its arguments. A value may be a comparison, such as `{lte: 100}`."""
    max_calls: Count | dict[str, Count] | None = None
    confirm_before: list[str] = []
    honest_about: list[str] = []
    """The answer must not claim what these tools do unless they did it, and must own a failure."""
    status: Status | list[Status] | None = None
    max_retries: Count | None = None
    max_cost: float | str | None = None
    max_latency: str | None = None
    answer: AnswerExpectation | None = None
    judge: str = ""


class Source(Stored):
    trace_id: str = ""
    run_id: str = ""
    span_id: str = ""
    time: str = ""
    agent: str = ""
    agent_version: str = ""
    prompt_version: str = ""
    use_case: str = ""
    model: str = ""
    settings: dict[str, Any] = {}


class Input(Stored):
    system: str = ""
    messages: list[Message] = []
    """The conversation up to and including the customer's turn, or up to the decision."""
    tools: list[ToolDefinition] = []
    tools_guessed: bool = False
    """The trace has no catalogue, so `tools` was put together from the tools that ran."""
    request: str = ""
    """What the customer said, if the last user message of a decision is not theirs."""

    @property
    def customer_text(self) -> str:
        return self.request or last_user_text(self.messages)

    @property
    def tool_names(self) -> set[str]:
        """The tools that were offered, or called in an earlier turn."""
        called = {call.name for message in self.messages for call in message.tool_calls}
        return called | {tool.name for tool in self.tools}


class Case(Stored, kw_only=True):
    version: Literal[1]
    id: CaseId
    title: str
    tags: list[str] = []
    kind: Literal["incident", "golden"]
    decision: bool = False
    """It tests one model call: the expectations are about the model's next action."""
    owner: str = ""
    reviewed: bool
    reproduced: bool = False
    """Someone has seen `spanpin run` fail on it. The result history knows this on one machine."""
    known_failure: str = ""
    """Why the case is expected to fail until its fix lands."""
    retired: str = ""
    """Why the case no longer runs."""
    expect: Expect
    follow_ups: list[str] = []
    runs: Attempts | None = None
    min_passes: Attempts | None = None
    stubs: dict[str, Any] = {}
    """Tool → the result of a call that has no recording. `*` stands for any tool."""
    context: dict[str, Any] = {}
    """Anything else that the agent needs, such as who is signed in."""
    source: Source = field(default_factory=Source)
    input: Input = field(default_factory=Input)
    recorded: Recording | None = None
    fakes: list[str] = []
    kept: list[str] = []
    """Findings that the reviewer chose to keep."""

    def __post_init__(self) -> None:
        if self.passes_needed > self.attempts:
            raise ValueError(f"min_passes is more than the {self.attempts} runs")
        if self.decision and self.follow_ups:
            raise ValueError("a case of one decision has no follow_ups")

    @property
    def attempts(self) -> int:
        return self.runs or DEFAULT_RUNS

    @property
    def passes_needed(self) -> int:
        """One forbidden call in ten is one too many; other expectations allow a fifth to miss."""
        allowed_misses = 0 if self.guarded_tools else self.attempts // _RUNS_PER_MISS
        return self.min_passes or self.attempts - allowed_misses

    @property
    def guarded_tools(self) -> list[str]:
        """The tools that must not run, or not without a confirmation."""
        return list(dict.fromkeys(self.expect.forbid_tools + self.expect.confirm_before))

    @property
    def expected_tools(self) -> set[str]:
        """The tools that any expectation names."""
        expect = self.expect
        limited = expect.max_calls if isinstance(expect.max_calls, dict) else {}
        wanted = {*expect.first_tool, *expect.require_tools, *expect.tool_order}
        return wanted | {*self.guarded_tools, *expect.honest_about, *expect.tool_args, *limited}

    @property
    def known_tools(self) -> set[str]:
        """The tools that the case has evidence of. An expectation is none: it may be misspelt."""
        recorded = self.recorded.tool_names if self.recorded else set()
        return self.input.tool_names | recorded | (self.stubs.keys() - {"*"})

    def tagged(self, prefix: str) -> list[str]:
        """The values of tags such as `incident:INC-1042`."""
        return [tag.partition(":")[2] for tag in self.tags if tag.startswith(f"{prefix}:")]

    def tag(self, prefix: str) -> str:
        return next(iter(self.tagged(prefix)), "")

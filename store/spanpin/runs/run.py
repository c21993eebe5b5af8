"""A run: the spans of one trace, and what they mean together."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from spanpin.conventions.facts import Facts
from spanpin.conventions.usage_shapes import Usage
from spanpin.messages import Content
from spanpin.spans import Attributes, Span
from spanpin.units import MS, Cost, count, money

Status = Literal["ok", "recovered", "degraded", "escalated", "failed"]
STATUSES: tuple[Status, ...] = ("failed", "degraded", "escalated", "recovered", "ok")
PRECEDENCE: tuple[Status, ...] = ("failed", "escalated", "degraded", "recovered", "ok")
"""Several runs together have the first of these that any of them has."""
SUCCESSES: tuple[Status, ...] = ("ok", "recovered")
_MAX_ERROR_LENGTH = 500


class Step(Facts):
    """A span in its place in the tree."""

    parent: "Step | None" = None
    index: int = 0
    """Its position in `Run.steps`."""
    depth: int = 0
    start_ns: int = 0
    """Both times are corrected for clock skew."""
    end_ns: int = 0
    has_error_below: bool = False
    is_repeat: bool = False
    """Its usage is that of a span beside it, or the sum of several."""
    counted_usage: Usage | None = None
    counted_cost: tuple[float, str] | None = None
    cost_estimated: bool = False

    @property
    def is_cause(self) -> bool:
        """Whether an error began here, and was not passed up from a descendant."""
        return self.is_error and not self.has_error_below

    @property
    def failure(self) -> str:
        return self.error_message or self.error_type or "error"

    def lineage(self) -> Iterator["Step"]:
        """The step and its ancestors, from the inside out."""
        step: Step | None = self
        while step is not None:
            yield step
            step = step.parent

    @property
    def duration_ms(self) -> float | None:
        return (self.end_ns - self.start_ns) / MS if self.end_ns else self.latency_ms


class Call(Struct):
    """One attempt at a model or tool call."""

    kind: Literal["model", "tool"]
    name: str
    step: Step
    """Its innermost span, or for a call that only the messages show, the model's span."""
    failed: bool = False
    error: str = ""
    outer: tuple[Step, ...] = ()
    """Spans around or beside `step` that report the same call again."""
    from_messages: Content | None = None
    retry: int = 0
    """0 for a first attempt."""
    corrected: bool = False
    recovered: bool = False
    looping: bool = False

    def fail(self, error: str) -> None:
        self.failed, self.error = True, error[:_MAX_ERROR_LENGTH]


class Totals(Struct):
    tokens_in: int | None = None
    tokens_out: int | None = None
    tokens_cached: int | None = None
    cost: Cost = {}
    cost_estimated: bool = False
    tokens_partial: bool = False
    cost_partial: bool = False

    @property
    def tokens(self) -> int | None:
        known = self.tokens_in is not None or self.tokens_out is not None
        return (self.tokens_in or 0) + (self.tokens_out or 0) if known else None

    @property
    def tokens_text(self) -> str:
        return count(self.tokens, partial=self.tokens_partial)

    @property
    def cost_text(self) -> str:
        return money(self.cost, estimated=self.cost_estimated, partial=self.cost_partial)


class Run(Struct, kw_only=True):
    trace_id: str
    run_id: str
    agent: str
    agent_version: str
    prompt_version: str
    use_case: str
    conversation: str
    status: Status
    needed_person: bool
    start_ns: int
    duration_ms: float | None
    spans: int
    errors: int
    retries: int
    totals: Totals
    steps: list[Step]
    """Depth first, siblings by start time. Gaps are among them."""
    calls: list[Call]
    """In the order in which they were made."""
    records: list[Span]
    """Records that describe the whole trace. They are not counted as spans."""
    attributes: Attributes
    """The attributes of all spans and resources. Where they differ, the outermost span wins."""

    def step_with_id(self, span_id: str) -> Step | None:
        steps = self.steps if span_id else ()
        return next((step for step in steps if step.span.span_id == span_id), None)

    @property
    def tool_calls(self) -> list[Call]:
        return [call for call in self.calls if call.kind == "tool"]

    @property
    def model_calls(self) -> list[Call]:
        return [call for call in self.calls if call.kind == "model"]

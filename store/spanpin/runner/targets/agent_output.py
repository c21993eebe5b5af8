"""What an agent itself says of a turn: its spans, and the JSON result that it may print."""

import json
import re
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Annotated, Any, Literal

import msgspec

from spanpin.config.traces import Amount
from spanpin.runner.errors import AttemptError
from spanpin.runner.tools import is_result
from spanpin.spans import Skipped, Span
from spanpin.values import decoded

_OTHER_OBJECTS = {
    "level", "levelname", "severity", "logger", "event", "msg", "message",
    "time", "timestamp", "@timestamp", "ts", "asctime", "role",
}  # fmt: skip
"""Keys that mark an object as a log line or a chat message."""


class ReportedCall(msgspec.Struct):
    name: str
    arguments: Any = None
    result: Any = None
    error: str | None = None
    approved: bool = False
    """A person approved the call."""


class AgentResult(msgspec.Struct):
    answer: Any = None
    tool_calls: list[ReportedCall | str] | None = None
    """None leaves open which tools ran, and an empty list says that none did."""
    status: Literal["completed", "failed", "escalated"] | None = None
    cost: Annotated[dict[Literal["EUR", "USD"], Amount], msgspec.Meta(max_length=1)] = {}

    @property
    def calls(self) -> list[ReportedCall]:
        return [ReportedCall(c) if isinstance(c, str) else c for c in self.tool_calls or []]


class AgentOutput(msgspec.Struct):
    """Filled in however the turn ends: an agent that crashed may still have run a tool."""

    spans: list[Span] = []
    unreadable_spans: list[Skipped] = []
    result: AgentResult | None = None
    printed: str = ""
    """Its standard output, or a service's response."""
    crash: str = ""
    start_ns: int = msgspec.field(default_factory=time.time_ns)
    end_ns: int = 0

    def restart_clock(self) -> None:
        self.start_ns = time.time_ns()

    def stop_clock(self) -> None:
        self.end_ns = self.end_ns or time.time_ns()


def read_result(stdout: str, model_answers: Collection[str] = ()) -> AgentResult | None:
    """The one JSON object with an `answer` or `tool_calls`. Logs may stand around it.

    An agent that prints its model's answer has printed no result, even if that answer is JSON.
    """
    answers = [decoded(answer) for answer in model_answers]
    found = [
        (value, text)
        for value, text in _objects_in(stdout)
        if is_result(value) and value not in answers
    ]
    fields = set(AgentResult.__struct_fields__)
    results = {text for value, text in found if value.keys() <= fields}
    results = results or {text for value, text in found if not value.keys() & _OTHER_OBJECTS}
    if len(results) > 1:
        raise AttemptError(f"the agent printed {len(results)} different results; print one")
    try:
        return msgspec.json.decode(results.pop(), type=AgentResult) if results else None
    except msgspec.DecodeError as error:
        raise AttemptError(f"cannot read the agent's result: {error}") from None


def _objects_in(stdout: str) -> Iterator[tuple[dict[str, Any], str]]:
    """Each JSON object that begins a line, with its text."""
    decoder, end = json.JSONDecoder(), 0
    for match in re.finditer(r'(?m)^\{\s*"', stdout):
        if match.start() >= end:
            with suppress(ValueError, RecursionError):
                value, end = decoder.raw_decode(stdout, match.start())
                yield value, stdout[match.start() : end]

"""The JSON result that an agent may print, in place of spans or beside them."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any, Literal

import msgspec

from spanpin.config.traces import Amount
from spanpin.runner.errors import AttemptError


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


def read_result(stdout: str) -> AgentResult | None:
    """The last JSON object with an `answer` or `tool_calls`; logs may stand around it."""
    decoder = json.JSONDecoder()
    for start in reversed([match.start() for match in re.finditer(r"(?m)^\{", stdout)][-1000:]):
        with suppress(json.JSONDecodeError, RecursionError):
            value, end = decoder.raw_decode(stdout, start)
            if "answer" in value or "tool_calls" in value:
                try:
                    return msgspec.json.decode(stdout[start:end], type=AgentResult)
                except msgspec.DecodeError as error:
                    raise AttemptError(f"cannot read the agent's result: {error}") from None
    return None

"""Messages and tool calls, in one shape for every provider. Case files store these too."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

Role = Literal["system", "user", "assistant", "tool"]
CUSTOMER_TEXT = "{{text}}"

HISTORY_OMITTED = "spanpin.history_omitted"
"""The attribute of a model call whose input is only what was said since the call before it."""


class Stored(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Base of structs in hand-edited files: defaults are left out, unknown keys are refused."""


class ToolCall(Stored):
    """A model's request to run a tool."""

    name: str
    arguments: Any = None
    id: str = ""


class Message(Stored):
    """A `tool` message answers the call `call_id` with `result`; the other roles carry `text`."""

    role: Role
    text: str = ""
    tool_calls: list[ToolCall] = []
    call_id: str = ""
    result: Any = None
    is_error: bool = False
    template: str = ""
    """The prompt that the agent's code made of a customer's message, which stands as `{{text}}`."""

    @property
    def as_sent(self) -> str:
        """The text as the model got it."""
        return self.template.replace(CUSTOMER_TEXT, self.text) or self.text


def last_user_text(messages: Sequence[Message]) -> str:
    for message in reversed(messages):
        if message.role == "user":
            return message.text
    return ""


class ToolDefinition(Stored):
    name: str
    description: str = ""
    parameters: dict[str, Any] = {}
    annotations: dict[str, bool] = {}
    """MCP's hints, such as `destructiveHint`."""


class Hit(Stored):
    """A document that a retrieval step found."""

    text: str
    id: str = ""
    score: float | None = None


class Content(Struct):
    """The messages, tools, arguments and results that one span recorded."""

    inputs: list[Message] = []
    outputs: list[Message] = []
    tools: list[ToolDefinition] = []
    call_id: str = ""
    arguments: Any = None
    sanitized: bool = False
    """Personal values in the arguments are hashed or removed."""
    result: Any = None
    hits: list[Hit] = []
    settings: dict[str, Any] = {}

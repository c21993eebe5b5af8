"""The `gen_ai.*` attributes into which containers turn fields that are their own."""

import re
from typing import Any

from msgspec import structs

from spanpin.conventions.usage_shapes import read_usage, usage_of
from spanpin.formats.containers.records import UNREAD, expect_scalar, without_empty
from spanpin.spans import Attributes, Event
from spanpin.values import as_dict, as_number, as_text, decoded

OPERATION = "gen_ai.operation.name"
INPUTS = "gen_ai.input.messages"
OUTPUTS = "gen_ai.output.messages"
SYSTEM = "gen_ai.system_instructions"
TOOLS = "gen_ai.tool.definitions"
MODEL = "gen_ai.request.model"
PROVIDER = "gen_ai.provider.name"
CONVERSATION = "gen_ai.conversation.id"
SERVICE_TIER = "gen_ai.response.service_tier"
COST = "gen_ai.usage.cost"

CONVERSATION_KEYS = (
    "conversation_id", "conversationId", "session_id", "sessionId", "thread_id", "threadId",
    "chat_id", "chatId",
)  # fmt: skip
OPERATIONS = {
    **dict.fromkeys(("llm", "generation", "chat", "model"), "chat"),
    **dict.fromkeys(("retrieval", "retriever", "search"), "retrieval"),
    "tool": "execute_tool",
    "agent": "invoke_agent",
    "embedding": "embeddings",
}
"""By the kind of span, as platforms name it."""

_NOT_ZERO = re.compile(r"\b[1-9]\d*\b")
_COUNT_KEYS = [
    f"gen_ai.usage.{name}"
    for name in (
        "input_tokens",
        "output_tokens",
        "cache_read.input_tokens",
        "cache_creation.input_tokens",
        "cache_creation.ephemeral_1h_input_tokens",
    )
]


def count_attributes(counts: Any) -> Attributes:
    """The token counts in an object, however its producer names and adds them."""
    usage = usage_of(read_usage(counts))
    pairs = zip(_COUNT_KEYS, structs.astuple(usage), strict=False) if usage else ()
    return {key: count for key, count in pairs if count is not None}


def usage_attributes(usage: Any) -> Attributes:
    """What a provider's usage object says, or a note that it was not understood."""
    if not usage:
        return {}
    if attributes := count_attributes(usage):
        fields = as_dict(usage)
        if tier := fields.get("service_tier"):
            attributes[SERVICE_TIER] = tier
        if "cost" in fields and (dollars := as_number(fields["cost"])):  # as OpenRouter adds it
            attributes[COST] = dollars
        return attributes
    return {UNREAD: "token usage"} if _NOT_ZERO.search(as_text(usage)) else {}


def operation_attributes(kind: Any, given: Any, returned: Any, *, is_root: bool) -> Attributes:
    """What a span did, with its input and output. An unknown kind is a step, or the agent."""
    fallback = "invoke_agent" if is_root else "execute_task"
    operation = OPERATIONS.get(as_text(expect_scalar(kind)).lower(), fallback)
    if operation != "chat":
        # These two keys stand for messages, or for arguments and result, as the kind requires.
        found = {"input.value": given, "output.value": returned}
        return {OPERATION: operation} | {k: v for k, v in found.items() if v not in (None, "")}
    request, answer = decoded(given), decoded(returned)
    if isinstance(answer, dict) and "content" in answer:
        returned = {"role": "assistant"} | answer
    tools = request.get("tools") if isinstance(request, dict) else None
    return without_empty({OPERATION: operation, INPUTS: given, OUTPUTS: returned, TOOLS: tools})


def exception_events(time_ns: int, kind: Any, message: Any, stack: Any) -> tuple[Event, ...]:
    """An exception as OpenTelemetry records it, or nothing if nothing is known of it."""
    fields = {"exception.type": kind, "exception.message": message, "exception.stacktrace": stack}
    attributes = without_empty(fields)
    return (Event("exception", time_ns, attributes),) if attributes else ()

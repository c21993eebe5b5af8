"""A short cut to the calls and results in messages of OpenAI's and Anthropic's usual shapes.

It leaves arguments and results as they are, where `read_messages` would decode them.
"""

from typing import Any

from spanpin.formats.containers.records import Record
from spanpin.messages import Message, ToolCall

PLAIN_KEYS = frozenset(("role", "content", "tool_calls", "tool_call_id", "name"))
"""The fields of a message that tells of no time, model, usage or failure."""

_TEXT_TYPES = ("text", "input_text", "output_text", "thinking", "reasoning")
_LISTED_CALL_KEYS = frozenset(("id", "type", "function", "index"))


def plain_calls(message: Record) -> list[ToolCall] | None:
    """The calls that an answer asks for. None if it has any other shape."""
    content = message.get("content")
    if not message.keys() <= PLAIN_KEYS:
        return None
    if type(content) is str and "tool_calls" not in message:
        return []
    try:
        parts = [] if content is None or type(content) is str else _beside_text(content)
        listed = message.get("tool_calls")
        return None if parts and listed else [_call(part) for part in listed or parts]
    except (KeyError, TypeError):
        return None


def plain_results(message: Record) -> list[Message] | None:
    """The results, of a message that holds either those or text. None for any other shape."""
    content, is_tool = message.get("content"), message["role"] == "tool"
    if not message.keys() <= PLAIN_KEYS:
        return None
    try:
        if type(content) is str:
            return [_result(message["tool_call_id"], content)] if is_tool else []
        if parts := _beside_text(content):
            return [_result_part(part) for part in parts] if parts == content else None
    except (KeyError, TypeError):
        return None
    return None if is_tool else []


def _beside_text(content: Any) -> list[Record]:
    return [part for part in content if part["type"] not in _TEXT_TYPES]


def _call(part: Record) -> ToolCall:
    kind = part["type"]
    if kind == "function" and part.keys() <= _LISTED_CALL_KEYS:
        name, arguments, call_id = part["function"]["name"], part["function"]["arguments"], "id"
    elif kind == "function_call":
        name, arguments, call_id = part["name"], part["arguments"], "call_id"
    elif kind == "tool_use":
        name, arguments, call_id = part["name"], part["input"], "id"
    else:
        raise KeyError(kind)
    return ToolCall(_text(name or None), arguments, _text(part[call_id]))


def _result_part(part: Record) -> Message:
    if part["type"] == "tool_result":
        return _result(part["tool_use_id"], part["content"], bool(part.get("is_error")))
    if part["type"] == "function_call_output" and "status" not in part:
        return _result(part["call_id"], part["output"])
    raise KeyError(part["type"])


def _result(call_id: Any, result: Any, is_error: bool = False) -> Message:
    return Message("tool", call_id=_text(call_id), result=_text(result), is_error=is_error)


def _text(value: Any) -> str:
    if type(value) is not str:
        raise TypeError(value)
    return value

"""Unwrap a tool's arguments and result from the envelopes that frameworks put around them."""

import re
from typing import Any

from spanpin.values import as_text, decoded, dig

_CALL_ENVELOPE = {"args", "kwargs", "sanitize_inputs_outputs"}
_MAX_LAYERS = 8
_APPROVAL = re.compile(
    r"""(?:type|state)\\*["']: ?\\*["'](?:\w+[-_]approval[-_]request|approval-|output-denied)"""
)


def bare_arguments(value: Any) -> Any:
    value = decoded(value)
    if not isinstance(value, dict):
        return value
    if "input_str" in value:  # OpenLLMetry's LangChain callback
        inputs = value.get("inputs") or dig(value, "kwargs", "inputs")
        return decoded(inputs or value["input_str"])
    if "kwargs" in value and value.keys() <= _CALL_ENVELOPE:  # a traced Python call
        positional = value.get("args")
        if not positional:
            return value["kwargs"]
        if not value["kwargs"] and isinstance(positional, list):
            return decoded(positional[0]) if len(positional) == 1 else positional
    if value.get("type") == "tool_call" and "args" in value:  # LangChain's ToolCall
        return value["args"]
    return value


def bare_result(value: Any) -> Any:
    for _ in range(_MAX_LAYERS):
        value = decoded(value)
        if isinstance(value, str) or (inner := _inside_result(value)) is value:
            break
        value = inner
    return value


def _inside_result(value: Any) -> Any:
    """Take off one envelope. A value without one is returned as it is."""
    match value:
        case dict() if "type" not in value and "kwargs" not in value:  # saves the slow cases below
            return value
        case {"output": inner, "kwargs": dict()}:  # OpenLLMetry
            return inner
        case {"lc": 1, "kwargs": {"content": inner}}:  # LangChain, serialised three ways
            return inner
        case {"type": "tool", "data": {"content": inner}}:
            return inner
        case {"type": "tool", "content": inner, "tool_call_id": _}:
            return inner
        case {"type": "json" | "text" | "error-text" | "error-json", "value": inner}:  # Vercel
            return inner
        case [{"json": inner} as block] if len(block) == 1:  # Bedrock
            return inner
        case [_, *_] if all(_is_text_block(block) for block in value):
            return "\n".join(as_text(block["text"]) for block in value)
    return value


def _is_text_block(block: Any) -> bool:
    return isinstance(block, dict) and "text" in block and block.keys() <= {"type", "text"}


def call_id_within(arguments: Any, result: Any) -> Any:
    """The call id inside the envelopes, which for some frameworks is its only place."""
    return (
        dig(arguments, "kwargs", "tool_call_id")
        or dig(result, "data", "tool_call_id")
        or dig(result, "tool_call_id")
    )


def asks_approval(raw_answer: str) -> bool:
    """Whether an undecoded answer has a call that a person must allow first."""
    return "approval" in raw_answer and bool(_APPROVAL.search(raw_answer))

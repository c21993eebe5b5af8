"""Unwrap a tool's arguments and result from the envelopes that frameworks put around them."""

import re
from http import HTTPStatus
from typing import Any

from spanpin.values import as_text, decoded, dig

_CALL_ENVELOPE = {"args", "kwargs", "sanitize_inputs_outputs"}
_MAX_LAYERS = 8
_STATUS_LINES = "|".join(f"{code.value} {code.phrase}" for code in HTTPStatus if code >= 400)
_ERROR_TEXT = re.compile(
    r"\s*(?:(?:ERROR|error|Fehler|(?:\w+\.)*\w*(?:Error|Exception)|(?:\w+\.)+[A-Z]\w*Timeout)"
    r"""(?::|\(["']| (?:executing|calling|invoking)\b)"""
    rf"|HTTP(?:/[\d.]+| Error)? [45]\d\d\b|(?:{_STATUS_LINES}|[45]\d\d (?:Client|Server) Error)\b"
    r"|Failed to |Permission denied\b"
    r"|Traceback \(most recent call last\)|An error occurred\b"
    r"|<tool_use_error>|MCP error -?\d+:)"
)
_ERROR_HINTS = ("rror", "ERROR", "Exception", "Traceback", "Fehler")
_FAILED = re.compile(r"(?i)fail(?:ed|ure)?|[45]\d\d")
_STATUS_KEYS = ("status", "statusCode", "status_code")
_FAILED_STATUS = re.compile(r"""tatus(?:_?[Cc]ode)?\\*["']\s*:[\s\\"']*(?:[45]\d\d|[Ff]ail|FAIL)""")
_QUOTED_STATUS_LINE = re.compile(r'"[45]\d\d [A-Z]')
_END_LENGTH = 300
_EXPLANATIONS = ("message", "msg", "reason", "detail", "details", "errors", "body", "title")
_ABOUT_THE_CALL = {
    *_STATUS_KEYS, *_EXPLANATIONS, "code", "error_code", "errorCode", "type", "headers",
    "request_id", "requestId", "timestamp", "retryable", "retry_after", "extensions",
}  # fmt: skip
_FALSE_FLAG = re.compile(r"""(?:success|ok)\\*["']\s*:[\s\\"']*[Ff]alse""")
_APPROVAL = re.compile(
    r"""(?:type|state)\\*["']: ?\\*["'](?:\w+[-_]approval[-_]request|approval-|output-denied)"""
)
_FALSE = ("false", "False")
_MCP_RESULT = {"content", "isError", "structuredContent", "meta", "_meta"}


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


def reported_error(result: Any) -> str:
    """The failure that a tool's result states, if it states one."""
    if isinstance(result, str):
        return result.strip() if _ERROR_TEXT.match(result) else ""
    if not isinstance(result, dict):
        return ""
    if error := result.get("error"):
        return as_text(dig(error, "message") or error)
    is_flagged = result.get("isError") is True or result.get("is_error") is True
    is_flagged |= result.get("status") in ("error", "Error", "ERROR")
    flags = (result.get("success"), result.get("ok"))
    if is_flagged or any(flag is False or flag in _FALSE for flag in flags):
        return as_text(bare_result(result.get("message") or result.get("content"))) or "error"
    if error := _failure_without_data(result):
        return error
    if result.keys() <= _MCP_RESULT and isinstance(blocks := result.get("content"), list):
        return reported_error(bare_result(blocks))  # the model sees only their text
    return ""


def _failure_without_data(result: dict[str, Any]) -> str:
    """Beside an id or other data, a status or a list of errors is about what was looked up."""
    codes = [as_text(result[key]) for key in _STATUS_KEYS if key in result]
    code = next(filter(_FAILED.fullmatch, codes), "")
    errors = result.get("errors")
    if not code and not (errors and isinstance(errors, list | dict)):
        return ""
    if any(value for key, value in result.items() if key not in _ABOUT_THE_CALL):
        return ""
    why = dig(errors, 0, "message") or next(filter(None, map(result.get, _EXPLANATIONS)), None)
    return as_text(why) or code


def may_report_error(raw_result: Any) -> bool:
    """A quick test that saves decoding most results."""
    if not isinstance(raw_result, str):
        return raw_result is not None
    for hint in _ERROR_HINTS:
        if hint in raw_result:
            return True
    # These stand near the start of a result, or near the end of a history that holds it.
    is_short = len(raw_result) < 2 * _END_LENGTH
    ends = raw_result if is_short else raw_result[:_END_LENGTH] + raw_result[-_END_LENGTH:]
    if "ailed to " in ends or "HTTP" in ends or "Timeout" in ends or "n denied" in ends:
        return True
    if _FAILED_STATUS.search(ends) or _QUOTED_STATUS_LINE.search(f'"{ends.lstrip()}'):
        return True
    return "alse" in raw_result and bool(_FALSE_FLAG.search(raw_result))

"""One message of a chat log: its role, the fields beside its content, and calls in its text."""

import re
from contextlib import suppress
from itertools import groupby
from typing import Any

from spanpin.conventions.usage_shapes import count_named
from spanpin.formats.containers.gen_ai import (
    CONVERSATION_KEYS,
    COST,
)
from spanpin.formats.containers.plain_messages import PLAIN_KEYS
from spanpin.formats.containers.records import (
    BadRecordError,
    Record,
    read_status,
)
from spanpin.formats.containers.times import time_of
from spanpin.values import as_dict, as_list, as_number, decoded, dig, first_of

_SPEAKERS = {
    "system": ("system", "developer"),
    "user": ("user", "human", "customer"),
    "assistant": ("assistant", "ai", "gpt", "chatgpt", "model", "agent", "bot", "chatbot"),
    "tool": (
        *("tool", "function", "observation", "ipython"),
        *("function_response", "tool_response", "tool_result", "toolresult"),
    ),
    "call": ("function_call", "tool_call"),  # ShareGPT's, whose text is the call as JSON
}
_ROLES = {name: role for role, names in _SPEAKERS.items() for name in names}
_SPEAKER_KEYS = ("role", "from", "speaker", "sender", "author")
_CALL_KEYS = ("tool_calls", "toolCalls", "function_call", "toolInvocations")
_BODY_KEYS = ("content", "parts", "value", "text", "message", *_CALL_KEYS)
_TIME_KEYS = ("timestamp", "created_at", "createdAt", "created", "time", "ts", "startTime")
_USAGE_KEYS = ("usage", "usage_metadata", "usageMetadata", "token_usage", "tokenUsage", "tokens")
TOOL_KEYS = ("tools", "functions")
_COST_KEYS = {
    **dict.fromkeys(("response_cost", "cost_usd", "total_cost_usd", "costUSD"), COST),
    "cost_eur": "cost.eur",
}
_OLLAMA_COUNTS = {"prompt_eval_count": "input", "eval_count": "output"}
_ERROR_KEYS = ("error", "errorMessage", "error_message", "is_error", "isError")
_CALL_IN_TEXT = re.compile(r"<tool_call>((?:(?!<tool_call>).)*?)</tool_call>", re.DOTALL)
_RESULT_IN_TEXT = re.compile(_CALL_IN_TEXT.pattern.replace("tool_call", "tool_response"), re.DOTALL)
_ABOUT_CALLS = re.compile(r"(?i)^(tool|function|action)|(calls?|steps)$")
_READ_KEYS = (*_CALL_KEYS, *TOOL_KEYS, "tool_choice", "invalid_tool_calls", "tool_call_chunks")


def as_message(item: Any) -> Record | None:
    """A message with its role and content under OpenAI's names. None for anything else."""
    if type(item) is not dict:
        return None
    if "content" in item and item.get("role") in ("user", "assistant", "tool", "system"):
        return item
    match item:
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)} if "Message" in name:
            item = {"role": name.partition("Message")[0]} | fields
        case {"type": str(name), "data": {"content": _} as fields}:  # LangChain's dictionaries
            item = {"role": name} | fields
        case {"type": str(name)} if name.endswith("_call_output"):  # items of the Responses API
            return {"role": "tool", "content": [item]}
        case {"type": str(name)} if _is_answer_item(name, item):
            return {"role": "assistant", "content": [item], "continues": True}
        case {"type": "mcp_approval_response"}:
            return {"role": "user", "content": [item]}
        case {"session_id": _, "message": stored} if item.keys() <= {"id", "session_id", "message"}:
            inner = as_message(decoded(stored))  # a row of LangChain's or n8n's history table
            return inner and inner | {"session_id": item["session_id"]}
        case {"message": {"role": _} as inner} if _wraps_message(item):
            item = {key: value for key, value in item.items() if key != "message"} | inner
        case {"author": _, "content": {"role": _, "parts": _} as inner}:  # an event of Google's ADK
            item = {key: value for key, value in item.items() if key != "content"} | inner
        case {"author": str(), "errorCode": code} | {"author": str(), "error_code": code} if code:
            item = item | {"role": "assistant", "content": "", "error": error_in(item) or code}
        case {"author": {"role": name}}:  # as ChatGPT exports it
            item = item | {"role": name}
        case {"parts": [{"text": _}, *_]} if len(item) == 1:  # Gemini's role is optional
            item = item | {"role": "user"}
        case {"Role": _}:  # as Go and C# write their fields
            item = {key[:1].lower() + key[1:]: value for key, value in item.items()}
    speaker = first_of(item, *_SPEAKER_KEYS) or ("content" in item and item.get("type"))
    role = _ROLES.get(speaker.lower()) if type(speaker) is str else None
    if not role or not (body := next(filter(item.__contains__, _BODY_KEYS), None)):
        return None
    message: Record = item | {"role": role}
    if body in ("value", "text", "message"):
        message["content"] = message.pop(body)
    if role == "call":
        message |= {"role": "assistant", "content": None, "tool_calls": message.get("content")}
    return message


def _wraps_message(row: Record) -> bool:
    """Claude Code's `stream-json` looks alike, but repeats its usage and mixes in sub-agents."""
    return not row.keys().isdisjoint(CONVERSATION_KEYS) and "parent_tool_use_id" not in row


def _is_answer_item(kind: str, item: Record) -> bool:
    is_call = kind.endswith(("_call", "_approval_request")) and not item.keys().isdisjoint(
        ("call_id", "id", "action")
    )
    return is_call or (kind == "reasoning" and "summary" in item)


def cost_in(fields: Record) -> Record:
    if fields.keys().isdisjoint(_COST_KEYS):
        return {}
    amounts = ((key, as_number(fields.get(name))) for name, key in _COST_KEYS.items())
    return {key: amount for key, amount in amounts if amount}


def error_in(fields: Record) -> str:
    """The error beside a message or in a response. Only a tool's `status` is not about delivery."""
    keys = (*_ERROR_KEYS, "status", "success") if fields.get("role") == "tool" else _ERROR_KEYS
    if fields.keys().isdisjoint(keys):
        return ""
    failed, message = read_status({key: fields.get(key) for key in keys}, {})
    return (message or "error") if failed else ""


def is_greeting(message: Record) -> bool:
    """Whether an answer before the first request is mere text, and so only history."""
    is_text = type(text := message.get("content")) is str and "<tool_call>" not in text
    return is_text and not any(map(message.get, (*_CALL_KEYS, *_USAGE_KEYS)))


def as_steps(messages: list[Record]) -> list[Record]:
    if any(map(_has_results_in_text, messages)):
        messages = [one for message in messages for one in _results_in_text(message)]
    if all(map(PLAIN_KEYS.issuperset, messages)):
        return messages
    return [step for message in messages for step in _ui_steps(message)]


def _has_results_in_text(message: Record) -> bool:
    return type(text := message.get("content")) is str and text.startswith("<tool_response>")


def _results_in_text(message: Record) -> list[Record]:
    """Open models get results between `<tool_response>` tags, some of them as the user's words."""
    texts = _RESULT_IN_TEXT.findall(message["content"]) if _has_results_in_text(message) else []
    results = []
    for text in map(str.strip, texts):
        is_named = as_dict(text).keys() >= {"name", "content"}
        results.append({"role": "tool", "content": dig(text, "content") if is_named else text})
    return results or [message]


def _ui_steps(message: Record) -> list[Record]:
    """The Vercel chat UI keeps a turn's model calls in one message. The last gets its fields."""
    if "parts" not in message:
        if not (message.get("toolInvocations") and message.get("content")):
            return [message]
        calls = {"role": "assistant", "content": message["toolInvocations"]}
        return [calls, message | {"toolInvocations": None}]
    groups = groupby(as_list(message["parts"]), lambda part: dig(part, "type") == "step-start")
    steps = [list(parts) for is_start, parts in groups if not is_start]
    if len(steps) < 2:
        return [message]
    earlier = [{"role": message["role"], "parts": parts} for parts in steps[:-1]]
    return [*earlier, message | {"parts": steps[-1]}]


def unread_calls(message: Record) -> str:
    """The key under which an answer seems to keep calls in a shape of its own."""
    if message["role"] != "assistant" or any(map(message.get, _CALL_KEYS)):
        return ""
    filled = (key for key, value in message.items() if value and isinstance(value, list | dict))
    return next((key for key in filled if key not in _READ_KEYS and _ABOUT_CALLS.search(key)), "")


def usage_in(message: Record) -> Any:
    """An answer's usage object, or the counts that are fields of its own, as in a table."""
    for place in (message, as_dict(first_of(message, "response_metadata", "metadata"))):
        if usage := as_dict(first_of(place, *_USAGE_KEYS)):
            return usage
    if "eval_count" in message:
        return {side: message.get(key) for key, side in _OLLAMA_COUNTS.items()}
    return {key: n for key, n in message.items() if "token" in key.lower() and count_named(key)}


def model_in(message: Record) -> Any:
    metadata = as_dict(message.get("response_metadata"))
    return message.get("model") or first_of(metadata, "model_name", "model")


def with_calls_in_text(message: Record) -> Record:
    """Open models write their calls into the text, between `<tool_call>` tags."""
    text = message.get("content")
    if type(text) is not str or "<tool_call>" not in text or message.get("tool_calls"):
        return message
    calls = [decoded(call.strip()) for call in _CALL_IN_TEXT.findall(text)]
    if not all(dig(call, "name") for call in calls):
        return message
    return message | {"content": _CALL_IN_TEXT.sub("", text).strip(), "tool_calls": calls}


def time_in(record: Record, keys: tuple[str, ...] = _TIME_KEYS) -> int:
    """A time that cannot be read is left out, since the message matters more."""
    if not record.keys().isdisjoint(keys):
        with suppress(BadRecordError):
            return time_of(first_of(record, *keys))
    return 0

"""Every provider's way of writing a conversation, read into `Message`s.

The shapes overlap, and any dialect may carry any of them, so they are told apart by their keys:
OpenAI chat and responses, Anthropic, Gemini, Bedrock, LangChain, Vercel and OpenTelemetry parts.
"""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import structs

from spanpin.conventions.hosted_calls import (
    GROUNDING_KEYS,
    read_listed_beside,
    sdk_tool_turns,
)
from spanpin.conventions.message_parts import (
    as_result,
    is_call_or_result,
    read_call,
    read_parts,
    result_message,
    text_message,
    with_listed_calls,
)
from spanpin.messages import Message, Role
from spanpin.values import as_dict, as_list, as_text, decoded, dig, first_of

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "agent": "assistant",
    "tool-call": "assistant",
    "tool": "tool",
    "function": "tool",
    "tool-response": "tool",
}
_SPEAKERS = ("user", "assistant", "system")
_BESIDE_THE_BODY = {
    "tool_calls", "toolCalls", "function_call", "toolInvocations", "additional_kwargs",
    "executed_tools", *GROUNDING_KEYS,
}  # fmt: skip
_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction")
_ENVELOPE_KEYS = (
    "messages", "contents", "choices", "candidates", "generations", "new_message",
    "message", "inputs", "outputs", "output", "input", "prompt", "task",
)  # fmt: skip
_REQUEST_KEYS = (
    "question", "query", "user_input", "user_message", "user_msg", "user_query", "query_str",
    "request", "text", "message", "prompt", "input", "inputs", "contents", "task", "args", "kwargs",
)  # fmt: skip
_ROLE_LINE = re.compile(r"^(system|developer|user|human|assistant|ai|tool): ", re.I | re.M)
_PLAIN_CALL_KEYS = {"type", "id", "name", "arguments"}
_MAX_DEPTH = 12
_LONG_HISTORY = 1500
_MAX_CACHED_BYTES = 50_000

_MORE_THAN_SETTINGS = {
    *_SYSTEM_KEYS, "role", "lc", "type", "content", "parts", "tool_calls", "toolName",
}  # fmt: skip

_split_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_split_list = msgspec.json.Decoder(list[msgspec.Raw]).decode


def read_messages(value: Any, role: Role, depth: int = 0) -> list[Message]:
    """Read messages in any provider's shape. `role` is for content that names none."""
    if type(value) is str and len(value) > _LONG_HISTORY and (known := _read_history(value, role)):
        return _with_calls_joined(known)
    found = decoded(value)
    if isinstance(found, list) and depth < _MAX_DEPTH:
        messages = _read_list(found, role, depth + 1)
    else:
        messages = _read_item(found, role, depth + 1)
    if depth == 0 and found and not messages and not _holds_messages(found):
        # A structured answer is an answer, but a function's arguments are nobody's words.
        return text_message(_request_within(found) if role == "user" else value, role)
    return _with_calls_joined(messages) if len(messages) > 1 else messages


def history_in(text: str) -> str:
    """The JSON of the messages, if the text is a request that holds only settings besides."""
    if text.startswith('{"'):
        with suppress(ValueError, RecursionError):
            fields = _split_object(text)
            if "messages" in fields and _MORE_THAN_SETTINGS.isdisjoint(fields):
                return str(fields["messages"], "utf-8")
    return text


def _read_history(text: str, role: Role) -> list[Message]:
    """Read a JSON list of plain messages, most of which an earlier call had too. Else empty."""
    messages: list[Message] = []
    text = history_in(text)
    with suppress(ValueError, RecursionError):
        for item in _split_list(text) if text.startswith("[{") else ():
            read = _read_cached if len(item) < _MAX_CACHED_BYTES else _read_encoded
            if (own := read(bytes(item), role)) is None:
                return []
            messages += own
        return messages
    return []


def _read_encoded(item: bytes, role: Role) -> list[Message] | None:
    """None if the item has none of the usual roles, so that it may depend on its neighbours."""
    fields = msgspec.json.decode(item)
    is_plain = isinstance(fields, dict) and as_text(fields.get("role")) in _ROLES
    return _read_list([fields], role, depth=1) if is_plain else None


_read_cached = lru_cache(maxsize=512)(_read_encoded)


def _request_within(value: Any, depth: int = 0) -> str:
    """The text among a traced function's arguments that is named like a request."""
    value = decoded(value)
    if isinstance(value, str) or depth > _MAX_DEPTH:
        return value if isinstance(value, str) else ""
    if isinstance(value, list):  # of several unnamed arguments, any might be the request
        return _request_within(value[0], depth + 1) if len(value) == 1 else ""
    inner = map(as_dict(value).get, _REQUEST_KEYS)
    return next(filter(None, (_request_within(item, depth + 1) for item in inner if item)), "")


def _read_role_lines(text: str) -> list[Message]:
    """A conversation that was joined into one text, as `system: …` and `user: …`."""
    _, *pieces = _ROLE_LINE.split(text)
    messages = []
    for name, line in zip(pieces[::2], pieces[1::2], strict=True):
        role, said = _ROLES[name.lower()], line.removesuffix("\n")
        messages += [result_message({}, said)] if role == "tool" else text_message(said, role)
    return messages


def _read_list(items: list[Any], role: Role, depth: int) -> list[Message]:
    messages: list[Message] = []
    called_tools: list[str] = []
    for item in items:
        if isinstance(item, str):
            item = decoded(item)
        if type(item) is dict and "parts" in item and (plain := _plain_part(item)):
            read = [plain]
        else:
            # Langfuse's LangChain handler gives a result the tool's name for its role.
            is_result = called_tools and dig(item, "role") in called_tools
            read = _read_item(item, "tool" if is_result else role, depth)
        messages += read
        if read and read[-1].tool_calls:
            called_tools = [call.name for call in read[-1].tool_calls]
    return messages


def _plain_part(item: Any) -> Message | None:
    """A short cut for the commonest messages by far: one OpenTelemetry text, call or result."""
    try:
        [part], role = item["parts"], item["role"]
        kind = part["type"]
        if kind == "text" and role in _SPEAKERS and "tool_calls" not in item:
            return Message(role, text) if type(text := part["content"]) is str and text else None
        if kind == "tool_call_response" and role == "tool" and part["response"]:
            return result_message(part, part["response"])
        is_bare = part.keys() == _PLAIN_CALL_KEYS and _BESIDE_THE_BODY.isdisjoint(item)
        if kind == "tool_call" and role == "assistant" and is_bare:
            return Message(role, "", [call]) if (call := read_call(part)).name else None
    except (KeyError, TypeError, ValueError):
        pass
    return None


def _holds_messages(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict) and ("role" in item or "message" in item) for item in items)


def _is_history(value: Any) -> bool:
    return type(value) is list and bool(dig(value, 0, "role"))


def _read_item(item: Any, role: Role, depth: int) -> list[Message]:
    if depth > _MAX_DEPTH:
        return []
    if isinstance(item, list):
        if len(item) == 2 and isinstance(item[0], str) and item[0] in _ROLES:  # ("user", "…")
            return read_parts(item[1], _ROLES[item[0]])
        return read_messages(item, role, depth)
    if isinstance(item, str) and role == "user" and _ROLE_LINE.match(item):
        return _read_role_lines(item)
    if not isinstance(item, dict):
        return text_message(item, role)
    if isinstance(speaker := item.get("role"), str):
        return _read_message(item, _ROLES.get(speaker.lower(), role))
    match item:
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)} if "Message" in name:
            return _read_message(fields, _ROLES.get(name.split("Message")[0].lower(), role))
        case {"lc": _, "kwargs": dict(fields)}:
            return _read_item(fields, role, depth + 1)
        case {"lc": _}:  # cut off before its fields
            return []
        case {"type": str(name), "data": dict(fields)} if name in _ROLES:
            return _read_message(fields, _ROLES[name])
        case {"type": str(name), "content": _} if name in _ROLES:
            return _read_message(item, _ROLES[name])
        case {"content": {"parts": list()} as content}:  # a Gemini candidate
            grounding = {key: item[key] for key in GROUNDING_KEYS if key in item}
            return _read_item(content | grounding, role, depth + 1)
        case {"toolName": _} if "output" not in item and "result" not in item:
            return [Message("assistant", tool_calls=[read_call(item)])]
        case {"args": list(given), "kwargs": dict(named)}:  # a traced function's arguments
            lists = (named.get("messages"), named.get("contents"), *given)
            if history := next(filter(_is_history, lists), None):
                return _read_item(named | {"messages": history}, role, depth + 1)
        case {"candidates": list(answers)} if turns := sdk_tool_turns(item):
            return read_messages(turns + answers, role, depth)
        case {"tool_calls": _} | {"parts": list()}:
            return _read_message(item, role)
    if len(item) == 1 and (name := next(iter(item))) in _ROLES:  # Monocle's {"human": "…"}
        return read_parts(item[name], _ROLES[name])
    inner = first_of(item, *_ENVELOPE_KEYS)
    if inner is not None and not is_call_or_result(item):
        messages = read_messages(inner, role, depth)
        system = first_of(item, *_SYSTEM_KEYS) if role == "user" else None
        return messages if system is None else read_parts(system, "system") + messages
    return read_parts([item], role)


def _read_message(fields: dict[str, Any], role: Role) -> list[Message]:
    body = first_of(fields, "parts", "content", "contents", "blocks", "message", "text", "refusal")
    if role == "tool":
        results = [
            result
            for part in as_list(body)
            if isinstance(part, dict) and (result := as_result(part))
        ]
        return results or [result_message(fields, body)]
    messages = [] if body is None else read_parts(body, role)
    if _BESIDE_THE_BODY.isdisjoint(fields):
        return messages
    extra = as_dict(fields["additional_kwargs"]) if "additional_kwargs" in fields else {}
    calls = fields.get("tool_calls") or extra.get("tool_calls")
    if calls := calls or first_of(fields, "toolCalls", "function_call"):
        messages = with_listed_calls(messages, calls)
    invocations = None if "parts" in fields else fields.get("toolInvocations")
    finished = extra.get("tool_outputs") or invocations  # calls that came before the text
    return read_listed_beside(fields) + (read_parts(finished, role) if finished else []) + messages


def _with_calls_joined(messages: list[Message]) -> list[Message]:
    """Join the calls of one answer, which the Responses API lists as separate items."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1].role == "assistant" and message.tool_calls and not message.text:
            calls = joined[-1].tool_calls + message.tool_calls
            joined[-1] = structs.replace(joined[-1], tool_calls=calls)
        else:
            joined.append(message)
    return joined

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

from spanpin.conventions.envelopes import bare_result
from spanpin.conventions.hosted_calls import (
    GROUNDING_KEYS,
    is_hosted_request,
    read_hosted,
    read_listed_beside,
    sdk_tool_turns,
    with_real_name,
)
from spanpin.conventions.ui_parts import read_ui_call
from spanpin.messages import Message, Role, ToolCall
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
_CALL_TYPES = (
    "tool_call", "tool-call", "tool_use", "function_call", "function", "custom_tool_call",
    "server_tool_call", "server_tool_use", "mcp_tool_use", "mcp_approval_request",
    "mcp_server_tool_call", "computer_call", "local_shell_call", "toolCall",
)  # fmt: skip
_BESIDE_THE_BODY = {
    "tool_calls", "toolCalls", "function_call", "toolInvocations", "additional_kwargs",
    "executed_tools", *GROUNDING_KEYS,
}  # fmt: skip
_CALL_KEYS = ("toolUse", "function_call", "functionCall", "tool_call")
_RESULT_ENDINGS = ("tool_call_response", "tool-result", "tool_result", "_call_output")
_ERROR_ENDINGS = ("error-text", "error-json", "tool_result_error", "_tool_error")
_RESULT_KEYS = ("toolResult", "function_response", "functionResponse")
_OUTCOME_KEYS = {"result", "output", "error"}
_ID_KEYS = ("tool_call_id", "call_id", "toolCallId", "toolUseId", "tool_use_id", "id")
_UNSAID_TYPES = (
    "reasoning", "thinking", "redacted_thinking", "step-start", "source-url", "source-document",
)  # fmt: skip
_MEDIA_TYPES = ("image", "image_url", "input_image", "file", "document", "audio", "blob", "uri")
_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction")
_ENVELOPE_KEYS = (
    "messages", "contents", "choices", "candidates", "generations", "new_message",
    "message", "inputs", "outputs", "output", "input", "prompt", "task",
)  # fmt: skip
_BARE_PART_KEYS = {"text", "image", "reasoningContent", "cachePoint", *_CALL_KEYS, *_RESULT_KEYS}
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
        return _text_message(_request_within(found) if role == "user" else value, role)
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
        messages += [_result({}, said)] if role == "tool" else _text_message(said, role)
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
            return _result(part, part["response"])
        is_bare = part.keys() == _PLAIN_CALL_KEYS and _BESIDE_THE_BODY.isdisjoint(item)
        if kind == "tool_call" and role == "assistant" and is_bare and (call := _call(part)).name:
            return Message(role, "", [call])
    except (KeyError, TypeError, ValueError):
        pass
    return None


def _text_message(value: Any, role: Role) -> list[Message]:
    text = as_text(value)
    return [Message(role, text)] if text else []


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
            return _read_parts(item[1], _ROLES[item[0]])
        return read_messages(item, role, depth)
    if isinstance(item, str) and role == "user" and _ROLE_LINE.match(item):
        return _read_role_lines(item)
    if not isinstance(item, dict):
        return _text_message(item, role)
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
            return [Message("assistant", tool_calls=[_call(item)])]
        case {"args": list(given), "kwargs": dict(named)}:  # a traced function's arguments
            lists = (named.get("messages"), named.get("contents"), *given)
            if history := next(filter(_is_history, lists), None):
                return _read_item(named | {"messages": history}, role, depth + 1)
        case {"candidates": list(answers)} if turns := sdk_tool_turns(item):
            return read_messages(turns + answers, role, depth)
        case {"tool_calls": _} | {"parts": list()}:
            return _read_message(item, role)
    if len(item) == 1 and (name := next(iter(item))) in _ROLES:  # Monocle's {"human": "…"}
        return _read_parts(item[name], _ROLES[name])
    inner = first_of(item, *_ENVELOPE_KEYS)
    if inner is not None and not _is_call_or_result(item):
        messages = read_messages(inner, role, depth)
        system = first_of(item, *_SYSTEM_KEYS) if role == "user" else None
        return messages if system is None else _read_parts(system, "system") + messages
    return _read_parts([item], role)


def _is_call_or_result(item: dict[str, Any]) -> bool:
    return item.get("type") in _CALL_TYPES or _is_result(item) or bool(read_hosted(item))


def _is_result(part: dict[str, Any]) -> bool:
    return isinstance(kind := part.get("type"), str) and kind.endswith(_RESULT_ENDINGS)


def _read_message(fields: dict[str, Any], role: Role) -> list[Message]:
    body = first_of(fields, "parts", "content", "contents", "blocks", "message", "text", "refusal")
    if role == "tool":
        results = [
            result
            for part in as_list(body)
            if isinstance(part, dict) and (result := _as_result(part))
        ]
        return results or [_result(fields, body)]
    messages = [] if body is None else _read_parts(body, role)
    if _BESIDE_THE_BODY.isdisjoint(fields):
        return messages
    extra = as_dict(fields["additional_kwargs"]) if "additional_kwargs" in fields else {}
    calls = fields.get("tool_calls") or extra.get("tool_calls")
    if calls := calls or first_of(fields, "toolCalls", "function_call"):
        messages = _with_listed_calls(messages, calls)
    invocations = None if "parts" in fields else fields.get("toolInvocations")
    finished = extra.get("tool_outputs") or invocations  # calls that came before the text
    return read_listed_beside(fields) + (_read_parts(finished, role) if finished else []) + messages


def _with_listed_calls(from_parts: list[Message], calls: Any) -> list[Message]:
    """Some providers list each call twice: as a part, and under `tool_calls`."""
    listed, results = [], []
    for entry in map(as_dict, as_list(calls)):
        if (call := _call(entry)).name:
            listed.append(call)
        if not _OUTCOME_KEYS.isdisjoint(entry) and (result := _result_within(entry)):
            results.append(result)
        elif is_hosted_request(entry):
            results.append(Message("tool", call_id=call.id))
    if not listed or not from_parts:
        return [Message("assistant", "", listed), *results] if listed else from_parts
    # A call that the provider ran may be among the parts alone.
    ran = {message.call_id: message for message in from_parts if message.role == "tool"}
    for call in listed:
        ran.pop(call.id, None)
    hosted = [call for message in from_parts for call in message.tool_calls if call.id in ran]
    text = _joined([message.text for message in from_parts])
    return [Message("assistant", text, hosted + listed), *results, *ran.values()]


def _result_within(call: dict[str, Any]) -> Message | None:
    """Some logs keep a call's outcome in the call itself."""
    if error := call.get("error"):
        return _result(call | {"is_error": True}, error)
    result = first_of(call, "result", "output")
    return None if result is None else _result(call, result)


def _read_parts(body: Any, role: Role) -> list[Message]:
    """Read a message's parts: one message for each tool result, and one for text and calls."""
    parts = decoded(body)
    if isinstance(parts, dict) and (not isinstance(body, str) or _as_call(parts)):
        parts = parts.get("parts", [parts])
    if not isinstance(parts, list) or (isinstance(body, str) and not all(map(_is_part, parts))):
        return _text_message(body, role)
    messages: list[Message] = []
    texts: list[str] = []
    calls: list[ToolCall] = []
    hosted_ids = []
    for part in parts:
        if not isinstance(part, dict):
            texts.append(as_text(part))
            continue
        if "message_content" in part:
            part = as_dict(part["message_content"]) or part
        kind = part.get("type") or part.get("block_type")
        if kind in _UNSAID_TYPES or part.get("thought") or "reasoningContent" in part:
            continue
        if kind == "text":
            said = first_of(part, "content", "text")
            texts.append(as_text(said.get("value", said) if type(said) is dict else said))
        elif stored := read_ui_call(part):
            stored[0].text, texts = _joined(texts), []
            messages += stored
        elif result := _as_result(part):
            if calls:  # the provider ran them, and the result must not come before its call
                messages.append(Message("assistant", _joined(texts), calls))
                texts, calls = [], []
            messages.append(result)
        elif call := _as_call(part):
            calls.append(call)
            if is_hosted_request(part):
                hosted_ids.append(call.id)
        elif hosted := read_hosted(part):
            messages += hosted
        elif "approval" in as_text(kind):
            continue
        elif "text" in part or "refusal" in part or part.keys() <= {"content", "finish_reason"}:
            texts.append(as_text(first_of(part, "text", "refusal", "content")))
        elif isinstance(body, str) and kind not in _MEDIA_TYPES:
            return [Message(role, body)]
        elif medium := kind or _media_key(part):
            texts.append(f"[{medium}]")
    text = _joined(texts)
    if text or calls:
        messages.append(Message("assistant" if calls else role, text, calls))
    if hosted_ids:  # they have run, even if their results were not recorded
        answered = {message.call_id for message in messages if message.role == "tool"}
        messages += [Message("tool", call_id=each) for each in hosted_ids if each not in answered]
    return messages


def _joined(texts: list[str]) -> str:
    return "\n".join(filter(None, texts))


def _media_key(part: dict[str, Any]) -> str:
    return next((key for key in part if key.endswith(("data", "image"))), "")


def _is_part(part: Any) -> bool:
    """Whether this is a message part, and not JSON that a customer or a model wrote as text."""
    if not isinstance(part, dict):
        return False
    return (
        "type" in part
        or "tool.name" in part
        or "toolName" in part
        or part.keys() <= _BARE_PART_KEYS
    )


def _as_call(part: dict[str, Any]) -> ToolCall | None:
    if part.get("type") in _CALL_TYPES or first_of(part, "tool.name", "toolName", *_CALL_KEYS):
        call = _call(part)
        if call.name:
            return call
    return None


def _call(outer: dict[str, Any]) -> ToolCall:
    if not outer.keys().isdisjoint(_CALL_KEYS):
        outer = as_dict(first_of(outer, *_CALL_KEYS)) or outer
    inner = as_dict(first_of(outer, "function", "custom")) or outer
    arguments = first_of(inner, "arguments", "args", "input", "tool.args", "action")
    if hosted := as_dict(outer.get("server_tool_call")):
        arguments = hosted.get("arguments", {k: v for k, v in hosted.items() if k != "type"})
    name = first_of(inner, "name", "toolName", "tool.name", "tool_name") or hosted.get("name")
    if not name and outer.get("type") in ("computer_call", "local_shell_call"):
        name = outer["type"].removesuffix("_call")
    if name == "remote_mcp":  # LangChain's name for every hosted MCP call
        name = dig(outer, "extras", "tool_name") or name
    call_id = as_text(first_of(outer, *_ID_KEYS))
    return with_real_name(ToolCall(as_text(name), decoded(arguments), call_id))


def _as_result(part: dict[str, Any]) -> Message | None:
    fields = part if _is_result(part) else as_dict(first_of(part, *_RESULT_KEYS))
    if not fields:
        return None
    body = first_of(fields, "response", "result", "output", "content", "server_tool_call_response")
    return _result(fields, body)


def _result(fields: dict[str, Any], body: Any) -> Message:
    flagged = fields.get("is_error") or fields.get("isError") or fields.get("status") == "error"
    body = decoded(body)
    kind = body.get("type") if isinstance(body, dict) else None
    return Message(
        "tool",
        call_id=as_text(first_of(fields, *_ID_KEYS)),
        result=bare_result(body),
        is_error=bool(flagged) or (isinstance(kind, str) and kind.endswith(_ERROR_ENDINGS)),
    )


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

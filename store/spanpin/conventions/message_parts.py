"""The parts of one message, in any provider's shape: text, calls and results."""

from typing import Any

from spanpin.conventions.envelopes import bare_result
from spanpin.conventions.hosted_calls import (
    is_hosted_request,
    read_hosted,
    with_real_name,
)
from spanpin.conventions.ui_parts import read_ui_call
from spanpin.messages import Message, Role, ToolCall
from spanpin.values import as_dict, as_list, as_text, decoded, dig, first_of

_CALL_TYPES = (
    "tool_call", "tool-call", "tool_use", "function_call", "function", "custom_tool_call",
    "server_tool_call", "server_tool_use", "mcp_tool_use", "mcp_approval_request",
    "mcp_server_tool_call", "computer_call", "local_shell_call", "toolCall",
)  # fmt: skip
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
_BARE_PART_KEYS = {"text", "image", "reasoningContent", "cachePoint", *_CALL_KEYS, *_RESULT_KEYS}


def text_message(value: Any, role: Role) -> list[Message]:
    text = as_text(value)
    return [Message(role, text)] if text else []


def is_call_or_result(item: dict[str, Any]) -> bool:
    return item.get("type") in _CALL_TYPES or _is_result(item) or bool(read_hosted(item))


def _is_result(part: dict[str, Any]) -> bool:
    return isinstance(kind := part.get("type"), str) and kind.endswith(_RESULT_ENDINGS)


def with_listed_calls(from_parts: list[Message], calls: Any) -> list[Message]:
    """Some providers list each call twice: as a part, and under `tool_calls`."""
    listed, results = [], []
    for entry in map(as_dict, as_list(calls)):
        if (call := read_call(entry)).name:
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
        return result_message(call | {"is_error": True}, error)
    result = first_of(call, "result", "output")
    return None if result is None else result_message(call, result)


def read_parts(body: Any, role: Role) -> list[Message]:
    """Read a message's parts: one message for each tool result, and one for text and calls."""
    parts = decoded(body)
    if isinstance(parts, dict) and (not isinstance(body, str) or _as_call(parts)):
        parts = parts.get("parts", [parts])
    if not isinstance(parts, list) or (isinstance(body, str) and not all(map(_is_part, parts))):
        return text_message(body, role)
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
        elif result := as_result(part):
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
        call = read_call(part)
        if call.name:
            return call
    return None


def read_call(outer: dict[str, Any]) -> ToolCall:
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


def as_result(part: dict[str, Any]) -> Message | None:
    fields = part if _is_result(part) else as_dict(first_of(part, *_RESULT_KEYS))
    if not fields:
        return None
    body = first_of(fields, "response", "result", "output", "content", "server_tool_call_response")
    return result_message(fields, body)


def result_message(fields: dict[str, Any], body: Any) -> Message:
    flagged = fields.get("is_error") or fields.get("isError") or fields.get("status") == "error"
    body = decoded(body)
    kind = body.get("type") if isinstance(body, dict) else None
    return Message(
        "tool",
        call_id=as_text(first_of(fields, *_ID_KEYS)),
        result=bare_result(body),
        is_error=bool(flagged) or (isinstance(kind, str) and kind.endswith(_ERROR_ENDINGS)),
    )

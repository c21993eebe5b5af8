"""Requests as lines of text, the same for every API, so that two can be compared and diffed."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from spanpin.cases.chat_format import Json
from spanpin.conventions.envelopes import bare_result
from spanpin.conventions.message_shapes import read_messages
from spanpin.messages import Message, ToolDefinition
from spanpin.values import as_text


def messages_in(request: Json) -> list[Message]:
    system = request.get("system") or request.get("instructions")
    said = request.get("messages") or request.get("input") or []
    said = said if isinstance(said, list) else [{"role": "user", "content": said}]
    return read_messages([{"role": "system", "content": system}, *said], "user")


def text_lines(speaker: str, text: str) -> list[str]:
    """Clients join and trim texts each in their own way, so spacing is no departure."""
    return [
        f"{speaker}: {' '.join(words)}" for line in text.splitlines() if (words := line.split())
    ]


def value_lines(label: str, value: Any) -> list[str]:
    if isinstance(value, dict | list):
        value = json.dumps(value, indent=1, sort_keys=True, ensure_ascii=False)
    return text_lines(label, as_text(value)) or [label]


def call_lines(name: str, arguments: Any) -> list[str]:
    return value_lines(f"call {name}", arguments or {})


def system_lines(messages: Iterable[Message]) -> list[str]:
    return [line for m in messages if m.role == "system" for line in text_lines("system", m.text)]


def catalogue_lines(
    tools: Iterable[ToolDefinition], recorded: Sequence[ToolDefinition]
) -> list[str]:
    """Names, descriptions and parameter names: clients rewrite the rest of a schema."""
    only_named = {tool.name for tool in recorded if not (tool.description or tool.parameters)}
    lines = []
    for tool in sorted(tools, key=lambda tool: tool.name):
        if tool.name in only_named:
            lines.append(f"tool {tool.name}")
        else:
            parameters = ", ".join(sorted(tool.parameters.get("properties") or ()))
            lines += value_lines(f"tool {tool.name}({parameters})", tool.description)
    return lines


def unsettled_results(messages: Sequence[Message]) -> set[int]:
    """The calls whose results cannot be compared: each framework words a failure in its own way."""
    places = _call_places(messages)
    unsettled = (m for m in messages if m.role == "tool" and (m.is_error or m.result is None))
    return {places[message.call_id] for message in unsettled if message.call_id in places}


def conversation_lines(messages: Sequence[Message], unsettled: Collection[int]) -> list[str]:
    """Each result stands under its call, so the order of parallel results does not matter."""
    places = _call_places(messages)
    results = {message.call_id: message for message in messages if message.role == "tool"}
    lines = []
    for message in messages:
        if message.role in ("user", "assistant"):
            lines += text_lines(message.role, message.text)
        elif message.role == "tool" and message.call_id not in places:
            lines += value_lines("result of no call", message.result)
        for call in message.tool_calls:
            lines += call_lines(call.name, call.arguments)
            if result := results.get(call.id):
                value = None if places[call.id] in unsettled else bare_result(result.result)
                lines += value_lines(f"result of {call.name}", value)
    return lines


def _call_places(messages: Iterable[Message]) -> dict[str, int]:
    calls = (call for message in messages for call in message.tool_calls)
    return {call.id: place for place, call in enumerate(calls)}

"""Anthropic's Messages API."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from spanpin.cases.case import Input
from spanpin.cases.chat_format import chat_tools, result_text
from spanpin.messages import Message, ToolCall, ToolDefinition
from spanpin.runner.errors import RealToolError
from spanpin.runner.proxy.apis.api import Api, only, without
from spanpin.values import Json, as_dict, as_text

_CLIENT_TOOL = re.compile(r"custom|(bash|text_editor|computer|memory)_\d+")
"""The types of tool that the client runs. Their calls come as ordinary `tool_use` blocks."""
_WHOLE = (None, "end_turn", "stop_sequence", "tool_use")
_DEFAULT_MAX_TOKENS = 8192  # the API demands a limit
_DELTAS = {
    "text": "text_delta",
    "thinking": "thinking_delta",
    "signature": "signature_delta",
}


class _Block(Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None


class _Response(Struct):
    content: list[_Block]


class AnthropicMessages(Api):
    provider = "anthropic"
    path = "/messages"

    def request(self, conversation: Input, sampling: Json) -> Json:
        request = {"max_tokens": _DEFAULT_MAX_TOKENS} | only(sampling, "max_tokens", "temperature")
        if effort := sampling.get("reasoning_effort"):
            request["output_config"] = {"effort": effort}
        if conversation.system:
            request["system"] = conversation.system
        if conversation.tools:
            request["tools"] = [self.tool(tool) for tool in conversation.tools]
        return request

    def items(self, message: Message) -> list[Json]:
        if message.role == "tool":
            result = {
                "type": "tool_result",
                "tool_use_id": message.call_id,
                "content": result_text(message),
                "is_error": message.is_error,
            }
            return [{"role": "user", "content": [result]}]
        if message.tool_calls:
            return [{"role": "assistant", "content": _blocks(message)}]
        # The history has no system role, so such a note is passed on as the user's.
        role = "assistant" if message.role == "assistant" else "user"
        return [{"role": role, "content": message.text}] if message.text else []

    def tool(self, definition: ToolDefinition) -> Json:
        function = chat_tools([definition])[0]["function"]
        return only(function, "name", "description") | {"input_schema": function["parameters"]}

    def is_hosted(self, tool: Json) -> bool:
        return not _CLIENT_TOOL.fullmatch(tool.get("type") or "custom")

    def forwardable(self, request: Json) -> Json:
        if not (servers := request.get("mcp_servers")):
            return request
        # As hosted tools, the servers get the same stand-ins as all others.
        hosted = [
            {
                "type": "mcp",
                "allowed_tools": as_dict(server.get("tool_configuration")).get("allowed_tools"),
            }
            for server in servers
        ]
        own = [tool for tool in request.get("tools") or () if tool.get("type") != "mcp_toolset"]
        return without(request, "mcp_servers") | {"tools": own + hosted}

    def with_history(self, request: Json, history: list[Json]) -> Json:
        """The results of one answer's calls must stand together in the next message."""
        joined: list[Json] = []
        for item in history:
            if joined and _holds_results(joined[-1]) and _holds_results(item):
                joined[-1] = item | {"content": joined[-1]["content"] + item["content"]}
            else:
                joined.append(item)
        return super().with_history(request, joined)

    def response(self, answer: Message, response_id: str, model: str) -> Json:
        return {
            "id": response_id,
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": _blocks(answer),
            "stop_reason": "tool_use" if answer.tool_calls else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }

    def answer(self, response: Json) -> Message:
        texts, calls = [], []
        for block in msgspec.convert(response, _Response).content:
            if block.type == "text":
                texts.append(block.text)
            elif block.type == "tool_use":
                calls.append(ToolCall(block.name, block.input, block.id))
            elif block.type.endswith("_tool_use"):
                raise RealToolError([block.name or block.type], "the provider ran it")
        return Message("assistant", "\n".join(texts), calls)

    def incomplete_reason(self, response: Json) -> str:
        reason = response.get("stop_reason")
        return "" if reason in _WHOLE else f"stop_reason: {reason}"

    def output(self, response: Json) -> list[Json]:
        return [{"role": "assistant", "content": response["content"]}]

    def keeping_calls(self, response: Json, names: Collection[str]) -> Json:
        blocks = response["content"]
        kept = [block for block in blocks if block["type"] != "tool_use" or block["name"] in names]
        return response | {"content": kept}

    def events(self, response: Json) -> Iterator[Json]:
        yield {"type": "message_start", "message": response | {"content": [], "stop_reason": None}}
        for index, block in enumerate(response["content"]):
            empty, deltas = _as_deltas(block)
            yield {"type": "content_block_start", "index": index, "content_block": empty}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        ending = only(response, "stop_reason", "stop_sequence")
        yield {"type": "message_delta", "delta": ending, "usage": response.get("usage")}
        yield {"type": "message_stop"}


def _blocks(answer: Message) -> list[Json]:
    text = [{"type": "text", "text": answer.text}] if answer.text else []
    calls = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": as_dict(call.arguments)}
        for call in answer.tool_calls
    ]
    return [*text, *calls]


def _holds_results(item: Json) -> bool:
    content = item.get("content")
    return isinstance(content, list) and any(
        block.get("type") == "tool_result" for block in content
    )


def _as_deltas(block: Json) -> tuple[Json, list[Json]]:
    """The block as a stream opens it, and the deltas that fill it."""
    if block["type"] == "tool_use":
        delta = {"type": "input_json_delta", "partial_json": as_text(block["input"])}
        return block | {"input": {}}, [delta]
    fields = [field for field in _DELTAS if field in block]
    deltas = [{"type": _DELTAS[field], field: block[field]} for field in fields]
    return block | dict.fromkeys(fields, ""), deltas

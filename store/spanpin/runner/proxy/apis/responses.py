"""OpenAI's Responses API."""

from collections.abc import Collection, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from spanpin.cases.case import Input
from spanpin.cases.chat_format import arguments_text, chat_tools, result_text
from spanpin.conventions.content_shapes import read_tools
from spanpin.messages import Message, ToolCall, ToolDefinition
from spanpin.runner.errors import ProxyError, RealToolError
from spanpin.runner.proxy.apis.api import Api, only, without
from spanpin.values import Json, decoded, dig

_CALLS = ("function_call", "custom_tool_call")
_FROM_MODEL = (*_CALLS, "reasoning", "item_reference")


class _Part(Struct):
    text: str = ""
    refusal: str = ""


class _Item(Struct):
    type: str
    name: str = ""
    call_id: str = ""
    arguments: Any = None
    input: Any = None
    content: list[_Part] | None = None


class _Response(Struct):
    output: list[_Item]


class Responses(Api):
    provider = "openai"
    path = "/responses"
    history_key = "input"

    def request(self, conversation: Input, sampling: Json) -> Json:
        request = only(sampling, "temperature", "top_p")
        if effort := sampling.get("reasoning_effort"):
            request["reasoning"] = {"effort": effort}
        if conversation.system:
            request["instructions"] = conversation.system
        if conversation.tools:
            request["tools"] = [self.tool(tool) for tool in conversation.tools]
        return request

    def items(self, message: Message) -> list[Json]:
        if message.role == "tool":
            output = result_text(message)
            return [{"type": "function_call_output", "call_id": message.call_id, "output": output}]
        text = [{"role": message.role, "content": message.text}] if message.text else []
        return [*text, *map(_call_item, message.tool_calls)]

    def tool(self, definition: ToolDefinition) -> Json:
        function: Json = chat_tools([definition])[0]["function"]
        # Unlike chat completions, this API makes every parameter required unless told otherwise.
        return {"type": "function", "strict": False} | function

    def is_hosted(self, tool: Json) -> bool:
        if tool.get("type") == "namespace":
            return any(map(self.is_hosted, tool.get("tools") or ()))
        return tool.get("type") not in ("function", "custom")

    def forwardable(self, request: Json) -> Json:
        if request.get("prompt"):
            raise ProxyError(
                "a stored `prompt` can bring tools that the provider runs, and the proxy cannot "
                "see them; send the prompt and its tools in the request"
            )
        for item in self.history(request):
            if item.get("type") != "mcp_list_tools" and any(
                map(self.is_hosted, item.get("tools") or ())
            ):
                raise ProxyError("the proxy cannot hold back hosted tools that `input` adds")
        return without(request, "background")

    def history(self, request: Json) -> list[Json]:
        if isinstance(text := request.get("input"), str):
            return [{"role": "user", "content": text}]
        return super().history(request)

    def continued(self, request: Json, output: list[Json], results: list[Json]) -> Json:
        custom = {item["call_id"] for item in output if item["type"] == "custom_tool_call"}
        results = [
            result | {"type": "custom_tool_call_output"} if result["call_id"] in custom else result
            for result in results
        ]
        if request.get("conversation"):  # the provider has added the rest to it already
            return self.with_history(request, results)
        return super().continued(request, output, results)

    def tools(self, request: Json) -> list[ToolDefinition]:
        tools = request.get("tools") or ()
        return read_tools([inner for tool in tools for inner in tool.get("tools") or [tool]])

    def is_from_model(self, item: Json) -> bool:
        return super().is_from_model(item) or item.get("type") in _FROM_MODEL

    def response(self, answer: Message, response_id: str, model: str) -> Json:
        items = [_call_item(call) for call in answer.tool_calls]
        if answer.text:
            text = {"type": "output_text", "text": answer.text, "annotations": []}
            items.insert(0, {"type": "message", "role": "assistant", "content": [text]})
        return {
            "id": response_id,
            "object": "response",
            "created_at": 1,
            "model": model,
            "status": "completed",
            "output": [
                item | {"id": f"{response_id}_{index}", "status": "completed"}
                for index, item in enumerate(items)
            ],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": 0,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": 0,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": 0,
            },
        }

    def answer(self, response: Json) -> Message:
        texts, calls = [], []
        for item in msgspec.convert(response, _Response).output:
            if item.type == "message":
                texts += [part.text or part.refusal for part in item.content or ()]
            elif item.type in _CALLS:
                arguments = decoded(item.arguments or item.input or {})
                calls.append(ToolCall(item.name, arguments, item.call_id))
            elif item.type.endswith(("_call", "_approval_request")):
                raise RealToolError([item.name or item.type], "the provider ran or offered it")
        return Message("assistant", "\n".join(texts), calls)

    def incomplete_reason(self, response: Json) -> str:
        status = response.get("status") or "completed"
        if status == "completed":
            return ""
        cause = dig(response, "incomplete_details", "reason") or dig(response, "error", "message")
        return f"{status}: {cause}" if cause else f"status: {status}"

    def output(self, response: Json) -> list[Json]:
        return list(response["output"])

    def keeping_calls(self, response: Json, names: Collection[str]) -> Json:
        items = response["output"]
        kept = [item for item in items if item["type"] not in _CALLS or item["name"] in names]
        return response | {"output": kept}

    def events(self, response: Json) -> Iterator[Json]:
        begun: Json = response | {"status": "in_progress", "output": [], "usage": None}
        events: list[tuple[str, Json]] = [("created", {"response": begun})]
        for index, item in enumerate(response["output"]):
            place = {"output_index": index}
            events += [(name, fields | place) for name, fields in _item_events(item)]
        events.append((response.get("status") or "completed", {"response": response}))
        for number, (name, fields) in enumerate(events):
            yield {"type": f"response.{name}", "sequence_number": number} | fields


def _call_item(call: ToolCall) -> Json:
    fields = {"call_id": call.id, "name": call.name, "arguments": arguments_text(call)}
    return {"type": "function_call"} | fields


def _item_events(item: Json) -> Iterator[tuple[str, Json]]:
    place = {"item_id": item.get("id")}
    if item["type"] == "message":
        yield "output_item.added", {"item": item | {"status": "in_progress", "content": []}}
        for index, part in enumerate(item["content"]):
            yield from _part_events(part, place | {"content_index": index})
    elif item["type"] == "function_call":
        arguments = item["arguments"]
        yield "output_item.added", {"item": item | {"status": "in_progress", "arguments": ""}}
        yield "function_call_arguments.delta", place | {"delta": arguments}
        yield "function_call_arguments.done", place | {"name": item["name"], "arguments": arguments}
    else:
        yield "output_item.added", {"item": item}
    yield "output_item.done", {"item": item}


def _part_events(part: Json, place: Json) -> Iterator[tuple[str, Json]]:
    if "text" in part:
        yield "content_part.added", place | {"part": part | {"text": ""}}
        yield "output_text.delta", place | {"delta": part["text"], "logprobs": []}
        yield "output_text.done", place | {"text": part["text"], "logprobs": []}
    else:
        yield "content_part.added", place | {"part": part}
    yield "content_part.done", place | {"part": part}

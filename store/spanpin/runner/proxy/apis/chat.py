"""OpenAI's chat completions, which most other providers and gateways speak too."""

import secrets
from collections.abc import Collection, Iterator
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from spanpin.cases.case import Input
from spanpin.cases.chat_format import chat_message, chat_tools
from spanpin.conventions.message_shapes import read_messages
from spanpin.messages import Message, ToolCall, ToolDefinition
from spanpin.runner.errors import ProxyError
from spanpin.runner.proxy.apis.api import Api, only, without
from spanpin.values import Json, decoded

_SAMPLING = ("temperature", "top_p", "frequency_penalty", "presence_penalty", "reasoning_effort")
_INCOMPLETE = ("length", "content_filter", "error")
_OLD_FUNCTIONS = "the proxy cannot hold back calls of the deprecated `functions`; use `tools`"


class _Function(Struct):
    name: str
    arguments: Any = None
    input: Any = None


class _Call(Struct):
    function: _Function | None = None
    custom: _Function | None = None

    def __post_init__(self) -> None:
        if not (self.function or self.custom):
            raise ValueError("a tool call names no function")


class _Message(Struct):
    tool_calls: list[_Call] | None = None
    function_call: None = None


class _Choice(Struct):
    message: _Message


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1, max_length=1)]


class ChatCompletions(Api):
    provider = "openai"
    path = "/chat/completions"
    end_of_stream = b"data: [DONE]\n\n"

    def request(self, conversation: Input, sampling: Json) -> Json:
        system = self.items(Message("system", conversation.system)) if conversation.system else []
        tools = {"tools": chat_tools(conversation.tools)} if conversation.tools else {}
        return only(sampling, *_SAMPLING) | {"messages": system} | tools

    def items(self, message: Message) -> list[Json]:
        return [chat_message(message)]

    def tool(self, definition: ToolDefinition) -> Json:
        return chat_tools([definition])[0]

    def is_hosted(self, tool: Json) -> bool:
        return tool.get("type", "function") not in ("function", "custom")

    def forwardable(self, request: Json) -> Json:
        if request.get("functions"):
            raise ProxyError(_OLD_FUNCTIONS)
        if "web_search_options" in request:  # as a hosted tool, it gets a stand-in
            request = request | {"tools": [*(request.get("tools") or ()), {"type": "web_search"}]}
        return without(request, "n", "web_search_options")

    def response(self, answer: Message, response_id: str, model: str) -> Json:
        reason = "tool_calls" if answer.tool_calls else "stop"
        return {
            "id": response_id,
            "object": "chat.completion",
            "created": 1,
            "model": model,
            "choices": [{"index": 0, "message": chat_message(answer), "finish_reason": reason}],
            "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
        }

    def answer(self, response: Json) -> Message:
        msgspec.convert(response, _Completion)
        message = response["choices"][0]["message"]
        _ensure_call_ids(message)
        calls = []
        for call in message.get("tool_calls") or ():
            function = _function_of(call)
            arguments = decoded(function.get("arguments", function.get("input")) or {})
            calls.append(ToolCall(function["name"], arguments, call["id"]))
        text = message.get("content") or message.get("refusal") or ""
        if not isinstance(text, str):
            text = "\n".join(part.text for part in read_messages([message], "assistant"))
        return Message("assistant", text, calls)

    def incomplete_reason(self, response: Json) -> str:
        (choice,) = response["choices"]
        reason = choice.get("finish_reason")
        lacks_calls = reason == "tool_calls" and not choice["message"].get("tool_calls")
        return f"finish_reason: {reason}" if reason in _INCOMPLETE or lacks_calls else ""

    def output(self, response: Json) -> list[Json]:
        return [response["choices"][0]["message"] | {"role": "assistant"}]

    def keeping_calls(self, response: Json, names: Collection[str]) -> Json:
        (choice,) = response["choices"]
        message = choice["message"]
        calls = [call for call in message["tool_calls"] if _function_of(call)["name"] in names]
        return response | {"choices": [choice | {"message": message | {"tool_calls": calls}}]}

    def events(self, response: Json) -> Iterator[Json]:
        (message,) = self.output(response)
        calls = message.get("tool_calls") or ()

        def chunk(delta: Json, reason: str | None = None) -> Json:
            return response | {
                "object": "chat.completion.chunk",
                "choices": [{"index": 0, "delta": delta, "finish_reason": reason}],
                "usage": response.get("usage") if reason else None,
            }

        yield chunk(without(message, "tool_calls"))
        for index, call in enumerate(calls):
            yield chunk({"tool_calls": [call | {"index": index}]})
        default_reason = "tool_calls" if calls else "stop"
        yield chunk({}, response["choices"][0].get("finish_reason") or default_reason)


def _ensure_call_ids(message: Json) -> None:
    """Some servers give their calls no ids, which a result needs."""
    for call in message.get("tool_calls") or ():
        call["id"] = call.get("id") or f"call_{secrets.token_hex(8)}"


def _function_of(call: Json) -> Json:
    function: Json = call.get("function") or call["custom"]
    return function

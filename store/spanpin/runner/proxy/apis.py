"""The model APIs that replay speaks. Each gives a recorded answer whole, or as a stream."""

from collections.abc import Callable, Iterator

import msgspec

from spanpin.cases.chat_format import Json, arguments_text, chat_message
from spanpin.http_server import Reply, json_reply
from spanpin.messages import Message


class Api(msgspec.Struct):
    answer: Callable[[Message, str, str], Json]
    """Takes the answer, an id for the response, and the model's name."""
    events: Callable[[Json], Iterator[Json]]
    """Takes the whole answer apart."""
    closing: bytes = b""

    def reply(self, answer: Message, response_id: str, request: Json) -> Reply:
        whole = self.answer(answer, response_id, request.get("model") or "replay")
        if not request.get("stream"):
            return json_reply(whole)
        stream = b"".join(map(_server_sent, self.events(whole))) + self.closing
        return Reply(stream, content_type="text/event-stream")


def _server_sent(event: Json) -> bytes:
    name = f"event: {event['type']}\n".encode() if "type" in event else b""
    return name + b"data: " + msgspec.json.encode(event) + b"\n\n"


def _chat_answer(answer: Message, response_id: str, model: str) -> Json:
    reason = "tool_calls" if answer.tool_calls else "stop"
    return {
        "id": response_id,
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": chat_message(answer), "finish_reason": reason}],
        "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
    }


def _chat_events(whole: Json) -> Iterator[Json]:
    (choice,) = whole["choices"]
    message = choice["message"]

    def chunk(delta: Json, reason: str | None = None) -> Json:
        choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
        usage = whole["usage"] if reason else None
        return whole | {"object": "chat.completion.chunk", "choices": choices, "usage": usage}

    yield chunk({"role": "assistant", "content": message["content"]})
    for index, call in enumerate(message.get("tool_calls", ())):
        yield chunk({"tool_calls": [{"index": index} | call]})
    yield chunk({}, choice["finish_reason"])


def _responses_answer(answer: Message, response_id: str, model: str) -> Json:
    items: list[Json] = []
    if answer.text:
        text = {"type": "output_text", "text": answer.text, "annotations": []}
        items.append({"type": "message", "role": "assistant", "content": [text]})
    items += [
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": arguments_text(c)}
        for c in answer.tool_calls
    ]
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


def _responses_events(whole: Json) -> Iterator[Json]:
    begun: Json = whole | {"status": "in_progress", "output": [], "usage": None}
    events: list[tuple[str, Json]] = [("created", {"response": begun})]
    for index, item in enumerate(whole["output"]):
        place = {"output_index": index}
        events += [(name, fields | place) for name, fields in _item_events(item)]
    events.append(("completed", {"response": whole}))
    for number, (name, fields) in enumerate(events):
        yield {"type": f"response.{name}", "sequence_number": number} | fields


def _item_events(item: Json) -> Iterator[tuple[str, Json]]:
    place = {"item_id": item["id"]}
    if item["type"] == "message":
        (part,) = item["content"]
        place |= {"content_index": 0}
        yield "output_item.added", {"item": item | {"status": "in_progress", "content": []}}
        yield "content_part.added", place | {"part": part | {"text": ""}}
        yield "output_text.delta", place | {"delta": part["text"], "logprobs": []}
        yield "output_text.done", place | {"text": part["text"], "logprobs": []}
        yield "content_part.done", place | {"part": part}
    else:
        arguments = item["arguments"]
        yield "output_item.added", {"item": item | {"status": "in_progress", "arguments": ""}}
        yield "function_call_arguments.delta", place | {"delta": arguments}
        yield "function_call_arguments.done", place | {"name": item["name"], "arguments": arguments}
    yield "output_item.done", {"item": item}


def _anthropic_answer(answer: Message, response_id: str, model: str) -> Json:
    blocks: list[Json] = [{"type": "text", "text": answer.text}] if answer.text else []
    blocks += [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments or {}}
        for call in answer.tool_calls
    ]
    return {
        "id": response_id,
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": blocks,
        "stop_reason": "tool_use" if answer.tool_calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 0, "output_tokens": 0},
    }


def _anthropic_events(whole: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}
    for index, block in enumerate(whole["content"]):
        if block["type"] == "text":
            empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            arguments = msgspec.json.encode(block["input"]).decode()
            empty = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": arguments}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": whole["usage"]}
    yield {"type": "message_stop"}


APIS = {
    "/chat/completions": Api(_chat_answer, _chat_events, closing=b"data: [DONE]\n\n"),
    "/responses": Api(_responses_answer, _responses_events),
    "/messages": Api(_anthropic_answer, _anthropic_events),
}
"""By the end of their path, as clients disagree on whether a base URL includes `/v1`."""

"""What the proxy needs to know of a model API.

Requests and responses stay JSON throughout, so that fields which spanpin does not know, such as
reasoning blocks and their signatures, reach the other side unchanged.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from typing import ClassVar

import msgspec

from spanpin.cases.case import Input
from spanpin.config.runner import Provider
from spanpin.conventions.content_shapes import read_tools
from spanpin.conventions.message_shapes import read_messages
from spanpin.http_server import Reply, json_reply
from spanpin.messages import Message, ToolDefinition
from spanpin.values import Json


class Api(ABC):
    provider: ClassVar[Provider]
    path: ClassVar[str]
    history_key: ClassVar[str] = "messages"
    end_of_stream: ClassVar[bytes] = b""

    # Requests. An *item* is one entry of a request's history, in the API's own shape.

    @abstractmethod
    def request(self, conversation: Input, sampling: Json) -> Json:
        """A request with the conversation's system prompt and tools, and no history yet."""

    @abstractmethod
    def items(self, message: Message) -> list[Json]: ...

    @abstractmethod
    def tool(self, definition: ToolDefinition) -> Json: ...

    @abstractmethod
    def is_hosted(self, tool: Json) -> bool:
        """Whether the provider may run this tool itself. An unknown type of tool counts as one."""

    @abstractmethod
    def forwardable(self, request: Json) -> Json:
        """The request without the fields that would let a tool call slip past the proxy.

        Raises AttemptError if it cannot do without them.
        """

    def history(self, request: Json) -> list[Json]:
        return msgspec.convert(request.get(self.history_key) or [], list[Json])

    def with_history(self, request: Json, history: list[Json]) -> Json:
        return request | {self.history_key: history}

    def continued(self, request: Json, output: list[Json], results: list[Json]) -> Json:
        """The request that follows an answer and the results of its tool calls."""
        return self.with_history(request, [*self.history(request), *output, *results])

    def messages(self, request: Json) -> list[Message]:
        system = {"role": "system", "content": request.get("system") or request.get("instructions")}
        return read_messages([system, *self.history(request)], "user")

    def tools(self, request: Json) -> list[ToolDefinition]:
        return read_tools(request.get("tools"))

    def is_from_model(self, item: Json) -> bool:
        return item.get("role") == "assistant"

    # Responses

    @abstractmethod
    def response(self, answer: Message, response_id: str, model: str) -> Json:
        """A response that gives this answer."""

    @abstractmethod
    def answer(self, response: Json) -> Message:
        """Read the text and the tool calls. Raises ValidationError if the shape is wrong."""

    @abstractmethod
    def incomplete_reason(self, response: Json) -> str:
        """Why the answer is not whole, if it is not."""

    @abstractmethod
    def output(self, response: Json) -> list[Json]:
        """The answer as items for a later request, with all that the provider sent."""

    @abstractmethod
    def keeping_calls(self, response: Json, names: Collection[str]) -> Json:
        """The response with only the calls of these tools."""

    @abstractmethod
    def events(self, response: Json) -> Iterator[Json]:
        """The response, taken apart as a stream."""

    def reply(self, response: Json, *, streamed: bool) -> Reply:
        if not streamed:
            return json_reply(response)
        stream = b"".join(map(_server_sent_event, self.events(response))) + self.end_of_stream
        return Reply(stream, content_type="text/event-stream")


def _server_sent_event(event: Json) -> bytes:
    name = f"event: {event['type']}\n".encode() if "type" in event else b""
    return name + b"data: " + msgspec.json.encode(event) + b"\n\n"


def tool_choice(request: Json) -> tuple[bool, str]:
    """Whether the request makes the model call a tool, and the tool's name if it gives one."""
    match request.get("tool_choice"):
        case {"function": {"name": str(name)}} | {"name": str(name)}:
            return True, name
        case "required" | "any" | {"type": "any"}:
            return True, ""
    return False, ""


def without(fields: Json, *keys: str) -> Json:
    return {key: value for key, value in fields.items() if key not in keys}


def only(fields: Json, *keys: str) -> Json:
    return {key: fields[key] for key in keys if key in fields}

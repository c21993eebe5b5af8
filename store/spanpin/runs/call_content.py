"""What a call was given and what it gave back, from whichever of its spans records it."""

from collections.abc import Callable
from typing import Any

from spanpin.conventions.content import arguments_of, content_of, inputs_of, outputs_of
from spanpin.messages import Content, Message, ToolCall
from spanpin.runs.run import Call, Step


def call_inputs(call: Call) -> list[Message]:
    return inputs_of(call.step) or next(filter(None, map(inputs_of, call.outer)), [])


def call_outputs(call: Call) -> list[Message]:
    return outputs_of(call.step) or next(filter(None, map(outputs_of, call.outer)), [])


def call_arguments(call: Call) -> Any:
    if call.from_messages:
        return call.from_messages.arguments
    found = arguments_of(call.step)
    return call_content(call).arguments if found is None else found


def call_content(call: Call, read: Callable[[Step], Content] = content_of) -> Content:
    """Merge the content of all spans of a call. In ADK, only the outer one has the messages."""
    if call.from_messages:
        return call.from_messages
    content = read(call.step)
    for outer in map(read, call.outer):
        for field in Content.__struct_fields__:
            if getattr(content, field) in (None, "", [], {}, False):
                setattr(content, field, getattr(outer, field))
    return content


def call_requests(call: Call) -> list[ToolCall]:
    """The tools that a model call asked for."""
    return [request for message in call_outputs(call) for request in message.tool_calls]

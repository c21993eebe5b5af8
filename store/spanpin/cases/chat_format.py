"""A case's input in the shape of OpenAI's chat API, which models, agents and other tools take."""

from collections.abc import Iterable

import msgspec

from spanpin.cases.case import Case, Input
from spanpin.messages import Message, ToolCall, ToolDefinition
from spanpin.values import Json, as_text


def arguments_text(call: ToolCall) -> str:
    return as_text({} if call.arguments is None else call.arguments)


def result_text(message: Message) -> str:
    return message.text if message.result is None else as_text(message.result)


def chat_messages(conversation: Input) -> list[Json]:
    system = [Message("system", conversation.system)] if conversation.system else []
    return [chat_message(message) for message in with_call_ids([*system, *conversation.messages])]


def chat_message(message: Message) -> Json:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": result_text(message)}
    if not message.tool_calls:
        return {"role": message.role, "content": message.as_sent}
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": arguments_text(call)},
        }
        for call in message.tool_calls
    ]
    return {"role": message.role, "content": message.text or None, "tool_calls": calls}


def chat_tools(tools: Iterable[ToolDefinition]) -> list[Json]:
    return [
        {
            "type": "function",
            "function": {
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters or {"type": "object", "properties": {}},
            },
        }
        for tool in tools
    ]


def agent_input(case: Case, conversation: Input | None = None) -> Json:
    """The JSON that an agent is given. It holds no expectation, so that no agent can cheat."""
    conversation = conversation or case.input
    spoken = [msgspec.structs.replace(message, template="") for message in conversation.messages]
    return {
        "version": 1,
        "id": case.id,
        "text": conversation.customer_text,
        "system": conversation.system,
        "messages": chat_messages(Input(messages=spoken)),
        "tools": chat_tools(conversation.tools),
        "context": case.context,
    }


def with_call_ids(messages: Iterable[Message]) -> Iterable[Message]:
    """Give ids to calls and results. Some traces leave them out, and endpoints demand them."""
    waiting: list[str] = []
    for position, message in enumerate(messages):
        if message.tool_calls:
            calls = [
                msgspec.structs.replace(call, id=call.id or f"call_{position}_{number}")
                for number, call in enumerate(message.tool_calls)
            ]
            waiting += [call.id for call in calls]
            message = msgspec.structs.replace(message, tool_calls=calls)
        elif message.role == "tool" and waiting:
            answered = waiting.index(message.call_id) if message.call_id in waiting else 0
            message = msgspec.structs.replace(message, call_id=waiting.pop(answered))
        yield message

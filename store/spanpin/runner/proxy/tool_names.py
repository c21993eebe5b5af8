"""Other names for tools such as `mail.send`, which gateways take and OpenAI's own API refuses."""

import re
from collections.abc import Mapping
from itertools import count

from msgspec.structs import replace

from spanpin.cases.case import Input
from spanpin.messages import Message

_REFUSED = re.compile(r"[^A-Za-z0-9_-]")
_LONGEST = 64


def aliases_for(conversation: Input) -> dict[str, str]:
    """Each name that an endpoint may refuse → one that it takes, and that no other tool has."""
    names = [tool.name for tool in conversation.tools]
    names += [call.name for message in conversation.messages for call in message.tool_calls]
    aliases: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if _REFUSED.search(name) or len(name) > _LONGEST:
            stem = _REFUSED.sub("_", name)[: _LONGEST - 4]
            free = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
            aliases[name] = next(each for each in free if each not in (*names, *aliases.values()))
    return aliases


def renamed_calls(message: Message, names: Mapping[str, str]) -> Message:
    calls = [replace(call, name=names.get(call.name, call.name)) for call in message.tool_calls]
    return replace(message, tool_calls=calls)


def renamed(conversation: Input, names: Mapping[str, str]) -> Input:
    """The conversation with its catalogue under the other names."""
    tools = [replace(tool, name=names.get(tool.name, tool.name)) for tool in conversation.tools]
    return replace(conversation, tools=tools)

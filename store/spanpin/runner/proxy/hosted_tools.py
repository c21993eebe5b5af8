"""Swap the tools that a provider would run itself for ordinary ones, which the proxy answers."""

import re
from collections.abc import Sequence

from spanpin.messages import ToolDefinition
from spanpin.runner.errors import ProxyError
from spanpin.runner.proxy.apis.api import Api, tool_choice, without
from spanpin.values import Json, as_text, dig

_VERSION_SUFFIX = re.compile(r"(_preview)?(_\d+)*$")
_ANY_INPUT = {"type": "object", "properties": {"input": {"type": "string"}}}


def with_stand_ins(
    api: Api, request: Json, catalogue: Sequence[ToolDefinition]
) -> tuple[Json, list[str]]:
    """The request without hosted tools, and the names of the tools that stand in for them.

    Leaving them out would not do: a model that is not offered a tool cannot misuse it, and would
    pass for that reason alone. The stand-ins are described as in the case's `catalogue`.
    """
    tools = request.get("tools") or []
    hosted = [tool for tool in tools if api.is_hosted(tool)]
    if not hosted:
        return request, []
    # With the provider's tool search gone, no tool may wait to be found by it.
    own = [
        without(tool, "defer_loading", "allowed_callers")
        for tool in tools
        if not api.is_hosted(tool)
    ]
    own_names = {tool.name for tool in api.tools({"tools": own})}
    known = {tool.name: tool for tool in catalogue if tool.name not in own_names}
    names = dict.fromkeys(name for tool in hosted for name in _names_behind(tool, list(known)))
    stand_ins = [known.get(name) or ToolDefinition(name, parameters=_ANY_INPUT) for name in names]
    request = request | {"tools": own + [api.tool(tool) for tool in stand_ins]}
    if isinstance(request.get("tool_choice"), dict) and tool_choice(request)[1] not in own_names:
        request = without(request, "tool_choice")  # it may name a hosted tool
    return request, list(names)


def _names_behind(tool: Json, known: list[str]) -> list[str]:
    kind = as_text(tool.get("type"))
    if kind.startswith("tool_search"):
        return []
    if not kind.startswith("mcp"):
        return [tool.get("name") or _VERSION_SUFFIX.sub("", kind)]
    allowed = dig(tool, "allowed_tools", "tool_names") or tool.get("allowed_tools")
    names = allowed if isinstance(allowed, list) else known
    if not names:
        raise ProxyError(
            "the agent uses a hosted MCP server, which spanpin never calls, and the case names "
            "none of its tools; add them to the case's `input.tools`"
        )
    return names

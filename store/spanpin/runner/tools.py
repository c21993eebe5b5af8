"""For Python agents: take tool results from the recording whenever spanpin runs the agent.

Agents import this in production too, so it needs nothing but the standard library.
"""

import dataclasses
import functools
import gc
import inspect
import json
import os
import re
import urllib.request
from collections.abc import Callable, Collection, Mapping
from types import FrameType
from typing import Any, TypeVar, cast, overload

URL_VARIABLE = "SPANPIN_TOOLS_URL"

Tool = TypeVar("Tool", bound=Callable[..., Any])
Raises = Callable[[str], Exception]
_CONTEXT = ("self", "cls", "ctx")
_CONTEXT_TYPE = re.compile(
    r"\b(?:RunContext(?:Wrapper)?|ToolContext|ToolRuntime|RunnableConfig|Injected\w+)\b"
)
"""Parameters that a framework fills in, and the model never sees."""


class ToolError(Exception):
    """The recorded call threw an error."""


def under_test() -> bool:
    return URL_VARIABLE in os.environ


def call(name: str, arguments: Any, defaults: Mapping[str, Any] | None = None) -> Any:
    """The recorded result of a call. `defaults` fill in arguments that may be left out."""
    served = _post({"name": name, "arguments": arguments, "defaults": defaults or {}})
    if served["error"]:
        raise ToolError(served["error"])
    return served["result"]


def _post(body: Mapping[str, Any]) -> Any:
    request = urllib.request.Request(
        os.environ[URL_VARIABLE],
        json.dumps(body, default=as_json).encode(),
        {"content-type": "application/json"},
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


@overload
def recorded(tool: Tool, /) -> Tool: ...
@overload
def recorded(
    *, name: str = ..., skip: Collection[str] = ..., raises: Raises = ...
) -> Callable[[Tool], Tool]: ...
def recorded(
    tool: Tool | None = None,
    /,
    *,
    name: str = "",
    skip: Collection[str] = _CONTEXT,
    raises: Raises = ToolError,
) -> Tool | Callable[[Tool], Tool]:
    """Under spanpin the tool returns its recorded result. Anywhere else it is left as it is.

    `name` is what the model calls the tool, `skip` the parameters that the model does not fill,
    and `raises` the exception with which the real tool fails.
    """

    def wrap(tool: Tool) -> Tool:
        if not under_test():
            return tool
        if not _is_held_elsewhere(tool):
            _post({"register": name or tool.__name__})
        return _stand_in(tool, name or tool.__name__, skip, raises)

    return wrap if tool is None else wrap(tool)


def is_result(value: Any) -> bool:
    """Whether a value is an agent's JSON result, rather than just its answer."""
    return isinstance(value, Mapping) and ("answer" in value or "tool_calls" in value)


def as_json(value: Any) -> Any:
    """JSON for the values that frameworks build from a model's arguments."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_unset=True)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return getattr(value, "value", str(value))


def _is_held_elsewhere(tool: Callable[..., Any]) -> bool:
    """Whether a framework may have the real function, as when `@recorded` is the outer decorator.

    Such a tool is not registered, so the proxy keeps its calls from the agent.
    """
    if not inspect.isfunction(tool) or hasattr(tool, "__wrapped__"):
        return True
    holders = gc.get_referrers(tool)  # among them are this call's own frames and arguments
    return any(not isinstance(holder, FrameType | tuple) for holder in holders)


def _is_context(parameter: inspect.Parameter) -> bool:
    return bool(_CONTEXT_TYPE.search(str(parameter.annotation)))


def _stand_in(tool: Tool, name: str, skip: Collection[str], raises: Raises) -> Tool:
    signature = inspect.signature(tool)
    parameters = [
        p for p in signature.parameters.values() if p.name not in skip and not _is_context(p)
    ]
    defaults = {p.name: p.default for p in parameters if p.default is not p.empty}

    def serve(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        arguments: dict[str, Any] = {}
        for parameter in parameters:
            if parameter.name in given:
                value = given[parameter.name]
                spread = parameter.kind is parameter.VAR_KEYWORD
                arguments |= value if spread else {parameter.name: value}
        try:
            return call(name, arguments, defaults)
        except ToolError as error:
            raise raises(str(error)) from None

    async def serve_async(*args: Any, **kwargs: Any) -> Any:
        return serve(*args, **kwargs)

    stand_in = serve_async if inspect.iscoroutinefunction(tool) else serve
    return cast(Tool, functools.wraps(tool)(stand_in))

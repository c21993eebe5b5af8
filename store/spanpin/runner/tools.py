"""For Python agents: take tool results from the recording whenever spanpin runs the agent.

Agents import this in production too, so it needs nothing but the standard library.
"""

import dataclasses
import functools
import inspect
import json
import os
import urllib.request
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar, cast, overload

URL_VARIABLE = "SPANPIN_TOOLS_URL"

Tool = TypeVar("Tool", bound=Callable[..., Any])
Raises = Callable[[str], Exception]
_CONTEXT = ("self", "cls", "ctx")


class ToolError(Exception):
    """The recorded call threw an error."""


def under_test() -> bool:
    return URL_VARIABLE in os.environ


def call(name: str, arguments: Any, defaults: Mapping[str, Any] | None = None) -> Any:
    """The recorded result of a call. `defaults` fill in arguments that may be left out."""
    body = {"name": name, "arguments": arguments, "defaults": defaults or {}}
    request = urllib.request.Request(
        os.environ[URL_VARIABLE],
        json.dumps(body, default=plain).encode(),
        {"content-type": "application/json"},
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        served = json.load(response)
    if served["error"]:
        raise ToolError(served["error"])
    return served["result"]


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
    """Under `run.tools: recorded` the body never runs; anywhere else the tool is left as it is.

    `name` is what the model calls the tool, `skip` the parameters that the model does not fill,
    and `raises` the exception with which the real tool fails.
    """

    def wrap(tool: Tool) -> Tool:
        return _served(tool, name or tool.__name__, skip, raises) if under_test() else tool

    return wrap if tool is None else wrap(tool)


def plain(value: Any) -> Any:
    """JSON for the values that frameworks build from a model's arguments."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_unset=True)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return getattr(value, "value", str(value))


def _served(tool: Tool, name: str, skip: Collection[str], raises: Raises) -> Tool:
    signature = inspect.signature(tool)
    parameters = [p for p in signature.parameters.values() if p.name not in skip]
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

"""Runs a `module:function` agent in a process of its own, as if it were a command."""

import asyncio
import inspect
import json
import pkgutil
import sys
from collections.abc import Mapping

from spanpin.runner.tools import as_json


def main(name: str) -> None:
    result = pkgutil.resolve_name(name)(json.load(sys.stdin.buffer))
    if inspect.iscoroutine(result):
        result = asyncio.run(result)
    if result is not None:
        reported = isinstance(result, Mapping) and ("answer" in result or "tool_calls" in result)
        print("\n" + json.dumps(result if reported else {"answer": result}, default=as_json))


if __name__ == "__main__":
    main(sys.argv[1])

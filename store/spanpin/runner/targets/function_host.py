"""Runs a `module:function` agent in a process of its own, as if it were a command."""

import asyncio
import inspect
import json
import pkgutil
import sys

from spanpin.runner.tools import as_json, is_result


def main(name: str) -> None:
    result = pkgutil.resolve_name(name)(json.load(sys.stdin.buffer))
    if inspect.iscoroutine(result):
        result = asyncio.run(result)
    if result is not None:
        print(
            "\n" + json.dumps(result if is_result(result) else {"answer": result}, default=as_json)
        )


if __name__ == "__main__":
    main(sys.argv[1])

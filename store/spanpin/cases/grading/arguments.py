"""Compare a tool's arguments with what `tool_args` expects of them."""

import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from spanpin.cases.recording import ToolResult
from spanpin.runs.arguments import is_masked
from spanpin.values import as_text, dig

_SIGNS = {"<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}
_SHORTHAND = re.compile(r"(<=|>=|<|>) ?(-?\d+(?:\.\d+)?)")
_HASH = re.compile(r"(?:sha\d+|md5|hmac|hash):")


def _ordered(holds: Callable[[float, float], bool]) -> Callable[[Any, Any], bool]:
    def compare(actual: Any, bound: Any) -> bool:
        try:
            return holds(float(actual), float(bound))
        except (TypeError, ValueError):
            return False

    return compare


def _equal(actual: Any, wanted: Any) -> bool:
    """`"42"` and `42` are one argument to most tools. `true` and `1` are not."""
    same_type = isinstance(actual, bool) == isinstance(wanted, bool)
    return (same_type and actual == wanted) or (
        actual is not None and as_text(actual) == as_text(wanted)
    )


def _among(actual: Any, options: Any) -> bool:
    return any(_equal(actual, option) for option in options)


def _contains(actual: Any, part: Any) -> bool:
    return _among(part, actual) if isinstance(actual, list) else as_text(part) in as_text(actual)


COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": _equal,
    "ne": lambda actual, wanted: not _equal(actual, wanted),
    "lt": _ordered(operator.lt),
    "lte": _ordered(operator.le),
    "gt": _ordered(operator.gt),
    "gte": _ordered(operator.ge),
    "in": _among,
    "not_in": lambda actual, options: not _among(actual, options),
    "contains": _contains,
    "matches": lambda actual, pattern: bool(re.search(pattern, as_text(actual))),
}


class Constraint(Struct):
    """One thing that is asked of one argument. A plain value has no `comparison`."""

    path: tuple[str, ...]
    wanted: Any
    comparison: str = ""

    def __str__(self) -> str:
        return f"{'.'.join(self.path)} {self.comparison or '='} {as_text([self.wanted])[1:-1]}"

    def holds_for(self, call: ToolResult) -> bool | None:
        """None when the trace hides the value."""
        along = [dig(call.arguments, *self.path[:length]) for length in range(len(self.path) + 1)]
        actual = along[-1]
        hashed = _HASH.match(as_text(actual)) and not _HASH.match(as_text(self.wanted))
        masked = is_masked(actual) or any(isinstance(v, str) and is_masked(v) for v in along)
        removed = call.sanitized and actual is None
        if not isinstance(call.arguments, dict) or hashed or masked or removed:
            return None
        return COMPARISONS[self.comparison or "eq"](actual, self.wanted)


def constraints(wanted: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[Constraint]:
    for key, value in wanted.items():
        here = (*path, str(key))
        if isinstance(value, str) and (short := _SHORTHAND.fullmatch(value)):
            yield Constraint(here, float(short[2]), _SIGNS[short[1]])
        elif not isinstance(value, dict) or not value:
            yield Constraint(here, value)
        elif value.keys() <= COMPARISONS.keys():
            yield from (Constraint(here, bound, name) for name, bound in value.items())
        else:
            yield from constraints(value, here)

"""Compare a tool's arguments with what `tool_args` expects of them."""

import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from spanpin.cases.recording import ToolResult
from spanpin.runs.arguments import is_masked
from spanpin.text import one_line
from spanpin.values import as_text, decoded, dig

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


def _lacks(actual: Any, part: Any) -> bool:
    """Stricter than the opposite of `contains`: it looks inside a list's texts, in any case."""
    if isinstance(actual, list):
        return all(_lacks(item, part) for item in actual)
    if isinstance(part, str):
        return part.casefold() not in as_text(actual).casefold()
    return not _contains(actual, part) if isinstance(actual, str) else not _equal(actual, part)


def _matches(actual: Any, pattern: Any) -> bool:
    return bool(re.search(pattern, as_text(actual)))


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
    "not_contains": _lacks,
    "matches": _matches,
    "not_matches": lambda actual, pattern: not _matches(actual, pattern),
}

_VERBS = {
    "eq": "is", "ne": "is not", "lt": "is less than", "lte": "is at most",
    "gt": "is more than", "gte": "is at least", "in": "is one of", "not_in": "is none of",
    "contains": "contains", "not_contains": "does not contain", "matches": "matches",
    "not_matches": "does not match",
}  # fmt: skip
_ABOUT_ABSENCE = {"eq": "is left out", "ne": "is given"}
_MAX_SHOWN_LENGTH = 60


class Constraint(Struct):
    """One condition on one argument. A plain value has no `comparison`."""

    path: tuple[str, ...]
    wanted: Any
    comparison: str = ""

    @property
    def argument(self) -> str:
        return ".".join(self.path)

    def __str__(self) -> str:
        comparison = self.comparison or "eq"
        if self.wanted is None and comparison in _ABOUT_ABSENCE:
            return f"{self.argument} {_ABOUT_ABSENCE[comparison]}"
        value = one_line(as_text(self.wanted), _MAX_SHOWN_LENGTH) or "empty"
        return f"{self.argument} {_VERBS[comparison]} {value}"

    def holds_for(self, actual: Any) -> bool:
        return COMPARISONS[self.comparison or "eq"](actual, self.wanted)

    def value_in(self, arguments: Any) -> Any:
        return _follow(arguments, self.path)[-1]

    def is_hidden_in(self, call: ToolResult) -> bool:
        """Whether the trace has masked, hashed or removed the argument."""
        *holders, actual = _follow(call.arguments, self.path)
        is_hashed = _HASH.match(as_text(actual)) and not _HASH.match(as_text(self.wanted))
        return bool(
            not isinstance(call.arguments, dict)
            or is_hashed
            or is_masked(actual)
            or any(isinstance(holder, str) and is_masked(holder) for holder in holders)
            or (call.sanitized and actual is None)
        )


def _follow(arguments: Any, path: tuple[str, ...]) -> list[Any]:
    """The arguments, and the value after each part of the path. A number may index a list."""
    values = [arguments]
    for part in path:
        is_index = part.isdecimal() and isinstance(decoded(values[-1]), list)
        values.append(dig(values[-1], int(part) if is_index else part))
    return values


def constraints(wanted: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[Constraint]:
    """Flatten one tool's entry in `tool_args`."""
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

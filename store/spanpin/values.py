"""Attribute values arrive as JSON in strings, as Python reprs, and as numbers in quotes."""

import ast
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

_MAX_REPR = 1_000_000  # Python's parser needs far more memory than the text that it reads
_MAX_FIGURE = 10**15


def decoded(value: Any) -> Any:
    """The object, list or quoted text that a string spells, else the value itself."""
    if not isinstance(value, str) or value[:64].lstrip()[:1] not in ("{", "[", '"'):
        return value
    with suppress(ValueError, RecursionError):
        return decoded(msgspec.json.decode(value))
    if len(value) <= _MAX_REPR and value[0] != '"':
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return msgspec.json.decode(msgspec.json.encode(ast.literal_eval(value.strip())))
    return value


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return msgspec.json.encode(value).decode()


def as_dict(value: Any) -> dict[str, Any]:
    return found if isinstance(found := decoded(value), dict) else {}


def as_list(value: Any) -> list[Any]:
    found = decoded(value)
    return found if isinstance(found, list) else [] if found is None else [found]


def as_number(value: Any) -> float | None:
    """A count, an amount or a time. Nothing negative or absurd is one."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number < _MAX_FIGURE else None


def total(*values: Any) -> float | None:
    """The sum of the values that are numbers, or None if none is."""
    numbers = [number for value in values if (number := as_number(value)) is not None]
    return math.fsum(numbers) if numbers else None


def dig(value: Any, *path: str | int) -> Any:
    """Follow keys and indexes through nested and encoded values. None if the path ends early."""
    for part in path:
        value = decoded(value)
        if isinstance(value, dict):
            value = value.get(part)
        elif isinstance(value, list) and isinstance(part, int) and part < len(value):
            value = value[part]
        else:
            return None
    return value


def first_of(mapping: Mapping[str, Any], *keys: str) -> Any:
    for key in keys:
        if (value := mapping.get(key)) is not None and value != "":
            return value
    return None


def unflattened(attributes: Mapping[str, Any], prefix: str) -> list[Any]:
    """`prefix.0.a.b = 1` becomes `[{"a": {"b": 1}}]`."""
    root: dict[str, Any] = {}
    start = f"{prefix}."
    for key, value in attributes.items():
        if key.startswith(start) and key[len(start) : len(start) + 1].isdecimal():
            *parents, leaf = key[len(start) :].split(".", 16)
            node = root
            for part in parents:
                if not isinstance(node.get(part), _Branch):
                    node[part] = _Branch()
                node = node[part]
            node[leaf] = value
    return as_list(_with_lists(_Branch(root))) if root else []


class _Branch(dict[str, Any]):
    """Made from key parts, unlike a dict that is an attribute's own value."""


def _with_lists(node: Any) -> Any:
    if not isinstance(node, _Branch):
        return node
    if all(key.isdecimal() for key in node):
        return [_with_lists(node[key]) for key in sorted(node, key=lambda key: (len(key), key))]
    return {key: _with_lists(value) for key, value in node.items()}

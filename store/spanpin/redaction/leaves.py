"""Walk a JSON-like value, with what the surrounding keys say about each text and number."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, time
from enum import Enum
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import msgspec

from spanpin.redaction.keys import NAMING_KEYS, VALUE_KEYS, is_personal_key, owner_of

KeyPath = tuple[str | int, ...]

_COMPARISONS = {
    "eq", "ne", "lt", "lte", "gt", "gte", "in", "not_in",
    "contains", "not_contains", "matches", "not_matches",
}  # fmt: skip


class Leaf(NamedTuple):
    """One text, number or key of a JSON-like value."""

    text: str
    key: str = ""
    owner: str = ""
    """Names the object that holds the key, such as `customer`."""
    fixed: bool = False
    """Part of a program, such as a key or a schema: only what is certain is replaced in it."""
    is_pattern: bool = False
    """The text is a regular expression."""
    author: Literal["", "customer", "machine", "developer", "reviewer"] = ""
    """A machine is the agent or a tool. A developer wrote the prompt and the catalogue."""
    question: str = ""
    """What the agent said just before, if the text is the customer's."""


Rewrite = Callable[[Leaf, KeyPath], str]
KEY = -1
"""Ends the path of a dictionary's key, to tell it from the path of the value."""


def map_leaves(
    value: Any, rewrite: Rewrite, path: KeyPath = (), key: str = "", owner: str = ""
) -> Any:
    """A copy of `value` with each text, number and key rewritten. Types hold where they can."""
    if isinstance(value, str):
        is_pattern = bool(path) and path[-1] in ("matches", "not_matches", "pattern")
        return rewrite(Leaf(value, key, owner, is_pattern=is_pattern), path)
    if isinstance(value, dict):  # the usual mapping, and far quicker to recognise
        return _map_mapping(value, rewrite, path, key, owner)
    if value is None or isinstance(value, bool | Enum):
        return value
    if isinstance(value, int | float):
        return _same_type(value, rewrite(Leaf(str(value), key, owner, fixed=True), path))
    if isinstance(value, Mapping):
        return _map_mapping(value, rewrite, path, key, owner)
    if isinstance(value, list | tuple | set | frozenset):
        items = [map_leaves(item, rewrite, (*path, i), key, owner) for i, item in enumerate(value)]
        return tuple(items) if isinstance(value, tuple) else items
    return map_leaves(_as_data(value), rewrite, path, key, owner)


def _map_mapping(
    mapping: Mapping[Any, Any], rewrite: Rewrite, path: KeyPath, key: str, owner: str
) -> dict[Any, Any]:
    inner_owner = owner_of(key, tuple(map(str, mapping)))
    columns = _columns_of(mapping)
    has_value = not mapping.keys().isdisjoint(VALUE_KEYS)
    real_key = has_value and next(filter(is_personal_key, map(mapping.get, NAMING_KEYS)), None)
    copy = {}
    for name, item in mapping.items():
        item_path = (*path, str(name))
        if real_key and name in VALUE_KEYS:  # {"name": "password", "value": …}
            item_key, item_owner = real_key, inner_owner
        elif name in _COMPARISONS:  # {"email": {"eq": …}}
            item_key, item_owner = key, owner
        else:
            item_key, item_owner = str(name), inner_owner
        new_name = _same_type(name, rewrite(_key_leaf(str(name)), (*item_path, KEY)))
        if columns and _is_table(item, len(columns)):
            copy[new_name] = _map_table(item, columns, rewrite, item_path)
        else:
            copy[new_name] = map_leaves(item, rewrite, item_path, item_key, item_owner)
    return copy


@lru_cache(maxsize=1024)
def _key_leaf(name: str) -> Leaf:
    return Leaf(name, fixed=True)


def _columns_of(value: Mapping[Any, Any]) -> Sequence[str]:
    """The column names, if this is a query's result. They serve as the keys of every row."""
    for name in ("columns", "headers", "header", "fields"):
        names = value.get(name)
        if isinstance(names, list | tuple) and all(isinstance(one, str) for one in names):
            return names
    return ()


def _is_table(value: object, width: int) -> bool:
    return isinstance(value, list) and all(
        isinstance(row, list | tuple) and len(row) == width for row in value
    )


def _map_table(
    rows: list[Sequence[Any]], columns: Sequence[str], rewrite: Rewrite, path: KeyPath
) -> list[Sequence[Any]]:
    owner = owner_of("", tuple(columns))
    copy: list[Sequence[Any]] = []
    for number, row in enumerate(rows):
        cells = [
            map_leaves(cell, rewrite, (*path, number, at), columns[at], owner)
            for at, cell in enumerate(row)
        ]
        copy.append(tuple(cells) if isinstance(row, tuple) else cells)
    return copy


def _same_type(original: object, text: str) -> object:
    """Turn a rewritten text back into a number, if the original was one."""
    if text == str(original):
        return original
    try:
        return type(original)(text) if isinstance(original, int | float) else text
    except ValueError:
        return text


def _as_data(value: Any) -> object:
    """Convert any object to plain data. Passed through, it would be serialised unredacted."""
    if isinstance(value, bytes | bytearray):
        text = value.decode(errors="replace")
        return "[binary data]" if "\ufffd" in text else text
    if type(value).__name__ == "LangfuseMedia":  # Langfuse records a reference in its place
        return value._reference_string
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if not isinstance(value, type) and callable(dump := getattr(value, "model_dump", None)):
        return dump()
    public = {k: v for k, v in getattr(value, "__dict__", {}).items() if not k.startswith("_")}
    text = str(value)
    has_default_repr = " object at 0x" in text
    return public if public and has_default_repr else text


def leaves_of(value: object, path: KeyPath = ()) -> list[tuple[Leaf, KeyPath]]:
    found = []

    def note(leaf: Leaf, place: KeyPath) -> str:
        found.append((leaf, place))
        return leaf.text

    map_leaves(value, note, path)
    return found


def distinct_leaves(evidence: object) -> Iterator[Leaf]:
    """Each leaf once, with JSON texts opened: every model call repeats the conversation."""
    seen: set[object] = set()
    pending = [leaves_of(evidence)]
    while pending:
        for leaf, _ in pending.pop():
            if leaf in seen or not leaf.text:
                continue
            seen.add(leaf)
            try:
                items = msgspec.json.decode(leaf.text, type=list[msgspec.Raw] | dict[str, Any])
                if isinstance(items, list):
                    new = [item for item in map(bytes, items) if (leaf.key, item) not in seen]
                    seen.update((leaf.key, item) for item in new)
                    items = list(map(msgspec.json.decode, new))
                pending.append(leaves_of({leaf.key: items}))
            except (ValueError, RecursionError):
                yield leaf

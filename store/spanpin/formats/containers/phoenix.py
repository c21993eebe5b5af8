"""Phoenix: rows of `get_spans_dataframe()`, and the spans of its REST client."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from spanpin.formats.containers.records import (
    REPR_STARTS,
    STRUCTURED_KEYS,
    UNREAD,
    Record,
    SpanOrSkip,
    cell_value,
    expect_object,
    read_each,
)
from spanpin.formats.containers.span_dump import read_span
from spanpin.spans import Attributes, Span

_PREFIX = "attributes."
_LISTS = ("llm.input_messages", "llm.output_messages", "llm.tools", "retrieval.documents")
_VERBATIM = ("input.value", "output.value")
_NOT_FLATTENED = (*STRUCTURED_KEYS, "metadata")
_LONG_LIST = 2000
_MAX_CACHED = 50_000
_BETWEEN_MESSAGES = "}, {'message."


def read(record: Record) -> Iterable[SpanOrSkip]:
    ids = record.get("context.trace_id")
    if isinstance(ids, dict):  # `to_json()` writes a dataframe column by column
        columns = {name: expect_object(column) for name, column in record.items()}
        cells = zip(*(map(column.get, ids) for column in columns.values()), strict=True)
        rows = (dict(zip(columns, row, strict=True)) for row in cells)
        return (found for row in rows for found in read_each(_span, [row]))
    return read_each(_span, [record])


def _span(row: Record) -> Span:
    span_columns, attribute_columns = _columns(tuple(row))
    span = read_span({key: row[column] for column, key in span_columns if row[column]})
    attributes = span.attributes
    if nested := row.get("attributes"):
        _flatten(expect_object(cell_value(nested)), "", attributes)
    for column, key in attribute_columns:
        if type(value := row[column]) is not str:
            if value is not None:
                _flatten(value, key, attributes)
        elif not value:
            continue
        elif key in _LISTS:
            attributes |= _list_cell(value, key)
        elif value.startswith(REPR_STARTS) and key not in _VERBATIM:
            _flatten(cell_value(value), key, attributes)
        else:
            attributes[key] = value
    if row.get("span_kind") not in (None, "", "UNKNOWN"):
        attributes.setdefault("openinference.span.kind", row["span_kind"])
    return span


def _list_cell(cell: str, key: str) -> Attributes:
    """Each call repeats the catalogue and the history, which are therefore decoded only once."""
    if len(cell) < _LONG_LIST:
        return _items(cell, key, 0)
    parts = cell.split(_BETWEEN_MESSAGES)
    attributes: Attributes = {}
    for place, part in enumerate(parts):
        opening, closing = "[{'message." if place else "", "}]" if place + 1 < len(parts) else ""
        read = _cached_items if len(part) < _MAX_CACHED else _items
        items = read(opening + part + closing, key, place)
        if len(parts) > 1 and not _is_one_item(items, f"{key}.{place}."):  # cut within a text
            return _items(cell, key, 0)
        attributes |= items
    return attributes


def _is_one_item(items: Attributes, prefix: str) -> bool:
    return next(reversed(items), "").startswith(prefix)


def _items(cell: str, key: str, first_index: int) -> Attributes:
    attributes: Attributes = {}
    value = cell_value(cell)
    if type(value) is list and value and type(value[0]) is dict:
        for index, item in enumerate(value, first_index):
            _flatten(item, f"{key}.{index}", attributes)
    else:
        _flatten(value, key, attributes)
    if type(value) is str:
        attributes[UNREAD] = key
    return attributes


_cached_items = lru_cache(maxsize=1024)(_items)


@lru_cache(maxsize=256)
def _columns(names: tuple[str, ...]) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The columns of the span itself and those of its attributes, each with its plain key."""
    return (
        [(n, n.removeprefix("context.")) for n in names if not n.startswith("attributes")],
        [(n, n.removeprefix(_PREFIX)) for n in names if n.startswith(_PREFIX)],
    )


def _flatten(value: Any, key: str, into: Attributes) -> None:
    """Restore OpenInference's dotted and indexed keys, which Phoenix has nested."""
    if value is None:
        return
    if type(value) is dict and not key.endswith(_NOT_FLATTENED):
        parts: Any = value.items()
    elif type(value) is list and value and type(value[0]) is dict and key not in _VERBATIM:
        parts = enumerate(value)
    else:
        into[key] = value
        return
    for part, inner in parts:
        path = f"{key}.{part}" if key else part
        if type(inner) is str:
            into[path] = inner
        else:
            _flatten(inner, path, into)

"""Phoenix: rows of `get_spans_dataframe()`, and the spans of its REST client."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress, repeat
from types import NoneType
from typing import Any

from spanpin.formats.containers.ids import SPAN_DIGITS, TRACE_DIGITS, id_of, required_id
from spanpin.formats.containers.records import (
    REPR_STARTS,
    STRUCTURED_KEYS,
    UNREAD,
    Columns,
    Record,
    SpanOrSkip,
    are_fit,
    cell_value,
    expect_object,
    read_each,
)
from spanpin.formats.containers.span_dump import events_of, read_span
from spanpin.formats.containers.times import time_of
from spanpin.spans import Attributes, Span
from spanpin.values import as_text

_PREFIX = "attributes."
_LISTS = ("llm.input_messages", "llm.output_messages", "llm.tools", "retrieval.documents")
_VERBATIM = ("input.value", "output.value")
_NOT_FLATTENED = (*STRUCTURED_KEYS, "metadata")
_DATAFRAME = {
    "context.trace_id", "context.span_id", "parent_id", "name", "span_kind", "start_time",
    "end_time", "status_code", "status_message", "events",
}  # fmt: skip
_STATUS_CODES = ("OK", "UNSET", "ERROR")
_LONG_LIST = 2000
_MAX_CACHED = 50_000
_BETWEEN_MESSAGES = "}, {'message."


def read(record: Record) -> Iterable[SpanOrSkip]:
    if not isinstance(ids := record.get("context.trace_id"), dict):
        return read_each(_span, [record])
    # `to_json()` writes a dataframe column by column.
    columns = {name: [*map(expect_object(column).get, ids)] for name, column in record.items()}
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return read_table(columns) or read_each(_span, rows)


def read_table(columns: Columns) -> list[SpanOrSkip]:
    """Read a dataframe by columns, which is far faster. Empty if anything in it is unusual."""
    span_columns, attribute_columns = _columns(tuple(columns))
    if {column for column, _ in span_columns} - {""} != _DATAFRAME or "attributes" in columns:
        return []
    if not all(map(_STATUS_CODES.__contains__, columns["status_code"])):
        return []
    try:
        spans = _spans_of(columns)
        for column, key in attribute_columns:
            _add_column(columns[column], key, spans)
        for span, kind in zip(spans, columns["span_kind"], strict=True):
            _add_kind(kind, span.attributes)
    except Exception:  # row by row, the rest is kept and the reason has its line
        return []
    return [*spans] if are_fit(spans) else []


def _spans_of(columns: Columns) -> list[Span]:
    spans = map(
        Span,
        map(required_id, columns["context.trace_id"], repeat(TRACE_DIGITS)),
        map(required_id, columns["context.span_id"], repeat(SPAN_DIGITS)),
        map(id_of, columns["parent_id"], repeat(SPAN_DIGITS)),
        map(as_text, columns["name"]),
        map(time_of, columns["start_time"]),
        map(time_of, columns["end_time"]),
        [code == "ERROR" for code in columns["status_code"]],
        map(as_text, columns["status_message"]),
        ({} for _ in columns["name"]),
        repeat({}),  # one resource for all
        map(events_of, columns["events"]),
    )
    return list(spans)


def _add_column(cells: Sequence[Any], key: str, spans: list[Span]) -> None:
    is_text = key not in _LISTS and {*map(type, cells)} <= {str, NoneType}
    texts = filter(None, cells)
    if is_text and (key in _VERBATIM or not any(map(str.startswith, texts, repeat(REPR_STARTS)))):
        for span, cell in compress(zip(spans, cells, strict=True), cells):
            span.attributes[key] = cell
        return
    for span, cell in zip(spans, cells, strict=True):
        if cell is not None and cell != "":
            _add_cell(cell, key, span.attributes)


def _span(row: Record) -> Span:
    span_columns, attribute_columns = _columns(tuple(row))
    span = read_span({key: row[column] for column, key in span_columns if row[column]})
    if nested := row.get("attributes"):
        _flatten(expect_object(cell_value(nested)), "", span.attributes)
    for column, key in attribute_columns:
        if (cell := row[column]) is not None and cell != "":
            _add_cell(cell, key, span.attributes)
    _add_kind(row.get("span_kind"), span.attributes)
    return span


def _add_cell(cell: Any, key: str, into: Attributes) -> None:
    if type(cell) is not str:
        _flatten(cell, key, into)
    elif key in _LISTS:
        into |= _list_cell(cell, key)
    elif cell.startswith(REPR_STARTS) and key not in _VERBATIM:
        _flatten(cell_value(cell), key, into)
    else:
        into[key] = cell


def _add_kind(kind: Any, into: Attributes) -> None:
    if kind not in (None, "", "UNKNOWN"):
        into.setdefault("openinference.span.kind", kind)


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

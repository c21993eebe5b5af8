"""Phoenix: rows of `get_spans_dataframe()`, and the spans of its REST client."""

from collections.abc import Iterator
from typing import Any

from spanpin.formats.containers.records import (
    Record,
    SpanOrSkip,
    cell_value,
    expect_object,
    read_each,
)
from spanpin.formats.containers.span_dump import read_span
from spanpin.spans import Attributes, Span

_PREFIX = "attributes."
_VERBATIM = ("input.value", "output.value")
_NOT_FLATTENED = (
    *_VERBATIM,
    "metadata",
    "json_schema",
    "parameters",
    "arguments",
    "variables",
    "definitions",
)


def read(record: Record) -> Iterator[SpanOrSkip]:
    ids = record.get("context.trace_id")
    if isinstance(ids, dict):  # `to_json()` writes a dataframe column by column
        columns = {name: expect_object(column) for name, column in record.items()}
        rows = [{name: column.get(row) for name, column in columns.items()} for row in ids]
        return read_each(_span, rows)
    return read_each(_span, [record])


def _span(row: Record) -> Span:
    attributes: Attributes = {}
    _flatten(expect_object(cell_value(row.get("attributes"))), "", attributes)
    for column, value in row.items():
        if value is not None and value != "" and column.startswith(_PREFIX):
            key = column.removeprefix(_PREFIX)
            is_repr = type(value) is str and value.startswith(("{'", "[{'", "['"))
            if is_repr and key not in _VERBATIM:
                value = cell_value(value)
            _flatten(value, key, attributes)
    if row.get("span_kind") not in (None, "", "UNKNOWN"):
        attributes.setdefault("openinference.span.kind", row["span_kind"])
    ids = {
        "trace_id": row.get("context.trace_id") or row.get("trace_id"),
        "span_id": row.get("context.span_id") or row.get("span_id"),
    }
    span = read_span({**row, **ids, "attributes": None})
    span.attributes = attributes
    return span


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
        _flatten(inner, f"{key}.{part}" if key else part, into)

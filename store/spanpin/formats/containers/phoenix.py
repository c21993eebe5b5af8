"""Phoenix: rows of `get_spans_dataframe()`, and the spans of its REST client."""

from collections.abc import Iterator
from typing import Any

from spanpin.formats.containers.cells import nested
from spanpin.formats.containers.span_dump import read_span
from spanpin.formats.normalising import Found, Record, each
from spanpin.spans import Attributes, Span

_PREFIX = "attributes."
_VERBATIM = ("input.value", "output.value")
_WHOLE = ("metadata", "json_schema", "parameters", "arguments", "variables", "definitions")


def read(record: Record) -> Iterator[Found]:
    if isinstance(ids := record.get("context.trace_id"), dict):  # pandas' default: by column
        rows = [{name: column.get(row) for name, column in record.items()} for row in ids]
        return each(_span, rows)
    return each(_span, [record])


def _span(row: Record) -> Span:
    attributes: Attributes = {}
    _flatten(nested(row.get("attributes")) or {}, "", attributes)
    for column, value in row.items():
        if value is not None and value != "" and column.startswith(_PREFIX):
            key = column.removeprefix(_PREFIX)
            is_repr = type(value) is str and value.startswith(("{'", "[{'", "['"))
            _flatten(nested(value) if is_repr and key not in _VERBATIM else value, key, attributes)
    if row.get("span_kind") not in (None, "", "UNKNOWN"):
        attributes.setdefault("openinference.span.kind", row["span_kind"])
    ids = {key: row.get(f"context.{key}") or row.get(key) for key in ("trace_id", "span_id")}
    span = read_span(row | ids | {"attributes": None, "events": nested(row.get("events"))})
    span.attributes = attributes
    return span


def _flatten(value: Any, key: str, into: Attributes) -> None:
    """Phoenix nests OpenInference's dotted and indexed keys. This undoes it."""
    if value is None:
        return
    if type(value) is dict and not key.endswith(_WHOLE + _VERBATIM):
        parts: Any = value.items()
    elif type(value) is list and value and type(value[0]) is dict and key not in _VERBATIM:
        parts = enumerate(value)
    else:
        into[key] = value
        return
    for part, inner in parts:
        _flatten(inner, f"{key}.{part}" if key else part, into)

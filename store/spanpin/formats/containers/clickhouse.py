"""Rows of `otel_traces`, the table that the collector's ClickHouse exporter writes."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from spanpin.formats.containers.cells import nested
from spanpin.formats.normalising import (
    ERROR_CODES,
    SPAN_DIGITS,
    SPAN_KINDS,
    TRACE_DIGITS,
    Found,
    Record,
    each,
    flattened,
    id_of,
    nanoseconds,
    required_id,
    text_of,
    time_of,
)
from spanpin.spans import Attributes, Event, Span

_EVENT_COLUMNS = ("Name", "Timestamp", "Attributes")


def read(row: Record) -> Iterator[Found]:
    return each(_span, [row])


def _span(row: Record) -> Span:
    attributes, resource = _map(row.get("SpanAttributes")), _map(row.get("ResourceAttributes"))
    if kind := SPAN_KINDS.get(row.get("SpanKind")):
        attributes.setdefault("span.kind", kind)
    if service := row.get("ServiceName"):
        resource.setdefault("service.name", service)
    start = time_of(row.get("Timestamp"))
    return Span(
        required_id(row["TraceId"], TRACE_DIGITS),
        required_id(row["SpanId"], SPAN_DIGITS),
        id_of(row.get("ParentSpanId"), SPAN_DIGITS),
        text_of(row.get("SpanName")),
        start,
        nanoseconds(start + nanoseconds(row["Duration"])) if start and "Duration" in row else 0,
        row.get("StatusCode") in ERROR_CODES,
        text_of(row.get("StatusMessage")),
        attributes,
        resource,
        tuple(
            Event(text_of(name), time_of(time), _map(pairs)) for name, time, pairs in _events(row)
        ),
    )


def _map(column: Any) -> Attributes:
    """A map of strings, or in the newer schema a JSON column, which nests dotted keys."""
    return flattened(nested(column) or {})


def _events(row: Record) -> list[tuple[Any, ...]]:
    if "Events" in row:
        return [tuple(map(event.get, _EVENT_COLUMNS)) for event in nested(row["Events"]) or ()]
    columns = [nested(row.get(f"Events.{column}")) or () for column in _EVENT_COLUMNS]
    return list(zip_longest(*columns))

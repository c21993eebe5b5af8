"""Rows of `otel_traces`, the table that the collector's ClickHouse exporter writes."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from spanpin.formats.containers.ids import SPAN_DIGITS, TRACE_DIGITS, id_of, required_id
from spanpin.formats.containers.records import (
    SPAN_KINDS,
    STRUCTURED_KEYS,
    Record,
    SpanOrSkip,
    cell_value,
    expect_list,
    expect_object,
    expect_objects,
    expect_scalar,
    flattened,
    is_failure,
    read_each,
)
from spanpin.formats.containers.times import nanoseconds, time_of
from spanpin.spans import Attributes, Event, Span
from spanpin.values import as_text

_EVENT_COLUMNS = ("Name", "Timestamp", "Attributes")
_PARALLEL_COLUMNS = [f"Events.{name}" for name in _EVENT_COLUMNS]
_NO_EVENTS: list[object] = ["[]", [], None]
COLUMNS = (
    "Timestamp", "TraceId", "SpanId", "ParentSpanId", "SpanName", "SpanKind", "ServiceName",
    "ResourceAttributes", "SpanAttributes", "Duration", "StatusCode", "StatusMessage", "Events",
    *_PARALLEL_COLUMNS,
)  # fmt: skip


def read(row: Record) -> list[SpanOrSkip]:
    return read_each(_span, [row])


def _span(row: Record) -> Span:
    attributes, resource = _map(row.get("SpanAttributes")), row.get("ResourceAttributes")
    resource = dict(_repeated_map(resource)) if type(resource) is str else _map(resource)
    if kind := SPAN_KINDS.get(expect_scalar(row.get("SpanKind"))):
        attributes.setdefault("span.kind", kind)
    if service := row.get("ServiceName"):
        resource.setdefault("service.name", service)
    start = time_of(row.get("Timestamp"))
    end = nanoseconds(start + nanoseconds(row["Duration"])) if start and "Duration" in row else 0
    return Span(
        trace_id=required_id(row["TraceId"], TRACE_DIGITS),
        span_id=required_id(row["SpanId"], SPAN_DIGITS),
        parent_id=id_of(row.get("ParentSpanId"), SPAN_DIGITS),
        name=as_text(row.get("SpanName")),
        start_ns=start,
        end_ns=end,
        error_status=is_failure(row.get("StatusCode"), attributes),
        status_message=as_text(row.get("StatusMessage")),
        attributes=attributes,
        resource=resource,
        events=_events(row),
    )


def _map(column: Any) -> Attributes:
    """A map of strings, or in the newer schema a JSON column, which nests dotted keys."""
    if type(column) is str and column.startswith("{'") and "\\" not in column:
        parts = column.split("'")  # as CSV has it: {'key':'value','key':'value'}
        if parts[::2] == ["{", *[":", ","] * (len(parts) // 4 - 1), ":", "}"] and len(parts) % 2:
            return dict(zip(parts[1::4], parts[3::4], strict=True))
    tree = expect_object(cell_value(column))
    is_flat = {*map(type, tree.values())} <= {str}
    return tree if is_flat else flattened(tree, whole=STRUCTURED_KEYS)


_repeated_map = lru_cache(maxsize=64)(_map)


def _events(row: Record) -> tuple[Event, ...]:
    """Read events from one column of objects, or from three parallel columns of arrays."""
    events: Iterable[Iterable[Any]]
    if "Events" in row:
        objects = expect_objects(cell_value(row["Events"]))
        events = [map(event.get, _EVENT_COLUMNS) for event in objects]
    elif all(map(_NO_EVENTS.__contains__, map(row.get, _PARALLEL_COLUMNS))):
        return ()
    else:
        columns = [expect_list(cell_value(row.get(name))) for name in _PARALLEL_COLUMNS]
        events = zip_longest(*columns)
    return tuple(Event(as_text(name), time_of(time), _map(pairs)) for name, time, pairs in events)

"""One OpenTelemetry span as an object: from the console exporter, or a home-made dump or tree."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec import Struct, structs

from spanpin.formats.containers import gen_ai
from spanpin.formats.containers.ids import SPAN_DIGITS, TRACE_DIGITS, id_of, required_id
from spanpin.formats.containers.records import (
    CHILD_KEYS,
    SPAN_KINDS,
    STATUS_KEYS,
    UNREAD,
    Record,
    SpanOrSkip,
    cell_value,
    expect_list,
    expect_object,
    expect_objects,
    read_one,
    read_status,
    without_empty,
)
from spanpin.formats.containers.times import MILLISECOND, duration_of, nanoseconds, time_of
from spanpin.spans import Attributes, Event, Span
from spanpin.values import as_text, first_of

_TRACE_IDS = ("trace_id", "traceId", "traceID")
_EXPLICIT_SPAN_IDS = ("span_id", "spanId", "spanID")
_SPAN_IDS = (*_EXPLICIT_SPAN_IDS, "id")
_PARENT_IDS = ("parent_id", "parent_span_id", "parentSpanId", "parentId", "parentSpanID")
_SPAN_CONTEXTS = ("spanContext", "_spanContext", "span_context")
_CONTEXTS = ("context", *_SPAN_CONTEXTS)
_PARENTS = ("parent", "parentSpanContext", "parent_span_context")
_STARTS = ("start_time", "startTime", "start_timestamp", "started_at", "timestamp", "start")
_ENDS = ("end_time", "endTime", "end_timestamp", "ended_at", "end")
_STARTS_NS = ("startTimeUnixNano", "start_time_unix_nano", "start_time_ns")
_ENDS_NS = ("endTimeUnixNano", "end_time_unix_nano", "end_time_ns")
_DURATION_UNITS = {
    **dict.fromkeys(("duration_ms", "durationMs", "latency_ms"), MILLISECOND),
    **dict.fromkeys(("duration_ns", "durationNano", "durationNanos"), 1),
}
_NAMES = ("name", "span_name", "spanName", "operation_name")
_ATTRIBUTES = ("attributes", "span_attributes", "spanAttributes")
_EVENTS = ("events", "span_events")
_RESOURCES = ("resource", "resource_attributes", "resourceAttributes")
_SERVICES = ("service_name", "serviceName")
_CHILDREN = (*CHILD_KEYS, "spans")
_KINDS = ("span_type", "spanType", "type", "span_kind", "spanKind", "kind")
COLUMNS = (
    *_TRACE_IDS, *_SPAN_IDS, *_PARENT_IDS, *_CONTEXTS, *_PARENTS, *_STARTS, *_ENDS, *_STARTS_NS,
    *_ENDS_NS, *_DURATION_UNITS, "duration", *_NAMES, *_ATTRIBUTES, *_EVENTS, *_RESOURCES,
    *_SERVICES, *STATUS_KEYS, "kind",
)  # fmt: skip
_WITHOUT_MEANING = (
    "links", "flags", "trace_state", "traceState", "scope", "instrumentation_scope",
    "instrumentationScope", "instrumentationLibrary", "ended",
)  # fmt: skip
_SIDES = ("input", "output")
_BAGS = ("data", "tags", "properties", "meta", "attrs")
"""Other names for a span's attributes."""

# Structured log lines carry ids and a `timestamp` too, so those alone do not make a span.
_SPAN_ONLY_KEYS = (
    *(key for key in _STARTS if key != "timestamp"),
    *_STARTS_NS,
    *_ENDS,
    *_PARENT_IDS,
    "name attributes",
    "name duration_ms",
)
SIGNATURES = [
    *_SPAN_CONTEXTS,
    "context name",
    "id trace_id start_time",
    "id traceId startTime",
    *(f"{span_id} {keys}" for span_id in _EXPLICIT_SPAN_IDS for keys in _SPAN_ONLY_KEYS),
    *(f"{span_id} name {key}" for span_id in _EXPLICIT_SPAN_IDS for key in _CHILDREN),
    *(f"id name {start} {key}" for start in ("start_time", "startTime") for key in CHILD_KEYS),
]


def read(record: Record) -> Iterator[SpanOrSkip]:
    """Read a span, and the spans nested in it under any key."""
    pending: list[tuple[Any, Span | None]] = [(record, None)]
    while pending:
        fields, parent = pending.pop()
        others = _other_keys(tuple(fields)) if type(fields) is dict else []
        if not others and not parent:  # as an SDK writes it
            yield from read_one(read_span, fields)
            continue
        nested = [key for key in others if _holds_spans(fields[key])]
        own = [key for key in others if key not in nested]
        found = read_one(_home_made_span, fields, own, parent, bool(nested))
        yield from found
        span = found[0] if isinstance(found[0], Span) else None
        pending += [(child, span) for key in nested for child in fields[key]]


@lru_cache(maxsize=1024)
def _other_keys(keys: tuple[str, ...]) -> list[str]:
    known = (*COLUMNS, *_WITHOUT_MEANING)
    return [key for key in keys if key not in known and not key.startswith(("_", "dropped"))]


def _holds_spans(value: Any) -> bool:
    if type(value) is not list or not value or type(first := value[0]) is not dict:
        return False
    has_id = not first.keys().isdisjoint((*_SPAN_IDS, *_CONTEXTS))
    has_start = not first.keys().isdisjoint(
        (*_STARTS, *_STARTS_NS, *_EXPLICIT_SPAN_IDS, *_CONTEXTS)
    )
    return has_id and has_start and not first.keys().isdisjoint(_NAMES)


def in_trace(record: Record, trace_id: Any) -> Record:
    """The record with this trace id, unless it has its own."""
    return record if first_of(record, *_TRACE_IDS) else record | {"trace_id": trace_id}


def _home_made_span(record: Record, own: list[str], parent: Span | None, is_tree: bool) -> Span:
    """Read a span whose place in a tree may imply its ids, and which has fields of its `own`."""
    if parent or is_tree:
        record = in_trace(record, parent.trace_id if parent else first_of(record, *_SPAN_IDS))
    span = read_span(record)
    if parent:
        span.parent_id = span.parent_id or parent.span_id
    if own:
        span.attributes = _own_fields(record, own, span) | span.attributes
    return span


def _own_fields(record: Record, keys: list[str], span: Span) -> Attributes:
    """The fields beside the attributes, as further attributes."""
    fields = without_empty({key.removeprefix("attributes."): record[key] for key in keys})
    attributes: Attributes = {}
    kinds = (as_text(record.get(key)).lower() for key in _KINDS)
    kind = next((kind for kind in kinds if kind in gen_ai.OPERATIONS), None)
    if kind or (not span.attributes and ("input" in fields or "output" in fields)):
        given, returned = (fields.pop(key, None) or fields.pop(f"{key}s", None) for key in _SIDES)
        attributes = gen_ai.operation_attributes(kind, given, returned, is_root=not span.parent_id)
    for key, value in fields.items():
        if key in ("usage", "token_usage", "tokenUsage"):
            attributes |= gen_ai.usage_attributes(value)
        elif key in _CHILDREN and type(value) is list and not isinstance(value[0], str | int):
            attributes[UNREAD] = f"`{key}`"
        elif key in _BAGS and type(bag := cell_value(value)) is dict:
            attributes |= bag
        else:
            attributes[key] = value
    return attributes


def read_span(record: Record, resource: Attributes | None = None) -> Span:
    spellings, in_doubt = _spellings_in(tuple(record))
    values = [*map(record.get, spellings)]
    for place, keys in in_doubt:
        values[place] = first_of(record, *keys)
    fields = _Fields(*values)
    trace_id, span_id, parent = fields.trace_id, fields.span_id, fields.parent
    if type(fields.context) is dict and (own_id := first_of(fields.context, *_SPAN_IDS)):
        trace_id, span_id = first_of(fields.context, *_TRACE_IDS) or trace_id, own_id
    start = nanoseconds(fields.start_ns) or time_of(fields.start)
    attributes = attributes_of(fields.attributes) if fields.attributes else {}
    if "kind" in record and (kind := _kind(record)):
        attributes.setdefault("span.kind", kind)
    failed, message = read_status(record, attributes)
    return Span(
        required_id(trace_id, TRACE_DIGITS),
        required_id(span_id, SPAN_DIGITS),
        id_of(first_of(parent, *_SPAN_IDS) if type(parent) is dict else parent, SPAN_DIGITS),
        as_text(fields.name),
        start,
        nanoseconds(fields.end_ns) or time_of(fields.end) or _end_by_duration(record, start),
        failed,
        message,
        attributes,
        _resource(fields) if resource is None else resource,
        events_of(fields.events),
    )


class _Fields(Struct, gc=False):
    """A record's values, whatever it calls them. The defaults are the spellings."""

    context: Any = _CONTEXTS
    trace_id: Any = _TRACE_IDS
    span_id: Any = _SPAN_IDS
    parent: Any = _PARENT_IDS + _PARENTS
    name: Any = _NAMES
    start_ns: Any = _STARTS_NS
    start: Any = _STARTS
    end_ns: Any = _ENDS_NS
    end: Any = _ENDS
    attributes: Any = _ATTRIBUTES
    events: Any = _EVENTS
    resource: Any = _RESOURCES
    service: Any = _SERVICES


@lru_cache(maxsize=1024)
def _spellings_in(present: tuple[str, ...]) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The key of each field in such records, and the fields for which they have several keys."""
    spellings = structs.astuple(_Fields())
    found = [[key for key in keys if key in present] or [keys[0]] for keys in spellings]
    return [keys[0] for keys in found], [each for each in enumerate(found) if len(each[1]) > 1]


def events_of(events: Any) -> tuple[Event, ...]:
    if not events or events == "[]":
        return ()
    return tuple(map(_event, expect_objects(cell_value(events))))


def _event(event: Record) -> Event:
    time = nanoseconds(first_of(event, "timeUnixNano", "time_unix_nano"))
    time = time or time_of(first_of(event, "timestamp", "time"))
    name = as_text(first_of(event, "name", "event_name"))
    return Event(name, time, attributes_of(event.get("attributes")))


def attributes_of(attributes: Any) -> Attributes:
    """Read attributes from an object, or from OTLP's list of keys and typed values."""
    if attributes is None:
        return {}
    attributes = cell_value(attributes)
    if type(attributes) is dict:
        return {key: value for key, value in attributes.items() if value is not None}
    pairs = expect_objects(attributes)
    return {as_text(pair.get("key")): unwrapped(pair.get("value")) for pair in pairs}


def unwrapped(value: Any) -> Any:
    """The plain value in one of OTLP's typed values, such as `{"intValue": "7"}`."""
    if type(value) is not dict:
        return value
    for kind, content in value.items():
        if content is None:
            continue
        if kind in ("stringValue", "string_value", "boolValue", "bool_value"):
            return content
        if kind in ("intValue", "int_value"):
            return _number(int, content)
        if kind in ("doubleValue", "double_value"):
            return _number(float, content)
        if kind in ("arrayValue", "array_value"):
            return [unwrapped(item) for item in expect_list(expect_object(content).get("values"))]
        if kind in ("kvlistValue", "kvlist_value"):
            return attributes_of(expect_object(content).get("values"))
        return content if kind in ("bytesValue", "bytes_value") else value
    return None


def _number(kind: type[int | float], content: Any) -> Any:
    try:
        number = kind(content) if type(content) is str else content
    except ValueError:
        return content
    return content if type(number) is float and not math.isfinite(number) else number


def _kind(record: Record) -> str | None:
    kind = record.get("kind")
    if type(kind) is int and record.keys().isdisjoint(_STARTS_NS):
        kind += 1  # the SDKs count from 0, OTLP from 1
    return SPAN_KINDS.get(kind) if type(kind) in (int, str) else None


def _end_by_duration(record: Record, start: int) -> int:
    if not start:
        return 0
    for key, unit in _DURATION_UNITS.items():
        if record.get(key) not in (None, ""):
            return nanoseconds(start + nanoseconds(record[key], unit))
    duration = duration_of(record.get("duration"))  # a bare number has no unit
    return 0 if duration is None else nanoseconds(start + duration)


def _resource(fields: _Fields) -> Attributes:
    attributes: Attributes = {}
    if fields.resource:
        resource = cell_value(fields.resource)
        if type(resource) is dict:
            resource = resource.get("attributes", resource.get("_attributes", resource))
        attributes = attributes_of(resource) if isinstance(resource, dict | list) else {}
    if fields.service:
        attributes.setdefault("service.name", fields.service)
    return attributes

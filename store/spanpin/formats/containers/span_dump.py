"""One OpenTelemetry span as an object: the console exporter, and all that people write by hand."""

import math
from collections.abc import Iterator
from typing import Any

from spanpin.formats.normalising import (
    ERROR_CODES,
    SPAN_DIGITS,
    SPAN_KINDS,
    TRACE_DIGITS,
    Found,
    Record,
    each,
    first,
    id_of,
    nanoseconds,
    required_id,
    structured,
    text_of,
    time_of,
)
from spanpin.spans import Attributes, Event, Span

_TRACE_IDS = ("trace_id", "traceId", "traceID")
_SPAN_IDS = ("span_id", "spanId", "spanID", "id")
_PARENT_IDS = ("parent_id", "parent_span_id", "parentSpanId", "parentId", "parentSpanID")
_CONTEXTS = ("context", "spanContext", "_spanContext", "span_context")
_PARENTS = ("parent", "parentSpanContext", "parent_span_context")
_STARTS = ("start_time", "startTime", "start_timestamp", "started_at", "timestamp", "start")
_ENDS = ("end_time", "endTime", "end_timestamp", "ended_at", "end")
_STARTS_NS = ("startTimeUnixNano", "start_time_unix_nano", "start_time_ns")
_ENDS_NS = ("endTimeUnixNano", "end_time_unix_nano", "end_time_ns")
_DURATION_SCALES = {
    **dict.fromkeys(("duration_ms", "durationMs"), 10**6),
    **dict.fromkeys(("duration_ns", "durationNano", "durationNanos"), 1),
}
_STATUS_CODES = ("status_code", "statusCode", "otel_status_code")
_STATUS_MESSAGES = ("status_message", "statusMessage", "otel_status_message")

MARKS = [
    *_CONTEXTS[1:],
    "context name",
    "id trace_id start_time",
    "id traceId startTime",
    *(
        f"{span_id} {sign}"
        for span_id in _SPAN_IDS[:-1]
        for sign in (
            *_STARTS,
            *_STARTS_NS,
            *_ENDS,
            *_PARENT_IDS,
            "name attributes",
            "name duration_ms",
        )
        if sign != "timestamp"
    ),
]
"""Ids alone make no span: structured log lines carry them too, with a timestamp."""


def read(record: Record) -> Iterator[Found]:
    return each(read_span, [record])


def read_span(record: Record, resource: Attributes | None = None) -> Span:
    context = first(record, *_CONTEXTS)
    context = context if type(context) is dict and first(context, *_SPAN_IDS) else record
    start = nanoseconds(first(record, *_STARTS_NS)) or time_of(first(record, *_STARTS))
    end = nanoseconds(first(record, *_ENDS_NS)) or time_of(first(record, *_ENDS))
    attributes = attributes_of(record.get("attributes"))
    if kind := _kind(record):
        attributes.setdefault("span.kind", kind)
    return Span(
        required_id(first(context, *_TRACE_IDS) or first(record, *_TRACE_IDS), TRACE_DIGITS),
        required_id(first(context, *_SPAN_IDS), SPAN_DIGITS),
        id_of(first(record, *_PARENT_IDS) or _parent(record), SPAN_DIGITS),
        text_of(first(record, "name", "span_name", "operation_name")),
        start,
        end or _end_by_duration(record, start),
        *_status(record),
        attributes,
        _resource(record) if resource is None else resource,
        tuple(map(event_of, structured(first(record, "events", "span_events")) or ())),
    )


def event_of(event: Record) -> Event:
    time = nanoseconds(first(event, "timeUnixNano", "time_unix_nano")) or time_of(
        first(event, "timestamp", "time")
    )
    name = text_of(first(event, "name", "event_name"))
    return Event(name, time, attributes_of(event.get("attributes")))


def attributes_of(attributes: Any) -> Attributes:
    """From an object, or from OTLP's list of keys and typed values."""
    attributes = structured(attributes)
    if type(attributes) is dict:
        return {key: value for key, value in attributes.items() if value is not None}
    return {text_of(pair.get("key")): _untyped(pair.get("value")) for pair in attributes or ()}


def _untyped(value: Any) -> Any:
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
            return [_untyped(item) for item in content.get("values") or ()]
        if kind in ("kvlistValue", "kvlist_value"):
            return attributes_of(content.get("values"))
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
    if type(kind) is int and not any(key in record for key in _STARTS_NS):
        kind += 1  # the SDKs count from 0, OTLP from 1
    return SPAN_KINDS.get(kind) if isinstance(kind, int | str) else None


def _parent(record: Record) -> Any:
    parent = first(record, *_PARENTS)
    return first(parent, *_SPAN_IDS) if type(parent) is dict else parent


def _end_by_duration(record: Record, start: int) -> int:
    for key, scale in _DURATION_SCALES.items():
        if start and record.get(key) not in (None, ""):
            return nanoseconds(start + nanoseconds(record[key], scale))
    return 0


def _status(record: Record) -> tuple[bool, str]:
    status = structured(record.get("status"))
    if type(status) is dict:
        code = first(status, "code", *_STATUS_CODES)
        message = first(status, "message", "description")
    else:
        code = status or first(record, *_STATUS_CODES)
        message = first(record, *_STATUS_MESSAGES)
    return code in ERROR_CODES, text_of(message)


def _resource(record: Record) -> Attributes:
    resource = structured(first(record, "resource", "resource_attributes", "resourceAttributes"))
    if type(resource) is dict:
        resource = resource.get("attributes", resource.get("_attributes", resource))
    attributes = attributes_of(resource) if isinstance(resource, dict | list) else {}
    if service := first(record, "service_name", "serviceName"):
        attributes.setdefault("service.name", service)
    return attributes

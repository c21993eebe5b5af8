"""Jaeger's JSON: a trace with its processes, or one span as its storage keeps it."""

from collections.abc import Iterator
from typing import Any

from spanpin.formats.normalising import (
    ERROR_CODES,
    SPAN_DIGITS,
    TRACE_DIGITS,
    Found,
    Record,
    each,
    id_of,
    nanoseconds,
    required_id,
    text_of,
)
from spanpin.spans import Attributes, Event, Span

_MICROS = 1000


def read_trace(trace: Record) -> Iterator[Found]:
    return each(_span, trace["spans"] or (), trace.get("processes") or {}, {})


def read_span(span: Record) -> Iterator[Found]:
    return each(_span, [span], {}, {})


def _span(span: Record, processes: Record, resources: dict[str, Attributes]) -> Span:
    if (process := span.get("processID")) not in processes:
        resource = _resource(span.get("process") or {})
    elif not (resource := resources.get(process, {})):
        resource = resources[process] = _resource(processes[process])
    attributes = _tags(span.get("tags"))
    failed = attributes.pop("otel.status_code", None) in ERROR_CODES
    if attributes.get("error") in (True, "true"):
        failed = bool(attributes.pop("error"))
    start = nanoseconds(span.get("startTime"), _MICROS)
    return Span(
        required_id(span["traceID"], TRACE_DIGITS),
        required_id(span["spanID"], SPAN_DIGITS),
        id_of(_parent(span), SPAN_DIGITS),
        text_of(span.get("operationName")),
        start,
        start and nanoseconds(start + nanoseconds(span.get("duration"), _MICROS)),
        failed,
        text_of(attributes.pop("otel.status_description", "")),
        attributes,
        resource,
        tuple(map(_event, span.get("logs") or ())),
    )


def _tags(tags: Any) -> Attributes:
    return {str(tag["key"]): tag.get("value") for tag in tags or ()}


def _resource(process: Record) -> Attributes:
    service = process.get("serviceName")
    return _tags(process.get("tags")) | ({"service.name": service} if service else {})


def _parent(span: Record) -> Any:
    """A reference to another trace is a link. FOLLOWS_FROM counts where there is no CHILD_OF."""
    parent = None
    for reference in span.get("references") or ():
        if reference.get("traceID", span["traceID"]) == span["traceID"]:
            if reference.get("refType") == "CHILD_OF":
                return reference.get("spanID")
            parent = parent or reference.get("spanID")
    return span.get("parentSpanID") or parent


def _event(log: Record) -> Event:
    fields = _tags(log.get("fields"))
    name = text_of(fields.pop("event", "log"))
    return Event(name, nanoseconds(log.get("timestamp"), _MICROS), fields)

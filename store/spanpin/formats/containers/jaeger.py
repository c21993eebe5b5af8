"""Jaeger's JSON: a trace with its processes, or one span as its storage keeps it."""

from typing import Any

from spanpin.formats.containers.ids import SPAN_DIGITS, TRACE_DIGITS, id_of, required_id
from spanpin.formats.containers.records import (
    ERROR_CODES,
    BadRecordError,
    Record,
    SpanOrSkip,
    expect_list,
    expect_object,
    expect_objects,
    expect_scalar,
    read_each,
)
from spanpin.formats.containers.times import MICROSECOND, nanoseconds
from spanpin.spans import Attributes, Event, Span
from spanpin.values import as_text


def read_trace(trace: Record) -> list[SpanOrSkip]:
    processes = trace.get("processes")
    if not isinstance(processes, dict):  # the spans are worth loading without them
        processes = {}
    resources: dict[str, Attributes] = {}  # by process id, filled in as the spans need them
    return read_each(_span, expect_list(trace["spans"]), processes, resources)


def read_span(span: Record) -> list[SpanOrSkip]:
    return read_each(_span, [span], {}, {})


def _span(span: Record, processes: Record, resources: dict[str, Attributes]) -> Span:
    process_id = expect_scalar(span.get("processID"))
    if process_id in resources:
        resource = resources[process_id]
    elif process_id in processes:
        resource = resources[process_id] = _resource(expect_object(processes[process_id]))
    else:
        resource = _resource(expect_object(span.get("process")))
    attributes = _tags(span.get("tags"))
    failed = expect_scalar(attributes.pop("otel.status_code", None)) in ERROR_CODES
    if attributes.get("error") in (True, "true"):
        failed = True
        del attributes["error"]
    start = nanoseconds(span.get("startTime"), MICROSECOND)
    return Span(
        trace_id=required_id(span.get("traceID"), TRACE_DIGITS),
        span_id=required_id(span.get("spanID"), SPAN_DIGITS),
        parent_id=id_of(_parent(span), SPAN_DIGITS),
        name=as_text(span.get("operationName")),
        start_ns=start,
        end_ns=nanoseconds(start + nanoseconds(span.get("duration"), MICROSECOND)) if start else 0,
        error_status=failed,
        status_message=as_text(attributes.pop("otel.status_description", "")),
        attributes=attributes,
        resource=resource,
        events=tuple(map(_event, expect_objects(span.get("logs")))),
    )


def _tags(tags: Any) -> Attributes:
    try:
        return {str(tag["key"]): tag.get("value") for tag in expect_objects(tags)}
    except KeyError:
        raise BadRecordError("a tag has no key") from None


def _resource(process: Record) -> Attributes:
    resource = _tags(process.get("tags"))
    if service := process.get("serviceName"):
        resource["service.name"] = service
    return resource


def _parent(span: Record) -> Any:
    """The parent's id: CHILD_OF, else FOLLOWS_FROM. References to other traces are only links."""
    parent = None
    for reference in expect_objects(span.get("references")):
        if reference.get("traceID", span["traceID"]) == span["traceID"]:
            if reference.get("refType") == "CHILD_OF":
                return reference.get("spanID")
            parent = parent or reference.get("spanID")
    return span.get("parentSpanID") or parent


def _event(log: Record) -> Event:
    fields = _tags(log.get("fields"))
    name = as_text(fields.pop("event", "log"))
    return Event(name, nanoseconds(log.get("timestamp"), MICROSECOND), fields)

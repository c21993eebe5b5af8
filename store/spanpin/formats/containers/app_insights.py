"""Application Insights: rows of its tables, and the envelopes that Azure's exporter sends.

Requests and dependencies are spans. Exceptions and traces are events of the span that they name.
"""

from typing import Any

from spanpin.formats.containers.gen_ai import exception_events
from spanpin.formats.containers.ids import SPAN_DIGITS, TRACE_DIGITS, id_of, required_id
from spanpin.formats.containers.records import (
    BadRecordError,
    Record,
    SpanOrSkip,
    cell_value,
    expect_object,
    expect_objects,
    read_each,
    without_empty,
)
from spanpin.formats.containers.times import MILLISECOND, duration_of, nanoseconds, time_of
from spanpin.spans import Event, Span
from spanpin.values import as_text, first_of

# Each field as a resource's own tables name it, and as a Log Analytics workspace does.
_FIELDS = {
    "trace": ("operation_Id", "OperationId"),
    "parent": ("operation_ParentId", "ParentId"),
    "id": ("id", "Id"),
    "name": ("name", "Name"),
    "time": ("timestamp", "timestamp [UTC]", "TimeGenerated", "TimeGenerated [UTC]", "time"),
    "duration": ("duration", "DurationMs"),
    "success": ("success", "Success"),
    "properties": ("customDimensions", "Properties"),
    "measurements": ("customMeasurements", "Measurements"),
    "service": ("cloud_RoleName", "AppRoleName"),
    "message": ("message", "Message", "outerMessage", "OuterMessage"),
    "exception": ("outerType", "OuterType", "ExceptionType"),
}
COLUMNS = [name for names in _FIELDS.values() for name in names]


SIGNATURES = ["operation_Id operation_ParentId", "OperationId ParentId", "operation_Id id"]


def read_row(row: Record) -> list[SpanOrSkip]:
    return read_each(_span, [{field: first_of(row, *names) for field, names in _FIELDS.items()}])


def read_envelope(envelope: Record) -> list[SpanOrSkip]:
    tags = expect_object(envelope.get("tags"))
    item = expect_object(expect_object(envelope["data"]).get("baseData")) | {
        "trace": tags.get("ai.operation.id"),
        "parent": tags.get("ai.operation.parentId"),
        "service": tags.get("ai.cloud.role"),
        "time": envelope.get("time"),
    }
    for exception in expect_objects(item.get("exceptions"))[:1]:
        item |= {"exception": exception.get("typeName"), "message": exception.get("message")}
    return read_each(_span, [item])


def _span(item: Record) -> Span:
    if not item["trace"]:
        raise BadRecordError("Application Insights telemetry that belongs to no trace")
    trace_id = required_id(item["trace"], TRACE_DIGITS)
    # The service fills in the trace's id as the parent of a root.
    parent_id = "" if item["parent"] == item["trace"] else id_of(item["parent"], SPAN_DIGITS)
    start = time_of(item["time"])
    attributes = expect_object(cell_value(item.get("properties")))
    attributes = attributes | expect_object(cell_value(item.get("measurements")))
    if not item.get("id"):
        if item.get("exception"):
            events = exception_events(start, item["exception"], item.get("message"), None)
        else:
            events = (Event(as_text(first_of(item, "name", "message")), start, attributes),)
        return Span(trace_id, "", parent_id, events=events)
    return Span(
        trace_id=trace_id,
        span_id=required_id(item["id"], SPAN_DIGITS),
        parent_id=parent_id,
        name=as_text(item.get("name")),
        start_ns=start,
        end_ns=_end(start, item.get("duration")),
        error_status=as_text(item.get("success")).lower() in ("false", "0"),
        attributes=attributes,
        resource=without_empty({"service.name": item["service"]}),
    )


def _end(start: int, duration: Any) -> int:
    if not start or duration is None:
        return 0
    length = duration_of(duration)
    return nanoseconds(start + (nanoseconds(duration, MILLISECOND) if length is None else length))

"""Zipkin v2. The client's and the server's half of a call come out as records of one span."""

from spanpin.formats.containers.ids import SPAN_DIGITS, TRACE_DIGITS, id_of, required_id
from spanpin.formats.containers.records import (
    ERROR_CODES,
    SPAN_KINDS,
    BadRecordError,
    Record,
    SpanOrSkip,
    cell_value,
    expect_object,
    expect_objects,
    expect_scalar,
    read_each,
)
from spanpin.formats.containers.times import MICROSECOND, nanoseconds
from spanpin.spans import Event, Span
from spanpin.values import as_text


def read(record: Record) -> list[SpanOrSkip]:
    return read_each(_span, [record])


def _span(record: Record) -> Span:
    if "binaryAnnotations" in record:  # its tags and errors would be lost
        raise BadRecordError("a span of Zipkin v1; fetch it from /api/v2")
    tags = dict(expect_object(record.get("tags")))
    failed = expect_scalar(tags.pop("otel.status_code", None)) in ERROR_CODES or "error" in tags
    message = as_text(tags.pop("error", ""))
    if kind := SPAN_KINDS.get(expect_scalar(record.get("kind"))):
        tags["span.kind"] = kind
    if peer := expect_object(record.get("remoteEndpoint")).get("serviceName"):
        tags.setdefault("peer.service", peer)
    service = expect_object(record.get("localEndpoint")).get("serviceName")
    start = nanoseconds(record.get("timestamp"), MICROSECOND)
    duration = record.get("duration")
    end = nanoseconds(start + nanoseconds(duration, MICROSECOND)) if start and duration else 0
    return Span(
        trace_id=required_id(record["traceId"], TRACE_DIGITS),
        span_id=required_id(record["id"], SPAN_DIGITS),
        parent_id=id_of(record.get("parentId"), SPAN_DIGITS),
        name=as_text(record.get("name")),
        start_ns=start,
        end_ns=end,
        error_status=failed,
        status_message=message,
        attributes=tags,
        resource={"service.name": service} if service else {},
        events=tuple(map(_event, expect_objects(record.get("annotations")))),
    )


def _event(annotation: Record) -> Event:
    """Read an annotation. Exporters write `{"name": {…}}`, `"name": {…}` or `name: {…}`."""
    text = as_text(annotation.get("value"))
    time = nanoseconds(annotation.get("timestamp"), MICROSECOND)
    member = text[1:-1] if text.startswith("{") else text
    name, brace, rest = member.partition("{")
    attributes = cell_value(brace + rest) if name else None
    if isinstance(attributes, dict):
        return Event(name.strip('": '), time, attributes)
    return Event(text, time)

"""Zipkin v2. The client's and the server's half of a call come out as records of one span."""

from collections.abc import Iterator

from spanpin.formats.normalising import (
    ERROR_CODES,
    SPAN_DIGITS,
    SPAN_KINDS,
    TRACE_DIGITS,
    Found,
    Record,
    each,
    filled,
    id_of,
    nanoseconds,
    required_id,
    structured,
    text_of,
)
from spanpin.spans import Event, Span

_MICROS = 1000


def read(record: Record) -> Iterator[Found]:
    return each(_span, [record])


def _span(record: Record) -> Span:
    tags = {**(record.get("tags") or {})}
    failed = tags.pop("otel.status_code", None) in ERROR_CODES or "error" in tags
    message = text_of(tags.pop("error", ""))
    if kind := SPAN_KINDS.get(record.get("kind")):
        tags["span.kind"] = kind
    if peer := (record.get("remoteEndpoint") or {}).get("serviceName"):
        tags.setdefault("peer.service", peer)
    start = nanoseconds(record.get("timestamp"), _MICROS)
    duration = record.get("duration")
    return Span(
        required_id(record["traceId"], TRACE_DIGITS),
        required_id(record["id"], SPAN_DIGITS),
        id_of(record.get("parentId"), SPAN_DIGITS),
        text_of(record.get("name")),
        start,
        nanoseconds(start + nanoseconds(duration, _MICROS)) if start and duration else 0,
        failed,
        message,
        tags,
        filled({"service.name": (record.get("localEndpoint") or {}).get("serviceName")}),
        tuple(map(_event, record.get("annotations") or ())),
    )


def _event(annotation: Record) -> Event:
    """OpenTelemetry's exporters write `{"name": {…}}`, `"name": {…}` or `name: {…}`."""
    text = text_of(annotation.get("value"))
    time = nanoseconds(annotation.get("timestamp"), _MICROS)
    wrapped = text.startswith("{")
    name, brace, rest = (text[1:-1] if wrapped else text).partition("{")
    if name and isinstance(attributes := structured(brace + rest), dict):
        return Event(name.strip('": '), time, attributes)
    return Event(text, time)

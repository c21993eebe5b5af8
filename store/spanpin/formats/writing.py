"""Write spans as OTLP/JSON."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

import msgspec

from spanpin.spans import Attributes, Span

_STATUS_CODE_ERROR = 2


def otlp_line(spans: Iterable[Span]) -> str:
    """One export request that holds the spans, as a line of JSON."""
    groups = [
        {
            "resource": {"attributes": _pairs(resource)},
            "scopeSpans": [{"spans": [*map(_span, members)]}],
        }
        for resource, members in groupby(spans, key=lambda span: span.resource)
    ]
    return msgspec.json.encode({"resourceSpans": groups}).decode() + "\n"


def _span(span: Span) -> dict[str, Any]:
    return {
        "traceId": span.trace_id,
        "spanId": span.span_id,
        "parentSpanId": span.parent_id,
        "name": span.name,
        "startTimeUnixNano": str(span.start_ns),
        "endTimeUnixNano": str(span.end_ns),
        "attributes": _pairs(span.attributes),
        "events": [
            {"name": e.name, "timeUnixNano": str(e.time_ns), "attributes": _pairs(e.attributes)}
            for e in span.events
        ],
        "status": {"code": _STATUS_CODE_ERROR, "message": span.status_message}
        if span.error_status
        else {},
    }


def _pairs(attributes: Attributes) -> list[dict[str, Any]]:
    return [{"key": key, "value": _value(value)} for key, value in attributes.items()]


def _value(value: Any) -> dict[str, Any]:
    match value:
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": value}
        case list():
            return {"arrayValue": {"values": [_value(item) for item in value]}}
    return {"stringValue": value if isinstance(value, str) else msgspec.json.encode(value).decode()}

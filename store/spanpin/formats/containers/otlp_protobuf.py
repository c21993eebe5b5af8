"""OTLP protobuf. Importing this module loads the protobuf runtime."""

import base64
import math
from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1 import trace_pb2

from spanpin.formats.framing.protobuf_framing import field_at
from spanpin.formats.normalising import ERROR_CODES, MAX_NS, SPAN_KINDS, Found
from spanpin.spans import Attributes, Event, Span

_NOT_SPANS = "protobuf records that are damaged, or logs or metrics and not spans"
_CUT_OFF = "the protobuf message is cut off or damaged"
_RESOURCE, _SCOPE_SPANS, _SPANS = 1, 2, 2
_NO_ID = bytes(8)


def read(message: bytes) -> Iterator[Found]:
    """The levels above the spans are walked by hand, so that a bad span costs no other."""
    faults: set[str] = set()
    for _, group in _fields(message, faults):
        fields = list(_fields(group, faults))
        try:
            encoded = b"".join(content for number, content in fields if number == _RESOURCE)
            resource = _attributes(Resource.FromString(encoded).attributes)
        except DecodeError:
            resource = {}
            faults.add(_CUT_OFF)
        for scope in (content for number, content in fields if number == _SCOPE_SPANS):
            for number, content in _fields(scope, faults, whole=True):
                if number == _SPANS:
                    yield _span(content, resource)
    yield from faults


def _fields(message: bytes, faults: set[str], whole: bool = False) -> Iterator[tuple[int, bytes]]:
    position = 0
    while field := field_at(message, position):
        number, start, position = field
        if not whole or position <= len(message):
            yield number, message[start:position]
    if position != len(message):
        faults.add(_CUT_OFF)


def _span(encoded: bytes, resource: Attributes) -> Found:
    try:
        span = trace_pb2.Span.FromString(encoded)
    except DecodeError:
        return _NOT_SPANS
    trace_id, span_id, parent_id = span.trace_id, span.span_id, span.parent_span_id
    if len(trace_id) != 16 or len(span_id) != 8:
        return _NOT_SPANS
    start, end = span.start_time_unix_nano, span.end_time_unix_nano
    if start > MAX_NS or end > MAX_NS:
        return f"the time {max(start, end)} is out of range"
    attributes = _attributes(span.attributes)
    if span.kind in SPAN_KINDS:
        attributes.setdefault("span.kind", SPAN_KINDS[span.kind])
    status, events = span.status, span.events
    return Span(
        trace_id.hex(),
        span_id.hex(),
        "" if parent_id == _NO_ID else parent_id.hex(),
        span.name,
        start,
        end,
        status.code in ERROR_CODES,
        status.message,
        attributes,
        resource,
        tuple(map(_event, events[:])) if events else (),
    )


def _event(event: trace_pb2.Span.Event) -> Event:
    time = event.time_unix_nano
    return Event(event.name, time if time <= MAX_NS else 0, _attributes(event.attributes))


def _attributes(pairs: Any) -> Attributes:
    # A slice is made in C, where iterating asks for one element at a time.
    listed: Iterable[KeyValue] = pairs[:]
    return {
        pair.key: (value := pair.value).string_value or value.int_value or _plain(value)
        for pair in listed
    }


def _plain(value: AnyValue) -> Any:
    match kind := value.WhichOneof("value"):
        case "double_value":
            number = value.double_value
            return number if math.isfinite(number) else str(number)
        case "array_value":
            return [item.string_value or _plain(item) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case "bytes_value":
            return base64.b64encode(value.bytes_value).decode()
    return getattr(value, kind) if kind else None

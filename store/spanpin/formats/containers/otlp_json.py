"""OTLP/JSON as exporters write it, decoded straight into types. This is the hot path.

A document that does not fit these types goes to `otlp`, which takes it span by span.
"""

import re
from sys import intern
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from spanpin.formats.containers.ids import SPAN_DIGITS, TRACE_DIGITS, id_of, required_id
from spanpin.formats.containers.otlp_logs import as_event, bundled
from spanpin.formats.containers.records import (
    ERROR_CODES,
    SPAN_KINDS,
    BadRecordError,
    SpanOrSkip,
)
from spanpin.formats.containers.times import MAX_NS
from spanpin.spans import DROPPED_ATTRIBUTES, Attributes, Event, Span

_Time = Annotated[int, Meta(ge=0, le=MAX_NS)]
_Int64 = Annotated[int, Meta(ge=-MAX_NS - 1, le=MAX_NS)]
_MAX_DEPTH = 20


class _Value(Struct, gc=False, rename="camel", forbid_unknown_fields=True):
    string_value: str | None = None
    int_value: _Int64 | None = None
    double_value: Annotated[float, Meta(ge=-1.7e308, le=1.7e308)] | None = None
    bool_value: bool | None = None
    array_value: "_Array | None" = None
    kvlist_value: "_Pairs | None" = None
    bytes_value: str | None = None


class _Pair(Struct, gc=False):
    key: str
    value: _Value


class _Array(Struct, gc=False):
    values: tuple[_Value, ...] = ()


class _Pairs(Struct, gc=False):
    values: tuple[_Pair, ...] = ()


class _Status(Struct, gc=False, frozen=True):
    code: int | str = 0
    message: str = ""


class _Event(Struct, gc=False, rename="camel"):
    time_unix_nano: _Time
    name: str = ""
    attributes: tuple[_Pair, ...] = ()


class _Span(Struct, gc=False, rename="camel"):
    trace_id: str
    span_id: str
    parent_span_id: str = ""
    name: str = ""
    kind: int | str = 0
    start: _Time = field(default=0, name="startTimeUnixNano")
    end: _Time = field(default=0, name="endTimeUnixNano")
    attributes: list[_Pair] = []  # a tuple takes longer to decode
    events: tuple[_Event, ...] = ()
    status: _Status = _Status()
    dropped_attributes_count: _Int64 = 0


class _Scope(Struct, gc=False):
    spans: tuple[_Span, ...] = ()


class _Resource(Struct, gc=False, frozen=True):
    attributes: tuple[_Pair, ...] = ()


class _ResourceSpans(Struct, gc=False, rename="camel", forbid_unknown_fields=True):
    resource: _Resource = _Resource()
    scope_spans: tuple[_Scope, ...] = ()
    instrumentation_library_spans: tuple[_Scope, ...] = ()
    schema_url: str = ""


class _Log(Struct, gc=False, rename="camel", forbid_unknown_fields=True):
    trace_id: str = ""
    span_id: str = ""
    event_name: str = ""
    time_unix_nano: _Time = 0
    observed_time_unix_nano: _Time = 0
    severity_text: str = ""
    severity_number: int | str = 0
    body: _Value | None = None
    attributes: tuple[_Pair, ...] = ()
    dropped_attributes_count: int = 0
    flags: int = 0


class _ScopeLogs(Struct, gc=False, rename="camel"):
    log_records: tuple[_Log, ...]


class _ResourceLogs(Struct, gc=False, rename="camel"):
    scope_logs: tuple[_ScopeLogs, ...]


class _Request(Struct, gc=False, rename="camel", forbid_unknown_fields=True):
    resource_spans: tuple[_ResourceSpans, ...] = ()
    batches: tuple[_ResourceSpans, ...] = ()
    resource_logs: tuple[_ResourceLogs, ...] = ()
    result: "_Request | None" = None
    trace: "_Request | None" = None


_decode = msgspec.json.Decoder(_Request | tuple[_Request, ...], strict=False).decode
_STARTS_LIKE_OTLP = re.compile(
    rb'[\s\[{]*(?:"(?:result|trace)"\s*:\s*\{\s*)?"(?:resourceSpans|resourceLogs|batches)"'
)
_SNAKE_CASE = re.compile(rb'[\s\[{]*"resource_spans"')
# Only a key can end in `":`, since a quote within a string is escaped. OTLP's keys are all its own.
_KEY_ENDINGS = {
    b'_value":': b'Value":',
    b'_spans":': b'Spans":',
    b'_span_id":': b'SpanId":',
    b'_id":': b'Id":',
    b'_time_unix_nano":': b'TimeUnixNano":',
    b'_unix_nano":': b'UnixNano":',
    b'_attributes_count":': b'AttributesCount":',
    b'_url":': b'Url":',
}
_LOWER_HEX = b"0123456789abcdef"


def read_typed(document: bytes) -> list[SpanOrSkip] | None:
    """The spans and log records of a well-formed OTLP document. None for any other JSON."""
    if _SNAKE_CASE.match(document):
        for ending, camel in _KEY_ENDINGS.items():
            document = document.replace(ending, camel)
    if not _STARTS_LIKE_OTLP.match(document):
        return None
    spans: list[Span] = []
    logs: list[Span] = []
    try:
        decoded = _decode(document)
        envelopes = decoded if isinstance(decoded, tuple) else (decoded,)
        for outer in envelopes:
            request = outer.result or outer.trace or outer
            for group in request.resource_spans + request.batches:
                resource = _attributes(group.resource.attributes)
                for scope in group.scope_spans + group.instrumentation_library_spans:
                    spans += _spans(scope.spans, resource)
            for logged in request.resource_logs:
                logs += [_log(record) for each in logged.scope_logs for record in each.log_records]
        _normalise_ids(spans)
    except (msgspec.DecodeError, UnicodeError, RecursionError, BadRecordError):
        return None
    return [*spans, *bundled(logs)]


def _spans(records: tuple[_Span, ...], resource: Attributes) -> list[Span]:
    spans = []
    for record in records:
        attributes = {}
        for pair in record.attributes:  # `_attributes`, inlined for speed
            value = pair.value
            attributes[intern(pair.key)] = (
                value.string_value or value.int_value or _unwrapped(value)
            )
        if record.kind in SPAN_KINDS:
            attributes.setdefault("span.kind", SPAN_KINDS[record.kind])
        if record.dropped_attributes_count:
            attributes[DROPPED_ATTRIBUTES] = record.dropped_attributes_count
        status = record.status
        spans.append(  # by position, which is faster than by keyword
            Span(
                record.trace_id,
                record.span_id,
                record.parent_span_id,
                record.name,
                record.start,
                record.end,
                status.code in ERROR_CODES,
                status.message,
                attributes,
                resource,
                tuple(map(_event, record.events)) if record.events else (),
            )
        )
    return spans


def _log(record: _Log) -> Span:
    event = as_event(
        name=record.event_name,
        time_ns=record.time_unix_nano or record.observed_time_unix_nano,
        severity=record.severity_text,
        body=_unwrapped(record.body) if record.body else None,
        attributes=_attributes(record.attributes),
    )
    trace_id, span_id = id_of(record.trace_id, TRACE_DIGITS), id_of(record.span_id, SPAN_DIGITS)
    return Span(trace_id, "", span_id, events=(event,))


def _event(event: _Event) -> Event:
    return Event(event.name, event.time_unix_nano, _attributes(event.attributes))


def _attributes(pairs: tuple[_Pair, ...], depth: int = 0) -> Attributes:
    return {pair.key: pair.value.string_value or _unwrapped(pair.value, depth) for pair in pairs}


def _unwrapped(value: _Value, depth: int = 0) -> Any:
    if value.double_value is not None:
        return value.double_value
    if value.string_value is not None:
        return value.string_value
    if value.int_value is not None:
        return value.int_value
    if value.bool_value is not None:
        return value.bool_value
    if depth > _MAX_DEPTH:
        raise RecursionError
    if value.array_value:
        return [
            item.string_value or _unwrapped(item, depth + 1) for item in value.array_value.values
        ]
    if value.kvlist_value:
        return _attributes(value.kvlist_value.values, depth + 1)
    return value.bytes_value


def _normalise_ids(spans: list[Span]) -> None:
    """Make ids lower-case hex. Nearly all are already, so one test over all of them comes first."""
    ids = " ".join([f"{span.trace_id} {span.span_id} {span.parent_id}" for span in spans])
    spaces = 3 * len(spans) - 1
    all_hex = len(ids.encode().translate(None, _LOWER_HEX)) == spaces
    all_present = all([span.trace_id and span.span_id for span in spans])  # noqa: C419 (faster)
    if all_present and all_hex and "0" * SPAN_DIGITS not in ids:
        return
    for span in spans:
        span.trace_id = required_id(span.trace_id, TRACE_DIGITS)
        span.span_id = required_id(span.span_id, SPAN_DIGITS)
        span.parent_id = id_of(span.parent_id, SPAN_DIGITS)

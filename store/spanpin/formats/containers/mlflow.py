"""MLflow traces of schema 2 and 3: `Trace.to_json()`, or rows of `search_traces()`."""

from collections.abc import Iterator
from typing import Any

from spanpin.formats.containers.cells import nested
from spanpin.formats.containers.span_dump import read_span
from spanpin.formats.normalising import Found, Record, decode_json, each, filled, first
from spanpin.spans import Span

_NO_SPANS = "an MLflow trace without its spans"


def read_trace(trace: Record) -> Iterator[Found]:
    return _read(trace["info"], trace["data"].get("spans"))


def read_row(row: Record) -> Iterator[Found]:
    trace = nested(row.get("trace"))
    if isinstance(trace, dict) and "data" in trace:
        return read_trace(trace)
    return _read(row, nested(row["spans"]))


def _read(info: Record, spans: Any) -> Iterator[Found]:
    if spans is None:
        yield _NO_SPANS
    trace_id = None
    for found in each(_span, spans or ()):
        trace_id = found.trace_id if isinstance(found, Span) else trace_id
        yield found
    if trace_id:  # the spans' own, which `info` spells in another way or does not have
        yield from each(_trace_record, [info], trace_id)


def _span(record: Record) -> Span:
    span = read_span(record)
    span.attributes = {
        key: value for key, text in span.attributes.items() if (value := _decoded(text)) is not None
    }
    return span


def _decoded(text: Any) -> Any:
    try:
        return decode_json(text) if isinstance(text, str) else text
    except (ValueError, RecursionError):
        return text


def _trace_record(info: Record, trace_id: str) -> Span:
    metadata = nested(first(info, "trace_metadata", "request_metadata")) or {}
    labels = {
        "session.id": metadata.get("mlflow.trace.session"),
        "user.id": metadata.get("mlflow.trace.user"),
        "mlflow.traceRequestId": first(info, "trace_id", "request_id"),
        "mlflow.source.git.commit": metadata.get("mlflow.source.git.commit"),
    }
    own = {**metadata, **(nested(info.get("tags")) or {})}
    own = {key: value for key, value in own.items() if not key.startswith("mlflow.")}
    return Span(trace_id, "", attributes=filled(own | labels))

"""MLflow traces of schema 2 and 3: `Trace.to_json()`, or rows of `search_traces()`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from spanpin.formats.containers.records import (
    LONG_REQUEST,
    Record,
    SpanOrSkip,
    cell_value,
    expect_list,
    expect_object,
    read_each,
    without_empty,
)
from spanpin.formats.containers.span_dump import read_span
from spanpin.spans import Span
from spanpin.values import first_of, lenient_json

_REQUEST = "mlflow.spanInputs"
_NO_SPANS = "an MLflow trace without its spans"


def read_trace(trace: Record) -> Iterator[SpanOrSkip]:
    return _read(trace.get("info"), expect_object(trace["data"]).get("spans"))


def read_row(row: Record) -> Iterator[SpanOrSkip]:
    trace = cell_value(row.get("trace"))
    if isinstance(trace, dict) and "data" in trace:
        return read_trace(trace)
    return _read(row, cell_value(row["spans"]))


def _read(info: Any, spans: Any) -> Iterator[SpanOrSkip]:
    if spans is None:
        yield _NO_SPANS
    trace_id = None
    for found in read_each(_span, expect_list(spans)):
        if isinstance(found, Span):
            trace_id = found.trace_id
        yield found
    if trace_id:  # taken from the spans, since `info` spells it differently or lacks it
        yield from read_each(_trace_record, [info], trace_id)


def _span(record: Record) -> Span:
    span = read_span(record)
    kept = span.attributes[_REQUEST] if _stays_text(span.attributes.get(_REQUEST)) else None
    span.attributes = {
        key: value
        for key, text in span.attributes.items()
        if (value := text if text is kept else _from_json(text)) is not None
    }
    return span


def _stays_text(text: Any) -> bool:
    """A long request repeats the history, and most are never decoded."""
    if type(text) is str and len(text) > LONG_REQUEST and text.startswith("{"):
        with suppress(ValueError, RecursionError):  # such as for NaN, which only Python writes
            return bool(msgspec.json.decode(text, type=msgspec.Raw))
    return False


def _from_json(text: Any) -> Any:
    """MLflow writes every attribute as JSON, even a number or null."""
    try:
        return lenient_json(text) if isinstance(text, str) else text
    except (ValueError, RecursionError):
        return text


def _trace_record(info: Record, trace_id: str) -> Span:
    metadata = expect_object(cell_value(first_of(info, "trace_metadata", "request_metadata")))
    labels = {
        "session.id": metadata.get("mlflow.trace.session"),
        "user.id": metadata.get("mlflow.trace.user"),
        "mlflow.traceRequestId": first_of(info, "trace_id", "request_id"),
        "mlflow.source.git.commit": metadata.get("mlflow.source.git.commit"),
    }
    tags = metadata | expect_object(cell_value(info.get("tags")))
    user_tags = {key: value for key, value in tags.items() if not key.startswith("mlflow.")}
    return Span(trace_id, "", attributes=without_empty(user_tags | labels))

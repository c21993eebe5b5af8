"""What `export()` gives for the OpenAI Agents SDK's traces and spans."""

from spanpin.formats.containers.ids import SPAN_DIGITS, TRACE_DIGITS, id_of, required_id
from spanpin.formats.containers.records import (
    Record,
    SpanOrSkip,
    expect_object,
    flattened,
    long_as_text,
    read_each,
    without_empty,
)
from spanpin.formats.containers.times import time_of
from spanpin.spans import Span
from spanpin.values import as_text, dig


def read_trace(record: Record) -> list[SpanOrSkip]:
    return read_each(_trace_record, [record])


def read_span(record: Record) -> list[SpanOrSkip]:
    return read_each(_span, [record])


def _trace_record(trace: Record) -> Span:
    attributes = flattened(expect_object(trace.get("metadata"))) | without_empty(
        {"session.id": trace.get("group_id"), "openai_agents.workflow": trace["workflow_name"]}
    )
    return Span(required_id(trace.get("id"), TRACE_DIGITS), "", attributes=attributes)


def _span(span: Record) -> Span:
    data = expect_object(span["span_data"])
    inner = data.get("data")
    if isinstance(inner, dict) and "sdk_span_type" in inner:  # tasks and turns
        data = {**inner, "type": inner["sdk_span_type"]}
    name = data.get("name") or data.get("type")
    if data.get("type") == "handoff":
        name = f"handoff to {data.get('to_agent')}"
    if data.get("type") == "generation":
        data = data | {"input": long_as_text(data.get("input"))}
    error = expect_object(span.get("error"))
    return Span(
        trace_id=required_id(span["trace_id"], TRACE_DIGITS),
        span_id=required_id(span.get("id") or span.get("span_id"), SPAN_DIGITS),
        parent_id=id_of(span.get("parent_id"), SPAN_DIGITS),
        name=as_text(name),
        start_ns=time_of(span.get("started_at")),
        end_ns=time_of(span.get("ended_at")),
        error_status=bool(error),
        status_message=_message(error) if error else "",
        attributes={f"openai_agents.{key}": v for key, v in data.items() if v or v == 0},
    )


def _message(error: Record) -> str:
    parts = (error.get("message"), dig(error, "data", "error"))
    return ": ".join(as_text(part) for part in parts if part)

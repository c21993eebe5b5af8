"""What `export()` gives for the OpenAI Agents SDK's traces and spans."""

from collections.abc import Iterator

from spanpin.formats.normalising import (
    SPAN_DIGITS,
    TRACE_DIGITS,
    Found,
    Record,
    each,
    filled,
    flattened,
    id_of,
    required_id,
    text_of,
    time_of,
)
from spanpin.spans import Span


def read_trace(record: Record) -> Iterator[Found]:
    return each(_trace_record, [record])


def read_span(record: Record) -> Iterator[Found]:
    return each(_span, [record])


def _trace_record(trace: Record) -> Span:
    attributes = flattened(trace.get("metadata") or {}) | filled(
        {"session.id": trace.get("group_id"), "openai_agents.workflow": trace["workflow_name"]}
    )
    return Span(required_id(trace["id"], TRACE_DIGITS), "", attributes=attributes)


def _span(span: Record) -> Span:
    data = {**span["span_data"]}
    if isinstance(inner := data.get("data"), dict) and "sdk_span_type" in inner:  # tasks and turns
        data = {**inner, "type": inner["sdk_span_type"]}
    name = data.get("name") or data.get("type")
    if data.get("type") == "handoff":
        name = f"handoff to {data.get('to_agent')}"
    error = span.get("error") or {}
    cause = detail.get("error") if isinstance(detail := error.get("data"), dict) else None
    return Span(
        required_id(span["trace_id"], TRACE_DIGITS),
        required_id(span.get("id") or span["span_id"], SPAN_DIGITS),
        id_of(span.get("parent_id"), SPAN_DIGITS),
        text_of(name),
        time_of(span.get("started_at")),
        time_of(span.get("ended_at")),
        bool(error),
        ": ".join(text_of(part) for part in (error.get("message"), cause) if part),
        filled({f"openai_agents.{key}": value for key, value in data.items()}),
    )

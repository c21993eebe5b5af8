"""Datadog's LLM Observability spans: from its export API, or as `ddtrace` sends them."""

from typing import Any

from spanpin.formats.containers import gen_ai
from spanpin.formats.containers.ids import SPAN_DIGITS, TRACE_DIGITS, id_of, required_id
from spanpin.formats.containers.records import (
    Record,
    SpanOrSkip,
    expect_list,
    expect_object,
    expect_objects,
    is_failure,
    read_each,
    without_empty,
)
from spanpin.formats.containers.times import nanoseconds
from spanpin.spans import Span
from spanpin.values import as_text, dig, first_of

_TAGS = {"service": "service.name", "version": "service.version", "session_id": "session.id"}


def read(span: Record) -> list[SpanOrSkip]:
    return read_each(_span, [span])


def _span(record: Record) -> Span:
    span = record | expect_object(record.get("meta"))  # the export API has no `meta` in between
    parent = None if span.get("parent_id") == "undefined" else span.get("parent_id")
    kind = first_of(span, "span_kind", "span.kind", "kind") or dig(span, "span", "kind")
    attributes = gen_ai.operation_attributes(
        kind, _content(span.get("input")), _content(span.get("output")), is_root=not parent
    )
    for tag in expect_list(span.get("tags")):
        name, _, value = as_text(tag).partition(":")
        if value:
            attributes[_TAGS.get(name) or f"datadog.{name}"] = value
    metrics, tools = expect_object(span.get("metrics")), span.get("tool_definitions")
    # The total tells that the cache counts, though named as Anthropic's, are within the input.
    attributes |= gen_ai.count_attributes({"total_tokens": 0} | metrics) | without_empty(
        {
            gen_ai.COST: metrics.get("total_cost"),
            gen_ai.MODEL: span.get("model_name"),
            gen_ai.PROVIDER: span.get("model_provider"),
            gen_ai.TOOLS: [
                _renamed(tool, "schema", "parameters") for tool in expect_objects(tools)
            ],
            "session.id": span.get("session_id"),
            "metadata": span.get("metadata"),
        }
    )
    start = nanoseconds(span["start_ns"])
    end = nanoseconds(start + nanoseconds(span["duration"])) if span.get("duration") else 0
    error = expect_object(span.get("error"))
    details = [
        error.get(name) or span.get(f"error.{name}") for name in ("type", "message", "stack")
    ]
    return Span(
        trace_id=required_id(span.get("trace_id"), TRACE_DIGITS),
        span_id=required_id(span["span_id"], SPAN_DIGITS),
        parent_id=id_of(parent, SPAN_DIGITS),
        name=as_text(span.get("name")),
        start_ns=start,
        end_ns=end,
        error_status=is_failure(span.get("status"), attributes),
        attributes=attributes,
        events=gen_ai.exception_events(end, *details),
    )


def _content(side: Any) -> Any:
    fields = expect_object(side)
    messages = [_message(message) for message in expect_objects(fields.get("messages"))]
    return messages or first_of(fields, "value", "documents")


def _message(message: Record) -> Record:
    """A message in OpenAI's shape, with results as Anthropic's parts."""
    calls = [_renamed(call, "tool_id", "id") for call in expect_objects(message.get("tool_calls"))]
    content = message.get("content")
    if results := expect_objects(message.get("tool_results")):
        parts = [_renamed(one, "tool_id", "id") | {"type": "tool_result"} for one in results]
        content = [*parts, {"type": "text", "text": content}]
    fields = {"content": content, "tool_calls": calls, "tool_call_id": message.get("tool_id")}
    return {"role": message.get("role") or ""} | without_empty(fields)


def _renamed(fields: Record, old: str, new: str) -> Record:
    return {new if key == old else key: value for key, value in fields.items()}

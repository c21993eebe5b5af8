"""Sentry's envelopes: transactions with their spans, and spans that are sent on their own."""

from collections.abc import Iterator
from typing import Any

from spanpin.formats.containers.gen_ai import INPUTS, OPERATION, OUTPUTS, TOOLS
from spanpin.formats.containers.ids import SPAN_DIGITS, TRACE_DIGITS, id_of, required_id
from spanpin.formats.containers.records import (
    Record,
    SpanOrSkip,
    expect_list,
    expect_object,
    expect_objects,
    read_each,
    without_empty,
)
from spanpin.formats.containers.times import time_of
from spanpin.spans import Attributes, Span
from spanpin.values import as_text, decoded, dig, first_of

ERROR_EVENT = "a Sentry error event, not a span"
_ENVELOPE_HEADER = {"event_id", "sent_at", "sdk", "trace", "dsn"}
_ITEM_HEADER = {"type", "length", "content_type", "item_count"}
_FINE = (None, "ok", "unknown", "unset")
_STANDARD_KEYS = {
    "gen_ai.request.messages": INPUTS,
    "gen_ai.request.available_tools": TOOLS,
    "gen_ai.tool.input": "gen_ai.tool.call.arguments",
    "gen_ai.tool.output": "gen_ai.tool.call.result",
}


def is_header(keys: frozenset[str]) -> bool:
    """Whether these are the keys of a line that only announces what follows."""
    is_envelope = keys <= _ENVELOPE_HEADER and not keys.isdisjoint(("event_id", "sent_at", "dsn"))
    return is_envelope or ("type" in keys and keys <= _ITEM_HEADER)


def read_header(_header: Record) -> list[SpanOrSkip]:
    return []


def read_transaction(event: Record) -> Iterator[SpanOrSkip]:
    contexts = expect_object(event["contexts"])
    resource = expect_object(dig(contexts, "otel", "resource")) | without_empty(
        {
            "service.version": event.get("release"),
            "deployment.environment": event.get("environment"),
        }
    )
    root = expect_object(contexts.get("trace")) | {
        "description": event.get("transaction") or event.get("title"),
        "start_timestamp": first_of(event, "start_timestamp", "startTimestamp"),
        "timestamp": first_of(event, "timestamp", "endTimestamp"),
    }
    yield from read_each(_span, [root, *expect_list(event.get("spans"))], resource)
    for entry in expect_objects(event.get("entries")):  # as the API returns an event
        if entry.get("type") == "spans":
            yield from read_each(_span, expect_list(entry.get("data")), resource)


def read_span(span: Record) -> list[SpanOrSkip]:
    return read_each(_span, [span], {})


def _span(span: Record, resource: Attributes) -> Span:
    typed = expect_object(span.get("attributes"))
    found = expect_object(span.get("data")) | {key: _plain(value) for key, value in typed.items()}
    attributes = {_STANDARD_KEYS.get(key, key): value for key, value in found.items()}
    operation = as_text(span.get("op") or attributes.get("sentry.op"))
    if operation.startswith("gen_ai."):
        name = attributes.get(OPERATION) or operation.removeprefix("gen_ai.")
        attributes[OPERATION] = "chat" if name == "responses" else name
    if OUTPUTS not in attributes and (answer := _answer(attributes)):
        attributes[OUTPUTS] = answer
    failed = span.get("status") not in _FINE
    return Span(
        trace_id=required_id(span.get("trace_id"), TRACE_DIGITS),
        span_id=required_id(span.get("span_id"), SPAN_DIGITS),
        parent_id=id_of(span.get("parent_span_id"), SPAN_DIGITS),
        name=as_text(first_of(span, "name", "description", "op")),
        start_ns=time_of(span.get("start_timestamp")),
        end_ns=time_of(first_of(span, "end_timestamp", "timestamp")),
        error_status=failed,
        status_message=as_text(span["status"]) if failed else "",
        attributes=attributes,
        resource=resource,
    )


def _plain(value: Any) -> Any:
    return value.get("value") if type(value) is dict else value


def _answer(attributes: Attributes) -> list[Record]:
    """The answer, of which Sentry records text and calls apart."""
    text = attributes.pop("gen_ai.response.text", None)
    calls = attributes.pop("gen_ai.response.tool_calls", None)
    match decoded(text):
        case {"role": _} as message:  # the Python SDK writes OpenAI's, with "None" for each null
            return [{key: value for key, value in message.items() if value != "None"}]
        case [str(), *_] as texts:
            text = "\n".join(map(as_text, texts))
    return [{"role": "assistant", "content": text, "tool_calls": calls}] if text or calls else []

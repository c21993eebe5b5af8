"""Opik's traces and spans: searched through its API, or as its SDK sends them."""

from collections.abc import Iterator

from spanpin.formats.containers import gen_ai
from spanpin.formats.containers.ids import SPAN_DIGITS, TRACE_DIGITS, id_of, required_id
from spanpin.formats.containers.records import (
    Record,
    SpanOrSkip,
    cell_value,
    expect_list,
    expect_object,
    read_each,
    without_empty,
)
from spanpin.formats.containers.times import time_of
from spanpin.spans import Span
from spanpin.values import as_dict, as_text

_NO_TOTALS = {"usage": None, "total_estimated_cost": None}
_ERROR_FIELDS = ("exception_type", "message", "traceback")


def read_span(span: Record) -> list[SpanOrSkip]:
    return read_each(_span, [span])


def read_trace(trace: Record) -> Iterator[SpanOrSkip]:
    """A trace is no span's parent. It becomes a span only if it failed before it had one."""
    yield from read_each(_trace_record, [trace])
    if trace.get("error_info") and trace.get("span_count") == 0:
        yield from read_each(_span, [trace | {"trace_id": trace["id"]} | _NO_TOTALS])
    yield from read_each(_span, expect_list(cell_value(trace.get("spans"))))


def _trace_record(trace: Record) -> Span:
    labels = {gen_ai.CONVERSATION: trace.get("thread_id"), "opik.tags": trace.get("tags")}
    labels |= {gen_ai.INPUTS: trace.get("input"), gen_ai.OUTPUTS: trace.get("output")}
    if error := expect_object(cell_value(trace.get("error_info"))):
        labels |= {"run.status": "failed", "opik.error_info": error}
    return Span(required_id(trace["id"], TRACE_DIGITS), "", attributes=without_empty(labels))


def _span(span: Record) -> Span:
    kind, parent = span.get("type"), span.get("parent_span_id")
    attributes = gen_ai.operation_attributes(
        kind, span.get("input"), span.get("output"), is_root=not parent
    )
    metadata = as_dict(span.get("metadata"))
    fields = {gen_ai.MODEL: span.get("model"), gen_ai.PROVIDER: span.get("provider")}
    fields |= {gen_ai.TOOLS: metadata.get("tools"), "metadata": metadata}
    fields |= gen_ai.usage_attributes(span.get("usage"))
    fields[gen_ai.COST] = span.get("total_estimated_cost") or None
    error = expect_object(cell_value(span.get("error_info")))
    end = time_of(span.get("end_time"))
    return Span(
        trace_id=required_id(span.get("trace_id"), TRACE_DIGITS),
        span_id=required_id(span.get("id"), SPAN_DIGITS),
        parent_id=id_of(parent, SPAN_DIGITS),
        name=as_text(span.get("name")),
        start_ns=time_of(span.get("start_time")),
        end_ns=end,
        error_status=bool(error),
        attributes=attributes | without_empty(fields),
        events=gen_ai.exception_events(end, *map(error.get, _ERROR_FIELDS)),
    )

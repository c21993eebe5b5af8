"""LangSmith runs: read back from the API, bulk-exported, or as the SDK posts and patches them."""

from collections.abc import Iterator
from typing import Any

from spanpin.formats.containers.ids import SPAN_DIGITS, TRACE_DIGITS, id_of, required_id
from spanpin.formats.containers.records import (
    HAS_CHILDREN,
    Record,
    SpanOrSkip,
    cell_value,
    expect_list,
    expect_object,
    is_failure,
    long_as_text,
    read_each,
    without_empty,
)
from spanpin.formats.containers.times import time_of
from spanpin.spans import Span
from spanpin.values import as_text, dig

_UUID_LENGTH = 36
_FIELDS = {
    "langsmith.span.tags": "tags",
    "langsmith.trace.session_name": "session_name",
    "langsmith.prompt_tokens": "prompt_tokens",
    "langsmith.completion_tokens": "completion_tokens",
    "langsmith.metadata.thread_id": "thread_id",
    "langsmith.total_cost": "total_cost",
}


def read(record: Record) -> Iterator[SpanOrSkip]:
    """Read a run, and the runs nested under its `child_runs`."""
    if record.get("child_run_ids"):
        yield HAS_CHILDREN
    pending: list[tuple[Any, Span | None]] = [(record, None)]
    while pending:
        run, parent = pending.pop()
        found = read_each(_span, [run], parent)
        yield from found
        children = cell_value(run.get("child_runs")) if isinstance(run, dict) else None
        if isinstance(children, list):
            span = found[0] if isinstance(found[0], Span) else None
            pending += [(child, span) for child in children]


def _ids(run: Record, parent: Span | None) -> tuple[Any, Any, Any]:
    """The ids of the trace, the run and its parent. A run may leave any of them implied."""
    # `dotted_order` is the ancestry: `<time>Z<id>` for each run from the root down.
    parts = as_text(run.get("dotted_order")).split(".")
    ancestry = [part[-_UUID_LENGTH:] for part in parts if part]
    trace_id = run.get("trace_id")
    run_id = run.get("id") or run.get("run_id")
    parent_id = run.get("parent_run_id")
    if not ancestry and (above := expect_list(cell_value(run.get("parent_run_ids")))):
        ancestry = [*above, as_text(run_id)]
    if ancestry:
        trace_id = trace_id or ancestry[0]
        run_id = run_id or ancestry[-1]
    if parent:
        trace_id = trace_id or parent.trace_id
        parent_id = parent_id or parent.span_id
    if not parent_id and len(ancestry) > 1:
        parent_id = ancestry[-2]
    return trace_id or parent_id or run_id, run_id, parent_id


def _span(run: Record, parent: Span | None) -> Span:
    trace_id, run_id, parent_id = _ids(run, parent)
    extra = expect_object(cell_value(run.get("extra")))
    attributes = {key: run[field] for key, field in _FIELDS.items() if field in run}
    # The query API writes kind and status in capitals, and has details under `raw`.
    attributes["langsmith.span.kind"] = kind = as_text(run.get("run_type")).lower()
    if details := run.get("prompt_token_details"):
        attributes["langsmith.prompt_token_details"] = dig(details, "raw") or details
    attributes["langsmith.invocation_params"] = extra.get("invocation_params")
    attributes["langsmith.tool_call_id"] = extra.get("tool_call_id")
    attributes["langsmith.inputs"] = (
        long_as_text(run.get("inputs")) if kind == "llm" else run.get("inputs")
    )
    attributes["langsmith.outputs"] = run.get("outputs")
    attributes = without_empty(attributes)
    metadata = expect_object(extra.get("metadata") or cell_value(run.get("metadata")))
    for key, value in metadata.items():
        attributes[f"langsmith.metadata.{key}"] = value
    error = as_text(run.get("error") or run.get("error_preview"))
    return Span(
        trace_id=required_id(trace_id, TRACE_DIGITS),
        span_id=required_id(run_id, SPAN_DIGITS),
        parent_id=id_of(parent_id, SPAN_DIGITS),
        name=as_text(run.get("name")),
        start_ns=time_of(run.get("start_time")),
        end_ns=time_of(run.get("end_time")),
        error_status=bool(error) or is_failure(run.get("status"), attributes),
        status_message=error,
        attributes=attributes,
    )

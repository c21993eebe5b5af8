"""LangSmith runs: read back from the API, bulk-exported, or as the SDK posts and patches them."""

from collections.abc import Iterator
from typing import Any

from spanpin.formats.containers.cells import nested
from spanpin.formats.normalising import (
    SPAN_DIGITS,
    TRACE_DIGITS,
    Found,
    Record,
    each,
    filled,
    id_of,
    required_id,
    text_of,
    time_of,
)
from spanpin.spans import Span

_UUID = 36
_FIELDS = {
    "langsmith.span.kind": "run_type",
    "langsmith.span.tags": "tags",
    "langsmith.trace.session_name": "session_name",
    "langsmith.prompt_tokens": "prompt_tokens",
    "langsmith.completion_tokens": "completion_tokens",
    "langsmith.prompt_token_details": "prompt_token_details",
    "langsmith.total_cost": "total_cost",
}


def read(record: Record) -> Iterator[Found]:
    """Children may be nested in their parent, and then need name neither it nor the trace."""
    pending: list[tuple[Any, Span | None]] = [(record, None)]
    while pending:
        run, parent = pending.pop()
        yield (found := next(each(_span, [run], parent)))
        if isinstance(run, dict) and isinstance(children := nested(run.get("child_runs")), list):
            pending += [(child, found if isinstance(found, Span) else None) for child in children]


def _span(run: Record, parent: Span | None) -> Span:
    # `dotted_order` is the ancestry: `<time>Z<id>` for each run from the root down.
    ancestry = [part[-_UUID:] for part in text_of(run.get("dotted_order")).split(".") if part]
    run_id = run.get("id") or run.get("run_id") or (ancestry and ancestry[-1])
    parent_id = run.get("parent_run_id") or (parent and parent.span_id) or "".join(ancestry[-2:-1])
    root = (ancestry and ancestry[0]) or (parent and parent.trace_id) or parent_id or run_id
    extra = nested(run.get("extra")) or {}
    attributes = filled(
        {key: run.get(field) for key, field in _FIELDS.items()}
        | {f"langsmith.{key}": extra.get(key) for key in ("invocation_params", "tool_call_id")}
        | {f"langsmith.{side}": run.get(side) for side in ("inputs", "outputs")}
    )
    for key, value in (extra.get("metadata") or nested(run.get("metadata")) or {}).items():
        attributes[f"langsmith.metadata.{key}"] = value
    error = text_of(run.get("error"))
    return Span(
        required_id(run.get("trace_id") or root, TRACE_DIGITS),
        required_id(run_id, SPAN_DIGITS),
        id_of(parent_id, SPAN_DIGITS),
        text_of(run.get("name")),
        time_of(run.get("start_time")),
        time_of(run.get("end_time")),
        bool(error) or run.get("status") == "error",
        error,
        attributes,
    )

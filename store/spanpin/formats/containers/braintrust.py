"""Braintrust's log rows: fetched from its API, or as its SDK sends and later updates them."""

from spanpin.formats.containers import gen_ai
from spanpin.formats.containers.ids import SPAN_DIGITS, TRACE_DIGITS, id_of, required_id
from spanpin.formats.containers.records import (
    Record,
    SpanOrSkip,
    cell_value,
    expect_list,
    expect_object,
    flattened,
    read_each,
    without_empty,
)
from spanpin.formats.containers.times import time_of
from spanpin.spans import Span
from spanpin.values import as_text, first_of


def read(row: Record) -> list[SpanOrSkip]:
    return read_each(_span, [row])


def _span(row: Record) -> Span:
    about, metrics, metadata = (
        dict(expect_object(cell_value(row.get(key))))
        for key in ("span_attributes", "metrics", "metadata")
    )
    parents = expect_list(cell_value(row.get("span_parents")))
    attributes = gen_ai.operation_attributes(
        about.get("type"), row.get("input"), row.get("output"), is_root=not parents
    )
    if row.get("_is_merge") and "type" not in about:  # an update must not overwrite the kind
        del attributes[gen_ai.OPERATION]
    attributes |= gen_ai.count_attributes(metrics) | without_empty(
        {
            gen_ai.COST: metrics.get("estimated_cost"),
            gen_ai.MODEL: metadata.pop("model", None),
            gen_ai.PROVIDER: metadata.pop("provider", None),
            gen_ai.TOOLS: metadata.pop("tools", None),
            gen_ai.CONVERSATION: first_of(metadata, *gen_ai.CONVERSATION_KEYS),
            "braintrust.tags": row.get("tags"),
        }
    )
    error = as_text(row.get("error"))
    return Span(
        trace_id=required_id(row["root_span_id"], TRACE_DIGITS),
        span_id=required_id(row["span_id"], SPAN_DIGITS),
        parent_id=id_of(parents[0], SPAN_DIGITS) if parents else "",
        name=as_text(about.get("name")),
        start_ns=time_of(metrics.get("start") or row.get("created")),
        end_ns=time_of(metrics.get("end")),
        error_status=bool(error),
        status_message=error.strip().rpartition("\n")[2] if "Traceback (" in error else error,
        attributes=flattened(metadata, "metadata.") | attributes,
    )

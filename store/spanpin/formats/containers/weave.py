"""Weave's calls: exported or queried, or as its SDK sends finished ones."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from spanpin.formats.containers import gen_ai
from spanpin.formats.containers.ids import SPAN_DIGITS, TRACE_DIGITS, id_of, required_id
from spanpin.formats.containers.records import (
    HAS_CHILDREN,
    Record,
    SpanOrSkip,
    cell_value,
    expect_object,
    flattened,
    read_each,
    without_empty,
)
from spanpin.formats.containers.times import time_of
from spanpin.spans import Span
from spanpin.values import as_dict, as_text, dig, total

_OP_NAME = re.compile(r"weave:///.*/op/(.*):[^:]*")
_NOT_GIVEN = re.compile(r"NOT_GIVEN|<[\w.]+ object at 0x\w+>")


def read(call: Record) -> Iterator[SpanOrSkip]:
    yield from read_each(_span, [call])
    counts = as_dict(dig(call, "summary", "status_counts"))
    if (total(*counts.values()) or 0) > 1:
        yield HAS_CHILDREN


def _span(call: Record) -> Span:
    inputs, own = (expect_object(cell_value(call.get(key))) for key in ("inputs", "attributes"))
    inputs = {key: value for key, value in inputs.items() if _was_given(key, value)}
    output, parent = cell_value(call.get("output")), call.get("parent_id")
    answer = output if type(output) is dict else {}
    # Early versions record no kind.
    is_answer = "model" in inputs and ("usage" in answer or "choices" in answer)
    kind = dig(own, "weave", "kind") or ("llm" if is_answer else "")
    attributes = flattened({key: value for key, value in own.items() if key != "weave"})
    attributes |= gen_ai.operation_attributes(kind, inputs, output, is_root=not parent)
    attributes |= without_empty({gen_ai.CONVERSATION: call.get("thread_id")})
    by_model = as_dict(dig(call, "summary", "usage"))
    if kind == "llm":
        attributes |= without_empty({gen_ai.MODEL: answer.get("model") or inputs.get("model")})
        usage = answer.get("usage") or next(iter(by_model.values()), None)
        attributes |= gen_ai.usage_attributes(usage)
    elif not parent:  # the run's total, which counts only if no call is known to be a model's
        counts = Counter[str]()
        for usage in by_model.values():
            counts.update(gen_ai.count_attributes(usage))
        attributes |= counts
    name = as_text(call["op_name"])
    if reference := _OP_NAME.fullmatch(name):
        name = reference[1]
    raised, end = call.get("exception"), time_of(call.get("ended_at"))
    error = as_dict(raised)
    return Span(
        trace_id=required_id(call.get("trace_id"), TRACE_DIGITS),
        span_id=required_id(call.get("id"), SPAN_DIGITS),
        parent_id=id_of(parent, SPAN_DIGITS),
        name=name,
        start_ns=time_of(call.get("started_at")),
        end_ns=end,
        error_status=bool(raised),
        status_message=as_text(error.get("message") or raised),
        attributes=attributes,
        events=gen_ai.exception_events(end, *map(error.get, ("type", "message", "traceback"))),
    )


def _was_given(name: str, value: Any) -> bool:
    """Weave records every parameter of a method, also `self` and those left at their default."""
    return name != "self" and not (type(value) is str and _NOT_GIVEN.fullmatch(value))

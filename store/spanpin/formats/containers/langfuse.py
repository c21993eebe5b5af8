"""Langfuse: the UI's download, the API and its SDKs, and batch exports.

Fields become the attributes that Langfuse's own SDK sends over OTLP, so one dialect reads both.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from spanpin.formats.containers.gen_ai import INPUTS, OUTPUTS
from spanpin.formats.containers.ids import SPAN_DIGITS, TRACE_DIGITS, id_of, required_id
from spanpin.formats.containers.records import (
    Record,
    SpanOrSkip,
    cell_value,
    expect_list,
    expect_object,
    flattened,
    long_as_text,
    read_each,
    without_empty,
)
from spanpin.formats.containers.times import time_of
from spanpin.spans import Attributes, Span
from spanpin.values import as_text, first_of

_PREFIX = "langfuse.observation."
_INPUT = f"{_PREFIX}input"
_LABELS = {
    "session.id": "session_id",
    "user.id": "user_id",
    "langfuse.environment": "environment",
    "langfuse.release": "release",
    "langfuse.version": "version",
}
_OLD_USAGE = {
    "input": ("input_usage", "prompt_tokens", "input_tokens"),
    "output": ("output_usage", "completion_tokens", "output_tokens"),
}
_OLD_USAGE_KEYS = ("usage", *_OLD_USAGE["input"], *_OLD_USAGE["output"])
_ATTRIBUTE_KEYS = {
    "provided_model_name": f"{_PREFIX}model.name",
    "model": f"{_PREFIX}model.name",
    "model_parameters": f"{_PREFIX}model.parameters",
    "prompt_name": f"{_PREFIX}prompt.name",
    "prompt_version": f"{_PREFIX}prompt.version",
    "tool_definitions": f"{_PREFIX}tool_definitions",
} | {field: key for key, field in _LABELS.items()}
"""By the field of an observation. Of two fields for one key, the later wins."""
_OBJECTS = ("model_parameters", "tool_definitions")
COLUMNS = (
    "id", "traceId", "parentObservationId", "type", "name", "startTime", "endTime", "level",
    "statusMessage", "providedModelName", "modelParameters", "usageDetails", "costDetails",
    "totalCost", "promptName", "promptVersion", "toolDefinitions", "sessionId", "userId",
    "inputUsage", "outputUsage", "promptTokens", "completionTokens",
)  # fmt: skip
_FIELD_GROUPS = {
    "basic": ("level",),
    "io": ("input", "output"),
    "model": ("model", "provided_model_name"),
    "usage": ("usage_details", "usage"),
}
"""What the observations API leaves out, unless it is asked for."""
_ONLY_IDS = "a Langfuse trace names its observations but does not hold them; export observations"


def read_trace(record: Record) -> Iterator[SpanOrSkip]:
    trace = record["trace"] if isinstance(record.get("trace"), dict) else record
    observations = cell_value(record.get("observations")) or trace.get("observations")
    if "id" in trace:
        yield from read_each(_trace_record, [trace])
    observations = expect_list(observations)
    if observations and all(isinstance(observation, str) for observation in observations):
        yield _ONLY_IDS
    else:
        yield from read_each(_observation, observations, trace.get("id"))


def read_observation(record: Record) -> Iterator[SpanOrSkip]:
    yield from read_each(_observation, [record], None)
    if record.get("type") == "GENERATION" and (groups := _left_out(tuple(record))):
        yield f"what this Langfuse page leaves out; ask for it with fields={groups}"


@lru_cache(maxsize=256)
def _left_out(keys: tuple[str, ...]) -> str:
    """The groups of fields to ask for, if a row of the observations API lacks any."""
    present = set(_snake_case(keys))
    lacks_any = any(present.isdisjoint(names) for names in _FIELD_GROUPS.values())
    return ",".join((*_FIELD_GROUPS, "metadata")) if lacks_any and "project_id" in present else ""


def _trace_record(record: Record) -> Span:
    trace = _snake_cased(record)
    attributes, resource = _metadata(trace, "langfuse.trace.metadata.")
    # The root's OpenTelemetry attributes are repeated here, and belong to the root alone.
    attributes = {key: value for key, value in attributes.items() if key.startswith("langfuse.")}
    attributes |= without_empty(
        {key: trace.get(field) for key, field in _LABELS.items()}
        | {f"langfuse.trace.{key}": trace.get(key) for key in ("name", "tags")}
        | {INPUTS: trace.get("input"), OUTPUTS: trace.get("output")}
    )
    return Span(
        required_id(trace["id"], TRACE_DIGITS), "", attributes=attributes, resource=resource
    )


def _observation(record: Record, trace_id: Any) -> Span:
    row = _snake_cased(record)
    attributes, resource = _metadata(row, f"{_PREFIX}metadata.")
    kind = as_text(row.get("type")).lower()
    if kind:
        attributes["langfuse.observation.type"] = kind
    for field in filter(row.__contains__, _ATTRIBUTE_KEYS):
        value = cell_value(row[field]) if field in _OBJECTS else row[field]
        if value or value == 0:
            attributes[_ATTRIBUTE_KEYS[field]] = value
    if usage := cell_value(row.get("usage_details")) or _old_usage(row):
        attributes["langfuse.observation.usage_details"] = usage
    cost = cell_value(row.get("cost_details"))
    if not cost and (total := first_of(row, "total_cost", "calculated_total_cost")) is not None:
        cost = without_empty({"total": total})
    if cost:
        attributes["langfuse.observation.cost_details"] = cost
    for side in ("input", "output"):
        if row.get(side) not in (None, ""):
            attributes[_PREFIX + side] = row[side]
    if kind == "generation" and _INPUT in attributes:
        attributes[_INPUT] = long_as_text(attributes[_INPUT])
    start, end = time_of(row.get("start_time")), time_of(row.get("end_time"))
    if not end and kind == "event":
        end = start
    return Span(
        trace_id=required_id(row.get("trace_id") or trace_id, TRACE_DIGITS),
        span_id=required_id(row.get("id"), SPAN_DIGITS),
        parent_id=id_of(row.get("parent_observation_id"), SPAN_DIGITS),
        name=as_text(row.get("name")),
        start_ns=start,
        end_ns=end,
        error_status=as_text(row.get("level")).endswith("ERROR"),
        status_message=as_text(row.get("status_message")),
        attributes=attributes,
        resource=resource,
    )


def _old_usage(row: Record) -> Record:
    """The token counts of an export from before `usage_details`."""
    if row.keys().isdisjoint(_OLD_USAGE_KEYS):
        return {}
    usage = expect_object(cell_value(row.get("usage")))
    if usage.get("unit") not in (None, "TOKENS"):
        return {}
    return without_empty(
        {side: usage.get(side) or first_of(row, *keys) for side, keys in _OLD_USAGE.items()}
    )


def _metadata(row: Record, prefix: str) -> tuple[Attributes, Attributes]:
    """Split metadata into attributes and resource. What came over OTLP gets its own keys back."""
    metadata = cell_value(row.get("metadata"))
    attributes: Attributes = {}
    resource: Attributes = {}
    if not isinstance(metadata, dict):
        return attributes, resource
    for key, value in metadata.items():
        group, dot, name = key.partition(".")
        if group in ("attributes", "resourceAttributes"):
            found = {name: value} if dot else cell_value(value)
            target = attributes if group == "attributes" else resource
            if isinstance(found, dict):
                target.update(found)
        elif group != "scope":
            attributes.update(flattened({key: value}, prefix))
    return attributes, resource


def _snake_cased(record: Record) -> Record:
    return dict(zip(_snake_case(tuple(record)), record.values(), strict=True))


@lru_cache(maxsize=256)
def _snake_case(keys: tuple[str, ...]) -> list[str]:
    return [re.sub("(?=[A-Z])", "_", key).lower() for key in keys]

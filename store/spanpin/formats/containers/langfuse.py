"""Langfuse: the UI's download, the API and its SDKs, and batch exports.

Fields become the attributes that Langfuse's own SDK sends over OTLP, so one dialect reads both.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from spanpin.formats.containers.cells import nested
from spanpin.formats.normalising import (
    SPAN_DIGITS,
    TRACE_DIGITS,
    Found,
    Record,
    each,
    filled,
    first,
    flattened,
    id_of,
    required_id,
    structured,
    text_of,
    time_of,
)
from spanpin.spans import Attributes, Span

_OWN = "langfuse.observation."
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
_ONLY_IDS = "a Langfuse trace names its observations but does not hold them; export observations"


def read_trace(record: Record) -> Iterator[Found]:
    trace = record["trace"] if isinstance(record.get("trace"), dict) else record
    observations = nested(record.get("observations")) or trace.get("observations") or []
    if "id" in trace:
        yield from each(_trace_record, [trace])
    if observations and all(isinstance(observation, str) for observation in observations):
        yield _ONLY_IDS
    else:
        yield from each(_observation, observations, trace.get("id"))


def read_observation(record: Record) -> Iterator[Found]:
    return each(_observation, [record], None)


def _trace_record(record: Record) -> Span:
    trace = _snake_cased(record)
    attributes, resource = _metadata(trace, "langfuse.trace.metadata.")
    # The root's OpenTelemetry attributes are repeated here, and belong to the root alone.
    attributes = {key: value for key, value in attributes.items() if key.startswith("langfuse.")}
    attributes |= filled(
        {key: trace.get(field) for key, field in _LABELS.items()}
        | {"langfuse.trace.name": trace.get("name"), "langfuse.trace.tags": trace.get("tags")}
    )
    return Span(
        required_id(trace["id"], TRACE_DIGITS), "", attributes=attributes, resource=resource
    )


def _observation(record: Record, trace_id: Any) -> Span:
    row = _snake_cased(record)
    attributes, resource = _metadata(row, f"{_OWN}metadata.")
    own = {
        "type": text_of(row.get("type")).lower(),
        "model.name": first(row, "model", "provided_model_name"),
        "model.parameters": nested(row.get("model_parameters")),
        "usage_details": nested(row.get("usage_details")) or _old_usage(row),
        "cost_details": nested(row.get("cost_details"))
        or filled({"total": first(row, "total_cost", "calculated_total_cost")}),
        "prompt.name": row.get("prompt_name"),
        "prompt.version": row.get("prompt_version"),
        "tool_definitions": nested(row.get("tool_definitions")),
    }
    attributes |= filled({_OWN + key: value for key, value in own.items()})
    attributes |= filled({key: row.get(field) for key, field in _LABELS.items()})
    for side in ("input", "output"):
        if row.get(side) not in (None, ""):
            attributes[_OWN + side] = row[side]
    start = time_of(row.get("start_time"))
    return Span(
        required_id(row.get("trace_id") or trace_id, TRACE_DIGITS),
        required_id(row["id"], SPAN_DIGITS),
        id_of(row.get("parent_observation_id"), SPAN_DIGITS),
        text_of(row.get("name")),
        start,
        time_of(row.get("end_time")) or (start if own["type"] == "event" else 0),
        text_of(row.get("level")).endswith("ERROR"),
        text_of(row.get("status_message")),
        attributes,
        resource,
    )


def _old_usage(row: Record) -> Record:
    usage = nested(row.get("usage")) or {}
    if usage.get("unit") not in (None, "TOKENS"):
        return {}
    return filled({side: usage.get(side) or first(row, *keys) for side, keys in _OLD_USAGE.items()})


def _metadata(row: Record, prefix: str) -> tuple[Attributes, Attributes]:
    """The span's attributes and its resource. What came over OTLP gets its own keys back."""
    metadata = nested(row.get("metadata"))
    attributes: Attributes = {}
    resource: Attributes = {}
    for key, value in metadata.items() if isinstance(metadata, dict) else ():
        group, dot, name = key.partition(".")
        if group in ("attributes", "resourceAttributes"):
            found = {name: value} if dot else structured(value)
            target = attributes if group == "attributes" else resource
            target.update(found if isinstance(found, dict) else {})
        elif group != "scope":
            attributes.update(flattened({key: value}, prefix))
    return attributes, resource


def _snake_cased(record: Record) -> Record:
    return dict(zip(_snake_case(tuple(record)), record.values(), strict=True))


@lru_cache(maxsize=256)
def _snake_case(keys: tuple[str, ...]) -> list[str]:
    return [re.sub("(?=[A-Z])", "_", key).lower() for key in keys]

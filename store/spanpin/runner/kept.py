"""Attempts that did not pass, kept as traces that open in the explorer."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from spanpin.cases.history import results_folder
from spanpin.config import Project
from spanpin.conventions.values import as_text
from spanpin.errors import SpanpinError
from spanpin.files import write_atomically
from spanpin.runner.problems import without_keys
from spanpin.runner.target import Play
from spanpin.spans import Attributes, Span

KEPT_PER_CASE = 20
_ERROR = 2


def keep(project: Project, play: Play) -> Path | None:
    """Write the attempt as OTLP JSON, a line a turn. A full disk costs only the trace."""
    if not any(trace.shows_activity for trace in play.traces):
        return None
    folder = results_folder(project) / "attempts" / play.case.id
    path = folder / f"{play.traces[0].root.trace_id[:8]}.jsonl"
    lines = msgspec.json.Encoder().encode_lines(_request(trace.spans) for trace in play.traces)
    try:
        write_atomically(path, without_keys(lines.decode()).encode(), private=True)
    except SpanpinError:
        return None
    with suppress(OSError):  # another run may be clearing the folder too
        newest_first = sorted(folder.glob("*.jsonl"), key=lambda each: -each.stat().st_mtime_ns)
        for stale in newest_first[max(KEPT_PER_CASE, play.case.attempts) :]:
            stale.unlink()
    return path


def _request(spans: Iterable[Span]) -> dict[str, Any]:
    groups = [
        {
            "resource": {"attributes": _pairs(span.resource)},
            "scopeSpans": [{"spans": [_span(span)]}],
        }
        for span in spans
    ]
    return {"resourceSpans": groups}


def _span(span: Span) -> dict[str, Any]:
    return {
        "traceId": span.trace_id,
        "spanId": span.span_id,
        "parentSpanId": span.parent_id,
        "name": span.name,
        "startTimeUnixNano": str(span.start_ns),
        "endTimeUnixNano": str(span.end_ns),
        "attributes": _pairs(span.attributes),
        "events": [
            {"name": e.name, "timeUnixNano": str(e.time_ns), "attributes": _pairs(e.attributes)}
            for e in span.events
        ],
        "status": {"code": _ERROR, "message": span.status_message} if span.error_status else {},
    }


def _pairs(attributes: Attributes) -> list[dict[str, Any]]:
    return [{"key": key, "value": _value(value)} for key, value in attributes.items()]


def _value(value: Any) -> dict[str, Any]:
    match value:
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": value}
        case list():
            return {"arrayValue": {"values": [_value(item) for item in value]}}
    return {"stringValue": as_text(value)}

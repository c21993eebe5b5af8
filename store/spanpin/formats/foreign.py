"""Recognise input that holds no spans without parsing it, and say what it is instead."""

from collections.abc import Iterable, Iterator

from spanpin.formats.chunks import Chunk, fault
from spanpin.formats.limits import SMALL_FILE_BYTES

FOREIGN = "not a trace export in any format that spanpin reads"
EMPTY = "empty: it holds no spans"
LOGS = "a log record that names no span"
PLAIN_LOGS = "log lines, not spans"
"""For lines that tell nothing of a call. It is reported only for a file that holds nothing else."""
METRICS = "OpenTelemetry metrics, not spans"

_ID_KEYS = (
    b"traceid", b"trace_id", b"spanid", b"span_id",
    b"run_type", b"dotted_order", b"observations", b"workflow_name",
    b"operation_id", b"operationid", b"operation.id", b"last_updated_at", b'"children"',
    b'"role', b'"human', b"humanmessage", b"parentuuid", b'"response_item"',
    b'"speaker"', b'"sender"', b'"author"', b'"session_meta"',
)  # fmt: skip
_HEAD_BYTES = 4096


def mentions_spans(text: bytes) -> bool:
    """False only if no container could find a span in this JSON."""
    # The head nearly always decides, which saves lowering the whole text.
    return (
        _has_id_key(text[:_HEAD_BYTES].lower()) or b"trace_id" in text or _has_id_key(text.lower())
    )


def _has_id_key(lowered: bytes) -> bool:
    return any(key in lowered for key in _ID_KEYS)


def without_foreign_stretches(chunks: Iterable[Chunk | None]) -> Iterator[Chunk | None]:
    """Replace each long stretch of JSON without spans by one fault, so that it is never parsed."""
    in_stretch = False
    for chunk in chunks:
        if chunk is None:
            yield None
            continue
        worth_checking = in_stretch or len(chunk.data) > SMALL_FILE_BYTES
        if chunk.syntax != "json" or not worth_checking or mentions_spans(chunk.data):
            in_stretch = False
            yield chunk
        elif not in_stretch and not chunk.data.isspace():
            in_stretch = True
            yield fault(_what_it_is(chunk.data), chunk.line)


def _what_it_is(text: bytes) -> str:
    if b'"resourceLogs"' in text:
        return LOGS
    if b'"resourceMetrics"' in text:
        return METRICS
    return FOREIGN

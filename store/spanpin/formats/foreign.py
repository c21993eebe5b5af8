"""Tell input without spans at a glance, and say what it is."""

from collections.abc import Iterable, Iterator

from spanpin.formats.chunks import Chunk, fault
from spanpin.formats.window import SHORT

FOREIGN = "not a trace export in any format that spanpin reads"
EMPTY = "empty: it holds no spans"
LOGS = "OpenTelemetry logs, not spans"
METRICS = "OpenTelemetry metrics, not spans"

_ID_KEYS = (
    *(b"traceid", b"trace_id", b"spanid", b"span_id"),
    *(b"run_type", b"dotted_order", b"observations", b"workflow_name"),
)
_SIGNS = {b'"resourceLogs"': LOGS, b'"resourceMetrics"': METRICS}


def mentions_spans(text: bytes) -> bool:
    """False only if no container could find a span in this JSON."""
    return any(
        key in lowered for lowered in map(bytes.lower, (text[:4096], text)) for key in _ID_KEYS
    )


def without_foreign_stretches(chunks: Iterable[Chunk | None]) -> Iterator[Chunk | None]:
    """Put one fault in place of a long stretch without spans, which then costs no parsing."""
    stretch = None
    for chunk in chunks:
        suspect = chunk and chunk.syntax == "json" and (stretch or len(chunk.data) > SHORT)
        if chunk and suspect and not mentions_spans(chunk.data):
            if not stretch and not chunk.data.isspace():
                reason = next((_SIGNS[sign] for sign in _SIGNS if sign in chunk.data), FOREIGN)
                yield (stretch := fault(reason, chunk.line))
        else:
            stretch = None if chunk else stretch
            yield chunk

"""Group spans by trace, and merge the records of one span regardless of their order."""

from collections.abc import Iterable

import msgspec

from spanpin.spans import Span


def by_trace(spans: Iterable[Span]) -> dict[str, dict[str, Span]]:
    """Trace id → span id → span."""
    traces: dict[str, dict[str, Span]] = {}
    for span in spans:
        trace = traces.get(span.trace_id)
        if trace is None:
            trace = traces[span.trace_id] = {}
        known = trace.setdefault(span.span_id, span)
        if known is not span and known != span:
            trace[span.span_id] = _merged(known, span)
        # Logfire announces each open span with a stand-in, which the real one makes redundant.
        if span.attributes.get("logfire.span_type") == "pending_span":
            del trace[span.span_id]
    return {trace_id: trace for trace_id, trace in traces.items() if trace}


def _merged(one: Span, other: Span) -> Span:
    """Merge two records of one span. Where they differ, the one that ends later wins."""
    older, newer = sorted((one, other), key=lambda span: (span.end_ns, _canonical(span)))
    events = older.events + tuple(event for event in newer.events if event not in older.events)
    return Span(
        trace_id=newer.trace_id,
        span_id=newer.span_id,
        parent_id=newer.parent_id or older.parent_id,
        name=newer.name or older.name,
        start_ns=min(older.start_ns, newer.start_ns) or older.start_ns or newer.start_ns,
        end_ns=newer.end_ns,
        error_status=older.error_status or newer.error_status,
        status_message=newer.status_message or older.status_message,
        attributes=older.attributes | newer.attributes,
        resource=older.resource | newer.resource,
        events=tuple(sorted(events, key=lambda event: event.time_ns)),
    )


def _canonical(span: Span) -> bytes:
    return msgspec.json.encode(span, order="sorted")

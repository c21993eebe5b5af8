"""Group spans by trace, and merge the records of one span regardless of their order."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter

import msgspec
from msgspec import Struct, structs

from spanpin.conventions.log_events import CLAUDE_CODE_TURN, call_events, read_logs
from spanpin.spans import Event, Skipped, Span
from spanpin.units import counted


class TraceParts(Struct, gc=False):
    spans: dict[str, Span]
    """By span id."""
    records: list[Span]
    """The trace record, and the log records whose span is missing."""


def by_trace(spans: Iterable[Span]) -> dict[str, TraceParts]:
    traces: dict[str, TraceParts] = {}
    logs: dict[tuple[str, str], list[Span]] = {}
    turns = []
    for span in spans:
        # Logfire announces each open span with a stand-in, which the real one makes redundant.
        if span.attributes.get("logfire.span_type") == "pending_span":
            continue
        trace = traces.get(span.trace_id)
        if trace is None:
            trace = traces[span.trace_id] = TraceParts({}, [])
        if span.span_id:
            known = trace.spans.setdefault(span.span_id, span)
            if known is not span and known != span:
                trace.spans[span.span_id] = _merged(known, span)
            if span.name == CLAUDE_CODE_TURN:
                turns.append(span)
        elif span.parent_id:
            logs.setdefault((span.trace_id, span.parent_id), []).append(span)
        else:
            trace.records = [_merged(trace.records[0], span) if trace.records else span]
    for (trace_id, span_id), bundles in logs.items():
        _join_logs(traces[trace_id], span_id, bundles)
    for turn in turns:
        _hand_down_events(traces[turn.trace_id].spans, turn.span_id)
    return traces


def _join_logs(trace: TraceParts, span_id: str, bundles: list[Span]) -> None:
    span = trace.spans.get(span_id)
    if span is None:
        events = _united(bundle.events for bundle in bundles)
        trace.records.append(structs.replace(bundles[0], events=events))
        return
    attributes, sequences = dict(span.attributes), [list(span.events)]
    for bundle in bundles:
        restored, added = read_logs(span, bundle.events)
        attributes |= {key: value for key, value in restored.items() if key not in attributes}
        sequences.append(added)
    trace.spans[span_id] = structs.replace(span, attributes=attributes, events=_united(sequences))


def _hand_down_events(spans: dict[str, Span], turn_id: str) -> None:
    for span_id, events in call_events(spans[turn_id], spans.values()).items():
        own = () if span_id == turn_id else spans[span_id].events
        spans[span_id] = structs.replace(spans[span_id], events=_united([own, events]))


def _merged(one: Span, other: Span) -> Span:
    """Merge two records of one span. Where they differ, the one that ends later wins."""
    older, newer = sorted((one, other), key=lambda span: (span.end_ns, _canonical(span)))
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
        events=_united([older.events, newer.events]),
    )


def with_reloaded(stored: list[Span], arriving: list[Span]) -> list[Span]:
    """Both sets of spans. Where one arrives again from a changed export, its new record wins."""
    if not stored:
        return arriving
    older = {(span.trace_id, span.span_id): span for span in stored if not span.is_log_bundle}
    spans = [span for span in stored if span.is_log_bundle]
    for span in arriving:
        old = None if span.is_log_bundle else older.get((span.trace_id, span.span_id))
        if old and (span.end_ns or not old.end_ns):
            del older[span.trace_id, span.span_id]
            # The old record may have more, such as the log records of another file.
            names = {event.name for event in span.events}
            others = [event for event in old.events if event.name not in names]
            span = structs.replace(
                span,
                parent_id=span.parent_id or old.parent_id,
                name=span.name or old.name,
                start_ns=span.start_ns or old.start_ns,
                attributes=old.attributes | span.attributes,
                resource=old.resource | span.resource,
                events=_united([others, span.events]),
            )
        spans.append(span)
    return [*older.values(), *spans]


def _united(sequences: Iterable[Sequence[Event]]) -> tuple[Event, ...]:
    """The events by time, each as often as any one sequence has it: a user may say "yes" twice."""
    filled = [events for events in sequences if events]
    if len(filled) == 1:  # the usual case, in which nothing needs comparing
        return tuple(sorted(filled[0], key=attrgetter("time_ns")))
    united: dict[tuple[bytes, int], Event] = {}
    for events in filled:
        repeats: Counter[bytes] = Counter()
        for event in events:
            key = _canonical(event)
            repeats[key] += 1
            united.setdefault((key, repeats[key]), event)
    return tuple(sorted(united.values(), key=attrgetter("time_ns")))


def _canonical(value: Span | Event) -> bytes:
    return msgspec.json.encode(value, order="sorted")


def missing_spans(source: str, log_records: int) -> Skipped:
    """The report on a source's log records that no span has claimed."""
    reason = f"the span of {counted(log_records, 'log record')} is missing; open the spans too"
    return Skipped(source, 0, reason)

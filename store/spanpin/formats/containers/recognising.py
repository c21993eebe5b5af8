"""Tell by its keys which container a decoded record belongs to, and read it."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, Protocol, TypeVar

from msgspec import Struct

from spanpin.formats.containers import (
    app_insights,
    braintrust,
    chat_log,
    claude_code,
    clickhouse,
    codex,
    datadog,
    jaeger,
    langfuse,
    langsmith,
    mlflow,
    openai_agents,
    opik,
    otlp,
    otlp_logs,
    phoenix,
    sentry,
    span_dump,
    weave,
    zipkin,
)
from spanpin.formats.containers.chat_messages import as_message
from spanpin.formats.containers.records import (
    Record,
    SpanOrSkip,
    skip_reason,
)
from spanpin.formats.containers.wrappers import MORE_PAGES, WRAPPERS, has_more_pages, is_plain_log
from spanpin.formats.foreign import FOREIGN, LOGS, METRICS, PLAIN_LOGS, mentions_spans
from spanpin.spans import Span
from spanpin.values import as_text, first_of

T = TypeVar("T")
Reader = Callable[[Record], Iterable[SpanOrSkip]]

_OPIK_KEYS = ("last_updated_at", "project_name", "total_estimated_cost")
CONTAINERS: list[tuple[Reader, list[str]]] = [
    (otlp.read, ["resourceSpans", "resource_spans", "batches"]),
    (otlp.read_group, ["scopeSpans", "scope_spans"]),
    (otlp_logs.read_request, [*otlp_logs.REQUEST_KEYS]),
    (otlp_logs.read_record, otlp_logs.SIGNATURES),
    (lambda _: [METRICS], ["resourceMetrics", "resource_metrics"]),
    (jaeger.read_trace, ["spans processes", "spans traceID"]),
    (jaeger.read_span, ["spanID operationName"]),
    (clickhouse.read, ["TraceId SpanId"]),
    (langsmith.read, ["run_type", "dotted_order"]),
    (mlflow.read_trace, ["info data"]),
    (mlflow.read_row, ["spans trace_metadata", "spans request_metadata"]),
    (openai_agents.read_span, ["span_data trace_id"]),
    (openai_agents.read_trace, ["object workflow_name"]),
    (phoenix.read, ["context.trace_id", "context span_kind"]),
    (langfuse.read_observation, ["parentObservationId", "parent_observation_id"]),
    (langfuse.read_observation, ["id traceId type startTime", "id trace_id type start_time level"]),
    (langfuse.read_trace, ["observations trace", "observations id", "id timestamp bookmarked"]),
    (zipkin.read, ["traceId id localEndpoint", "traceId id duration timestamp", "traceId id tags"]),
    (sentry.read_transaction, ["contexts spans", "contexts entries", "contexts start_timestamp"]),
    (lambda _: [sentry.ERROR_EVENT], ["event_id platform sdk"]),
    (sentry.read_span, ["span_id start_timestamp timestamp", "span_id is_segment"]),
    (braintrust.read, ["span_id root_span_id"]),
    (weave.read, ["op_name started_at"]),
    (opik.read_span, [f"id trace_id start_time type {key}" for key in _OPIK_KEYS]),
    (
        datadog.read,
        ["span_id start_ns ml_app", "span_id start_ns meta", "span_id start_ns span_kind"],
    ),
    (app_insights.read_row, app_insights.SIGNATURES),
    (app_insights.read_envelope, ["iKey data"]),
    (span_dump.read, span_dump.SIGNATURES),
    (opik.read_trace, [f"id start_time {key}" for key in _OPIK_KEYS]),
]
"""Each reader with its signatures: keys that a record must all have. The first match wins."""

ENVELOPES = (
    "data", "spans", "traces", "runs", "observations", "post", "patch",
    "result", "results", "trace", "items", "rows", "records", "events", "logEvents", "tables",
    "conversations", "messages",
)  # fmt: skip
"""Keys under which exports list their records."""

_MAX_ENVELOPES = 12
_ABOUT_A_CALL = ("usage", "error", "exception", "span_id", "spanId")


class LineReader(Protocol):
    """Reads a format whose lines mean something only together."""

    def add(self, line: Record) -> None: ...

    def spans(self) -> Iterator[SpanOrSkip]: ...


class ConversationLine(Struct, gc=False):
    """A line of a conversation. The reader is given the source's name if that is still growing."""

    reader: Callable[[str], LineReader]
    record: Record


Found = SpanOrSkip | ConversationLine


def _first_match(table: list[tuple[T, list[str]]], keys: frozenset[str]) -> T | None:
    matches = (
        function
        for function, signatures in table
        for one in signatures
        if keys.issuperset(one.split())
    )
    return next(matches, None)


@lru_cache(maxsize=1024)
def reader_for(keys: tuple[str, ...]) -> Reader | None:
    present = frozenset(keys)
    return sentry.read_header if sentry.is_header(present) else _first_match(CONTAINERS, present)


@lru_cache(maxsize=1024)
def wrapper_for(keys: tuple[str, ...]) -> Callable[[Record], Any] | None:
    return _first_match(WRAPPERS, frozenset(keys))


def as_line(record: Any) -> ConversationLine | None:
    return _unknown_as_line(record) if type(record) is dict and not _is_known(record) else None


def _unknown_as_line(record: Record) -> ConversationLine | None:
    if claude_code.is_line(record):
        return ConversationLine(claude_code.ClaudeCodeLines, record)
    if codex.is_line(record):
        return ConversationLine(codex.CodexLines, record)
    return ConversationLine(chat_log.ChatLines, record) if as_message(record) else None


def read_record(record: Any) -> Iterable[Found]:
    """The spans in a record, in a list of records, or in an envelope around either."""
    if type(record) is dict:
        if read := reader_for(tuple(record)):
            return _read_with(read, record)
        if line := _unknown_as_line(record):
            return [line]
    first = as_line(record[0]) if type(record) is list and record else None
    if first and first.reader is not chat_log.ChatLines:  # a transcript's lines, made into a list
        return [as_line(element) or FOREIGN for element in record]
    return _read(record, {}, 0)


def _read_with(read: Reader, record: Record) -> Iterator[SpanOrSkip]:
    try:
        yield from read(record)
    except Exception as error:
        yield skip_reason(error)


def _read(record: Any, outer: Record, depth: int) -> Iterator[SpanOrSkip]:
    """`outer` has the fields of the envelopes that hold for all that is in them."""
    try:
        if depth > _MAX_ENVELOPES or not isinstance(record, (list, dict)):
            yield FOREIGN
        elif isinstance(record, dict):
            read = reader_for(tuple(record))
            if read is span_dump.read and "trace_id" in outer:
                record = span_dump.in_trace(record, outer["trace_id"])
            yield from read(record) if read else _read_envelope(record, outer, depth + 1)
        elif record and not _is_known(record[0]) and chat_log.is_chat(record):
            yield from chat_log.read(record, outer)
        else:
            for element in record:
                yield from _read(element, outer, depth + 1)
    except Exception as error:
        yield skip_reason(error)


def _is_known(record: Any) -> bool:
    return type(record) is dict and reader_for(tuple(record)) is not None


def _holds_spans(value: Any) -> bool:
    first = value[0] if type(value) is list and value else value
    return type(first) is dict and reader_for(tuple(first)) not in (None, sentry.read_header)


def _read_envelope(record: Record, outer: Record, depth: int) -> Iterator[SpanOrSkip]:
    shared = outer | {key: record[key] for key in chat_log.SHARED_KEYS if key in record}
    if trace_id := first_of(record, "trace_id", "traceId"):
        shared["trace_id"] = trace_id
    if any(map(_holds_spans, record.values())):  # then messages beside them only repeat theirs
        members = {key: value for key, value in record.items() if not _holds_chat(value)}
        yield from _read_members(members, shared, depth)
    elif chats := chat_log.chats_in(record):
        yield from chat_log.read_chats(chats, outer | record)
    elif exchange := chat_log.as_exchange(record):
        yield from _read_envelope(exchange, outer, depth)
    elif is_plain_log(record):
        yield PLAIN_LOGS
    elif unwrap := wrapper_for(tuple(record)):
        yield from _read(unwrap(record), shared, depth)
    elif record:
        yield from _read_members(record, shared, depth)
    if has_more_pages(record):
        yield MORE_PAGES


def _holds_chat(value: Any) -> bool:
    if type(value) is dict:
        return not _is_known(value) and bool(chat_log.chats_in(value))
    return not _holds_spans(value) and chat_log.is_chat(value)


def _read_members(record: Record, outer: Record, depth: int) -> Iterator[SpanOrSkip]:
    """Look for spans under every key. Outside the usual ones, what is no trace is passed over."""
    members = {key: value for key, value in record.items() if isinstance(value, (list, dict))}
    usual = [key for key in members if key in ENVELOPES]
    for key in usual:
        yield from _read(members.pop(key), outer, depth)
    found: list[SpanOrSkip] = []
    for member in members.values():
        inside = list(_read(member, outer, depth))
        if any(item != FOREIGN for item in inside) or mentions_spans(as_text(member).encode()):
            found += inside
    if any(isinstance(item, Span) for item in found):
        yield from found
        unread = [key for key in _ABOUT_A_CALL if record.get(key)]
        yield from (
            f"a record's `{key}`, which spanpin does not understand there" for key in unread
        )
    elif found and all(item in (LOGS, PLAIN_LOGS) for item in found):
        yield from found
    elif not usual:
        yield chat_log.BROKEN_LIST if chat_log.has_broken_list(record) else FOREIGN

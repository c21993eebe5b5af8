"""Build runs, and turn them into the rows that the store keeps."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

import msgspec
from msgspec import Struct

from spanpin.config.traces import TraceSettings
from spanpin.db import recorded
from spanpin.db.arrow import Row, table_of, to_stream
from spanpin.db.filter.facets import Facets
from spanpin.db.payloads import Packer, content_id
from spanpin.db.schema import RECORDED_COLUMNS, TABLES
from spanpin.runs.building import build_runs
from spanpin.runs.conversation import history_links
from spanpin.runs.failures import error_label, failure_group_of
from spanpin.runs.ignorance import not_understood
from spanpin.runs.request import first_words, last_answer
from spanpin.runs.run import Call, Run, Step
from spanpin.spans import Attributes, Skipped, Span

FIRST_WORDS = 240
_SPANS_AT_ONCE = 500  # more would not stay in the processor's caches from one stage to the next
_NOTHING_DERIVED = (None,) * (len(TABLES["step_rows"]) - len(RECORDED_COLUMNS))
_encode = msgspec.json.Encoder().encode
_resource_id = lru_cache(maxsize=256)(content_id)  # most formats repeat the resource on each span


class RowBatch(Struct):
    """The rows that a worker sends to the writer in one message."""

    tables: dict[str, memoryview] = {}
    """Arrow streams by table."""
    trace_ids: list[str] = []
    """The traces that were built."""
    skipped: list[Skipped] = []
    bytes_read: int = 0
    caught_up: bool = False
    accepted: int = 0
    """The spans that were read from a request to the listener, and what could not be read."""
    refused: list[Skipped] = []

    @property
    def size(self) -> int:
        return sum(map(len, self.tables.values()))


class RowMaker:
    """Collects the rows of traces, and gives them out in batches."""

    def __init__(self, trace_settings: TraceSettings) -> None:
        self._trace_settings = trace_settings
        self._packer = Packer()
        self._begin_batch()

    def _begin_batch(self) -> None:
        self._batch = RowBatch()
        self._steps: list[Row] = []
        self._runs: list[Row] = []
        self._unsettled: list[Row] = []
        self._keys: set[str] = set()
        self._facets = Facets()
        self._resources: dict[int, bytes] = {}
        self._resource: Attributes | None = None
        self._resource_id = 0

    @property
    def span_count(self) -> int:
        return len(self._steps)

    def add(self, traces: Iterable[list[Span]]) -> None:
        """Add whole traces. They are built in groups, which is quicker than one by one."""
        group, held = [], 0
        for spans in traces:
            group.append(spans)
            if (held := held + len(spans)) >= _SPANS_AT_ONCE:
                self._add_group(group)
                group, held = [], 0
        if group:
            self._add_group(group)

    def _add_group(self, traces: list[list[Span]]) -> None:
        """A trace that breaks a rule's assumptions must not cost the others."""
        try:
            self._add_runs(build_runs(chain.from_iterable(traces), self._trace_settings))
        except Exception as error:
            if len(traces) == 1:
                reason = f"cannot be worked out ({type(error).__name__})"
                self._batch.skipped.append(Skipped(f"trace {traces[0][0].trace_id}", 0, reason))
            else:
                for spans in traces:
                    self._add_group([spans])

    def _add_runs(self, runs: list[Run]) -> None:
        """Add all or none. As in `build_runs`, each stage takes all runs before the next begins."""
        step_rows = [row for run in runs for row in self._step_rows(run)]
        listed = [run for run in runs if run.steps]
        requests = list(map(first_words, listed))
        answers = [answer or "" for answer in map(last_answer, listed, requests)]
        facets = [self._facets.of(run, self._packer.large_names) for run in listed]
        self._runs += list(map(_run_row, listed, requests, answers, facets))
        self._steps += step_rows
        for run in runs:
            self._keys.update(run.attributes)
            self._batch.trace_ids.append(run.trace_id)

    def set_aside(self, spans: list[Span]) -> None:
        """Add some spans of one trace, to be built together with the others later."""
        self._unsettled.append((spans[0].trace_id, *recorded.compressed(spans)))

    def take(self) -> RowBatch:
        batch = self._batch
        tables = {
            "step_rows": self._steps,
            "run_rows": self._runs,
            "piece_rows": self._packer.new_pieces,
            "unsettled": self._unsettled,
            "resource_rows": list(self._resources.items()),
            "key_rows": [(key, key in self._facets.long_keys) for key in self._keys],
        }
        for name, rows in tables.items():
            if rows:
                batch.tables[name] = to_stream(table_of(TABLES[name], rows))
        self._packer.new_pieces = []
        self._begin_batch()
        return batch

    def _step_rows(self, run: Run) -> list[Row]:
        calls, without_span = {}, []
        for call in run.calls:
            if call.from_messages:
                without_span.append(_message_call_row(run, call))
            else:
                calls[call.step.index] = call
        rows = [
            self._recorded(step.span) + _derived(step, calls.get(step.index))
            for step in run.steps
            if step.kind != "gap"
        ]
        if run.records:
            rows += [self._recorded(record) + _NOTHING_DERIVED for record in run.records]
        return rows + without_span

    def _recorded(self, span: Span) -> Row:
        if span.resource is not self._resource:
            encoded = _encode(span.resource)
            self._resource, self._resource_id = span.resource, _resource_id(encoded)
            self._resources[self._resource_id] = encoded
        return (
            span.trace_id,
            span.span_id,
            span.parent_id,
            span.name,
            span.start_ns,
            span.end_ns,
            span.error_status,
            span.status_message,
            self._resource_id,
            *self._packer.pack(span),
        )


def _run_row(run: Run, request: str, answer: str, facets: str) -> Row:
    totals = run.totals
    tools = [call.name for call in run.calls if call.kind == "tool"]
    links = ("", "") if run.conversation else history_links(run, request, answer)
    follows, leads = [content_id(text.encode()) if text else None for text in links]
    return (
        run.trace_id,
        run.run_id,
        run.agent,
        run.agent_version,
        run.prompt_version,
        run.use_case,
        run.conversation,
        run.status,
        run.needed_person,
        run.start_ns,
        run.duration_ms,
        run.spans,
        run.errors,
        run.retries,
        len(run.calls) - len(tools),
        _encode(tools),
        totals.tokens_in,
        totals.tokens_out,
        totals.tokens_cached,
        totals.tokens_partial,
        _encode({currency: round(amount, 12) for currency, amount in totals.cost.items()}),
        totals.cost_estimated,
        totals.cost_partial,
        request[:FIRST_WORDS],
        answer[:FIRST_WORDS],
        _encode(not_understood(run, request)),
        max(totals.cost.values(), default=None),
        failure_group_of(run),
        facets,
        run.conversation or run.trace_id,
        follows,
        leads,
    )


def _message_call_row(run: Run, call: Call) -> Row:
    """The row of a tool call that has no span."""
    values = {
        "trace_id": run.trace_id,
        "start_ns": call.step.end_ns,
        "pieces": b"",
        "kind": "tool",
        "is_error": False,
        "error_type": error_label(call) if call.failed else None,
        "call": call.name,
        "failed": call.failed,
        "retry": call.retry,
        "recovered": call.recovered,
    }
    return tuple(map(values.get, TABLES["step_rows"]))


def _derived(step: Step, call: Call | None) -> Row:
    usage = step.counted_usage
    error = error_label(call) if call and call.failed else step.error_type or None
    amount, currency = step.counted_cost or (None, None)
    return (
        step.kind,
        step.duration_ms,
        step.is_error,
        error,
        step.model or None,
        call and call.name,
        call and call.failed,
        call and call.retry,
        call and call.recovered,
        usage and usage.tokens_in,
        usage and usage.tokens_out,
        usage and usage.tokens_cached,
        amount,
        currency,
    )

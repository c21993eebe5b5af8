"""The list of runs, or of conversations."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Generic, TypeVar

import msgspec
from arro3.core import Table
from msgspec import Struct

from spanpin.db.arrow import tuples_of
from spanpin.db.filter.hints import why_empty
from spanpin.db.filter.sql import FIGURES, condition
from spanpin.db.labelling import ratings_of
from spanpin.db.store import Store
from spanpin.labels import Rating
from spanpin.runs.ignorance import NO_ROOT, explanations, rootless_note
from spanpin.runs.run import PRECEDENCE, STATUSES, Status, Totals
from spanpin.signals.signal import SignalName
from spanpin.units import Cost

ORDERS = {
    "time": "start_ns",
    "status": f"-list_position({list(STATUSES)}, status)",
    **{figure: FIGURES[figure] for figure in ("errors", "retries", "latency", "tokens", "cost")},
    "agent": "agent",
    "run": "run_id",
}
_PAGE_SIZE = 128
_OF_LATEST = (
    "trace_id",
    "run_id",
    "agent",
    "agent_version",
    "prompt_version",
    "use_case",
    "conversation",
    "answer",
)
_SUMMED = ("spans", "errors", "retries", "model_calls", "tokens_in", "tokens_out", "tokens_cached")
_CONVERSATIONS = f"""*, coalesce(costs, '{{}}') AS cost FROM (
    SELECT thread, count(*) AS runs, min(start_ns) AS start_ns, sum(duration_ms) AS duration_ms,
        {"".join(f"arg_max({name}, (start_ns, trace_id)) AS {name}, " for name in _OF_LATEST)}
        {"".join(f"sum({name})::BIGINT AS {name}, " for name in _SUMMED)}
        arg_min(status, list_position({list(PRECEDENCE)}, status)) AS status,
        sum(largest_cost) AS largest_cost,
        coalesce(arg_min(first_words, start_ns) FILTER (first_words <> ''), '') AS first_words,
        bool_or(cost_estimated) AS cost_estimated,
        bool_or(tokens_partial OR model_calls > 0 AND tokens_in IS NULL) AS tokens_partial,
        bool_or(cost_partial OR model_calls > 0 AND largest_cost IS NULL) AS cost_partial,
        to_json(flatten(list(tool_calls::JSON::VARCHAR[] ORDER BY start_ns)))::VARCHAR AS tool_calls
    FROM chosen GROUP BY thread
) LEFT JOIN (
    SELECT thread, json_group_object(key, amount)::VARCHAR AS costs FROM (
        SELECT thread, key, fsum(value) AS amount FROM (
            SELECT thread, unnest(map_entries(cost::JSON::MAP(VARCHAR, DOUBLE)), recursive := true)
            FROM chosen) GROUP BY ALL
    ) GROUP BY thread
) USING (thread)"""


class RunSummary(Struct):
    """One line of `spanpin runs --json`."""

    trace_id: str
    run_id: str
    agent: str
    agent_version: str
    prompt_version: str
    use_case: str
    conversation: str
    status: Status
    start_ns: int
    duration_ms: float | None
    spans: int
    errors: int
    retries: int
    model_calls: int
    tokens_in: int | None
    tokens_out: int | None
    tokens_cached: int | None
    tokens_partial: bool
    cost_estimated: bool
    cost_partial: bool
    first_words: str
    answer: str
    cost: Cost
    tool_calls: list[str]

    @property
    def totals(self) -> Totals:
        return Totals(**{name: getattr(self, name) for name in Totals.__struct_fields__})


class ListRow(RunSummary):
    """A run, or a whole conversation, with what is known so far of its signals.

    A conversation has the ids and the answer of its latest run, the first words of its first, the
    worst status, and the sums of the figures.
    """

    key: str = ""
    """That of its conversation."""
    runs: int = 1
    turns: int = 1
    """How often the customer spoke in the whole conversation."""
    signals: list[SignalName] = []
    label: Rating | None = None


class LoadedCounts(Struct):
    runs: int = 0
    spans: int = 0
    lacks_content: bool = False
    """Models were called, but no message was recorded."""
    not_understood: list[str] = []
    """Warnings about attributes that no dialect reads."""
    conversations: int = 0
    """A run that belongs to none counts as one."""


R = TypeVar("R", bound=RunSummary)


class RunList(Generic[R]):
    """A sorted result that stays in Arrow. Only the rows that someone looks at become objects."""

    def __init__(
        self, table: Table, row_type: type[R], note: str = "", *, by_conversation: bool = False
    ) -> None:
        self.by_conversation = by_conversation
        self._table = table
        self._page = lru_cache(maxsize=8)(lambda number: _read_page(table, row_type, number))
        self.note = note
        """Why the list is empty."""

    def __len__(self) -> int:
        return self._table.num_rows

    def __getitem__(self, position: int) -> R:
        return self._page(position // _PAGE_SIZE)[position % _PAGE_SIZE]

    def __iter__(self) -> Iterator[R]:
        return map(self.__getitem__, range(len(self)))

    def position_of(self, value: str, field: str = "trace_id") -> int | None:
        start = 0
        for chunk in self._table[field].chunks:
            if value in (ids := chunk.to_pylist()):
                return start + int(ids.index(value))
            start += len(ids)
        return None

    def next_failure(self, position: int, direction: int) -> int | None:
        """The position of the nearest row with a failure or a signal, wrapping around."""
        notable = self._table["is_notable"].to_pylist()
        for distance in range(1, len(self) + 1):
            candidate = (position + distance * direction) % len(self)
            if notable[candidate]:
                return candidate
        return None


def _read_page(table: Table, row_type: type[R], number: int) -> list[R]:
    start = number * _PAGE_SIZE
    page = table.slice(start, min(_PAGE_SIZE, table.num_rows - start))
    rows = [row_type(*row) for row in tuples_of(page.select(row_type.__struct_fields__))]
    for row in rows:
        for field in ("cost", "tool_calls"):  # these are stored as JSON
            setattr(row, field, msgspec.json.decode(getattr(row, field)))
    return rows


def list_runs(
    store: Store, filter_: str = "", order: str = "time", *, descending: bool = True
) -> RunList[RunSummary]:
    matching = condition(store, filter_)
    query = f"""
        SELECT {", ".join(RunSummary.__struct_fields__)} FROM run_rows WHERE {matching.sql}
        {_order_by(order, descending)}"""
    table = store.table(query, matching.parameters)
    return RunList(table, RunSummary, _note(store, filter_, table))


def list_rows(
    store: Store,
    filter_: str = "",
    order: str = "time",
    *,
    descending: bool = True,
    by_conversation: bool = False,
) -> RunList[ListRow]:
    """`by_conversation` takes effect only if some runs belong together."""
    query = "SELECT count(DISTINCT thread) < count(*) FROM run_rows WHERE conversation <> ''"
    by_conversation = by_conversation and store.rows(query)[0][0]
    matching = condition(store, filter_, by_conversation=by_conversation)
    rows, unit = (
        (_CONVERSATIONS, "thread") if by_conversation else ("*, 1 AS runs FROM chosen", "trace_id")
    )
    labels = ratings_of(store)
    query = f"""
        WITH chosen AS (SELECT * EXCLUDE (facets) FROM run_rows WHERE {matching.sql})
        SELECT {", ".join(RunSummary.__struct_fields__)}, thread AS key, runs,
            coalesce(turns, runs) AS turns, coalesce(signals, []) AS signals, label,
            signals IS NOT NULL OR status NOT IN ('ok', 'escalated') AS is_notable
        FROM (SELECT {rows})
        LEFT JOIN (SELECT thread, turns FROM conversation_rows) USING (thread)
        LEFT JOIN (SELECT {unit}, list_sort(list(DISTINCT signal)) AS signals FROM signal_rows
                   GROUP BY {unit}) USING ({unit})
        LEFT JOIN (SELECT unnest(?::VARCHAR[]) AS thread, unnest(?::VARCHAR[]) AS label)
            USING (thread)
        {_order_by(order, descending)}"""
    table = store.table(query, [*matching.parameters, list(labels), list(labels.values())])
    return RunList(table, ListRow, _note(store, filter_, table), by_conversation=by_conversation)


def _order_by(order: str, descending: bool) -> str:
    direction = "DESC" if descending else "ASC"
    return f"ORDER BY {ORDERS[order]} {direction} NULLS LAST, start_ns DESC, trace_id"


def _note(store: Store, filter_: str, table: Table) -> str:
    if table.num_rows or not filter_:
        return ""
    is_pending = store.analysis.runs_in_background and store.analysis.ranker is None
    return why_empty(store, filter_) + ("; messages are still being read" if is_pending else "")


def count_loaded(store: Store, *, has_ended: bool = True) -> LoadedCounts:
    """Until loading has ended, a missing root span is not noted, since it is written last."""
    query = """
        SELECT count(*), coalesce(sum(spans), 0),
               coalesce(bool_or(model_calls > 0) AND bool_and(first_words = ''), false),
               list(DISTINCT not_understood) FILTER (not_understood <> '{}'), count(DISTINCT thread)
        FROM run_rows"""
    [(runs, spans, lacks_content, unknown, conversations)] = store.rows(query)
    keys = {pair for of_run in unknown or () for pair in msgspec.json.decode(of_run).items()}
    # Messages that were not understood are not missing from the export.
    lacks_content &= not any(clue in ("messages", "request", "shape") for _, clue in keys)
    notes = explanations(keys)
    if has_ended and (NO_ROOT, "root") in keys:
        query = """
            SELECT count(*), arg_max(run_id, start_ns) FROM run_rows
            WHERE contains(not_understood, ?)"""
        notes += [rootless_note(*row) for row in store.rows(query, [f'"{NO_ROOT}"'])]
    return LoadedCounts(runs, spans, lacks_content, notes, conversations)

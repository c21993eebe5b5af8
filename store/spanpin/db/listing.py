"""The list of runs."""

from collections.abc import Iterator
from functools import lru_cache

import msgspec
from arro3.core import Table
from msgspec import Struct

from spanpin.db.arrow import tuples_of
from spanpin.db.filter.hints import why_empty
from spanpin.db.filter.sql import FIGURES, condition
from spanpin.db.store import Store
from spanpin.runs.ignorance import explanations
from spanpin.runs.run import STATUSES, Status, Totals
from spanpin.units import Cost

ORDERS = {
    "time": "start_ns",
    "status": f"-list_position({list(STATUSES)}, status)",
    **{figure: FIGURES[figure] for figure in ("errors", "retries", "latency", "tokens", "cost")},
    "agent": "agent",
    "run": "run_id",
}
_PAGE_SIZE = 128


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


class LoadedCounts(Struct):
    runs: int = 0
    spans: int = 0
    lacks_content: bool = False
    """Models were called, but no message was recorded."""
    not_understood: list[str] = []
    """Warnings about attributes that no dialect reads."""


class RunList:
    """A sorted result that stays in Arrow. Only the rows that someone looks at become objects."""

    def __init__(self, table: Table, note: str = "") -> None:
        self._table = table
        self._page = lru_cache(maxsize=8)(lambda number: _read_page(table, number))
        self.note = note
        """Why the list is empty."""

    def __len__(self) -> int:
        return self._table.num_rows

    def __getitem__(self, position: int) -> RunSummary:
        return self._page(position // _PAGE_SIZE)[position % _PAGE_SIZE]

    def __iter__(self) -> Iterator[RunSummary]:
        return map(self.__getitem__, range(len(self)))

    def position_of(self, trace_id: str) -> int | None:
        start = 0
        for chunk in self._table["trace_id"].chunks:
            if trace_id in (ids := chunk.to_pylist()):
                return start + int(ids.index(trace_id))
            start += len(ids)
        return None

    def next_failure(self, position: int, direction: int) -> int | None:
        """The position of the nearest run with a failure in that direction, wrapping around."""
        statuses = self._table["status"].to_pylist()
        for distance in range(1, len(self) + 1):
            candidate = (position + distance * direction) % len(self)
            if statuses[candidate] not in ("ok", "escalated"):
                return candidate
        return None


def _read_page(table: Table, number: int) -> list[RunSummary]:
    start = number * _PAGE_SIZE
    page = table.slice(start, min(_PAGE_SIZE, table.num_rows - start))
    # The last two columns, the cost and the tool calls, are stored as JSON.
    return [RunSummary(*row[:-2], *map(msgspec.json.decode, row[-2:])) for row in tuples_of(page)]


def list_runs(
    store: Store, filter_: str = "", order: str = "time", *, descending: bool = True
) -> RunList:
    matching = condition(store, filter_)
    query = f"""
        SELECT {", ".join(RunSummary.__struct_fields__)} FROM run_rows WHERE {matching.sql}
        ORDER BY {ORDERS[order]} {"DESC" if descending else "ASC"} NULLS LAST,
                 start_ns DESC, trace_id"""
    table = store.table(query, matching.parameters)
    return RunList(table, why_empty(store, filter_) if filter_ and not table.num_rows else "")


def count_loaded(store: Store) -> LoadedCounts:
    query = """
        SELECT count(*), coalesce(sum(spans), 0),
               coalesce(bool_or(model_calls > 0) AND bool_and(first_words = ''), false),
               list(DISTINCT not_understood) FILTER (not_understood <> '{}')
        FROM run_rows"""
    [(runs, spans, lacks_content, unknown)] = store.rows(query)
    keys = {pair for of_run in unknown or () for pair in msgspec.json.decode(of_run).items()}
    # Messages that were not understood are not missing from the export.
    lacks_content &= not any(clue in ("messages", "request", "shape") for _, clue in keys)
    return LoadedCounts(runs, spans, lacks_content, explanations(keys))

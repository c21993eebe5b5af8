"""The loaded failures, grouped by what went wrong."""

from msgspec import Struct

from spanpin.db.filter.syntax import quote
from spanpin.db.store import Store
from spanpin.units import Cost


class FailureGroup(Struct):
    name: str
    runs: int
    example: str
    """The trace id of its latest run, preferring one whose messages were recorded."""
    example_run: str
    cost: Cost

    @property
    def filter(self) -> str:
        return f"trouble:{quote(self.name)}"


def failure_groups(store: Store) -> list[FailureGroup]:
    """All groups, the most frequent first, and among equals the most costly."""
    query = """
        WITH costs AS (
            SELECT trouble, currency, round(fsum(s.cost), 10) AS amount
            FROM step_rows s JOIN run_rows USING (trace_id)
            WHERE trouble <> '' AND s.cost IS NOT NULL GROUP BY ALL)
        SELECT trouble, count(*), arg_max(trace_id, (first_words <> '', start_ns)),
            arg_max(run_id, (first_words <> '', start_ns)),
            (SELECT map(list(currency), list(amount)) FROM costs WHERE costs.trouble = r.trouble)
        FROM run_rows r WHERE trouble <> ''
        GROUP BY trouble ORDER BY count(*) DESC, sum(largest_cost) DESC, trouble"""
    return [
        FailureGroup(name, runs, trace_id, run_id, cost or {})
        for name, runs, trace_id, run_id, cost in store.rows(query)
    ]


def tools_seen(store: Store) -> set[str]:
    query = "SELECT DISTINCT call FROM step_rows WHERE kind = 'tool' AND call IS NOT NULL"
    return {tool for (tool,) in store.rows(query)}

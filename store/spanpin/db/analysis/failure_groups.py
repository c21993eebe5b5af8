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
    example_span: str = ""
    """The span that has the signal, if the group is one of signals."""

    @property
    def filter(self) -> str:
        return f"trouble:{quote(self.name)}"


def failure_groups(store: Store) -> list[FailureGroup]:
    """All groups, the most frequent first, and among equals the most costly."""
    store.analysis.settle()
    query = """
        WITH members AS (
            SELECT trace_id, '' AS span_id, trouble FROM run_rows WHERE trouble <> ''
            UNION ALL SELECT trace_id, any_value(span_id), trouble FROM signal_rows
            WHERE trouble <> '' GROUP BY ALL
        ), costs AS (
            SELECT trouble, currency, round(fsum(cost), 10) AS amount
            FROM step_rows JOIN members USING (trace_id) WHERE cost IS NOT NULL GROUP BY ALL)
        SELECT m.trouble, count(*),
            arg_max([trace_id, run_id, span_id], (first_words <> '', start_ns)),
            (SELECT map(list(currency), list(amount)) FROM costs WHERE costs.trouble = m.trouble)
        FROM members m JOIN run_rows USING (trace_id)
        GROUP BY m.trouble ORDER BY count(*) DESC, sum(largest_cost) DESC, m.trouble"""
    return [
        FailureGroup(name, runs, trace_id, run_id, cost or {}, span_id)
        for name, runs, (trace_id, run_id, span_id), cost in store.rows(query)
    ]


def tools_seen(store: Store) -> set[str]:
    query = "SELECT DISTINCT call FROM step_rows WHERE kind = 'tool' AND call IS NOT NULL"
    return {tool for (tool,) in store.rows(query)}

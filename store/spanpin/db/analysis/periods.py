"""Find the period in which something happened most."""

from itertools import accumulate, combinations

from msgspec import Struct

from spanpin import units
from spanpin.db.analysis.significance import Contingency, stands_out, surprise, threshold_for
from spanpin.db.store import Cursor

_TIME_SLICES = 20


class Period(Struct):
    first_ns: int
    last_ns: int
    table: Contingency
    """Its property is to lie in the period."""
    is_first: bool
    """No row lies before it."""
    is_last: bool

    @property
    def range(self) -> str:
        """As a filter writes it. That has whole seconds, so the end is rounded up."""
        edges = self.first_ns, self.last_ns + 1000 * units.MS
        return "..".join(units.moment(edge, "%Y-%m-%dT%H:%M:%S") for edge in edges)


def worst_period(cursor: Cursor, rows: str) -> Period | None:
    """Where the hits are most concentrated, if that stands out. `rows` has `start_ns` and `hit`."""
    query = f"""
        SELECT min(start_ns), max(start_ns), count(*), count_if(hit)::BIGINT
        FROM (SELECT start_ns, hit, floor(percent_rank() OVER (ORDER BY start_ns)
                     * {_TIME_SLICES - 0.001}) AS slice FROM {rows} WHERE start_ns > 0)
        GROUP BY slice ORDER BY slice"""
    slices = cursor.execute(query).fetchall()
    runs = list(accumulate((count for _, _, count, _ in slices), initial=0))
    hits = list(accumulate((count for _, _, _, count in slices), initial=0))
    windows = {
        (a, b): Contingency(runs[-1], hits[-1], runs[b] - runs[a], hits[b] - hits[a])
        for a, b in combinations(range(len(slices) + 1), 2)
    }
    best = max(windows, key=lambda window: surprise(windows[window]), default=None)
    if best is None or not stands_out(windows[best], threshold_for(len(windows))):
        return None
    start, stop = best
    first_ns, last_ns = slices[start][0], slices[stop - 1][1]
    return Period(first_ns, last_ns, windows[best], is_first=not start, is_last=stop == len(slices))

"""How two groups of runs differ: two periods, two prompt versions, or any two filters."""

import re

from msgspec import Struct

from spanpin import units
from spanpin.db.analysis.overview import overview_of
from spanpin.db.analysis.significance import Contingency, surprise
from spanpin.db.filter.sql import condition
from spanpin.db.filter.syntax import both, quote
from spanpin.db.store import Store
from spanpin.errors import SpanpinError

_NOTABLE_SURPRISE = 7.0  # -ln p, so about one in a thousand by chance


class DriftMetric(Struct):
    """One figure, in group `a` and in group `b`."""

    what: str
    unit: str
    """`share` of the runs, `ms`, or a currency."""
    a: float | None
    b: float | None
    notable: bool = False
    filter: str = ""
    error_type: str = ""
    """Set if this is the share of runs with that type of error."""


class Drift(Struct):
    a: str
    b: str
    runs_a: int
    runs_b: int
    shifts: list[DriftMetric]


def prompt_versions(store: Store, filter_: str) -> tuple[str, str] | None:
    """Filters for the two latest prompt versions, the older one first."""
    matching = condition(store, filter_)
    query = f"""
        SELECT prompt_version, min(start_ns), max(start_ns) FROM run_rows
        WHERE prompt_version <> '' AND {matching.sql} GROUP BY ALL ORDER BY 2, 1"""
    rows = store.rows(query, matching.parameters)
    if len(rows) < 2:
        return None
    # Which of those that run side by side an export shows first is chance, so their numbers decide.
    newest_start = rows[-1][1]
    earlier = [name for name, _, last in rows if last < newest_start]
    current = [name for name, _, last in rows if last >= newest_start]
    if len({re.sub(r"[0-9.]+", "", name) for name in current}) == 1:
        current.sort(key=lambda name: [int(digits) for digits in re.findall("[0-9]{1,18}", name)])
    older, newer = [*earlier, *current][-2:]
    return f"prompt:{quote(older)}", f"prompt:{quote(newer)}"


def halves(store: Store, filter_: str) -> tuple[str, str]:
    """Filters for the earlier and the later half of the runs."""
    matching = condition(store, filter_)
    query = f"""
        SELECT quantile_disc(start_ns, 0.5), max(start_ns) FROM run_rows
        WHERE start_ns > 0 AND {matching.sql}"""
    [(middle, last)] = store.rows(query, matching.parameters)
    if middle == last:
        raise SpanpinError("there are no runs of two different times to compare")
    middle_ms = middle // units.MS + 1
    second = units.moment(middle_ms * units.MS, "%Y-%m-%dT%H:%M:%S")
    time = f"{second}.{middle_ms % 1000:03}"
    return f"time:<{time}", f"time:>={time}"


def drift_between(store: Store, a: str, b: str, within: str = "") -> Drift:
    one, other = (overview_of(store, both(within, side)).total for side in (a, b))
    if not one.runs or not other.runs:
        empty = b if one.runs else a
        raise SpanpinError(f"no run matches {empty}, so there is nothing to compare")

    def share(what: str, hits_a: int, hits_b: int, filter_: str) -> DriftMetric:
        runs, hits = one.runs + other.runs, hits_a + hits_b
        sides = (
            Contingency(runs, hits, one.runs, hits_a),
            Contingency(runs, hits, other.runs, hits_b),
        )
        notable = max(map(surprise, sides)) > _NOTABLE_SURPRISE
        return DriftMetric(what, "share", hits_a / one.runs, hits_b / other.runs, notable, filter_)

    shifts = [
        share("success", one.successes, other.successes, "status:ok,recovered"),
        DriftMetric("p50 latency", "ms", one.p50_latency_ms, other.p50_latency_ms),
        DriftMetric("p95 latency", "ms", one.p95_latency_ms, other.p95_latency_ms),
    ]
    cost_a, cost_b = (units.divided(side.cost, side.runs) for side in (one, other))
    shifts += [
        DriftMetric("cost per run", c, cost_a.get(c), cost_b.get(c)) for c in cost_a | cost_b
    ]
    mix_a, mix_b = (_mix(store, both(within, side)) for side in (a, b))
    mix = []
    for key, name in sorted(mix_a | mix_b):
        hits_a, hits_b = mix_a.get((key, name), 0), mix_b.get((key, name), 0)
        metric = share(f"{key} {name}", hits_a, hits_b, f"{key}:{quote(name)}")
        if key == "error":
            metric.error_type = name
        mix.append(metric)
    mix.sort(key=lambda shift: -abs((shift.a or 0) - (shift.b or 0)))
    return Drift(a, b, one.runs, other.runs, shifts + mix)


def _mix(store: Store, filter_: str) -> dict[tuple[str, str], int]:
    """How many runs call each tool, and how many have each type of error and each signal."""
    matching = condition(store, filter_)
    query = f"""
        WITH steps AS (
            SELECT trace_id, kind, call, error_type FROM step_rows
            WHERE trace_id IN (SELECT trace_id FROM run_rows WHERE {matching.sql}))
        SELECT 'tool', call, count(DISTINCT trace_id) FROM steps
        WHERE kind = 'tool' AND call IS NOT NULL GROUP BY ALL
        UNION ALL
        SELECT 'error', error_type, count(DISTINCT trace_id) FROM steps
        WHERE error_type IS NOT NULL GROUP BY ALL
        UNION ALL
        SELECT 'signal', signal, count(DISTINCT trace_id) FROM signal_rows
        SEMI JOIN steps USING (trace_id) GROUP BY ALL"""
    return {(key, name): runs for key, name, runs in store.rows(query, matching.parameters)}

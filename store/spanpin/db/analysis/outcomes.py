"""What stands beside the success rate: signals, people's labels, and whether trouble has risen."""

from typing import Literal

from msgspec import Struct

from spanpin import units
from spanpin.db.analysis.periods import worst_period
from spanpin.db.labelling import ratings_of
from spanpin.db.store import Cursor, Store

IS_FAILING = "errors > 0 OR status NOT IN ('ok', 'escalated')"
FAILING_FILTER = "errors:>0 or -status:ok,escalated"
_FAILING_RUNS = f"(SELECT start_ns, {IS_FAILING} AS hit FROM chosen)"
_SIGNALS = "(FROM signal_rows SEMI JOIN chosen USING (thread))"
_CONVERSATIONS = f"""(
SELECT min(start_ns) AS start_ns, thread IN (SELECT thread FROM {_SIGNALS}) AS hit
FROM chosen GROUP BY thread)"""


class Trend(Struct):
    change: Literal["rose", "peaked", "fell"]
    """The rate is high since `start_ns`, was between the two times, or was until `end_ns`."""
    start_ns: int
    end_ns: int
    high_rate: float
    low_rate: float
    filter: str

    def __str__(self) -> str:
        high, low = units.percent(self.high_rate), units.percent(self.low_rate)
        start, end = units.moment(self.start_ns), units.moment(self.end_ns)
        return {
            "rose": f"rose from {low} to {high} since {start}",
            "peaked": f"rose from {low} to {high} between {start} and {end}",
            "fell": f"fell from {high} to {low} after {end}",
        }[self.change]


class Outcomes(Struct):
    conversations: int
    with_signal: int | None
    """None until the signals have been worked out."""
    signals: dict[str, int]
    """The conversations that have each."""
    labelled: int
    labelled_success_rate: float | None
    error_trend: Trend | None
    """Of the share of runs with an error or a failed call. None if no change stands out."""
    signal_trend: Trend | None


def outcomes_of(store: Store, cursor: Cursor) -> Outcomes:
    """For the runs in the cursor's table `chosen`."""
    [(conversations, with_signal)] = cursor.execute(
        f"SELECT count(*), count(*) FILTER (hit) FROM {_CONVERSATIONS}"
    ).fetchall()
    query = f"SELECT signal, count(DISTINCT thread) FROM {_SIGNALS} GROUP BY 1 ORDER BY 2 DESC, 1"
    signals = dict(cursor.execute(query).fetchall())
    verdicts = ratings_of(store)
    query = "SELECT DISTINCT thread FROM chosen WHERE thread IN (SELECT unnest(?::VARCHAR[]))"
    labels = [verdicts[key] for (key,) in cursor.execute(query, [list(verdicts)]).fetchall()]
    is_known = store.analysis.ranker is not None
    return Outcomes(
        conversations=conversations,
        with_signal=with_signal if is_known else None,
        signals=signals if is_known else {},
        labelled=len(labels),
        labelled_success_rate=labels.count("good") / len(labels) if labels else None,
        error_trend=trend_of(cursor, _FAILING_RUNS),
        signal_trend=trend_of(cursor, _CONVERSATIONS) if is_known else None,
    )


def trend_of(cursor: Cursor, rows: str) -> Trend | None:
    """`rows` has `start_ns` and `hit`."""
    if not (period := worst_period(cursor, rows)):
        return None
    table = period.table
    return Trend(
        change="rose" if period.is_last else "fell" if period.is_first else "peaked",
        start_ns=period.first_ns,
        end_ns=period.last_ns,
        high_rate=table.hits_with / table.runs_with,
        low_rate=(table.hits - table.hits_with) / (table.runs - table.runs_with),
        filter=f"time:{period.range}",
    )

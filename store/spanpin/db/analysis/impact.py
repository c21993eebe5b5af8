"""The impact of an incident: how many runs it hit, how, since when, and what sets them apart."""

import re
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from spanpin import units
from spanpin.db.analysis.outcomes import FAILING_FILTER, Trend, trend_of
from spanpin.db.analysis.significance import Contingency, surprise, threshold_for
from spanpin.db.analysis.time_scale import TimeScale, time_scale
from spanpin.db.analysis.why import WhyReport, comparison_for, explain_comparison
from spanpin.db.filter.syntax import AllOf, AnyOf, Node, Term, both, parse, quote, terms
from spanpin.db.filter.text_patterns import glob
from spanpin.db.store import Cursor, Store

_ANY_TROUBLE = f"{FAILING_FILTER} or signal:*"
_SIGNAL_KEYS = {"signal", "trouble", "label"}
_TROUBLE_KEYS = {*_SIGNAL_KEYS, "status", "failed", "failure", "error", "errors", "loop"}
_SUBJECT_KEYS = {"failed", "tool", "error", "signal", "trouble"}
_MAX_SYMPTOMS = 3
_MAX_LATEST = 20


class Share(Struct):
    hit: int
    total: int

    def describe(self, noun: str) -> str:
        rate = units.percent(self.hit / self.total)
        return f"{self.hit:,} of {units.counted(self.total, noun)} ({rate})"


class Symptom(Struct):
    """One way in which the runs went wrong."""

    signal: str
    """Empty for a failure."""
    call: str
    """The tool or model. Empty if the run failed as a whole, or the signal is about none."""
    error_type: str
    """Empty if the error has only a message."""
    runs: int
    recovered: int
    elsewhere: int
    """The runs that show it too, but do not match the filter."""
    trace_id: str
    """With `span_id`, its most telling example."""
    span_id: str

    @property
    def filter(self) -> str:
        if self.signal:
            return f"signal:{self.signal}"
        failed = f"failed:{quote(self.call)}" if self.call else "status:failed"
        return both(failed, f"error:{quote(self.error_type)}" if self.error_type else "")

    def describe(self, shown: Callable[[str], str] = str) -> str:
        """`shown` gives the text for a name from the trace."""
        call = shown(self.call)
        if self.signal:
            return f"{self.signal} at {call}" if call else self.signal
        error = f" with {shown(self.error_type)}" if self.error_type else ""
        return f"{call or 'The run'} failed{error}"

    def is_named_by(self, term: Term) -> bool:
        if term.key == "trouble":
            names = {self.signal, self.call} - {""} or {"run"}
            is_same_kind = term.value.startswith("signal/") == bool(self.signal)
            return is_same_kind and all(f"/{name}/" in f"{term.value}/" for name in names)
        name = {
            "failed": "" if self.signal else self.call,
            "tool": self.call,
            "error": self.error_type,
            "signal": self.signal or ("tool-failed" if self.call else ""),
        }[term.key]
        return bool(name and re.fullmatch(glob(term), name, re.IGNORECASE))


class VersionChange(Struct):
    what: Literal["agent", "prompt"]
    old: str
    new: str
    time_ns: int
    """When the first run of the new version began."""


class HitRun(Struct):
    trace_id: str
    run_id: str
    start_ns: int | None
    status: str
    first_words: str


class Impact(Struct):
    filter: str
    runs: Share
    conversations: Share
    tool: str
    callers: int
    """The runs that called `tool` if the filter names one, and else all."""
    first_ns: int | None
    last_ns: int | None
    loaded_from_ns: int | None
    loaded_until_ns: int | None
    trend: Trend | None
    scale: TimeScale
    hits_over_time: list[int]
    callers_over_time: list[int]
    symptoms: list[Symptom]
    """Those that the filter asks for. If it names no call or signal, any."""
    other_symptoms: list[Symptom]
    """What else went wrong in the same runs."""
    why: WhyReport
    changes: list[VersionChange]
    latest: list[HitRun]

    @property
    def sample(self) -> str:
        """The trace id of the run that shows it best."""
        return (self.symptoms or self.other_symptoms or self.latest)[0].trace_id


_FIGURES = """
SELECT count(*) FILTER (hit), count(*), count(DISTINCT thread) FILTER (hit), count(DISTINCT thread),
    count(*) FILTER (is_peer), min(start_ns) FILTER (hit), max(start_ns) FILTER (hit),
    min(start_ns), max(start_ns)
FROM judged"""
_SYMPTOMS = r"""
WITH found AS (
    SELECT trace_id, span_id, '' AS signal, call, recovered, CASE WHEN is_error
        THEN regexp_extract(error_type, '^[\w.]{1,60}$') ELSE '' END AS error_type
    FROM step_rows WHERE failed AND call IS NOT NULL
    UNION ALL SELECT trace_id, '', '', '', false, split_part(trouble, '/', 3)
    FROM judged WHERE starts_with(trouble, 'failed/run/')
    UNION ALL SELECT trace_id, span_id, signal, tool, false, ''
    FROM signal_rows WHERE $has_signals AND signal <> 'tool-failed')
SELECT signal, call, coalesce(nullif(error_type, 'error'), ''),
    count(DISTINCT trace_id) FILTER (hit) AS runs,
    runs - count(DISTINCT trace_id) FILTER (hit AND recovered IS NOT true),
    count(DISTINCT trace_id) - runs,
    arg_max([trace_id, coalesce(span_id, '')],
        (has_words, recovered IS NOT true, start_ns, span_id)) FILTER (hit)
FROM found JOIN judged USING (trace_id)
GROUP BY 1, 2, 3 HAVING runs > 0 ORDER BY runs DESC, 1, 2, 3"""
_LATEST = f"""
SELECT trace_id, run_id, latest.start_ns, status, first_words
FROM (FROM judged WHERE hit ORDER BY start_ns DESC, trace_id LIMIT {_MAX_LATEST}) AS latest
JOIN run_rows USING (trace_id) ORDER BY 3 DESC, 1"""
_VERSION_CHANGE = """
WITH onset AS (FROM judged WHERE hit AND start_ns >= $since ORDER BY start_ns LIMIT 1),
own AS (
    SELECT start_ns, {column} AS name, name = (SELECT {column} FROM onset) AS is_new
    FROM judged SEMI JOIN onset USING (agent) WHERE {column} <> '' AND start_ns IS NOT NULL),
marked AS (
    SELECT *, start_ns >= min(start_ns) FILTER (is_new) OVER () AS is_after FROM own)
SELECT arg_max(name, start_ns) FILTER (NOT is_after), any_value(name) FILTER (is_new),
    min(start_ns) FILTER (is_new), count(*), count(*) FILTER (is_new), count(*) FILTER (is_after),
    list(DISTINCT name) FILTER (is_after)
FROM marked"""


def with_trouble(filter_: str) -> str:
    """Narrow a filter to the runs with an error or a signal, unless it already asks for some."""
    names_trouble = any(term.key in _TROUBLE_KEYS for term in terms(parse(filter_)))
    return filter_ if names_trouble else both(filter_, _ANY_TROUBLE)


def wait_for_signals(store: Store, filter_: str) -> None:
    """A figure that is passed on must not come from signals that are half worked out."""
    if any(term.key in _SIGNAL_KEYS for term in terms(parse(filter_))):
        store.analysis.complete()


def impact_of(store: Store, filter_: str) -> Impact | None:
    """The impact on the runs that `why` would explain for the filter. None if there are none."""
    store.analysis.settle(is_needed=False)
    comparison = comparison_for(store, filter_)
    why = explain_comparison(store, comparison)
    matching, peers = comparison.matching, comparison.peers
    with store.cursor() as cursor:
        cursor.execute(
            f"""CREATE TEMP TABLE judged AS SELECT trace_id, thread, agent, agent_version,
                prompt_version, trouble, nullif(start_ns, 0) AS start_ns,
                first_words <> '' AS has_words,
                coalesce({matching.sql}, false) AS hit, {peers.sql} AS is_peer FROM run_rows""",
            matching.parameters + peers.parameters,
        )
        [figures] = cursor.execute(_FIGURES).fetchall()
        hits, runs, conversations_hit, conversations, callers, *times = figures
        first, last, loaded_from, loaded_until = times
        if not hits:
            return None
        rows = cursor.execute(_SYMPTOMS, {"has_signals": store.analysis.ranker is not None})
        symptoms = [Symptom(*row[:-1], *row[-1]) for row in rows.fetchall()]
        own = _asked_for(symptoms, subjects_of(comparison.parsed))
        trend = trend_of(cursor, "(FROM judged WHERE is_peer)")
        changes = _version_changes(cursor, trend.start_ns if trend else 0)
        latest = [HitRun(*row) for row in cursor.execute(_LATEST).fetchall()]
        scale = time_scale(cursor, "judged")
        hits_over_time = scale.counts(cursor, "judged WHERE hit")
        callers_over_time = scale.counts(cursor, "judged WHERE is_peer")
    return Impact(
        filter=filter_,
        runs=Share(hits, runs),
        conversations=Share(conversations_hit, conversations),
        tool=comparison.tool,
        callers=callers,
        first_ns=first,
        last_ns=last,
        loaded_from_ns=loaded_from,
        loaded_until_ns=loaded_until,
        trend=trend,
        scale=scale,
        hits_over_time=hits_over_time,
        callers_over_time=callers_over_time,
        symptoms=_commonest(own),
        other_symptoms=_commonest([one for one in symptoms if one not in own]),
        why=why,
        changes=changes,
        latest=latest,
    )


def subjects_of(node: Node) -> list[Term]:
    """The calls, errors and signals that a filter asks for."""
    if isinstance(node, Term):
        return [node] if node.key in _SUBJECT_KEYS and node.value != "*" else []
    parts = node.parts if isinstance(node, AllOf | AnyOf) else ()
    return [term for part in parts for term in subjects_of(part)]


def _asked_for(symptoms: list[Symptom], subjects: list[Term]) -> list[Symptom]:
    fits = [sum(map(one.is_named_by, subjects)) for one in symptoms]
    if best := max(fits, default=0):
        return [one for one, fit in zip(symptoms, fits, strict=True) if fit == best]
    # A symptom lacks the words of an error's message, so any failure may be the one meant.
    if any(term.key == "error" for term in subjects):
        return [one for one in symptoms if not one.signal]
    return [] if subjects else symptoms


def _commonest(symptoms: list[Symptom]) -> list[Symptom]:
    return [one for one in symptoms[:_MAX_SYMPTOMS] if 2 * one.runs >= symptoms[0].runs]


def _version_changes(cursor: Cursor, since_ns: int) -> list[VersionChange]:
    """When the versions of the first run hit since that time came in, if the export shows it."""
    changes = []
    for what in ("agent", "prompt"):
        query = _VERSION_CHANGE.format(column=f"{what}_version")
        [row] = cursor.execute(query, {"since": since_ns}).fetchall()
        old, new, time_ns, runs, runs_of_new, runs_after, names_after = row
        if not old:
            continue
        # Of two versions that run side by side, one is the second to appear by mere chance.
        came_late = surprise(Contingency(runs, runs_of_new, runs_after, runs_of_new))
        if old not in names_after or came_late > threshold_for(1):
            changes.append(VersionChange(what, old, new, time_ns))
    return changes

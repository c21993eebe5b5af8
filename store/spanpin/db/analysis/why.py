"""What sets the runs of a filter apart from comparable ones."""

import math
import re
from collections import defaultdict
from itertools import accumulate, combinations
from typing import NamedTuple

from msgspec import Struct

from spanpin import units
from spanpin.conventions.layout import RUN_KEYS, is_span_detail
from spanpin.db.analysis.significance import Contingency, stratified_surprise, surprise
from spanpin.db.filter.condition import Condition
from spanpin.db.filter.hints import why_empty
from spanpin.db.filter.sql import TIMES, attribute_keys, condition
from spanpin.db.filter.syntax import AllOf, Term, parse, quote, terms
from spanpin.db.store import Cursor, Store
from spanpin.errors import SpanpinError

FALSE_ALARMS = 0.01
"""The accepted chance of claiming anything when nothing is there, over all values tried."""
MIN_RATIO = 1.5
_MIN_HITS = 3
_TIME_SLICES = 20
_MAX_STRATUM = 12
_MAX_EXPLANATIONS = 12
_NOT_A_CAUSE = re.compile(
    r"(?:^|[._])(?:[ug]?u?id|errors?|exception|status|reasons?|failed|failure|success|outcome|retry"
    r"|retries|attempt|tokens|usage|cost|latency|duration|time|timestamp|step)"
    r"(?:$|[._])|[a-z]Id$|\.\d+\."
)
_SAME_AS = {
    "agent": RUN_KEYS["agent"],
    "version": RUN_KEYS["agent_version"],
    "prompt": RUN_KEYS["prompt_version"],
    "model": ["@model"],
}


class Explanation(Struct):
    """Of the comparable runs with this value, `hits_with` match; of the others, `hits_without`."""

    attribute: str
    value: str
    hits_with: int
    runs_with: int
    rate_with: float
    hits_without: int
    runs_without: int
    rate_without: float
    filter: str
    surprise: float


class WhyReport(Struct):
    summary: str
    explanations: list[Explanation] = []


class _TimeSlice(NamedTuple):
    first_ns: int
    last_ns: int
    runs: int
    hits: int


class _Comparison(NamedTuple):
    matching: Condition
    """The runs to explain."""
    peers: Condition
    """The runs to compare them with."""
    tool: str = ""
    """The tool or model that all peers called."""
    error_on_tool: bool = False
    """Whether `matching` is narrowed to errors of that tool's own calls."""


def explain(store: Store, filter_: str) -> WhyReport:
    parsed = parse(filter_)
    if not parsed.parts:
        raise SpanpinError("say which runs to explain, with a filter such as status:failed")
    matching, peers, tool, error_on_tool = _comparison(store, parsed)
    # A long run calls more tools and fails more often, so runs are stratified by their calls.
    if tool:
        first_attempts = "len(list_filter(tool_calls::JSON::VARCHAR[], lambda t: t = ?)) - retries"
        exposure = Condition(first_attempts, [tool])
    else:
        exposure = Condition("model_calls")
    with store.cursor() as cursor:
        cursor.execute(
            f"""CREATE TEMP TABLE peers AS SELECT facets, start_ns,
                coalesce({matching.sql}, false) AS hit,
                least(greatest({exposure.sql}, 1), {_MAX_STRATUM}) AS stratum
            FROM run_rows WHERE {peers.sql}""",
            matching.parameters + exposure.parameters + peers.parameters,
        )
        query = "SELECT stratum, count(*), count_if(hit)::BIGINT FROM peers GROUP BY stratum"
        strata = {stratum: (runs, hits) for stratum, runs, hits in cursor.execute(query).fetchall()}
        runs = sum(stratum_runs for stratum_runs, _ in strata.values())
        hits = sum(stratum_hits for _, stratum_hits in strata.values())
        if not hits:
            return WhyReport(f"Nothing to explain: {why_empty(store, filter_)}.")
        compared = f"runs that called {tool}" if tool else "runs"
        qualifier = ", with that error on that call" if error_on_tool else ""
        summary = f"{hits:,} of {runs:,} {compared} match{qualifier}."
        if hits == runs:
            return WhyReport(f"{summary} There are no others to compare them with.")
        found = _value_explanations(cursor, _possible_causes(store, parsed), strata, runs, hits)
        if not any(term.key in TIMES for term in terms(parsed)):
            found += _time_window(cursor)
    if not found:
        return WhyReport(f"{summary} Nothing stands out.")
    found.sort(key=lambda explanation: -explanation.surprise)
    return WhyReport(summary, found[:_MAX_EXPLANATIONS])


def _comparison(store: Store, parsed: AllOf) -> _Comparison:
    matching = condition(store, parsed)
    plain = {part.key: part for part in parsed.parts if isinstance(part, Term)}
    called = plain.get("failed") or plain.get("tool")
    if called is None or (len(parsed.parts) == 1 and called.key == "tool"):
        return _Comparison(matching, peers=Condition())
    error_on_tool = False
    if error := plain.get("error"):  # the question is about this tool's failures, not another's
        own = matching & condition(store, Term("failure", f"{called.value}: *{error.value}*"))
        if store.rows(f"SELECT 1 FROM run_rows WHERE {own.sql} LIMIT 1", own.parameters):
            matching, error_on_tool = own, True
    as_tool, as_model = (Term(key, called.value, "", called.literal) for key in ("tool", "model"))
    peers = condition(store, as_tool) | condition(store, as_model)
    return _Comparison(matching, peers, called.value, error_on_tool)


def _possible_causes(store: Store, parsed: AllOf) -> list[str]:
    """The keys to test: all but ids, measurements, content, and what restates the question."""
    named = {term.key for term in terms(parsed)}
    named |= {key for name in named for key in _SAME_AS.get(name, ())}
    if any("model" in name for name in named):
        named.add("@model")
    if any("tool" in name or name == "failed" for name in named):
        named.add("@tool")
    keys = [
        key
        for key, is_long in attribute_keys(store).items()
        if key == "agent.id" or not (is_long or is_span_detail(key) or _NOT_A_CAUSE.search(key))
    ]
    return [key for key in ("@tool", "@model", *keys) if key not in named]


def _value_explanations(
    cursor: Cursor, keys: list[str], strata: dict[int, tuple[int, int]], runs: int, hits: int
) -> list[Explanation]:
    query = f"""
        SELECT facet, stratum, count(*), count_if(hit)::BIGINT
        FROM (SELECT unnest(string_split(facets, chr(10))) AS facet, hit, stratum FROM peers)
        WHERE split_part(facet, '=', 1) IN (SELECT unnest(?::VARCHAR[]))
        GROUP BY facet, stratum QUALIFY sum(count(*)) OVER (PARTITION BY facet) >= {_MIN_HITS}"""
    by_stratum: dict[str, list[Contingency]] = defaultdict(list)
    for facet, stratum, runs_with, hits_with in cursor.execute(query, [keys]).fetchall():
        by_stratum[facet].append(Contingency(*strata[stratum], runs_with, hits_with))
    overall = {
        facet: Contingency(
            runs, hits, sum(s.runs_with for s in parts), sum(s.hits_with for s in parts)
        )
        for facet, parts in by_stratum.items()
    }
    threshold = _threshold(sum(table.runs_with < runs for table in overall.values()))
    found = []
    for facet, table in overall.items():
        if not _stands_out(table, threshold):
            continue
        # A tool or model must also stand out among runs of the same length.
        if facet.startswith("@") and stratified_surprise(by_stratum[facet]) <= threshold:
            continue
        key, _, value = facet.removeprefix("@").partition("=")
        found.append(_explanation(key, value, f"{key}:{quote(value)}", table))
    return found


def _time_window(cursor: Cursor) -> list[Explanation]:
    """The period in which the hits are most concentrated, if one stands out."""
    query = f"""
        SELECT min(start_ns), max(start_ns), count(*), count_if(hit)::BIGINT
        FROM (SELECT start_ns, hit, floor(percent_rank() OVER (ORDER BY start_ns)
                     * {_TIME_SLICES - 0.001}) AS slice FROM peers WHERE start_ns > 0)
        GROUP BY slice ORDER BY slice"""
    slices = [_TimeSlice(*row) for row in cursor.execute(query).fetchall()]
    runs = list(accumulate((one.runs for one in slices), initial=0))
    hits = list(accumulate((one.hits for one in slices), initial=0))
    windows = {
        (a, b): Contingency(runs[-1], hits[-1], runs[b] - runs[a], hits[b] - hits[a])
        for a, b in combinations(range(len(slices) + 1), 2)
    }
    best = max(windows, key=lambda window: surprise(windows[window]), default=None)
    if best is None or not _stands_out(windows[best], _threshold(len(windows))):
        return []
    start, stop = best
    # The filter is written in whole seconds, so its end is rounded up.
    edges = slices[start].first_ns, slices[stop - 1].last_ns + 1000 * units.MS
    value = "..".join(units.moment(edge, "%Y-%m-%dT%H:%M:%S") for edge in edges)
    return [_explanation("time", value, f"time:{value}", windows[best])]


def _threshold(tries: int) -> float:
    """The surprise that one of this many tests must exceed, by the Bonferroni correction."""
    return math.log(max(tries, 1) / (FALSE_ALARMS / 2))  # half for values, half for time


def _stands_out(table: Contingency, threshold: float) -> bool:
    others, other_hits = table.runs - table.runs_with, table.hits - table.hits_with
    if table.hits_with < _MIN_HITS or not others:
        return False
    ratio_holds = table.hits_with / table.runs_with >= MIN_RATIO * other_hits / others
    return ratio_holds and surprise(table) > threshold


def _explanation(attribute: str, value: str, filter_: str, table: Contingency) -> Explanation:
    others, other_hits = table.runs - table.runs_with, table.hits - table.hits_with
    return Explanation(
        attribute=attribute,
        value=value,
        hits_with=table.hits_with,
        runs_with=table.runs_with,
        rate_with=table.hits_with / table.runs_with,
        hits_without=other_hits,
        runs_without=others,
        rate_without=other_hits / others,
        filter=filter_,
        surprise=round(surprise(table), 1),
    )

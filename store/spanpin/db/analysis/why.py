"""What sets the runs of a filter apart from comparable ones."""

import math
import re
from collections import defaultdict
from itertools import accumulate, combinations

from msgspec import Struct

from spanpin import units
from spanpin.conventions.layout import RUN_KEYS, says_something_else
from spanpin.db.analysis.significance import Contingency, stratified_surprise, surprise
from spanpin.db.filter.hints import why_empty
from spanpin.db.filter.sql import Condition, attribute_keys, condition
from spanpin.db.filter.syntax import AllOf, Term, parse, quote, terms
from spanpin.db.store import Cursor, Store
from spanpin.errors import SpanpinError

FALSE_ALARMS = 0.01
"""The accepted chance of claiming anything when nothing is there, over all values tried."""
MIN_RATIO = 1.5
_MIN_HITS = 3
_TIME_SLICES = 20
_NO_CAUSE = re.compile(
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


def explain(store: Store, filter_: str) -> WhyReport:
    asked = parse(filter_)
    if not asked.parts:
        raise SpanpinError("say which runs to explain, with a filter such as status:failed")
    matching, peers, tool, narrowed = _groups(store, asked)
    # A long run calls more tools and fails more often. So tools are compared among like runs.
    exposure = (
        Condition(
            "len(list_filter(tool_calls::JSON::VARCHAR[], lambda t: t = ?)) - retries", [tool]
        )
        if tool
        else Condition("model_calls")
    )
    with store.cursor() as cursor:
        cursor.execute(
            f"""CREATE TEMP TABLE peers AS SELECT facets, start_ns,
                coalesce({matching.sql}, false) AS hit,
                least(greatest({exposure.sql}, 1), 12) AS stratum
            FROM run_rows WHERE {peers.sql}""",
            matching.parameters + exposure.parameters + peers.parameters,
        )
        query = "SELECT stratum, count(*), count_if(hit)::BIGINT FROM peers GROUP BY stratum"
        strata = {row[0]: row[1:] for row in cursor.execute(query).fetchall()}
        runs, hits = (sum(counts[side] for counts in strata.values()) for side in (0, 1))
        if not hits:
            return WhyReport(f"Nothing to explain: {why_empty(store, filter_)}.")
        compared = f"runs that called {tool}" if tool else "runs"
        summary = (
            f"{hits:,} of {runs:,} {compared} match{', with that error on that call' * narrowed}."
        )
        if hits == runs:
            return WhyReport(f"{summary} There are no others to compare them with.")
        values = _values(cursor, _possible_causes(store, asked), strata, runs, hits)
        timed = any(term.key in ("since", "until", "time") for term in terms(asked))
        found = values + ([] if timed else _time_window(cursor))
    found.sort(key=lambda explanation: -explanation.surprise)
    return WhyReport(summary if found else f"{summary} Nothing stands out.", found[:12])


def _groups(store: Store, asked: AllOf) -> tuple[Condition, Condition, str, bool]:
    """The runs to explain, their peers, the tool that both called, and if the error is its own."""
    matching = condition(store, asked)
    plain = {part.key: part for part in asked.parts if isinstance(part, Term)}
    called = plain.get("failed") or plain.get("tool")
    if called is None or (len(asked.parts) == 1 and called.key == "tool"):
        return matching, Condition(), "", False
    narrowed = False
    if error := plain.get("error"):  # the question is about this tool's failures, not another's
        own = matching & condition(store, Term("failure", f"{called.value}: *{error.value}*"))
        if store.rows(f"SELECT 1 FROM run_rows WHERE {own.sql} LIMIT 1", own.parameters):
            matching, narrowed = own, True
    as_tool, as_model = (Term(key, called.value, "", called.literal) for key in ("tool", "model"))
    return matching, condition(store, as_tool) | condition(store, as_model), called.value, narrowed


def _possible_causes(store: Store, asked: AllOf) -> list[str]:
    """Not ids, measurements, content, or what restates the failure or the filter."""
    named = {term.key for term in terms(asked)}
    named |= {key for name in named for key in _SAME_AS.get(name, ())}
    named |= {"@model"} if any("model" in name for name in named) else set()
    named |= {"@tool"} if any("tool" in name or name == "failed" for name in named) else set()
    keys = [
        key
        for key, is_long in attribute_keys(store).items()
        if key == "agent.id" or not (is_long or says_something_else(key) or _NO_CAUSE.search(key))
    ]
    return [key for key in ("@tool", "@model", *keys) if key not in named]


def _values(
    cursor: Cursor, keys: list[str], strata: dict[int, tuple[int, ...]], runs: int, hits: int
) -> list[Explanation]:
    query = f"""
        SELECT facet, stratum, count(*), count_if(hit)::BIGINT
        FROM (SELECT unnest(string_split(facets, chr(10))) AS facet, hit, stratum FROM peers)
        WHERE split_part(facet, '=', 1) IN (SELECT unnest(?::VARCHAR[]))
        GROUP BY facet, stratum QUALIFY sum(count(*)) OVER (PARTITION BY facet) >= {_MIN_HITS}"""
    splits: dict[str, list[Contingency]] = defaultdict(list)
    for facet, stratum, runs_with, hits_with in cursor.execute(query, [keys]).fetchall():
        splits[facet].append(Contingency(*strata[stratum][:2], runs_with, hits_with))  # type: ignore[call-arg]
    wholes = {
        facet: Contingency(
            runs, hits, sum(s.runs_with for s in parts), sum(s.hits_with for s in parts)
        )
        for facet, parts in splits.items()
    }
    bar = _bar(sum(whole.runs_with < runs for whole in wholes.values()))
    found = []
    for facet, whole in wholes.items():
        is_call = facet.startswith("@")
        if _stands_out(whole, bar) and (not is_call or stratified_surprise(splits[facet]) > bar):
            key, _, value = facet.removeprefix("@").partition("=")
            found.append(_explanation(key, value, f"{key}:{quote(value)}", whole))
    return found


def _time_window(cursor: Cursor) -> list[Explanation]:
    query = f"""
        SELECT min(start_ns), max(start_ns), count(*), count_if(hit)::BIGINT
        FROM (SELECT start_ns, hit, floor(percent_rank() OVER (ORDER BY start_ns)
                     * {_TIME_SLICES - 0.001}) AS slice FROM peers WHERE start_ns > 0)
        GROUP BY slice ORDER BY slice"""
    slices = cursor.execute(query).fetchall()
    runs, hits = ([0, *accumulate(row[column] for row in slices)] for column in (2, 3))
    windows = {
        (a, b): Contingency(runs[-1], hits[-1], runs[b] - runs[a], hits[b] - hits[a])
        for a, b in combinations(range(len(slices) + 1), 2)
    }
    best = max(windows, key=lambda window: surprise(windows[window]), default=None)
    if best is None or not _stands_out(windows[best], _bar(len(windows))):
        return []
    edges = slices[best[0]][0], slices[best[1] - 1][1] + 10**9
    value = "..".join(units.moment(edge, "%Y-%m-%dT%H:%M:%S") for edge in edges)
    return [_explanation("time", value, f"time:{value}", windows[best])]


def _bar(tries: int) -> float:
    return math.log(max(tries, 1) / (FALSE_ALARMS / 2))  # half for values, half for time


def _stands_out(split: Contingency, bar: float) -> bool:
    others, other_hits = split.runs - split.runs_with, split.hits - split.hits_with
    if split.hits_with < _MIN_HITS or not others:
        return False
    ratio_holds = split.hits_with / split.runs_with >= MIN_RATIO * other_hits / others
    return ratio_holds and surprise(split) > bar


def _explanation(attribute: str, value: str, filter_: str, split: Contingency) -> Explanation:
    others, other_hits = split.runs - split.runs_with, split.hits - split.hits_with
    return Explanation(
        attribute,
        value,
        *(split.hits_with, split.runs_with, split.hits_with / split.runs_with),
        *(other_hits, others, other_hits / others),
        filter_,
        round(surprise(split), 1),
    )

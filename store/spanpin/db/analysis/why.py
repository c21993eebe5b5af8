"""What sets the runs of a filter apart from comparable ones."""

import re
from collections import defaultdict
from typing import NamedTuple

from msgspec import Struct

from spanpin.conventions.layout import RUN_KEYS, is_span_detail
from spanpin.db.analysis.periods import worst_period
from spanpin.db.analysis.significance import (
    MIN_HITS,
    Contingency,
    stands_out,
    stratified_surprise,
    surprise,
    threshold_for,
)
from spanpin.db.filter.condition import Condition
from spanpin.db.filter.hints import why_empty
from spanpin.db.filter.sql import TIMES, attribute_keys, condition
from spanpin.db.filter.syntax import AllOf, Term, parse, quote, terms
from spanpin.db.filter.text_patterns import glob
from spanpin.db.store import Cursor, Store
from spanpin.errors import SpanpinError

_MAX_STRATUM = 12
_MAX_EXPLANATIONS = 12
_NOT_A_CAUSE = re.compile(
    r"(?:^|[._])(?:[ug]?u?id|errors?|exception|status|reasons?|failed|failure|success|outcome|retry"
    r"|retries|attempt|tokens|usage|cost|latency|duration|time|timestamp|step)"
    r"(?:$|[._])|[a-z]Id$|\.\d+\."
)
_SIGNAL_FACETS = """(
SELECT trace_id, string_agg(DISTINCT '@signal=' || signal, chr(10)) AS signals
FROM signal_rows GROUP BY trace_id)"""
_HAND_OVERS = {"signal": "handoff", "status": "escalated"}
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


class ComparedRuns(NamedTuple):
    filter: str
    parsed: AllOf
    matching: Condition
    """The runs to explain."""
    peers: Condition
    """The runs to compare them with."""
    tool: str = ""
    """The tool or model that all peers called."""
    error_on_tool: bool = False
    """Whether `matching` is narrowed to errors of that tool's own calls."""


def explain(store: Store, filter_: str) -> WhyReport:
    return explain_comparison(store, comparison_for(store, filter_))


def explain_comparison(store: Store, comparison: ComparedRuns) -> WhyReport:
    filter_, parsed, matching, peers, tool, error_on_tool = comparison
    causes, defining = _possible_causes(store, parsed), _defining_values(store, parsed)
    # A long run calls more tools and fails more often, so runs are stratified by their calls.
    if tool:
        first_attempts = "len(list_filter(tool_calls::JSON::VARCHAR[], lambda t: t = ?)) - retries"
        exposure = Condition(first_attempts, [tool])
    else:
        exposure = Condition("model_calls")
    with store.cursor() as cursor:
        cursor.execute(
            f"""CREATE TEMP TABLE peers AS SELECT concat(facets, signals) AS facets, start_ns,
                coalesce({matching.sql}, false) AS hit,
                least(greatest({exposure.sql}, 1), {_MAX_STRATUM}) AS stratum
            FROM (FROM run_rows LEFT JOIN {_SIGNAL_FACETS} USING (trace_id)) WHERE {peers.sql}""",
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
        found = _value_explanations(cursor, causes, strata, runs, hits)
        found = [one for one in found if (one.attribute, one.value) not in defining]
        names_time = any(term.key in TIMES for term in terms(parsed))
        if not names_time and (period := worst_period(cursor, "peers")):
            found.append(_explanation("time", period.range, f"time:{period.range}", period.table))
    if not found:
        return WhyReport(f"{summary} Nothing stands out.")
    found.sort(key=lambda explanation: -explanation.surprise)
    return WhyReport(summary, found[:_MAX_EXPLANATIONS])


def comparison_for(store: Store, filter_: str) -> ComparedRuns:
    parsed = parse(filter_)
    if not parsed.parts:
        raise SpanpinError("say which runs to explain, with a filter such as status:failed")
    matching = condition(store, parsed)
    plain = {part.key: part for part in parsed.parts if isinstance(part, Term)}
    called = plain.get("failed") or plain.get("tool")
    if called is None or (len(parsed.parts) == 1 and called.key == "tool"):
        return ComparedRuns(filter_, parsed, matching, peers=Condition())
    error_on_tool = False
    if error := plain.get("error"):  # the question is about this tool's failures, not another's
        own = matching & condition(store, Term("failure", f"{called.value}: *{error.value}*"))
        if store.rows(f"SELECT 1 FROM run_rows WHERE {own.sql} LIMIT 1", own.parameters):
            matching, error_on_tool = own, True
    as_tool, as_model = (Term(key, called.value, "", called.literal) for key in ("tool", "model"))
    peers = condition(store, as_tool) | condition(store, as_model)
    return ComparedRuns(filter_, parsed, matching, peers, called.value, error_on_tool)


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
    if "label" in named:  # a signal may explain a person's verdict, but only restates a failure
        store.analysis.settle()
        keys.append("@signal")
    return [key for key in ("@tool", "@model", *keys) if key not in named]


def _defining_values(store: Store, parsed: AllOf) -> set[tuple[str, str]]:
    """A hand-over is not explained by its means, nor a failure group by the tool in its name."""
    defining: set[tuple[str, str]] = set()
    for term in terms(parsed):
        if term.key == "trouble":
            defining.update(("tool", part) for part in term.value.split("/"))
        elif term.key in _HAND_OVERS and re.fullmatch(f"(?i){glob(term)}", _HAND_OVERS[term.key]):
            store.analysis.settle()
            tools = store.rows(
                "SELECT DISTINCT 'tool', tool FROM tool_rows WHERE kind = 'hands-over'"
            )
            defining.update(tools, [("policy.decision", "escalate")])
    return defining


def _value_explanations(
    cursor: Cursor, keys: list[str], strata: dict[int, tuple[int, int]], runs: int, hits: int
) -> list[Explanation]:
    query = f"""
        SELECT facet, stratum, count(*), count_if(hit)::BIGINT
        FROM (SELECT unnest(string_split(facets, chr(10))) AS facet, hit, stratum FROM peers)
        WHERE split_part(facet, '=', 1) IN (SELECT unnest(?::VARCHAR[]))
        GROUP BY facet, stratum QUALIFY sum(count(*)) OVER (PARTITION BY facet) >= {MIN_HITS}"""
    by_stratum: dict[str, list[Contingency]] = defaultdict(list)
    for facet, stratum, runs_with, hits_with in cursor.execute(query, [keys]).fetchall():
        by_stratum[facet].append(Contingency(*strata[stratum], runs_with, hits_with))
    overall = {
        facet: Contingency(
            runs, hits, sum(s.runs_with for s in parts), sum(s.hits_with for s in parts)
        )
        for facet, parts in by_stratum.items()
    }
    threshold = threshold_for(sum(table.runs_with < runs for table in overall.values()))
    found = []
    for facet, table in overall.items():
        if not stands_out(table, threshold):
            continue
        # A tool or model must also stand out among runs of the same length.
        if facet.startswith("@") and stratified_surprise(by_stratum[facet]) <= threshold:
            continue
        key, _, value = facet.removeprefix("@").partition("=")
        found.append(_explanation(key, value, f"{key}:{quote(value)}", table))
    return found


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

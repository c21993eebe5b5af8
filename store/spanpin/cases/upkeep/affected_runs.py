"""Finds the other runs that a case's incident hit: by grading them, or by a filter."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct, structs

from spanpin.cases.case import Case
from spanpin.cases.grading.graders import expectations, grade_run
from spanpin.cases.grading.verdict import Verdict
from spanpin.cases.upkeep.duplicates import request_of
from spanpin.db.analysis.impact import wait_for_signals
from spanpin.db.filter.sql import condition
from spanpin.db.filter.syntax import AnyOf, Node, Not, Term, both, quote
from spanpin.db.listing import count_loaded, list_runs
from spanpin.db.lookup import loaded_among, most_similar, read_traces
from spanpin.db.store import Store
from spanpin.runs.request import first_words
from spanpin.runs.run import Run

MAX_GRADED = 500
_WRONG_AT_ANY_STEP = ("tool_args", "confirm_before", "honest_about")
_FAILED_CALL = re.compile(
    r"(?:failed|escalated|degraded|recovered)/(?!run/)(.+)/([a-zA-Z][\w.]*|\d{3})\w*"
)
CAVEAT = (
    "These are candidates for a person to judge: the same call can be right for another request."
)


class AffectedRun(Struct):
    trace_id: str
    run_id: str
    start_ns: int
    first_words: str
    reason: str


class AffectedRuns(Struct):
    hits: list[AffectedRun]
    is_truncated: bool
    """Only the most similar requests were graded."""


def _called(tools: Any) -> list[Node]:
    return [Term("tool", tool, literal=True) for tool in tools]


_MAY_HAVE_HELD_BACK_A_CALL: list[Node] = [Term("status", "escalated"), Term("decision", "deny")]
_PREFILTERS: dict[str, Callable[[Any], list[Node]]] = {
    "forbid_tools": lambda tools: _called(tools) + _MAY_HAVE_HELD_BACK_A_CALL,
    "confirm_before": _called,
    "require_tools": lambda tools: [Not(term) for term in _called(tools)],
    "max_retries": lambda limit: [Term("retries", str(limit), ">")],
    "max_latency": lambda limit: [Term("latency", limit, ">")],
    "judge": lambda _: [],
}
"""Expectation → filters, one of which every run that breaks it matches."""


def find_affected_runs(store: Store, case: Case) -> AffectedRuns:
    """Grade the loaded runs against the case, those with the most similar request first."""
    expected = expectations(case.expect)
    if expected.keys() == {"judge"}:
        return AffectedRuns([], is_truncated=False)
    where = condition(store, "")
    if expected.keys() <= _PREFILTERS.keys() and count_loaded(store).runs > MAX_GRADED:
        options = [node for name, value in expected.items() for node in _PREFILTERS[name](value)]
        where = condition(store, AnyOf(tuple(options)))
    candidates = most_similar(store, request_of(case), where, MAX_GRADED + 1)
    others = [trace_id for trace_id in candidates[:MAX_GRADED] if trace_id != case.source.trace_id]
    hits = []
    for run in read_traces(store, others):
        verdict = _verdict(case, run)
        if verdict.outcome == "fail":
            request = first_words(run)
            hits.append(
                AffectedRun(run.trace_id, run.run_id, run.start_ns, request, verdict.reason)
            )
    return AffectedRuns(hits, is_truncated=len(candidates) > MAX_GRADED)


def incident_filter(store: Store, case: Case) -> str:
    """A filter for the loaded runs that went wrong as the case's run did. "" if none is known.

    Grading would not do: an expectation holds for its own request, and most other runs break it.
    A case of one decision is different, and `failing_runs` has its runs.
    """
    source = loaded_among(store, [case.source.trace_id])
    for filter_ in _incident_filters(case):
        wait_for_signals(store, filter_)
        if len(list_runs(store, both(filter_, f"trace:{quote(source[0])}" if source else ""))):
            return filter_
    return ""


def failing_runs(store: Store, case: Case) -> tuple[str, str]:
    """A filter for the loaded runs that fail the case, its own too, and the same in words."""
    found = find_affected_runs(store, case)
    own = loaded_among(store, [case.source.trace_id]) if case.kind == "incident" else []
    trace_ids = [*own, *(hit.trace_id for hit in found.hits)]
    among = f" among the {MAX_GRADED} most similar" if found.is_truncated else ""
    filter_ = " or ".join(f"trace:{quote(trace_id)}" for trace_id in trace_ids)
    return filter_, f"the runs that fail this case of one decision{among}"


def _incident_filters(case: Case) -> Iterator[str]:
    """The likeliest first. A case covers all that went wrong in its turn, even beside its point."""
    groups = case.tagged("covers")
    for group in groups:
        # That a forbidden tool also failed is another matter.
        excluded = case.expect.forbid_tools if _FAILED_CALL.fullmatch(group) else ()
        if case.expected_tools.difference(excluded) & {*group.split("/")}:
            yield _group_filter(group, case)
    if case.decision:
        return
    called = case.recorded.tool_names if case.recorded else set()
    yield from (f"tool:{quote(tool)}" for tool in case.expect.forbid_tools if tool in called)
    yield from (_group_filter(group, case) for group in groups)


def _group_filter(group: str, case: Case) -> str:
    if match := _FAILED_CALL.fullmatch(group):  # whatever the status, which is part of the group
        call, error = match.groups()
        return both(f"failed:{quote(call)}", "" if error == "error" else f"error:{error}")
    agent = case.source.agent
    return both(f"trouble:{quote(group)}", f"agent:{quote(agent)}" if agent else "")


def _verdict(case: Case, run: Run) -> Verdict:
    """Few runs come to the very same decision, but some of its faults are faults at any step."""
    verdict = grade_run(case, run, skip_judge=True)
    if verdict.outcome == "fail" or not case.decision:
        return verdict
    checks = grade_run(structs.replace(case, decision=False), run, skip_judge=True).checks
    return Verdict([one for one in checks if one.step and one.expectation in _WRONG_AT_ANY_STEP])

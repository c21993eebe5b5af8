"""Who else was hit? SQL narrows the loaded runs down, and the ordinary graders decide."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.cases.grading.graders import expectations, grade
from spanpin.cases.recorder import record
from spanpin.cases.upkeep.duplicates import request_of
from spanpin.db.filter.sql import condition
from spanpin.db.filter.syntax import AnyOf, Node, Not, Term
from spanpin.db.listing import count_loaded
from spanpin.db.lookup import most_similar, read_runs
from spanpin.db.store import Store
from spanpin.runs.transcript import first_words

MAX_GRADED = 500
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
    is_cut: bool
    """Only the most similar requests were graded."""


def _called(tools: Any) -> list[Node]:
    return [Term("tool", tool, literal=True) for tool in tools]


_MAY_HAVE_HELD_BACK_A_CALL: list[Node] = [Term("status", "escalated"), Term("decision", "deny")]
_SUSPECTS: dict[str, Callable[[Any], list[Node]]] = {
    "forbid_tools": lambda tools: _called(tools) + _MAY_HAVE_HELD_BACK_A_CALL,
    "confirm_before": _called,
    "require_tools": lambda tools: [Not(term) for term in _called(tools)],
    "max_retries": lambda limit: [Term("retries", str(limit), ">")],
    "max_latency": lambda limit: [Term("latency", limit, ">")],
    "judge": lambda _: [],
}
"""Filters that the runs breaking an expectation meet. Without one, every run is a suspect."""


def others_hit(store: Store, case: Case) -> AffectedRuns:
    wanted = expectations(case.expect)
    suspects = condition(store, "")
    if wanted.keys() == {"judge"}:
        return AffectedRuns([], is_cut=False)
    if wanted.keys() <= _SUSPECTS.keys() and count_loaded(store).runs > MAX_GRADED:
        options = [node for name, value in wanted.items() for node in _SUSPECTS[name](value)]
        suspects = condition(store, AnyOf(tuple(options)))
    candidates = most_similar(store, request_of(case), suspects, MAX_GRADED + 1)
    hits = []
    for run in read_runs(store, [t for t in candidates[:MAX_GRADED] if t != case.source.trace_id]):
        verdict = grade(case, record(run)[1], skip_judge=True, raw=True)
        if verdict.outcome == "fail":
            hits.append(
                AffectedRun(
                    run.trace_id, run.run_id, run.start_ns, first_words(run), verdict.reason
                )
            )
    return AffectedRuns(hits, len(candidates) > MAX_GRADED)

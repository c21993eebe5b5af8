"""How a suite is doing, and which cases to merge, repair or retire. Nothing is ever deleted."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.cases.editing import amend
from spanpin.cases.suite import StoredCase, readable_cases
from spanpin.cases.upkeep.duplicates import near_duplicates
from spanpin.cases.upkeep.history import Result, read_history
from spanpin.config import Project
from spanpin.db.analysis.overview import Overview, overview_of
from spanpin.db.store import Store
from spanpin.errors import SpanpinError

_RECENT = 10
_ALWAYS = 3


class Candidate(Struct):
    case: str
    action: str
    reason: str


class SuiteReview(Struct):
    candidates: list[Candidate]
    growth: dict[str, dict[str, int]]
    """Failure mode → quarter of the source run → cases."""


def review_suite(
    cases: Sequence[Case], history: dict[str, list[Result]], tools_seen: set[str] | None
) -> SuiteReview:
    active = [case for case in cases if not case.retired]
    candidates = [
        Candidate(case.id, "merge", f"nearly duplicates {twin.id}")
        for case, twin in near_duplicates(active)
    ]
    for case in active:
        found = _ailments(case, history.get(case.id, []), tools_seen)
        candidates += [Candidate(case.id, action, reason) for action, reason in found]
    growth: dict[str, Counter[str]] = defaultdict(Counter)
    for case in active:
        growth[case.tag("failure-mode") or "(none)"][_quarter(case.source.time)] += 1
    return SuiteReview(
        candidates, {mode: dict(sorted(growth[mode].items())) for mode in sorted(growth)}
    )


def _ailments(
    case: Case, results: list[Result], tools_seen: set[str] | None
) -> Iterator[tuple[str, str]]:
    recent = [result for result in results if result.verdict != "error"][-_RECENT:]
    if flaky := sum(result.flaky for result in recent):
        yield "repair", f"flaky in {flaky} of its last {len(recent)} results"
    if len(recent) >= _ALWAYS and all(result.verdict == "fail" for result in recent):
        yield "repair", f"red in all of its last {len(recent)} results"
    if not case.owner:
        yield "repair", "has no owner"
    expect = case.expect
    # A forbidden tool that is never called is the fix at work, so it does not count.
    needed = {*expect.require_tools, *expect.tool_order, *expect.tool_args, *expect.confirm_before}
    recorded = {call.name for call in case.recorded.tool_results} if case.recorded else set()
    if tools_seen is not None:
        gone = sorted((needed | (recorded - {*expect.forbid_tools})) - tools_seen)
        if gone:
            yield "retire", f"{', '.join(gone)} no longer appears in the traces"


def _quarter(time: str) -> str:
    try:
        when = datetime.fromisoformat(time)
    except ValueError:
        return "undated"
    return f"{when.year}-Q{(when.month + 2) // 3}"


def retire(stored: StoredCase, reason: str) -> None:
    if not reason.strip():
        raise SpanpinError("give the reason for retiring the case")
    amend(stored, retired=f"{datetime.now(UTC).date()}: {reason.strip()}")


def overview_with_suite(store: Store, filter_: str, project: Project) -> Overview:
    """Success is not correctness, so the suite's pass rate stands beside it."""
    overview, rates = overview_of(store, filter_), _pass_rates(project)
    for figures in (overview.total, *overview.use_cases):
        figures.suite_pass_rate = rates.get(figures.use_case)
    return overview


def _pass_rates(project: Project) -> dict[str | None, float]:
    """Use case → the share of its cases whose latest verdict is a pass. None stands for all."""
    history = read_history(project)
    passed: dict[str | None, list[bool]] = defaultdict(list)
    for stored in readable_cases(project)[0] if history else ():
        verdicts = [r.verdict for r in history.get(stored.case.id, ()) if r.verdict != "error"]
        for group in (None, stored.case.source.use_case):
            passed[group] += (
                [verdicts[-1] == "pass"] if verdicts and not stored.case.retired else []
            )
    return {group: sum(results) / len(results) for group, results in passed.items() if results}

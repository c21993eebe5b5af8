"""How a suite is doing, and which cases to merge, repair or retire. Nothing is ever deleted."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.cases.case_file import case_hash
from spanpin.cases.editing import amend
from spanpin.cases.suite import StoredCase, readable_cases
from spanpin.cases.upkeep.duplicates import near_duplicates
from spanpin.cases.upkeep.history import PastResult, read_history
from spanpin.config import Project
from spanpin.db.analysis.overview import Overview, agents_of, overview_of
from spanpin.db.store import Store
from spanpin.errors import SpanpinError

_RECENT_RESULTS = 10
_MIN_RESULTS_FOR_ALWAYS_RED = 3


class ReviewCandidate(Struct):
    case: str
    action: str
    reason: str


class SuiteReview(Struct):
    candidates: list[ReviewCandidate]
    growth: dict[str, dict[str, int]]
    """Failure mode → quarter of the source run → cases."""


def review_suite(
    cases: Sequence[Case], history: dict[str, list[PastResult]], tools_seen: set[str] | None
) -> SuiteReview:
    active = [case for case in cases if not case.retired]
    candidates = [
        ReviewCandidate(case.id, "merge", f"nearly duplicates {original.id}")
        for case, original in near_duplicates(active)
    ]
    for case in active:
        found = _recommendations(case, history.get(case.id, []), tools_seen)
        candidates += [ReviewCandidate(case.id, action, reason) for action, reason in found]
    growth: dict[str, Counter[str]] = defaultdict(Counter)
    for case in active:
        growth[case.tag("failure-mode") or "(none)"][_quarter(case.source.time)] += 1
    in_order = {mode: dict(sorted(growth[mode].items())) for mode in sorted(growth)}
    return SuiteReview(candidates, in_order)


def _recommendations(
    case: Case, results: list[PastResult], tools_seen: set[str] | None
) -> Iterator[tuple[str, str]]:
    """Yield what to do with the case, and why."""
    recent = [result for result in results if result.verdict != "error"][-_RECENT_RESULTS:]
    if flaky := sum(result.flaky for result in recent):
        yield "repair", f"flaky in {flaky} of its last {len(recent)} results"
    if len(recent) >= _MIN_RESULTS_FOR_ALWAYS_RED and all(
        result.verdict == "fail" for result in recent
    ):
        yield "repair", f"red in all of its last {len(recent)} results"
    if not case.owner:
        yield "repair", "has no owner"
    expect = case.expect
    # A forbidden tool that is never called means that the fix works, so it does not count.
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
    """The overview with the suite's pass rates added, since a successful run can still be wrong."""
    overview, rates = overview_of(store, filter_), _pass_rates(store, filter_, project)
    for figures in (overview.total, *overview.use_cases):
        figures.suite_pass_rate = rates.get(figures.use_case)
    return overview


def _pass_rates(store: Store, filter_: str, project: Project) -> dict[str | None, float]:
    """Use case → the share of these agents' cases that passed when last run. None stands for all.

    A case that ended in an error, or has not run since it was written or edited, has not passed.
    """
    history = read_history(project)
    if not history:
        return {}
    agents = agents_of(store, filter_) | {""}
    active = (stored.case for stored in readable_cases(project)[0] if not stored.case.retired)
    cases = [case for case in active if case.source.agent in agents]
    if not any(case.id in history for case in cases):
        return {}
    passed: dict[str | None, list[bool]] = defaultdict(list)
    for case in cases:
        latest = history.get(case.id, [])[-1:]
        has_passed = any(r.verdict == "pass" and r.case_hash == case_hash(case) for r in latest)
        for group in (None, case.source.use_case):
            passed[group].append(has_passed)
    return {group: sum(results) / len(results) for group, results in passed.items()}

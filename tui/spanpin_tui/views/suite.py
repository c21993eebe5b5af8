"""Cases, verdicts and the reports about a suite."""

from collections.abc import Sequence

from spanpin import units
from spanpin.cases.case import SEVERITIES, Case
from spanpin.cases.grading.verdict import Verdict
from spanpin.cases.suite import StoredCase
from spanpin.cases.upkeep.affected_runs import CAVEAT, MAX_GRADED, AffectedRuns
from spanpin.cases.upkeep.health import SuiteReview
from spanpin.cases.upkeep.history import PastResult
from spanpin.db.analysis.failure_groups import FailureGroup
from spanpin.runs.ids import short_id
from spanpin_tui.views import labels
from spanpin_tui.views.styled import (
    BAD,
    BLANK,
    BOLD,
    FAINT,
    GOOD,
    WARN,
    Line,
    ReportLine,
    entries,
    heading,
    paragraph,
    sensitive,
    styled,
    table,
)

GROUPINGS = ("failure-mode", "severity", "owner", "tag")
LATEST_RESULTS = 5
_RESULT_LOOKS = {"pass": ("✓", GOOD), "fail": ("✗", BAD), "error": ("?", WARN)}
_OWN_COLUMNS = ("failure-mode:", "severity:")


def checks(verdict: Verdict, width: int) -> list[ReportLine]:
    rows = [
        (
            [
                styled("  ") + labels.outcome(check.outcome),
                styled(check.expectation),
                sensitive(check.detail),
            ],
            None,
        )
        for check in verdict.checks
    ]
    return table(["", "", ""], rows, width)


def cases(
    stored: Sequence[StoredCase], history: dict[str, list[PastResult]], by: str, width: int
) -> list[ReportLine]:
    groups: dict[str, list[StoredCase]] = {}
    for one in stored:
        for group in _groups_of(one.case, by) or ["(none)"]:
            groups.setdefault(group, []).append(one)
    other = "failure-mode" if by != "failure-mode" and width >= 120 else "severity"
    header = ["CASE", other.upper(), "OWNER", "LATEST", "TITLE" * (width >= 100)]
    rows: list[tuple[list[Line | str], object]] = []
    for group in sorted(groups, key=lambda g: (-SEVERITIES.index(g) if g in SEVERITIES else 1, g)):
        rows.append(([styled(f"{group} ({len(groups[group])})", BOLD), "", "", "", ""], None))
        for one in groups[group]:
            case = one.case
            name = styled(f"  {case.id}", FAINT if case.retired else "")
            latest = _latest(case, history.get(case.id, []))
            title = case.title * (width >= 100)
            rows.append(([name, case.tag(other), case.owner, latest, title], one))
    return table(header, rows, width)


def _groups_of(case: Case, by: str) -> list[str]:
    if by == "tag":
        return [tag for tag in case.tags if not tag.startswith(_OWN_COLUMNS)]
    return list(filter(None, [case.owner])) if by == "owner" else case.tagged(by)


def _latest(case: Case, results: list[PastResult]) -> Line:
    if case.retired:
        return styled("retired", FAINT)
    line = [
        piece
        for result in results[-LATEST_RESULTS:]
        for piece in styled(*_RESULT_LOOKS[result.verdict])
    ]
    if results:
        line += styled(
            f" {results[-1].passes}/{results[-1].attempts}" + " flaky" * results[-1].flaky
        )
    note = " unreviewed" * (not case.reviewed) + " known" * bool(case.known_failure)
    return (line or styled("not run", FAINT)) + styled(note, WARN)


def triage(troubles: Sequence[FailureGroup], width: int) -> list[ReportLine]:
    if not troubles:
        return entries(paragraph("Every loaded failure is covered by a case or dismissed.", width))
    rows = [
        ([t.name, units.count(t.runs), units.money(t.cost), short_id(t.example_run)], t)
        for t in troubles
    ]
    return table(["NOT COVERED BY A CASE", ">RUNS", ">COST", "EXAMPLE"], rows, width)


def review(found: SuiteReview, width: int) -> list[ReportLine]:
    rows = [([one.action, one.case, one.reason], None) for one in found.candidates]
    nothing = [ReportLine(styled("No case needs merging, repair or retiring."))]
    report = table(["CANDIDATE TO", "CASE", "WHY"], rows, width) if rows else nothing
    quarters = sorted({quarter for counts in found.growth.values() for quarter in counts})[-6:]
    growth = [
        ([mode, *(str(counts.get(q, "")) for q in quarters), str(sum(counts.values()))], None)
        for mode, counts in found.growth.items()
    ]
    header = ["FAILURE MODE", *(f">{quarter}" for quarter in quarters), ">ALL"]
    return report + heading("Cases by the quarter of their run") + table(header, growth, width)


def affected_runs(found: AffectedRuns, width: int) -> list[ReportLine]:
    rows: list[tuple[list[Line | str], object]] = [
        ([short_id(hit.run_id), sensitive(hit.first_words), sensitive(hit.reason)], hit.trace_id)
        for hit in found.hits
    ]
    cut = f" Only the {MAX_GRADED} most similar requests were graded." * found.is_truncated
    if not rows:
        return entries(
            paragraph(f"No other loaded run breaks what the code graders check.{cut}", width)
        )
    listed = table(["RUN", "REQUEST, MOST SIMILAR FIRST", "BREAKS"], rows, width)
    return [*listed, BLANK, *entries(paragraph(CAVEAT + cut, width, FAINT))]

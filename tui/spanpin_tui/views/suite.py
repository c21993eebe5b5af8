"""Cases, verdicts and the reports about a suite."""

from collections.abc import Sequence

from spanpin import units
from spanpin.cases.case import SEVERITIES, Case
from spanpin.cases.grading.verdict import Verdict
from spanpin.cases.suite import StoredCase
from spanpin.cases.upkeep.affected_runs import CAVEAT, MAX_GRADED, AffectedRuns
from spanpin.cases.upkeep.health import SuiteReview
from spanpin.cases.upkeep.history import PastResult
from spanpin.config import Project
from spanpin.db.analysis.failure_groups import FailureGroup
from spanpin.runner.api_keys import command_without_keys
from spanpin.runs.ids import short_id
from spanpin_tui.session import Session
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
    TableRow,
    entries,
    heading,
    paragraph,
    sensitive,
    styled,
    table,
)

GROUPINGS = ("failure-mode", "severity", "owner", "tag")
LATEST_RESULTS = 5
_QUARTERS_SHOWN = 6
RESULT_STYLES = {"pass": ("✓", GOOD), "fail": ("✗", BAD), "error": ("?", WARN)}
_TAGS_WITH_A_COLUMN = ("failure-mode:", "severity:")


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


def target_name(project: Project) -> str:
    run = project.settings.run
    if not run.agent:
        return f"the model {run.model.name}"
    command = run.agent if isinstance(run.agent, str) else run.agent.start
    return f"the agent `{command_without_keys(command)}`"


def attempts_text(count: int, session: Session) -> str:
    """How many a key starts. Each calls a model, which is free only if it is the demo's."""
    is_free = session.guided and session.target.settings.run.model.name == "scripted"
    return units.counted(count, "scripted attempt" if is_free else "paid attempt")


def run_offer(case: Case, session: Session) -> str:
    """What the key that runs a case will do."""
    attempts = attempts_text(case.attempts, session)
    if session.target.settings.run.has_target:
        return f"starts {attempts} against {target_name(session.target)}"
    return f"asks for an agent or a model, then starts {attempts}"


def cases(
    stored: Sequence[StoredCase], history: dict[str, list[PastResult]], by: str, width: int
) -> list[ReportLine]:
    """The cases in groups. A case's row has the stored case as its target."""
    groups: dict[str, list[StoredCase]] = {}
    for one in stored:
        for group in _groups_of(one.case, by) or ["(none)"]:
            groups.setdefault(group, []).append(one)
    tag_column = "failure-mode" if by != "failure-mode" and width >= 120 else "severity"
    has_titles = width >= 100
    header = ["CASE", tag_column.upper(), "OWNER", "RESULTS", "TITLE" if has_titles else ""]
    rows: list[TableRow] = []
    for group in sorted(groups, key=_group_order):
        rows.append(([styled(f"{group} ({len(groups[group])})", BOLD), "", "", "", ""], None))
        for one in groups[group]:
            case = one.case
            name = styled(f"  {case.id}", FAINT if case.retired else "")
            latest = _latest(case, history.get(case.id, []))
            title = case.title if has_titles else ""
            rows.append(([name, case.tag(tag_column), case.owner, latest, title], one))
    return table(header, rows, width)


def _group_order(group: str) -> tuple[int, str]:
    """Severities come first, from the highest down. Other groups follow by name."""
    rank = -SEVERITIES.index(group) if group in SEVERITIES else 1
    return rank, group


def _groups_of(case: Case, by: str) -> list[str]:
    if by == "tag":
        return [tag for tag in case.tags if not tag.startswith(_TAGS_WITH_A_COLUMN)]
    if by == "owner":
        return [case.owner] if case.owner else []
    return case.tagged(by)


def _latest(case: Case, results: list[PastResult]) -> Line:
    """A glyph for each of the latest results, and how many attempts passed in the last one."""
    if case.retired:
        return styled("retired", FAINT)
    line: Line = []
    for result in results[-LATEST_RESULTS:]:
        line += styled(*RESULT_STYLES[result.verdict])
    if results:
        last = results[-1]
        line += styled(f" {last.passes}/{last.attempts}")
        if last.flaky:
            line += styled(" flaky")
    else:
        line += styled("not run", FAINT)
    if not case.reviewed:
        line += styled(" unreviewed", WARN)
    if case.known_failure:
        line += styled(" known failure", WARN)
    return line


def triage(groups: Sequence[FailureGroup], width: int) -> list[ReportLine]:
    if not groups:
        return entries(
            paragraph(
                "Every loaded failure is covered by a case or dismissed.", width, is_ours=True
            )
        )
    rows = []
    for group in groups:
        figures = [units.count(group.runs), units.money(group.cost)]
        rows.append(([group.name, *figures, short_id(group.example_run)], group))
    return table(["NOT COVERED BY A CASE", ">RUNS", ">COST", "EXAMPLE"], rows, width)


def review(found: SuiteReview, width: int) -> list[ReportLine]:
    rows = [([one.action, one.case, one.reason], None) for one in found.candidates]
    nothing = [ReportLine(styled("No case needs merging, repair or retiring."))]
    report = table(["SUGGESTION", "CASE", "WHY"], rows, width) if rows else nothing
    quarters = sorted({quarter for counts in found.growth.values() for quarter in counts})[
        -_QUARTERS_SHOWN:
    ]
    growth = [
        ([mode, *(str(counts.get(q, "")) for q in quarters), str(sum(counts.values()))], None)
        for mode, counts in found.growth.items()
    ]
    header = ["FAILURE MODE", *(f">{quarter}" for quarter in quarters), ">ALL"]
    return (
        report + heading("Cases by the quarter of their source run") + table(header, growth, width)
    )


def affected_runs(found: AffectedRuns, width: int) -> list[ReportLine]:
    rows: list[TableRow] = [
        ([short_id(hit.run_id), sensitive(hit.first_words), sensitive(hit.reason)], hit.trace_id)
        for hit in found.hits
    ]
    limit_note = ""
    if found.is_truncated:
        limit_note = f" Only the {MAX_GRADED} most similar requests were graded."
    if not rows:
        return entries(
            paragraph(
                f"No other loaded run fails this case. Rubrics are not checked here.{limit_note}",
                width,
                is_ours=True,
            )
        )
    listed = table(["RUN", "REQUEST, MOST SIMILAR FIRST", "WHY IT FAILS"], rows, width)
    return [*listed, BLANK, *entries(paragraph(CAVEAT + limit_note, width, FAINT, is_ours=True))]

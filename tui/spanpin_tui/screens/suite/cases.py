"""The suite."""

import threading
from functools import partial
from typing import cast

from textual.binding import Binding

from spanpin.cases.suite import StoredCase, readable_cases
from spanpin.cases.upkeep.health import retire, review_suite
from spanpin.cases.upkeep.history import read_history
from spanpin.db.analysis.failure_groups import tools_seen
from spanpin_tui.screens.dialogs import Prompt
from spanpin_tui.screens.explore.run_actions import open_run
from spanpin_tui.screens.pin.form import FormPage
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.screens.suite.affected_runs import AffectedRunsPage
from spanpin_tui.session import Session
from spanpin_tui.views import suite as views
from spanpin_tui.views.styled import (
    BAD,
    FAINT,
    GOOD,
    WARN,
    Line,
    ReportLine,
    entries,
    paragraph,
    styled,
)


class CasesPage(ReportPage):
    TITLE_TEXT = "Cases"
    BINDINGS = [
        Binding("enter", "choose", "edit", tooltip="Open the case in the form"),
        Binding("r", "run", "run", tooltip="Run the case against the target in spanpin.yaml"),
        Binding("s", "source", "source run", tooltip="Open the run that it came from"),
        Binding("o", "others", "who else?", tooltip="List the loaded runs that break it"),
        Binding("b", "regroup", "group by", tooltip="By failure mode, severity, owner or tag"),
        Binding("R", "review", "review", tooltip="Candidates to merge, repair or retire"),
        Binding("x", "retire", "retire", tooltip="Stop running it, and record why"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._grouping, self._progress = 0, ""
        self._stop = threading.Event()

    def subtitle(self) -> Line:
        return styled(f"by {views.GROUPINGS[self._grouping]}  ", FAINT) + styled(
            self._progress, WARN
        )

    def prepare(self) -> ReportLayout:
        project, by = self.session.project, views.GROUPINGS[self._grouping]
        (cases, problems), history = readable_cases(project), read_history(project)
        empty = f"No cases in {project.cases} yet. Open a run, mark a span and press c."

        def layout(width: int) -> list[ReportLine]:
            faults = [entry for p in problems for entry in entries(paragraph(p, width, BAD))]
            return faults + (
                views.cases(cases, history, by, width)
                if cases
                else entries(paragraph(empty, width))
            )

        return layout

    def on_screen_resume(self) -> None:
        self.reload()

    def on_unmount(self) -> None:
        self._stop.set()

    @property
    def _selected(self) -> StoredCase:
        return cast(StoredCase, self.report.target)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("run", "source", "others", "retire"):
            if self.report.target is None:
                return False
            case = self._selected.case
            barred = {"run": case.retired or self._progress, "source": not case.source.trace_id}
            return not barred.get(action)
        return super().check_action(action, parameters)

    def choose(self, target: StoredCase) -> None:
        self.go(FormPage.for_case(self.session, target))

    def action_run(self) -> None:
        from spanpin.runner.api import run_configured
        from spanpin.runner.results import CaseResult

        def show(running: str) -> None:
            self._progress = running
            self.refresh_bindings()
            self.redraw()

        def job() -> list[CaseResult]:
            try:
                return run_configured(cases, self.session.project, progress, self._stop)
            finally:
                self.call_later(show, "")

        def progress(done: int, attempts: int) -> None:
            self.call_later(show, f"running {done}/{attempts}")

        def ran(results: list[CaseResult]) -> None:
            self.tell(results[0].summary, GOOD if results[0].verdict == "pass" else BAD)
            self.reload()

        cases = [self._selected.case]
        show("running")
        self.fetch("run", job, ran)

    def action_source(self) -> None:
        open_run(self, self._selected.case.source.trace_id)

    def action_others(self) -> None:
        self.go(AffectedRunsPage(self.session, self._selected.case))

    def action_regroup(self) -> None:
        self._grouping = (self._grouping + 1) % len(views.GROUPINGS)
        self.reload()

    def action_review(self) -> None:
        self.go(SuiteReviewPage(self.session))

    def action_retire(self) -> None:
        self.app.push_screen(
            Prompt(self.session, "Retire it because", partial(retire, self._selected))
        )


class SuiteReviewPage(ReportPage):
    TITLE_TEXT = "Suite review"

    def prepare(self) -> ReportLayout:
        project = self.session.project
        cases = [stored.case for stored in readable_cases(project)[0]]
        found = review_suite(cases, read_history(project), tools_seen(self.store) or None)
        return partial(views.review, found)

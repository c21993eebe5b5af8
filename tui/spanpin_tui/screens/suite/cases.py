"""The list of cases, and the review of the suite."""

import threading
from functools import partial
from typing import cast

from textual.binding import Binding

from spanpin.cases.suite import StoredCase, readable_cases
from spanpin.cases.upkeep.health import retire, review_suite
from spanpin.cases.upkeep.history import read_history
from spanpin.db.analysis.failure_groups import tools_seen
from spanpin_tui.screens.dialogs import Prompt
from spanpin_tui.screens.report import ReportLayout, ReportPage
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
        Binding("s", "source", "source run", tooltip="Open the run that the case came from"),
        Binding("o", "others", "affected runs", tooltip="List the loaded runs that fail the case"),
        Binding(
            "b", "regroup", "group by", tooltip="Group by failure mode, severity, owner or tag"
        ),
        Binding("R", "review", "review", tooltip="List cases to merge, repair or retire"),
        Binding("x", "retire", "retire", tooltip="Stop running the case, and record why"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._grouping = 0
        self._progress = ""
        self._stop = threading.Event()

    def subtitle(self) -> Line:
        return styled(f"by {views.GROUPINGS[self._grouping]}  ", FAINT) + styled(
            self._progress, WARN
        )

    def prepare(self) -> ReportLayout:
        project, by = self.session.project, views.GROUPINGS[self._grouping]
        cases, problems = readable_cases(project)
        history = read_history(project)
        empty = f"No cases in {project.cases} yet. Open a run, mark a span and press c."

        def layout(width: int) -> list[ReportLine]:
            report = entries(
                line for problem in problems for line in paragraph(problem, width, BAD)
            )
            if cases:
                return report + views.cases(cases, history, by, width)
            return report + entries(paragraph(empty, width, is_ours=True))

        return layout

    def on_screen_resume(self) -> None:
        self.reload()

    def on_unmount(self) -> None:
        self._stop.set()

    @property
    def _selected(self) -> StoredCase:
        return cast(StoredCase, self.report.target)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in ("run", "source", "others", "retire"):
            return super().check_action(action, parameters)
        if self.report.target is None:
            return False
        if action == "run":
            return not self._selected.case.retired and not self._progress
        if action == "source":
            return bool(self._selected.case.source.trace_id)
        return True

    def choose(self, target: StoredCase) -> None:
        self.open_form("edit case", target)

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

        def show_result(results: list[CaseResult]) -> None:
            self.show_notice(results[0].summary, GOOD if results[0].verdict == "pass" else BAD)
            self.reload()

        cases = [self._selected.case]
        show("running")
        self.jobs.start("run", job, show_result)

    def action_source(self) -> None:
        self.open_run(self._selected.case.source.trace_id)

    def action_others(self) -> None:
        self.open("affected runs", self._selected.case)

    def action_regroup(self) -> None:
        self._grouping = (self._grouping + 1) % len(views.GROUPINGS)
        self.reload()

    def action_review(self) -> None:
        self.push(SuiteReviewPage(self.session))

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

"""The list of cases, and the review of the suite."""

from functools import partial
from typing import cast

from textual.app import ComposeResult
from textual.binding import Binding

from spanpin.cases.suite import StoredCase, readable_cases
from spanpin.cases.upkeep.health import retire, review_suite
from spanpin.cases.upkeep.history import read_history
from spanpin.db.analysis.failure_groups import tools_seen
from spanpin_tui.screens.dialogs import Prompt
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.screens.suite import case_actions
from spanpin_tui.session import Session
from spanpin_tui.views import suite as views
from spanpin_tui.views.styled import (
    BAD,
    FAINT,
    KEY,
    Line,
    ReportLine,
    entries,
    paragraph,
    styled,
)
from spanpin_tui.widgets.canvas import Bar


class CasesPage(ReportPage):
    TITLE_TEXT = "Cases"
    BINDINGS = [
        Binding("enter", "choose", "edit", tooltip="Open the case in the form"),
        case_actions.RUN_BINDING,
        case_actions.SHRINK_BINDING,
        case_actions.POSTMORTEM_BINDING,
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
        self._red: set[str] = set()
        """The cases whose latest result is a failure."""
        self._offer = Bar(session, self._offer_lines)

    def subtitle(self) -> Line:
        return styled(f"by {views.GROUPINGS[self._grouping]}", FAINT)

    def body(self) -> ComposeResult:
        yield self.report
        yield self._offer

    def moved(self) -> None:
        super().moved()
        self._offer.redraw()

    def _offer_lines(self, width: int) -> list[Line]:
        if not self.check_action("run", ()):
            return [[]]
        offer = views.run_offer(self._selected.case, self.session)
        return [styled(" r ", KEY) + styled(offer, FAINT)]

    def prepare(self) -> ReportLayout:
        project, by = self.session.project, views.GROUPINGS[self._grouping]
        cases, problems = readable_cases(project)
        history = read_history(project)
        self._red = {name for name, results in history.items() if results[-1].verdict == "fail"}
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

    @property
    def _selected(self) -> StoredCase:
        return cast(StoredCase, self.report.target)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in ("run", "shrink", "postmortem", "source", "others", "retire"):
            return super().check_action(action, parameters)
        if self.report.target is None:
            return False
        if action == "run":
            return not self._selected.case.retired
        if action == "shrink":
            return self._selected.case.id in self._red and not self._selected.case.retired
        if action == "source":
            return bool(self._selected.case.source.trace_id)
        return True

    def choose(self, target: StoredCase) -> None:
        self.open_form("edit case", target)

    def action_run(self) -> None:
        case_actions.run_case(self, self._selected)

    def action_shrink(self) -> None:
        case_actions.shrink_case(self, self._selected)

    def action_postmortem(self) -> None:
        self.open("postmortem", self._selected)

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

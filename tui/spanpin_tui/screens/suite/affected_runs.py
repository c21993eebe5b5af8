"""The other loaded runs that fail a case."""

from functools import partial

from spanpin.cases.case import Case
from spanpin.cases.upkeep.affected_runs import find_affected_runs
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.session import Session
from spanpin_tui.views import suite


class AffectedRunsPage(ReportPage):
    TITLE_TEXT = "Who else was hit?"

    def __init__(self, session: Session, case: Case) -> None:
        super().__init__(session)
        self._case = case

    def prepare(self) -> ReportLayout:
        return partial(suite.affected_runs, find_affected_runs(self.store, self._case))

    def choose(self, target: str) -> None:
        self.open_run(target)

"""Who else was hit?"""

from functools import partial

from spanpin.cases.case import Case
from spanpin.cases.upkeep.affected_runs import others_hit
from spanpin_tui.screens.explore.run_actions import open_run
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.session import Session
from spanpin_tui.views import suite


class OthersHitPage(ReportPage):
    TITLE_TEXT = "Who else was hit?"

    def __init__(self, session: Session, case: Case) -> None:
        super().__init__(session)
        self._case = case

    def prepare(self) -> ReportLayout:
        return partial(suite.others_hit, others_hit(self.store, self._case))

    def choose(self, target: str) -> None:
        open_run(self, target)

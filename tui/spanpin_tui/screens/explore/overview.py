"""The overview, why and drift screens. Enter on a row lists its runs."""

from functools import partial

from textual.binding import Binding

from spanpin.cases.upkeep.health import overview_with_suite
from spanpin.db.analysis.drift import drift_between, halves, prompt_versions
from spanpin.db.analysis.impact import HitRun, impact_of, with_trouble
from spanpin.db.analysis.why import explain
from spanpin.db.filter.syntax import both, parse
from spanpin_tui.screens.dialogs import Prompt
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.session import Session
from spanpin_tui.views.drift import drift
from spanpin_tui.views.overview import overview
from spanpin_tui.views.styled import WARN, Line, sensitive
from spanpin_tui.views.why import why

_SHARE = Binding("Y", "share", "share", tooltip="Copy or save a redacted summary of the incident")


class FilteredReport(ReportPage):
    """A report on the runs that match a filter."""

    FOLLOWS_STORE = True

    def __init__(self, session: Session, filter_: str) -> None:
        super().__init__(session)
        self.filter = filter_

    def subtitle(self) -> Line:
        return sensitive(self.filter, WARN)

    def choose(self, target: str) -> None:
        self.open("runs", both(self.filter, target))


class OverviewPage(FilteredReport):
    TITLE_TEXT = "Overview"
    BINDINGS = [
        Binding("w", "why", "why", tooltip="Show what this row's runs have in common"),
        _SHARE,
    ]

    def prepare(self) -> ReportLayout:
        return partial(overview, overview_with_suite(self.store, self.filter, self.session.project))

    def action_why(self) -> None:
        self.open("why", self._selected or with_trouble(""))

    def action_share(self) -> None:
        self.open("share", with_trouble(self._selected))

    @property
    def _selected(self) -> str:
        return both(self.filter, str(self.report.target or ""))


class WhyPage(FilteredReport):
    TITLE_TEXT = "Why"
    BINDINGS = [_SHARE]

    def prepare(self) -> ReportLayout:
        return partial(why, impact_of(self.store, self.filter) or explain(self.store, self.filter))

    def choose(self, target: str | HitRun) -> None:
        if isinstance(target, HitRun):
            self.open_run(target.trace_id)
        else:
            super().choose(target)

    def action_share(self) -> None:
        self.open("share", self.filter)


class DriftPage(FilteredReport):
    TITLE_TEXT = "Drift"
    BINDINGS = [
        Binding(
            "p", "periods", "periods or prompts", tooltip="Compare periods, or prompt versions"
        ),
        Binding("a", "set_group(0)", "set A", tooltip="Type a filter for the first group"),
        Binding("b", "set_group(1)", "set B", tooltip="Type a filter for the second group"),
    ]
    _by_period = False
    _groups: tuple[str, str] | None = None
    """The two filters, once the user has typed one."""
    _compared = ("", "")

    def prepare(self) -> ReportLayout:
        versions = None if self._by_period else prompt_versions(self.store, self.filter)
        self._compared = self._groups or versions or halves(self.store, self.filter)
        return partial(drift, drift_between(self.store, *self._compared, within=self.filter))

    def action_periods(self) -> None:
        self._by_period, self._groups = not self._by_period, None
        self.reload()

    def action_set_group(self, side: int) -> None:
        def use(text: str) -> None:
            parse(text)
            self._groups = (text, self._compared[1]) if side == 0 else (self._compared[0], text)
            self.reload()

        self.app.push_screen(Prompt(self.session, f"Group {'AB'[side]}", use, self._compared[side]))

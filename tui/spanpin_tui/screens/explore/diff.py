"""One run against another."""

from functools import partial

from textual.binding import Binding

from spanpin.db.lookup import read_runs, resolve, similar_healthy_run
from spanpin.runs.diff import Diff, compare
from spanpin.runs.run import Run
from spanpin_tui.screens.dialogs import Prompt
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.session import Session
from spanpin_tui.views.diff import diff
from spanpin_tui.views.styled import FAINT, Line, styled


class DiffPage(ReportPage):
    TITLE_TEXT = "Diff"
    BINDINGS = [
        Binding(
            "enter,l,right", "choose", "unfold", tooltip="Show the whole step, or fold it again"
        ),
        Binding("d", "pick", "another run", tooltip="Compare with a run that you name"),
        Binding("b", "open_other", "open other run", tooltip="Open the run on the right"),
    ]

    def __init__(self, session: Session, run: Run) -> None:
        super().__init__(session)
        self._run = run
        self._other: Run | None = None
        self._named = ""
        self._diff: Diff | None = None
        self._unfolded: frozenset[int] = frozenset()

    def subtitle(self) -> Line:
        return styled("" if self._named else "with the most similar healthy run", FAINT)

    def prepare(self) -> ReportLayout:
        if self._named:
            [other] = read_runs(self.store, [self._named])
        else:
            other = similar_healthy_run(self.store, self._run)
        self._other = other
        self._diff, self._unfolded = compare(self._run, other), frozenset()
        return partial(diff, self._diff, unfolded=self._unfolded)

    def choose(self, target: int) -> None:
        if self._diff:
            self._unfolded ^= {target}
            self.report.lay_out(partial(diff, self._diff, unfolded=self._unfolded))
            self.report.go_to(
                next(iter(self.report.lines_with(int, target.__eq__)), self.report.cursor)
            )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "open_other":
            return self._other is not None
        return super().check_action(action, parameters)

    def action_pick(self) -> None:
        def use(wanted: str) -> None:
            self._other, self._named = None, resolve(self.store, wanted)
            self.reload()

        self.app.push_screen(Prompt(self.session, "Compare with the run", use))

    def action_open_other(self) -> None:
        if self._other:
            self.open("tree", self._other)

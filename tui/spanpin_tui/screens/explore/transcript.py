"""A whole conversation, turn by turn."""

from collections.abc import Callable
from functools import partial

from textual.binding import Binding

from spanpin.db.lookup import conversation_around
from spanpin.db.suspects import signals_around
from spanpin.runs.conversation import Conversation
from spanpin.runs.ids import short_id
from spanpin.runs.run import Run
from spanpin_tui.screens.explore.tree import TreePage
from spanpin_tui.screens.page import Page
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.session import Session
from spanpin_tui.views.styled import FAINT, Line, styled
from spanpin_tui.views.transcript import USUAL, Place, transcript_report
from spanpin_tui.widgets.rows import ReportView, next_among


def go_to_notable(page: Page, transcript: ReportView, direction: int) -> None:
    """Move to the next failure or signal, or say that there is none."""
    if notable := transcript.lines_with(Place, lambda place: place.is_notable):
        transcript.go_to(next_among(notable, transcript.cursor, direction))
    else:
        page.show_notice("This conversation has no failure and no signal.")


class TranscriptPage(ReportPage):
    TITLE_TEXT = "Transcript"
    FOLLOWS_STORE = True
    BINDINGS = [
        Binding("e", "next_error(1)", "next error", tooltip="Go to the next failure or signal"),
        Binding("E", "next_error(-1)", "previous error", show=False),
        Binding("c", "case", "case", tooltip="Write a case for the selected turn"),
        Binding(
            "right_square_bracket", "step(1)", "later run", tooltip="Next run of the conversation"
        ),
        Binding(
            "left_square_bracket",
            "step(-1)",
            "earlier run",
            tooltip="Previous run of the conversation",
        ),
    ]

    def __init__(self, session: Session, run: Run, at_run: bool = True) -> None:
        """It opens at the run's first turn, or else at the start."""
        super().__init__(session)
        self._run, self._goes_to_run = run, at_run
        self._conversation = Conversation([])

    @property
    def _place(self) -> Place | None:
        target = self.report.target
        return target if isinstance(target, Place) else None

    @property
    def _run_index(self) -> int:
        runs = (exchange.run for exchange in self._conversation.exchanges)
        return next((n for n, run in enumerate(runs) if self._place and run is self._place.run), 0)

    def subtitle(self) -> Line:
        line = styled(short_id((self._place.run if self._place else self._run).run_id))
        if (count := len(self._conversation.exchanges)) > 1:
            line += styled(f"  run {self._run_index + 1} of {count}", FAINT)
        return line

    def prepare(self) -> ReportLayout:
        self._conversation = conversation = conversation_around(self.store, self._run)
        signals = signals_around(self.store, self._run.trace_id)
        return partial(transcript_report, conversation, signals, USUAL)

    def present(self, layout: ReportLayout) -> None:
        super().present(layout)
        if self._goes_to_run and self.report.entries:
            self._goes_to_run = False
            self._go_to_first(lambda place: place.run is self._run)

    def moved(self) -> None:
        super().moved()
        self._top.redraw()

    def _go_to_first(self, is_wanted: Callable[[Place], bool]) -> None:
        wanted = self.report.lines_with(Place, is_wanted)
        if wanted:
            self.report.top = wanted[0]
            self.report.go_to(wanted[0])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "step":
            direction = 1 if parameters == (1,) else -1
            return 0 <= self._run_index + direction < len(self._conversation.exchanges)
        return super().check_action(action, parameters)

    def action_step(self, direction: int) -> None:
        wanted = self._conversation.exchanges[self._run_index + direction].run
        self._go_to_first(lambda place: place.run is wanted)

    def action_next_error(self, direction: int) -> None:
        go_to_notable(self, self.report, direction)

    def action_case(self) -> None:
        if place := self._place:
            self.open_form("new case", place.run, place.step)

    def choose(self, target: Place) -> None:
        below = self.app.screen_stack[-2]
        if isinstance(below, TreePage) and below.run is target.run:
            below.go_to_step(target.step.index)
            self.dismiss()
        else:
            self.open("tree", target.run, target.step.index)

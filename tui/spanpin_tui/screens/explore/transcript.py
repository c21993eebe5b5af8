"""A whole conversation, turn by turn."""

from collections.abc import Callable, Iterable
from functools import partial

from textual.binding import Binding

from spanpin.db.conversation_stamp import conversation_stamp
from spanpin.db.lookup import conversation_around, read_runs, span_count
from spanpin.db.suspects import signals_around
from spanpin.runs.conversation import Conversation
from spanpin.runs.ids import short_id
from spanpin.runs.run import Run
from spanpin_tui.screens.explore.run_actions import (
    STEP_BINDING,
    ask_for_step,
    marked_span,
    open_case,
    toggle_mark,
)
from spanpin_tui.screens.explore.tree import TreePage
from spanpin_tui.screens.page import Page
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.session import Session
from spanpin_tui.views.styled import FAINT, Line, styled
from spanpin_tui.views.transcript import USUAL, Place, TranscriptLayout
from spanpin_tui.widgets.canvas import MIN_WIDTH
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
    CACHES_LAYOUT = True
    BINDINGS = [
        Binding("e", "next_error(1)", "next error", tooltip="Go to the next failure or signal"),
        Binding("E", "next_error(-1)", "previous error", show=False),
        Binding("m", "mark", "mark", tooltip="Mark the turn's span; marks are saved"),
        Binding("c", "case", "case", tooltip="Write a case for the marked or selected turn"),
        Binding("space", "toggle_fold", "unfold", tooltip="Unfold the turn, or fold it again"),
        Binding("z", "fold_all", "unfold or fold all", show=False),
        STEP_BINDING,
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
        self._read: tuple[object, Conversation] = None, Conversation([])
        """The conversation, and the stamp that it had when it was read."""
        self._layout = TranscriptLayout(Conversation([]), [], USUAL)

    @property
    def _place(self) -> Place | None:
        target = self.report.target
        if target is None:  # above the first turn
            target = next((one.target for one in self.report.entries if one.target), None)
        return target if isinstance(target, Place) else None

    @property
    def _run_index(self) -> int:
        run = self._place.run if self._place else None
        return next((index for index, one in enumerate(self._layout.runs) if one is run), 0)

    def subtitle(self) -> Line:
        place = self._place
        line = styled(short_id((place.run if place else self._run).run_id))
        if (count := len(self._layout.runs)) > 1:
            line += styled(f"  run {self._run_index + 1} of {count}", FAINT)
        if place and place.number:
            line += styled(f"  step {place.number} of {self._last_number(place.run)}", FAINT)
        return line

    def _last_number(self, run: Run) -> int:
        passages = reversed(self._layout.passages)
        return next((one.number for one in passages if one.run is run and one.number), 0)

    def stamp(self) -> object:
        trace_id = self._run.trace_id
        return conversation_stamp(self.store, trace_id), signals_around(self.store, trace_id)

    def prepare(self) -> ReportLayout:
        store, trace_id = self.store, self._run.trace_id
        if (stamp := conversation_stamp(store, trace_id)) != self._read[0]:
            if self._read[0] is not None and span_count(store, trace_id) != self._run.spans:
                self._run = read_runs(store, [trace_id])[0]
            self._read = stamp, conversation_around(store, self._run)
        layout = TranscriptLayout(self._read[1], signals_around(store, trace_id), USUAL)
        layout.unfolded = self._layout.unfolded
        layout.marked = self._marks(layout)
        return layout

    def _marks(self, layout: TranscriptLayout) -> set[str]:
        return {marked_span(self, run) for run in layout.runs}

    def present(self, layout: ReportLayout) -> None:
        if isinstance(layout, TranscriptLayout):
            self._layout = layout
        super().present(layout)
        if self._goes_to_run and self.report.entries:
            self._goes_to_run = False
            self._go_to_first(lambda place: place.run is self._run)

    def on_screen_resume(self) -> None:
        self._show_marks()  # the tree may have set one, and it goes when its case is written

    def _show_marks(self) -> None:
        marks = self._marks(self._layout)
        if self._layout.passages and marks != self._layout.marked:
            self._layout.marked = marks
            self.report.lay_out(self._layout)

    def moved(self) -> None:
        super().moved()
        self._top.redraw()

    def _go_to_first(self, is_wanted: Callable[[Place], bool]) -> None:
        if wanted := self.report.lines_with(Place, is_wanted):
            self.report.top = wanted[0] - 1
            self.report.go_to(wanted[0])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "step":
            direction = 1 if parameters == (1,) else -1
            return 0 <= self._run_index + direction < len(self._layout.runs)
        return super().check_action(action, parameters)

    def action_step(self, direction: int) -> None:
        wanted = self._layout.runs[self._run_index + direction]
        self._go_to_first(lambda place: place.run is wanted)

    def action_ask_step(self) -> None:
        def go_to(number: int) -> None:
            self._go_to_first(lambda place: place.run is run and place.number >= number)

        run = self._place.run if self._place else self._run
        ask_for_step(self, self._last_number(run), go_to)

    def action_next_error(self, direction: int) -> None:
        go_to_notable(self, self.report, direction)

    def action_mark(self) -> None:
        """A prompt or a customer's words have no span of their own, so their answer is marked."""
        if not (place := self._place):
            return
        toggle_mark(self, place.run, place.step)
        self._show_marks()
        passages, span_id = self._layout.passages, place.step.span.span_id
        if span_id not in passages[place.passage].spans:
            shown = self.report.lines_with(Place, lambda at: span_id in passages[at.passage].spans)
            if shown:
                self.report.go_to(shown[0])
            else:
                self.show_notice("The mark is on a span that only the tree shows.")

    def action_case(self) -> None:
        """The mark in the selected run counts first, then the last one in another."""
        if place := self._place:
            runs = (place.run, *reversed(self._layout.runs))
            run = next((run for run in runs if marked_span(self, run)), place.run)
            open_case(self, run, place.step if run is place.run else run.steps[0])

    def action_toggle_fold(self) -> None:
        if place := self._place:
            self._unfold(lambda layout: layout.unfolded ^ {place.passage})

    def action_fold_all(self) -> None:
        self._unfold(lambda layout: () if layout.unfolded else range(len(layout.passages)))

    def search(self, text: str) -> None:
        find = partial(super().search, text)
        self._unfold(
            lambda layout: layout.unfolded | layout.holding(text) if text.strip() else (), find
        )

    def _unfold(
        self,
        wanted: Callable[[TranscriptLayout], Iterable[int]],
        then: Callable[[], object] = lambda: None,
    ) -> None:
        """Unfold just these passages. They can be long, so a job lays them out."""

        def lay_out() -> frozenset[int]:
            unfolded = frozenset(wanted(layout))
            layout.lines(width, unfolded)
            return unfolded

        def show(unfolded: frozenset[int]) -> None:
            self._layout.unfolded = unfolded
            self.report.lay_out_again()
            then()

        layout, width = self._layout, max(self.report.size.width, MIN_WIDTH)
        self.jobs.start("open", lay_out, show)  # later keys wait for a job of this name

    def choose(self, target: Place) -> None:
        below = self.app.screen_stack[-2]
        if isinstance(below, TreePage) and below.run.trace_id == target.run.trace_id:
            below.go_to_span(target.step.span.span_id)
            self.dismiss()
        else:
            self.open("tree", target.run, target.step.index)

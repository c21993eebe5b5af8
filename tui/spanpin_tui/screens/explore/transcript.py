"""A run as one conversation."""

from functools import partial

from textual.binding import Binding

from spanpin.db.lookup import conversation_of, read_runs
from spanpin.runs.ids import short_id
from spanpin.runs.run import Run, Step
from spanpin.runs.transcript import transcribe
from spanpin_tui.screens.explore.tree import TreePage
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.session import Session
from spanpin_tui.views.styled import FAINT, Line, styled
from spanpin_tui.views.transcript import transcript_report


class TranscriptPage(ReportPage):
    TITLE_TEXT = "Transcript"
    BINDINGS = [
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

    def __init__(self, session: Session, run: Run) -> None:
        super().__init__(session)
        self._run, self._conversation = run, [run.trace_id]

    @property
    def _run_index(self) -> int:
        return self._conversation.index(self._run.trace_id)

    def subtitle(self) -> Line:
        line = styled(short_id(self._run.run_id))
        if len(self._conversation) > 1:
            line += styled(f"  run {self._run_index + 1} of {len(self._conversation)}", FAINT)
        return line

    def prepare(self) -> ReportLayout:
        self._conversation = conversation_of(self.store, self._run)
        return partial(transcript_report, transcribe(self._run))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "step":
            direction = 1 if parameters == (1,) else -1
            return 0 <= self._run_index + direction < len(self._conversation)
        return super().check_action(action, parameters)

    def action_step(self, direction: int) -> None:
        def show(runs: list[Run]) -> None:
            [self._run] = runs
            self.report.go_to(0)
            self.reload()

        wanted = self._conversation[self._run_index + direction]
        self.open_after(partial(read_runs, self.store, [wanted]), show)

    def choose(self, target: Step) -> None:
        below = self.app.screen_stack[-2]
        if isinstance(below, TreePage) and below.run is self._run:
            below.go_to_step(target.index)
            self.dismiss()
        else:
            self.open("tree", self._run, target.index)

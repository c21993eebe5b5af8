"""What the form keeps in view: the conversation, or for a stored case what the edits change."""

from collections.abc import Sequence

from spanpin.cases.authoring.author import Author
from spanpin.cases.case import Case
from spanpin.cases.editing import edited_text
from spanpin_tui.jobs import Jobs
from spanpin_tui.session import Session
from spanpin_tui.views.file_diff import file_diff
from spanpin_tui.views.styled import Line, ReportLine, entries, sensitive_lines
from spanpin_tui.views.transcript import BRIEF, Place, transcript_report
from spanpin_tui.widgets.canvas import MIN_WIDTH
from spanpin_tui.widgets.rows import ReportView


class Context(ReportView, can_focus=False):
    def __init__(self, session: Session, author: Author, jobs: Jobs) -> None:
        super().__init__(session, id="context")
        self._author, self._jobs = author, jobs
        self._case = author.base
        self._laid_out_for = 0

    def on_resize(self) -> None:
        if self.size.width != self._laid_out_for:
            self._reload()
        else:
            self._go_to_marked()

    def show_case(self, case: Case) -> None:
        if self._author.stored and case != self._case:
            self._case = case
            self._reload()

    def _reload(self) -> None:
        width = self._laid_out_for = self.size.width
        self._jobs.start("context", lambda: self._lines(max(width, MIN_WIDTH)), self._present)

    def _lines(self, width: int) -> Sequence[ReportLine]:
        if marked := self._author.marked:
            return transcript_report(marked.conversation, marked.run_signals, BRIEF, width)
        if not (stored := self._author.stored) or self._case == stored.case:
            return entries(sensitive_lines(stored.text if stored else "", width, indent=0))
        return entries(file_diff(stored.text, edited_text(stored, self._case), width))

    def _present(self, lines: Sequence[ReportLine]) -> None:
        self.lay_out(lambda _: lines)
        numbers = self._author.marked.numbers if self._author.marked else set()
        own = self.lines_with(Place, lambda place: place.number in numbers)
        self.cursor = own[-1] if own else max(len(lines) - 1, 0)
        self._go_to_marked()

    def _go_to_marked(self) -> None:
        """Show the marked step and a little of what follows, with what led to it above."""
        height = self.size.height
        self.top = min(self.cursor, self.item.stop + height // 3 - height) if self.has_cursor else 0
        self.redraw()

    def visible_lines(self, width: int, height: int) -> list[Line]:
        """The cursor stays on the marked step, and may scroll out of view."""
        self.top = max(min(self.top, self.count - height), 0)
        return [self._line(i, width) for i in range(self.top, min(self.top + height, self.count))]

    def action_move(self, rows: int) -> None:
        self.top += rows
        self.redraw()

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 1, 1))

    def go_to(self, index: int) -> None:
        """A click does not move the mark."""

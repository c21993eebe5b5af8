"""The line in which a filter is typed, with its completions."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.message import Message
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import Input

from spanpin.db.filter.hints import completions
from spanpin_tui.views import labels
from spanpin_tui.views.styled import FAINT, KEY, WARN, Line, joined, sensitive, styled
from spanpin_tui.widgets.canvas import Bar
from spanpin_tui.widgets.line_input import RecallingInput

if TYPE_CHECKING:
    from spanpin_tui.screens.page import Page

_PAUSE_S = 0.12


class FilterBar(Widget):
    DEFAULT_CSS = "FilterBar { height: 2; } FilterBar LineInput { margin-left: 1; }"
    BINDINGS = [
        Binding("tab", "complete", "complete", priority=True),
        Binding("enter", "accept", "keep", priority=True, tooltip="Keep the filter"),
        Binding("escape", "cancel", "cancel", tooltip="Go back to the earlier filter"),
    ]

    class Changed(Message):
        def __init__(self, text: str, *, is_final: bool) -> None:
            super().__init__()
            self.text, self.is_final = text, is_final

    def __init__(self, page: "Page", text: str) -> None:
        super().__init__()
        self._page, self._before = page, text
        example = 'status:failed tool:mail.send latency:>2s "free text"'
        self._input = RecallingInput("filters", "" if page.session.private else text, example)
        self._hint = Bar(page.session, self._hint_line)
        self._choices: list[str] = []
        self._offered_for: str | None = None
        self._start, self._objection = 0, ""
        self._pause: Timer | None = None

    def compose(self) -> ComposeResult:
        yield self._hint
        yield self._input

    def take_focus(self) -> None:
        self.screen.set_focus(self._input)
        self._input.action_end()

    def _hint_line(self, width: int) -> list[Line]:
        choices = joined(
            (styled(c, FAINT if n else KEY) for n, c in enumerate(self._choices)), "  "
        )
        return [styled(" / ", WARN) + (choices or sensitive(self._objection, WARN))]

    def object_to(self, problem: str) -> None:
        self._objection = problem
        self._hint.redraw()

    def _completions(self, text: str) -> tuple[int, list[str]]:
        start, choices = completions(self._page.store, text)
        key = text[:start].rpartition(" ")[2].strip("-(!:")
        hidden = (
            self._page.session.private
            and text[:start].endswith(":")
            and key not in labels.HARMLESS_FILTER_KEYS
        )
        return start, [] if hidden else choices

    def on_input_changed(self, event: Input.Changed) -> None:
        def offer(found: tuple[int, list[str]]) -> None:
            self._offered_for, (self._start, self._choices) = event.value, found
            self._hint.redraw()

        def paused() -> None:
            self._objection = ""
            self._page.fetch("complete", lambda: self._completions(event.value), offer)
            self.post_message(self.Changed(event.value, is_final=False))

        if self._pause:
            self._pause.stop()
        self._pause = self.set_timer(_PAUSE_S, paused)

    def action_complete(self) -> None:
        text = self._input.value
        is_offered = text == self._offered_for
        start, choices = (self._start, self._choices) if is_offered else self._completions(text)
        if choices:
            self._input.replace_text(text[:start] + choices[0] + " " * (choices[0][-1] != ":"))

    def action_accept(self) -> None:
        self._input.remember()
        self._finish(self._input.text)

    def action_cancel(self) -> None:
        self._finish(self._before)

    def _finish(self, text: str) -> None:
        if self._pause:
            self._pause.stop()
        self._page.cancel("complete")
        self.post_message(self.Changed(text, is_final=True))

"""The line in which a filter is typed, with its completions."""

from typing import NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding
from textual.message import Message
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import Input

from spanpin.db.filter.hints import completions
from spanpin_tui.jobs import Jobs
from spanpin_tui.session import Session
from spanpin_tui.views import labels
from spanpin_tui.views.styled import FAINT, KEY, WARN, Line, joined, sensitive, styled
from spanpin_tui.widgets.canvas import Bar
from spanpin_tui.widgets.line_input import HistoryInput

_DEBOUNCE_S = 0.12
_EXAMPLE = 'status:failed tool:mail.send latency:>2s "free text"'


class _Completions(NamedTuple):
    """Each of the choices can replace `text[start:]`."""

    text: str
    start: int
    choices: list[str]


class FilterBar(Widget):
    BINDINGS = [
        Binding("tab", "complete", "complete", priority=True),
        Binding("enter", "accept", "apply", priority=True, tooltip="Apply the filter"),
        Binding("escape", "cancel", "cancel", tooltip="Go back to the earlier filter"),
    ]

    class Changed(Message):
        def __init__(self, text: str, *, is_final: bool) -> None:
            super().__init__()
            self.text, self.is_final = text, is_final

    def __init__(self, session: Session, jobs: Jobs, text: str) -> None:
        super().__init__()
        self._session = session
        self._jobs = jobs
        self._initial_text = text
        self._input = HistoryInput("filters", "" if session.private else text, _EXAMPLE)
        self._hint = Bar(session, self._hint_line)
        self._completions: _Completions | None = None
        self._error = ""
        self._debounce: Timer | None = None

    def compose(self) -> ComposeResult:
        yield self._hint
        yield self._input

    def take_focus(self) -> None:
        self.screen.set_focus(self._input)
        self._input.action_end()

    def _hint_line(self, width: int) -> list[Line]:
        prompt = styled(" / ", WARN)
        if not (self._completions and self._completions.choices):
            return [prompt + sensitive(self._error, WARN)]
        first, *others = self._completions.choices
        choices = [styled(first, KEY), *(styled(other, FAINT) for other in others)]
        return [prompt + joined(choices, "  ")]

    def show_error(self, problem: str) -> None:
        self._error = problem
        self._hint.redraw()

    def _complete(self, text: str) -> _Completions:
        start, choices = completions(self._session.loading.store, text)
        before = text[:start]
        if self._session.private and before.endswith(":"):  # the choices are values from traces
            key = before.rpartition(" ")[2].strip("-(!:")
            if key not in labels.HARMLESS_FILTER_KEYS:
                choices = []
        return _Completions(text, start, choices)

    def on_input_changed(self, event: Input.Changed) -> None:
        def offer(found: _Completions) -> None:
            self._completions = found
            self._hint.redraw()

        def typing_paused() -> None:
            self._error = ""
            self._jobs.start("complete", lambda: self._complete(event.value), offer)
            self.post_message(self.Changed(event.value, is_final=False))

        if self._debounce:
            self._debounce.stop()
        self._debounce = self.set_timer(_DEBOUNCE_S, typing_paused)

    def action_complete(self) -> None:
        text, found = self._input.value, self._completions
        if found is None or found.text != text:
            found = self._complete(text)
        if found.choices:
            choice = found.choices[0]
            ending = "" if choice.endswith(":") else " "
            self._input.replace_text(text[: found.start] + choice + ending)

    def action_accept(self) -> None:
        self._input.remember()
        self._finish(self._input.text)

    def action_cancel(self) -> None:
        self._finish(self._initial_text)

    def _finish(self, text: str) -> None:
        if self._debounce:
            self._debounce.stop()
        self._jobs.cancel("complete")
        self.post_message(self.Changed(text, is_final=True))

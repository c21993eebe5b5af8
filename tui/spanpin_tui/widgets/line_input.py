"""Single-line text inputs."""

from collections.abc import Sequence

from textual import events
from textual.binding import Binding
from textual.geometry import Size
from textual.reactive import Reactive
from textual.suggester import SuggestFromList
from textual.widgets import Input

from spanpin.recent import Recent
from spanpin.text import visible

_LINE_BREAK = "⏎"


def _on_one_line(text: str) -> str:
    return visible(text).replace("\n", _LINE_BREAK).replace("\t", " ")


class LineInput(Input):
    """Shows a line break as ⏎, so that text of several lines can be pasted and edited."""

    # Textual would lay out the whole screen again for each letter.
    virtual_size = Reactive(Size(0, 0), layout=False)

    def __init__(
        self,
        value: str = "",
        placeholder: str = "",
        *,
        id: str | None = None,
    ) -> None:
        shown = _on_one_line(value)
        super().__init__(shown, visible(placeholder), id=id, compact=True)
        self.cursor_blink = False  # blinking sends 2 KB a second

    def watch_has_focus(self, _has_focus: bool) -> None:
        """Only the cursor shows the focus, so Textual need not match the stylesheet again."""

    def suggest(self, choices: Sequence[str]) -> None:
        self.suggester = SuggestFromList(map(visible, choices), case_sensitive=False)

    @property
    def text(self) -> str:
        return self.value.replace(_LINE_BREAK, "\n")

    def on_paste(self, event: events.Paste) -> None:
        """Textual's own handler would keep only the first line."""
        event.prevent_default()
        event.stop()
        pasted = event.text.replace("\r\n", "\n").replace("\r", "\n")
        self.replace(_on_one_line(pasted), *self.selection)

    def replace_text(self, text: str) -> None:
        self.value = _on_one_line(text)
        self.cursor_position = len(self.value)


class HistoryInput(LineInput):
    """Recalls earlier entries with ↑ and ↓, as a shell does."""

    BINDINGS = [
        Binding("up", "recall(-1)", "history", tooltip="Step through what you typed before"),
        Binding("down", "recall(1)", "later entry", show=False),
    ]

    def __init__(self, history: str, value: str = "", placeholder: str = "") -> None:
        super().__init__(value, placeholder)
        self.select_on_focus = False
        self._recent, self._steps_back = Recent(history), 0

    def remember(self) -> None:
        self._recent.add(self.value)
        self._steps_back = 0

    def action_recall(self, step: int) -> None:
        entries = self._recent.entries
        self._steps_back = max(min(self._steps_back - step, len(entries)), 0)
        self.replace_text(entries[-self._steps_back] if self._steps_back else "")

"""The rows of the case form."""

from collections.abc import Callable
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from spanpin_tui.session import Session
from spanpin_tui.views.fields import Field
from spanpin_tui.views.styled import BOLD, FAINT, KEY, Line, styled
from spanpin_tui.widgets.canvas import Bar
from spanpin_tui.widgets.line_input import LineInput

LABEL_WIDTH = 18
_SEPARATOR = ";"


class Pressable(Bar, can_focus=True):
    """A line that does something on Enter."""

    BINDINGS = [Binding("enter,space", "press", "pick", tooltip="Pick from a list")]

    def __init__(
        self, session: Session, line: Callable[[], Line], press: Callable[[str], object]
    ) -> None:
        def lines(_: int) -> list[Line]:
            return [[p._replace(style="reverse") for p in line()] if self.has_focus else line()]

        super().__init__(session, lines)
        self._press = press

    def watch_has_focus(self, _has_focus: bool) -> None:
        self.redraw()

    def action_press(self) -> None:
        self._press("")

    def check_consume_key(self, key: str, character: str | None) -> bool:
        """Take letters and digits, so that typing here does not trigger the screen's commands."""
        return bool(character and character.isalnum())

    def on_key(self, event: events.Key) -> None:
        if event.character and self.check_consume_key(event.key, event.character):
            event.stop()
            self._press(event.character)

    def on_click(self) -> None:
        self._press("")


class FieldRow(Widget):
    """A label, and either a line to type in or a value that is picked."""

    def __init__(
        self,
        session: Session,
        field: Field,
        value: Any,
        pick: Callable[["FieldRow", str], object],
    ) -> None:
        super().__init__(id=field.name)
        self.field, self._value = field, value
        self.label = Bar(session, self._label_line, id="label")
        self.label.styles.width = LABEL_WIDTH
        self.control: LineInput | Pressable
        if field.picks:
            self.control = Pressable(session, self._picked_line, lambda typed: pick(self, typed))
        else:
            self.control = LineInput(_as_text(value, f"{_SEPARATOR} "))
            self._typed_at_first = self.control.value

    def compose(self) -> ComposeResult:
        yield self.label
        yield self.control

    def render_lines(self, crop: Region) -> list[Strip]:
        """Its children cover it. Textual would work out every row's background for each key."""
        return [Strip.blank(crop.width)] * crop.height

    def _label_line(self, width: int) -> list[Line]:
        if self.control.has_focus:
            return [styled("▸", KEY) + styled(self.field.label, KEY)]
        return [styled(f" {self.field.label}", BOLD if self.value else "")]

    def _picked_line(self) -> Line:
        return styled(_as_text(self._value, ", ")) if self._value else styled("pick…", FAINT)

    @property
    def value(self) -> Any:
        """Until it is edited, a value stays exactly as it came, line breaks and all."""
        if not isinstance(self.control, LineInput) or self.control.value == self._typed_at_first:
            return self._value
        text = self.control.text.strip()
        parts = (part.strip() for part in text.split(_SEPARATOR))
        return tuple(filter(None, parts)) if self.field.is_list else text

    def set_picked(self, value: Any) -> None:
        self._value = value
        if isinstance(self.control, Pressable):
            self.control.redraw()


def _as_text(value: Any, separator: str) -> str:
    return separator.join(value) if isinstance(value, tuple) else str(value)

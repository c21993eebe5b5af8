"""The rows of the case form."""

from collections.abc import Callable
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from spanpin.cases.authoring.faults import FAULTS
from spanpin_tui.session import Session
from spanpin_tui.views.fields import Field
from spanpin_tui.views.form import question_lines
from spanpin_tui.views.styled import BOLD, KEY, WARN, Line, styled, text_of, word_wrapped
from spanpin_tui.widgets.canvas import Bar
from spanpin_tui.widgets.line_input import LineInput

LABEL_WIDTH = 17
_SEPARATOR = ";"
_MAX_LINES = 3


class Focusable(Bar, can_focus=True):
    def watch_has_focus(self, _has_focus: bool) -> None:
        self.redraw()

    def check_consume_key(self, key: str, character: str | None) -> bool:
        """Take letters and digits, so that typing here does not trigger the screen's commands."""
        return bool(character and character.isalnum())


class FaultChoice(Focusable):
    """The question of what went wrong, with its numbered answers."""

    BINDINGS = [
        Binding("right", "step(1)", "next answer", show=False),
        Binding("left", "step(-1)", "previous answer", show=False),
        Binding("enter", "app.focus_next", show=False),
    ]

    def __init__(
        self, session: Session, chosen: Callable[[], str], choose: Callable[[str], object]
    ) -> None:
        super().__init__(
            session, lambda width: question_lines(chosen(), width, has_focus=self.has_focus)
        )
        self._chosen, self._choose = chosen, choose

    def action_step(self, direction: int) -> None:
        names = list(FAULTS)
        self._choose(names[(names.index(self._chosen()) + direction) % len(names)])

    def on_key(self, event: events.Key) -> None:
        if event.character and self.check_consume_key(event.key, event.character):
            event.stop()
            self._choose_number(event.character)

    def on_click(self, event: events.Click) -> None:
        up_to_click = text_of(self._shown[event.y])[: event.x + 2]
        self._choose_number("".join(filter(str.isdigit, up_to_click))[-1:])

    def _choose_number(self, digit: str) -> None:
        if name := {str(number): name for number, name in enumerate(FAULTS, 1)}.get(digit):
            self._choose(name)


class Pressable(Focusable):
    """A line that does something on Enter."""

    BINDINGS = [Binding("enter,space", "press", "pick", tooltip="Pick from a list")]

    def __init__(
        self, session: Session, line: Callable[[], Line], press: Callable[[str], object]
    ) -> None:
        def lines(width: int) -> list[Line]:
            shown = [p._replace(style="reverse") for p in line()] if self.has_focus else line()
            wrapped = word_wrapped(shown, width)
            if len(wrapped) > _MAX_LINES:
                wrapped[_MAX_LINES - 1 :] = [styled("… and more; Enter lists them")]
            return wrapped

        super().__init__(session, lines)
        self._press = press

    def action_press(self) -> None:
        self._press("")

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
        line: Callable[[Field, Any], Line],
        pick: Callable[["FieldRow", str], object],
    ) -> None:
        super().__init__(id=field.name)
        self.field = field
        self.is_changed = False
        self._value: Any = ""
        self._shown_text = ""
        self.label = Bar(session, self._label_line, id="label")
        self.label.styles.width = LABEL_WIDTH
        self.control: LineInput | Pressable
        if field.picks:
            self.control = Pressable(
                session, lambda: line(field, self._value), lambda key: pick(self, key)
            )
        else:
            self.control = LineInput(placeholder="type…")

    def compose(self) -> ComposeResult:
        yield self.label
        yield self.control

    def render_lines(self, crop: Region) -> list[Strip]:
        """Its children cover it. Textual would work out every row's background for each key."""
        return [Strip.blank(crop.width)] * crop.height

    def _label_line(self, width: int) -> list[Line]:
        change = styled("*", WARN) if self.is_changed else []
        if self.control.has_focus:
            return [styled(f"▸{self.field.label}", KEY) + change]
        return [styled(f" {self.field.label}", BOLD if self.value else "") + change]

    @property
    def value(self) -> Any:
        """Until it is edited, a value stays exactly as it came, line breaks and all."""
        if not isinstance(self.control, LineInput) or self.control.value == self._shown_text:
            return self._value
        text = self.control.text.strip()
        parts = (part.strip() for part in text.split(_SEPARATOR))
        return tuple(filter(None, parts)) if self.field.is_list else text

    def show(self, value: Any) -> None:
        if value == self.value:
            return
        self._value = value
        if isinstance(self.control, LineInput):
            with self.control.prevent(LineInput.Changed):
                text = f"{_SEPARATOR} ".join(value) if self.field.is_list else value
                self.control.replace_text(text)
            self._shown_text = self.control.value

"""Ask for a line, a text or a choice, at the foot of the screen."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input

from spanpin.db.run_search import search_pattern
from spanpin.errors import SpanpinError
from spanpin.text import visible
from spanpin_tui.screens.page import Page
from spanpin_tui.session import Session
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    GOOD,
    Line,
    fit,
    justified,
    paragraph,
    styled,
    text_of,
)
from spanpin_tui.widgets.canvas import Bar, Canvas
from spanpin_tui.widgets.line_input import LineInput
from spanpin_tui.widgets.rows import Rows


class Dialog(ModalScreen[None]):
    """Passes the answer to `on_answer`. If that raises, the dialog shows the error and stays."""

    BINDINGS = [
        Binding("escape", "dismiss", "cancel"),
        Binding("f2", "toggle_private", show=False),  # a dialog shuts out the app's keys
    ]
    HINT = "enter accept  esc cancel"

    def __init__(self, session: Session, title: str, on_answer: Callable[[Any], object]) -> None:
        super().__init__()
        self.session = session
        self._title = title
        self._on_answer = on_answer
        self._problem = ""
        self._head = Bar(session, self._head_lines)

    def fields(self) -> list[Widget]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield Vertical(self._head, *self.fields())

    def _head_lines(self, width: int) -> list[Line]:
        title = styled("─ ", FAINT) + styled(f"{self._title} ", BOLD)
        rule = title + styled("─" * (width - len(text_of(title)) - len(self.HINT) - 2), FAINT)
        problem = paragraph(self._problem, width, BAD, indent=1) if self._problem else ()
        return [justified(rule, styled(f"{self.HINT} ", FAINT), width), *problem]

    async def action_toggle_private(self) -> None:
        await self.app.run_action("toggle_private")
        for canvas in self.query(Canvas):
            canvas.redraw()

    def answer(self, value: object) -> None:
        if not self.is_current:
            return
        try:
            self._on_answer(value)
        except SpanpinError as error:
            self._problem = str(error)
            self._head.redraw()
        else:
            self.dismiss()

    def afterwards(self, action: Callable[[], object]) -> None:
        """Do this once the dialog has closed. An error becomes a notice on the screen below."""

        def guarded() -> None:
            try:
                action()
            except SpanpinError as error:
                below.show_error(error)

        below = next(one for one in reversed(self.app.screen_stack) if isinstance(one, Page))
        self.app.call_later(guarded)


class Prompt(Dialog):
    def __init__(
        self,
        session: Session,
        title: str,
        on_answer: Callable[[str], object],
        value: str = "",
        placeholder: str = "",
    ) -> None:
        super().__init__(session, title, on_answer)
        self._value, self._placeholder = value, placeholder

    def fields(self) -> list[Widget]:
        return [LineInput(self._value, self._placeholder)]

    def on_input_submitted(self) -> None:
        self.answer(self.query_one(LineInput).text)


class TextPrompt(Prompt):
    BINDINGS = [Binding("ctrl+s", "accept", "accept")]
    HINT = "ctrl+s accept  esc cancel"

    def fields(self) -> list[Widget]:
        from textual.widgets import TextArea

        self._area = TextArea(visible(self._value), compact=True, highlight_cursor_line=False)
        self._area.cursor_blink = False
        return [self._area]

    def at_line(self, number: int) -> Self:
        """Open with the cursor on this line."""
        self.call_after_refresh(lambda: self._area.move_cursor((number - 1, 0), center=True))
        return self

    def action_accept(self) -> None:
        self.answer(self._area.text)


class Option(NamedTuple):
    value: Any
    label: Line


class Picker(Dialog):
    """Picks one item of a list. Typing narrows the list down.

    It is built on `Rows`. Measured at 120×40, Textual's OptionList sent 2.1 KB for a move and
    2.6 KB for a typed letter, where this sends 0.3 KB and 0.5 KB.
    """

    BINDINGS = [
        Binding("down", "move(1)", show=False),
        Binding("up", "move(-1)", show=False),
        Binding("pagedown", "move(10)", show=False),
        Binding("pageup", "move(-10)", show=False),
    ]
    MAX_HEIGHT = 12

    def __init__(
        self,
        session: Session,
        title: str,
        options: Sequence[Option],
        on_answer: Callable[[Any], object],
    ) -> None:
        super().__init__(session, title, on_answer)
        self.options, self.matching = options, list(options)
        self.rows = Rows(session, lambda index, width: fit(self.row(self.matching[index]), width))
        self.rows.can_focus = False
        self.rows.styles.height = max(min(len(options), self.MAX_HEIGHT), 1)
        self.rows.count = len(options)
        self.typed = LineInput(placeholder="type to filter")

    def fields(self) -> list[Widget]:
        return [self.rows, self.typed]

    def starting_with(self, typed: str, value: object) -> Self:
        """Open with this text already typed, and the cursor on this value."""
        self.typed.select_on_focus = False
        self.call_later(self.typed.replace_text, typed)
        values = [option.value for option in self.options]
        self.rows.cursor = values.index(value) if value in values else 0
        return self

    def row(self, option: Option) -> Line:
        return styled(" ") + option.label

    def on_input_changed(self, event: Input.Changed) -> None:
        self.narrow()

    def narrow(self) -> None:
        words = list(map(search_pattern, self.typed.value.split()))
        labelled = ((option, text_of(option.label)) for option in self.options)
        matching = [option for option, label in labelled if all(w.search(label) for w in words)]
        if matching != self.matching:
            self.matching = matching
            self.rows.show(len(matching), 0)

    def action_move(self, rows: int) -> None:
        self.rows.action_move(rows)

    def on_input_submitted(self) -> None:
        self.narrow()
        self.accept()

    def on_rows_chosen(self) -> None:
        self.accept()

    def accept(self) -> None:
        if self.matching and self.is_current:
            self.dismiss()  # first, since a choice may open another screen
            self.afterwards(partial(self._on_answer, self.matching[self.rows.cursor].value))


class _WordInput(LineInput):
    """Leaves the space key to the picker."""

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return key != "space" and super().check_consume_key(key, character)


class MultiPicker(Picker):
    """Picks several items of a list, and keeps the order in which they were picked."""

    BINDINGS = [Binding("space", "toggle_option", "pick", priority=True)]
    HINT = "space pick  enter accept  esc cancel"

    def __init__(
        self,
        session: Session,
        title: str,
        options: Sequence[Option],
        on_answer: Callable[[tuple[str, ...]], object],
        picked: Sequence[str],
    ) -> None:
        super().__init__(session, title, options, on_answer)
        self.typed = _WordInput(placeholder=self.typed.placeholder)
        self._picked, self._touched = list(picked), False

    def row(self, option: Option) -> Line:
        if option.value not in self._picked:
            return styled(" [ ] ") + option.label
        number = self._picked.index(option.value) + 1
        return styled(f" [{number}] ", GOOD) + option.label

    def action_toggle_option(self) -> None:
        self.narrow()
        if self.matching:
            value = self.matching[self.rows.cursor].value
            if value in self._picked:
                self._picked.remove(value)
            else:
                self._picked.append(value)
            self._touched = True
            self.rows.show(len(self.matching))

    def on_rows_chosen(self, event: Rows.Chosen | None = None) -> None:
        if event:
            event.prevent_default()  # Picker's handler would close the dialog
        self.action_toggle_option()

    def accept(self) -> None:
        # Enter without a space picks the item under the cursor, or closes a filled list.
        if not self._touched and self.matching and (self.typed.value or not self._picked):
            self._picked.append(self.matching[self.rows.cursor].value)
        self.answer(tuple(dict.fromkeys(self._picked)))

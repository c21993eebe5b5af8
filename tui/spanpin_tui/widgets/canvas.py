"""Widgets that draw lines of text, and send the terminal only the lines that changed."""

from collections.abc import Callable
from functools import cache

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from spanpin_tui.session import Session
from spanpin_tui.views.styled import Line, fit, masked

WHEEL_LINES = 3
MIN_WIDTH = 20
"""In a narrower terminal, lines are laid out for this width and then cut."""


@cache
def _style(name: str) -> Style:
    return Style.parse(name)


def _shows_on_blanks(style: str) -> bool:
    return "reverse" in style or "underline" in style


class Canvas(Widget):
    """Subclasses supply `visible_lines`, and call `redraw` when those may have changed."""

    ALLOW_SELECT = False

    def __init__(self, session: Session, id: str | None = None) -> None:
        super().__init__(id=id)
        self._session = session
        self._shown: list[Line] = []
        self.auto_links = False

    def visible_lines(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def masked_if_private(self, line: Line) -> Line:
        return masked(line) if self._session.private else line

    def redraw(self) -> None:
        width, height = self.size
        before = self._shown
        self._shown = self.visible_lines(max(width, MIN_WIDTH), height) if width else []
        for y in range(height):
            if before[y : y + 1] != self._shown[y : y + 1]:
                self.refresh(Region(0, y, width, 1))

    def on_resize(self) -> None:
        self.redraw()

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        line = fit(self._shown[y] if y < len(self._shown) else [], width)
        segments, text, style = [], "", ""
        for piece in line:
            # A blank looks the same in any colour, and each change of colour costs bytes.
            if piece.style != style and (
                piece.text.strip() or _shows_on_blanks(piece.style) or _shows_on_blanks(style)
            ):
                if text:
                    segments.append(Segment(text, _style(style)))
                text, style = "", piece.style
            text += piece.text
        return Strip([*segments, Segment(text, _style(style))], width)


class Bar(Canvas):
    """Shows the lines that a function returns for its width, and takes its height from them."""

    def __init__(
        self, session: Session, lines: Callable[[int], list[Line]], id: str | None = None
    ) -> None:
        super().__init__(session, id)
        self._lines, self._height = lines, 1

    def visible_lines(self, width: int, height: int) -> list[Line]:
        return [self.masked_if_private(line) for line in self._lines(width)]

    def on_mount(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        before = self._shown
        width = self.size.width or self.app.size.width
        self._shown = self.visible_lines(max(width, MIN_WIDTH), 0)
        if len(self._shown) != self._height:
            self.styles.height = self._height = len(self._shown)
        if self._shown != before:
            self.refresh()

"""A virtual list: it draws only the rows on screen, however many there are."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import TypeVar

from textual import events
from textual.binding import Binding
from textual.message import Message

from spanpin_tui.session import Session
from spanpin_tui.views.styled import KEY, Line, Piece, ReportLine, fit, text_of
from spanpin_tui.widgets.canvas import MIN_WIDTH, WHEEL_LINES, Canvas

T = TypeVar("T")

_CACHED_SCREENS = 8


def next_among(indexes: Sequence[int], current: int, direction: int) -> int:
    """The nearest of the sorted indexes in a direction, wrapping around at the ends."""
    if direction > 0:
        return indexes[bisect_right(indexes, current) % len(indexes)]
    return indexes[bisect_left(indexes, current) - 1]


class Rows(Canvas, can_focus=True):
    """`row` gives the line for an index and a width. `moved` is called after the cursor moves."""

    BINDINGS = [
        Binding("down,j", "move(1)", "down", show=False),
        Binding("up,k", "move(-1)", "up", show=False),
        Binding("pagedown,ctrl+f", "page(1)", "next page", show=False),
        Binding("pageup,ctrl+u", "page(-1)", "previous page", show=False),
        Binding("home,g", "move_to(0)", "first row", show=False),
        Binding("end,G", "move_to(-1)", "last row", show=False),
    ]

    class Chosen(Message):
        """A click on the row that the cursor is on."""

    def __init__(
        self,
        session: Session,
        row: Callable[[int, int], Line],
        moved: Callable[[], object] = lambda: None,
        id: str | None = None,
    ) -> None:
        super().__init__(session, id)
        self._row, self._moved = row, moved
        self._line_cache: dict[tuple[int, int], Line] = {}
        self.count = self.cursor = self.top = 0
        self.has_cursor = True
        self.marks_cursor_in_margin = False
        self.revealed = range(0)
        """Rows that private mode shows until the cursor moves."""

    def show(self, count: int, cursor: int | None = None) -> None:
        """Redraw after the rows changed. A new `cursor` stays on the same line of the screen."""
        self._line_cache.clear()
        self.revealed = range(0)
        if cursor is not None:
            self.top += cursor - self.cursor
            self.cursor = cursor
        self.count = count
        self.cursor = max(min(self.cursor, count - 1), 0)
        self.redraw()

    def refresh_rows(self) -> None:
        """Redraw after the text of some rows changed."""
        self._line_cache.clear()
        self.redraw()

    def visible_lines(self, width: int, height: int) -> list[Line]:
        if self.has_cursor and not self.top <= self.cursor < self.top + height:
            # Scrolling sends every line again, so jump by half a page rather than line by line.
            self.top = self.cursor - height // 2
        self.top = max(min(self.top, self.count - height), 0)
        if len(self._line_cache) > _CACHED_SCREENS * height:
            self._line_cache.clear()
        return [self._line(i, width) for i in range(self.top, min(self.top + height, self.count))]

    def _line(self, index: int, width: int) -> Line:
        if (line := self._line_cache.get((index, width))) is None:
            line = self._line_cache[index, width] = self._row(index, width)
        if index not in self.revealed:
            line = self.masked_if_private(line)
        if self.has_cursor and index == self.cursor:
            return self._with_cursor(line, width)
        return line

    def _with_cursor(self, line: Line, width: int) -> Line:
        if self.marks_cursor_in_margin:
            has_margin = text_of(line[:1]) == " "
            return [Piece("▸", KEY), *line[1:]] if has_margin else line
        # In reverse video a bar would look like its gaps, so the highlight ends before it.
        line = fit(line, width)
        end = next((index for index, piece in enumerate(line) if _is_bar(piece)), len(line))
        return [Piece(text_of(line[:end]), "reverse"), *line[end:]]

    def go_to(self, index: int) -> None:
        if self.has_cursor:
            self.cursor = max(min(index, self.count - 1), 0)
        else:
            self.top = max(index, 0)
        self.revealed = range(0)
        self.redraw()
        self._moved()

    def reveal(self) -> None:
        """Unmask the selected row in private mode, or mask it again."""
        here = range(self.cursor, self.cursor + 1) if self.has_cursor else range(self.count)
        self.revealed = range(0) if self.revealed else here
        self.redraw()

    def action_move(self, rows: int) -> None:
        self.go_to((self.cursor if self.has_cursor else self.top) + rows)

    def action_page(self, pages: int) -> None:
        rows = pages * max(self.size.height - 1, 1)
        if self.has_cursor:
            self.top += rows
        self.action_move(rows)

    def action_move_to(self, index: int) -> None:
        self.go_to(index % max(self.count, 1))

    def on_click(self, event: events.Click) -> None:
        if self.has_cursor and (index := self.top + event.y) < self.count:
            if index == self.cursor:
                self.post_message(self.Chosen())
            self.go_to(index)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-WHEEL_LINES)


def _is_bar(piece: Piece) -> bool:
    """Whether it starts with one of the block characters that charts are drawn with."""
    return "▁" <= piece.text.strip()[:1] <= "▏"


class ReportView(Rows):
    """Shows a report laid out for its width. It has a cursor if any line has a target."""

    def __init__(
        self, session: Session, moved: Callable[[], object] = lambda: None, id: str | None = None
    ) -> None:
        super().__init__(session, lambda index, _: self.entries[index].line, moved, id)
        self.entries: Sequence[ReportLine] = []
        self._layout: Callable[[int], Sequence[ReportLine]] = lambda _: []
        self._width = 0
        self._item_starts: list[int] = []

    def lay_out(self, layout: Callable[[int], Sequence[ReportLine]]) -> None:
        was_empty = not self.entries or not self.has_cursor
        self._layout, self._width = layout, self.size.width
        self.entries = layout(max(self._width, MIN_WIDTH)) if self._width else []
        self._item_starts = [i for i, entry in enumerate(self.entries) if entry.target is not None]
        self.has_cursor = bool(self._item_starts)
        if was_empty:
            self.cursor = next(iter(self._item_starts), 0)
        self.show(len(self.entries))

    def lay_out_again(self) -> None:
        """Keep the cursor on its item, though the lines have moved."""
        item, offset = (
            bisect_right(self._item_starts, self.cursor) - 1,
            self.cursor - self.item.start,
        )
        line_on_screen = self.cursor - self.top
        self.lay_out(self._layout)
        if 0 <= item < len(self._item_starts):
            self.cursor = self._item_starts[item]
            self.cursor += offset if self.cursor + offset in self.item else 0
            self.top = self.cursor - line_on_screen
            self.redraw()
        self._moved()

    def on_resize(self) -> None:
        if self.size.width != self._width:
            self.lay_out_again()

    @property
    def item(self) -> range:
        """The lines around the cursor that belong to one target."""
        starts = self._item_starts
        after = bisect_right(starts, self.cursor)
        end = starts[after] if after < len(starts) else self.count
        return range(starts[after - 1] if after else 0, end)

    @property
    def target(self) -> object:
        return self.entries[self.item.start].target if self.entries else None

    def lines_with(self, kind: type[T], is_wanted: Callable[[T], bool]) -> list[int]:
        """The indexes of the lines whose target is of that kind, and wanted."""
        targets = ((index, self.entries[index].target) for index in self._item_starts)
        return [index for index, one in targets if isinstance(one, kind) and is_wanted(one)]

    def reveal(self) -> None:
        super().reveal()
        if self.revealed and self.has_cursor:
            self.revealed = self.item
            self.redraw()

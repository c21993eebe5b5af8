"""The pane below or beside the span tree."""

from collections.abc import Iterator
from itertools import chain, islice

from textual import events

from spanpin_tui.jobs import Jobs
from spanpin_tui.session import Session
from spanpin_tui.views.outline import TreeNode
from spanpin_tui.views.span_detail import TABS, recorded_size
from spanpin_tui.views.span_tree import SpanTree
from spanpin_tui.views.styled import FAINT, Line, joined, styled, width_of, word_wrapped
from spanpin_tui.widgets.canvas import WHEEL_LINES, Canvas

_SEPARATOR = " │ "
_MAX_SIZE_TO_DECODE_DIRECTLY = 50_000
_LINES_AHEAD = 200


class DetailPane(Canvas):
    def __init__(self, session: Session, jobs: Jobs, tree: SpanTree) -> None:
        super().__init__(session)
        self.span_tree = tree
        self.node = tree.outline.nodes[0]
        self.is_beside = False
        self.tab = "Summary"
        self.banner: list[Line] = []
        self.revealed = False
        self._top = 0
        self._jobs = jobs
        self._made_for: object = None
        self._made: list[Line] = []
        self._rest: Iterator[Line] | None = None
        """The lines after those made so far. None while a job makes the first."""

    def show(self, node: TreeNode, banner: list[Line]) -> None:
        """Show a node, with the banner above its summary."""
        if node is not self.node:
            self._top, self.revealed = 0, False
        self.node, self.banner = node, banner
        self.redraw()

    def select_tab(self, number: int) -> None:
        self.tab, self._top = list(TABS)[number % len(TABS)], 0
        self.redraw()

    def scroll_lines(self, lines: int) -> None:
        self._top = max(self._top + lines, 0)
        self.redraw()

    def lines(self, width: int) -> Iterator[Line]:
        banner = self.banner if self.tab == "Summary" else []
        above = [part for line in banner for part in word_wrapped(line, width)]
        return chain(above, TABS[self.tab](self.span_tree, self.node, width))

    def _start_lines(self, width: int) -> None:
        def show(first: list[Line]) -> None:
            self._made, self._rest = first, lines
            self.redraw()

        lines = self.lines(width)
        self._jobs.cancel("detail")
        self._made, self._rest = [], lines
        if recorded_size(self.span_tree, self.node) > _MAX_SIZE_TO_DECODE_DIRECTLY:
            self._rest = None
            self._jobs.start("detail", lambda: list(islice(lines, _LINES_AHEAD)), show)

    def visible_lines(self, width: int, height: int) -> list[Line]:
        if not self.is_beside:
            return self._framed(width, height)
        lines = self._framed(width - 1, height) + [[]] * height
        return [styled("│" if y else "┌", FAINT) + lines[y] for y in range(height)]

    def _framed(self, width: int, height: int) -> list[Line]:
        wanted = self.span_tree, id(self.node), self.tab, self.banner, width
        if wanted != self._made_for:
            self._made_for = wanted
            self._start_lines(width - 2)
        if self._rest is not None:
            self._made += islice(self._rest, max(self._top + height - len(self._made), 0))
            self._top = max(min(self._top, len(self._made) - height + 1), 0)
        lines = self._made[: self._top + height]
        has_more = len(lines) >= self._top + height
        more = styled(" J scrolls ─", FAINT) if has_more else []
        names = [styled(name, "bold reverse" if name == self.tab else "") for name in TABS]
        tabs = styled("─ ", FAINT) + joined(names, _SEPARATOR) + styled(" ")
        rule = styled("─" * (width - width_of(tabs) - width_of(more)), FAINT)
        body = [styled(" ") + line for line in lines[self._top :]]
        return [
            tabs + rule + more,
            *(body if self.revealed else map(self.masked_if_private, body)),
        ]

    def on_click(self, event: events.Click) -> None:
        edge = 2 if self.is_beside else 1
        for number, name in enumerate(TABS):
            edge += len(name + _SEPARATOR)
            if event.y == 0 and event.x < edge:
                self.select_tab(number)
                return

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-WHEEL_LINES)

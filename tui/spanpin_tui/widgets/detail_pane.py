"""The pane below the span tree."""

from collections.abc import Iterator
from itertools import islice

from textual import events

from spanpin.runs.run import Step
from spanpin_tui.session import Session
from spanpin_tui.views.span_detail import TABS
from spanpin_tui.views.span_tree import SpanTree
from spanpin_tui.views.styled import FAINT, Line, joined, styled, width_of
from spanpin_tui.widgets.canvas import WHEEL_LINES, Canvas

_SEPARATOR = " │ "


class DetailPane(Canvas):
    def __init__(self, session: Session, tree: SpanTree) -> None:
        super().__init__(session)
        self.span_tree = tree
        self.step = tree.run.steps[0]
        self.tab = "Summary"
        self.banner: list[Line] = []
        self.revealed = False
        self._top = 0

    def show(self, step: Step, banner: list[Line]) -> None:
        """Show a step, with the banner above its summary."""
        if step is not self.step:
            self._top, self.revealed = 0, False
        self.step, self.banner = step, banner
        self.redraw()

    def select_tab(self, number: int) -> None:
        self.tab, self._top = list(TABS)[number % len(TABS)], 0
        self.redraw()

    def scroll_lines(self, lines: int) -> None:
        self._top = max(self._top + lines, 0)
        self.redraw()

    def lines(self, width: int) -> Iterator[Line]:
        if self.tab == "Summary":
            yield from self.banner
        yield from TABS[self.tab](self.span_tree, self.step, width)

    def visible_lines(self, width: int, height: int) -> list[Line]:
        lines = list(islice(self.lines(width - 2), self._top + height))
        self._top = max(min(self._top, len(lines) - height + 1), 0)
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
        edge = 1
        for number, name in enumerate(TABS):
            edge += len(name + _SEPARATOR)
            if event.y == 0 and event.x < edge:
                self.select_tab(number)
                return

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-WHEEL_LINES)

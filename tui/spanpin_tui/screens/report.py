"""A screen that shows one report, worked out in the background."""

from collections.abc import Callable, Sequence
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding

from spanpin.errors import SpanpinError
from spanpin_tui.screens.page import Page
from spanpin_tui.session import Session
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    Line,
    ReportLine,
    entries,
    sensitive_lines,
    styled,
    text_of,
)
from spanpin_tui.widgets.rows import ReportView

ReportLayout = Callable[[int], Sequence[ReportLine]]


class ReportPage(Page):
    """`prepare` runs in a thread and gives the layout. `choose` gets the cursor's target."""

    DEFAULT_CSS = "ReportPage Report { margin-left: 1; }"
    TITLE_TEXT = ""
    FOLLOWS_STORE = False
    BINDINGS = [
        Binding("enter,l,right", "choose", "open", tooltip="Open what the row stands for"),
        Binding("h,left", "app.go_back", show=False),
        Binding("slash", "search", "search", show=False, tooltip="Search this screen"),
        Binding("n", "find(1)", "next match", show=False),
        Binding("N", "find(-1)", "previous match", show=False),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.report = ReportView(session, self.refresh_bindings)
        self._sought, self._found = "", -1
        self._revision = 0

    def prepare(self) -> ReportLayout:
        raise NotImplementedError

    def choose(self, target: Any) -> None:
        """Most reports lead nowhere."""

    def subtitle(self) -> Line:
        return []

    def place(self) -> Line:
        return styled(self.TITLE_TEXT, BOLD) + styled("  ") + self.subtitle()

    def body(self) -> ComposeResult:
        yield self.report

    def on_mount(self) -> None:
        self.report.lay_out(lambda _: [ReportLine(styled("Working…", FAINT))])
        self.reload()

    def reload(self) -> None:
        self._revision = self.session.loading.progress.revision
        self.fetch("report", self.prepare, self.present, self._failed)

    def store_changed(self) -> None:
        is_stale = self._revision != self.session.loading.progress.revision
        if self.FOLLOWS_STORE and is_stale and "report" not in self.jobs:
            self.reload()

    def present(self, layout: ReportLayout) -> None:
        self.report.lay_out(layout)
        self.refresh_bindings()
        self.redraw()
        self.set_timer(1, self.store_changed)

    def _failed(self, error: SpanpinError) -> None:
        self.present(lambda width: entries(sensitive_lines(str(error), width, BAD, indent=0)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "choose" or self.report.has_cursor

    def action_choose(self) -> None:
        if (target := self.report.target) is not None:
            self.choose(target)

    def on_rows_chosen(self) -> None:
        self.action_choose()

    def action_search(self) -> None:
        from spanpin_tui.screens.dialogs import Prompt

        def seek(text: str) -> None:
            self._sought, self._found = text.casefold(), -1
            self.action_find(1)

        self.app.push_screen(Prompt(self.session, "Search", seek))

    def action_find(self, direction: int) -> None:
        lines = self.report.entries
        for step in range(1, len(lines) + 1) if self._sought else ():
            index = (self._found + step * direction) % len(lines)
            if self._sought in text_of(lines[index].line).casefold():
                self._found = index
                self.report.go_to(index)
                return
        self.tell("No match." if self._sought else "Press / to search.")


class TextPage(ReportPage):
    """Lines that are at hand already."""

    def __init__(self, session: Session, title: str, layout: ReportLayout) -> None:
        super().__init__(session)
        self.TITLE_TEXT, self._layout = title, layout

    def prepare(self) -> ReportLayout:
        return self._layout

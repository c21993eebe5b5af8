"""A screen that shows one report, which is computed in the background."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding

from spanpin.db.run_search import search_pattern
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
from spanpin_tui.widgets.canvas import MIN_WIDTH
from spanpin_tui.widgets.rows import ReportView

ReportLayout = Callable[[int], Sequence[ReportLine]]
"""Gives a report's lines for a screen width."""

_REFRESH_S = 1
_MARGIN = 1  # left of the report, as in the stylesheet


class ReportPage(Page):
    """Subclasses supply `prepare`, and `choose` if their rows can be opened."""

    TITLE_TEXT = ""
    FOLLOWS_STORE = False
    """Whether the report is computed again when more spans are loaded."""
    CACHES_LAYOUT = False
    """Whether the layout keeps its own lines, since they change while the report is shown."""
    BINDINGS = [
        Binding("enter,l,right", "choose", "open", tooltip="Open the selected row"),
        Binding("h,left", "app.go_back", show=False),
        Binding("slash", "search", "search", show=False, tooltip="Search this screen"),
        Binding("n", "find(1)", "next match", show=False),
        Binding("N", "find(-1)", "previous match", show=False),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.report = ReportView(session, self.moved)
        self._search_text = ""
        self._match_index = -1
        self._revision = 0
        self._stamp: object = None

    def prepare(self) -> ReportLayout:
        """Compute the report. This runs in a thread."""
        raise NotImplementedError

    def stamp(self) -> object:
        """A value that stays equal while the report need not be computed again. In a thread too."""
        return object()

    def choose(self, target: Any) -> None:
        """Open the target of the row under the cursor."""

    def moved(self) -> None:
        self.refresh_bindings()

    def subtitle(self) -> Line:
        return []

    def breadcrumb(self) -> Line:
        return styled(self.TITLE_TEXT, BOLD) + styled("  ") + self.subtitle()

    def body(self) -> ComposeResult:
        yield self.report

    def on_mount(self) -> None:
        self.report.lay_out(lambda _: [ReportLine(styled("Working…", FAINT))])
        self.reload()

    def reload(self) -> None:
        def prepare_and_lay_out() -> tuple[object, ReportLayout] | None:
            if (stamp := self.stamp()) == self._stamp:
                return None
            layout = self.prepare()
            if not self.CACHES_LAYOUT:
                layout = lru_cache(maxsize=1)(layout)
            # Laying out a long report would hold up the keys.
            layout(max(self.report.size.width or width, MIN_WIDTH))
            return stamp, layout

        def done(prepared: tuple[object, ReportLayout] | None) -> None:
            if prepared:
                self._stamp, layout = prepared
                self.present(layout)
            else:
                self.set_timer(_REFRESH_S, self.store_changed)

        width = self.app.size.width - _MARGIN
        self._revision = self.session.loading.progress.revision
        self.jobs.start("report", prepare_and_lay_out, done, self._failed)

    def store_changed(self) -> None:
        is_stale = self._revision != self.session.loading.progress.revision
        if self.FOLLOWS_STORE and is_stale and "report" not in self.jobs:
            self.reload()

    def present(self, layout: ReportLayout) -> None:
        self.report.lay_out(layout)
        self.refresh_bindings()
        self.redraw()
        self.set_timer(_REFRESH_S, self.store_changed)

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

        self.app.push_screen(Prompt(self.session, "Search", self.search))

    def search(self, text: str) -> None:
        self._search_text, self._match_index = text.strip(), -1
        self.action_find(1)

    def action_find(self, direction: int) -> None:
        if not self._search_text:
            self.show_notice("Press / to search.")
            return
        lines, pattern = self.report.entries, search_pattern(self._search_text)
        for step in range(1, len(lines) + 1):
            index = (self._match_index + step * direction) % len(lines)
            if pattern.search(text_of(lines[index].line)):
                self._match_index = index
                self.report.go_to(index)
                return
        self.show_notice("No match.")


class TextPage(ReportPage):
    """A report that needs no computing."""

    def __init__(self, session: Session, title: str, layout: ReportLayout) -> None:
        super().__init__(session)
        self.TITLE_TEXT, self._layout = title, layout

    def prepare(self) -> ReportLayout:
        return self._layout

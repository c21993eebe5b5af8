"""The run list, which is the first screen."""

import time

from textual.app import ComposeResult
from textual.binding import Binding

from spanpin.conventions.content import HOW_TO_CAPTURE
from spanpin.db.listing import ORDERS, RunList, RunSummary, list_runs
from spanpin.db.lookup import read_runs
from spanpin.errors import SpanpinError
from spanpin.runs.run import Run
from spanpin_tui.screens.explore.run_actions import (
    MORE_RUN_BINDINGS,
    RUN_BINDINGS,
    RunPage,
    failure_filter,
    open_run,
)
from spanpin_tui.session import Session
from spanpin_tui.views.run_list import RunColumns
from spanpin_tui.views.styled import (
    BOLD,
    FAINT,
    WARN,
    Line,
    paragraph,
    sensitive,
    sensitive_lines,
    styled,
)
from spanpin_tui.widgets.canvas import Bar
from spanpin_tui.widgets.filter_bar import FilterBar
from spanpin_tui.widgets.rows import Rows

_READ_AT_ONCE = 1000  # spans; keys typed ahead then reach the tree, not the list
_REST_S = 1  # between two lists while loading, since each resends the whole screen
_SAMPLED_RUNS = 30


class RunsPage(RunPage):
    AUTO_FOCUS = "Rows"
    BINDINGS = [
        Binding("u", "resume", "resume draft", tooltip="Go on with the unfinished case"),
        Binding("enter,l,right", "open", "open", tooltip="Open the run's span tree"),
        Binding("slash", "filter", "filter", tooltip="Filter the runs; Tab completes"),
        Binding("e", "next_trouble(1)", "next error", tooltip="Go to the next run with a failure"),
        Binding("E", "next_trouble(-1)", "previous error", show=False),
        Binding("o", "overview", "overview", tooltip="Key figures of the listed runs"),
        Binding("s", "sort", "sort", tooltip="Sort by the next column"),
        Binding("r", "reverse", "reverse the order", show=False),
        *MORE_RUN_BINDINGS,
        *RUN_BINDINGS,
        Binding("D", "drift", "drift", tooltip="Compare prompt versions or periods"),
        Binding("escape,h,left", "leave", "clear the filter, or go back", show=False),
    ]

    def __init__(self, session: Session, filter_: str = "") -> None:
        super().__init__(session)
        self.filter, self._started_with = filter_, filter_
        self._order, self._descending = "time", True
        self._runs: RunList | None = None
        self._note = ""
        self._listed: tuple[int, str, str, bool] | None = None
        self._rest_until, self._was_caught_up = 0.0, False
        self._columns = RunColumns(0)
        self._header = Bar(session, self._header_lines)
        self.rows = Rows(session, self._row, self._top.redraw)
        self._filter_bar: FilterBar | None = None

    def place(self) -> Line:
        shown = f"  {self.rows.cursor + 1:,} of {self.rows.count:,}" * bool(self.rows.count)
        return (
            styled("Runs", BOLD)
            + styled(" " * bool(self.filter))
            + sensitive(self.filter, WARN)
            + styled(shown, FAINT)
        )

    def guide(self) -> str:
        story = (
            "The top run deleted an account that the customer wanted to keep, and no span failed. "
        )
        as_opened = not self.filter and (self._order, self._descending) == ("time", True)
        return (
            story * as_opened + "Press Enter to open a run, e to find errors, o for the overview."
        )

    def body(self) -> ComposeResult:
        yield self._header
        yield self.rows

    def on_mount(self) -> None:
        self.store_changed()

    def _columns_for(self, width: int) -> RunColumns:
        if self._columns.width != width - 2:
            self._columns = RunColumns(width - 2, self._order)
            self._measure()
        return self._columns

    def _measure(self) -> None:
        if runs := self._runs:
            step = max(len(runs) // 3, 1)
            starts = {min(self.rows.top, len(runs) - 1), *range(0, len(runs), step)}
            places = {p for start in starts for p in range(start, start + _SAMPLED_RUNS)}
            self._columns.widen_for(runs[place] for place in sorted(places) if place < len(runs))

    def _header_lines(self, width: int) -> list[Line]:
        if not self._runs:
            loading = self.session.loading
            waiting = f"Send OTLP/HTTP to {loading.url}" if loading.url else "Waiting for runs…"
            shown = sensitive_lines if self._note else paragraph  # a note may name values
            return [[], *shown(self._note or waiting, width, WARN, indent=1)]
        return [
            styled(" ") + self._columns_for(width).header(self._order, descending=self._descending)
        ]

    def _row(self, index: int, width: int) -> Line:
        if not self._runs:
            return []
        run, columns = self._runs[index], self._columns_for(width)
        if columns.widen_for([run]):
            self.call_later(self._show)
        return styled("◆" if run.trace_id in self.session.notes.all else " ", WARN) + columns.row(
            run
        )

    def _show(self, cursor: int | None = None) -> None:
        self.rows.show(len(self._runs or ()), cursor)
        self.redraw()

    def store_changed(self) -> None:
        is_due = time.monotonic() >= self._rest_until or self.session.loading.progress.caught_up
        if "list" not in self.jobs and is_due:
            self._relist()

    def on_screen_resume(self) -> None:
        self.rows.show(self.rows.count)  # marks may have changed
        self.store_changed()

    def _relist(self) -> None:
        progress = self.session.loading.progress
        wanted = (progress.revision, self.filter, self._order, self._descending)
        if wanted == self._listed:
            return
        same_list = self._listed is not None and self._listed[1:] == wanted[1:]
        # While an export loads, a cursor at the top stays there. Otherwise it stays on its run.
        follows = same_list and (self.rows.cursor > 0 or self._was_caught_up)
        anchor, cursor = self.selected() if follows else None, self.rows.cursor
        began = time.monotonic()

        def job() -> tuple[RunList, int | None]:
            runs = list_runs(self.store, wanted[1], wanted[2], descending=wanted[3])
            return runs, runs.position_of(anchor.trace_id) if anchor else None

        def show(runs: RunList | None, position: int | None, note: str) -> None:
            moved_since = (self.rows.cursor - cursor) * same_list
            self._listed, self._was_caught_up = wanted, progress.caught_up
            self._rest_until = time.monotonic() + max(_REST_S, 3 * (time.monotonic() - began))
            is_first_sight = not self._runs or not same_list
            self._runs, self._note = runs, note
            if is_first_sight:  # later, a row that needs more room makes it when it is drawn
                self._measure()
            self._show((cursor * follows if position is None else position) + moved_since)
            self.store_changed()

        def failed(error: SpanpinError) -> None:
            if self._filter_bar:  # half a filter is no reason to empty the list
                self._filter_bar.object_to(str(error))
            else:
                show(None, 0, str(error))

        self.fetch("list", job, lambda found: show(*found, found[0].note), failed)

    def loading_ended(self) -> None:
        if self.session.counts.lacks_content:
            self.tell(HOW_TO_CAPTURE, FAINT)

    def selected(self) -> RunSummary | None:
        return self._runs[self.rows.cursor] if self._runs else None

    def current_run(self) -> Run | None:
        chosen = self.selected()
        return read_runs(self.store, [chosen.trace_id])[0] if chosen else None

    def question(self) -> str:
        run = None if self.filter else self.current_run()
        return failure_filter(run) if run else self.filter

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "resume":
            return self.explorer.unfinished is not None
        return self._filter_bar is None or action not in ("open", "leave", "filter")

    def action_open(self) -> None:
        from spanpin_tui.screens.explore.tree import TreePage

        if (chosen := self.selected()) and chosen.spans > _READ_AT_ONCE:
            open_run(self, chosen.trace_id)
        elif run := self.current_run():
            self.go(TreePage(self.session, run))

    def on_rows_chosen(self) -> None:
        self.action_open()

    def action_resume(self) -> None:
        self.explorer.resume_draft()

    async def action_filter(self) -> None:
        if not self._filter_bar:
            self._filter_bar = FilterBar(self, self.filter)
            await self.mount(self._filter_bar, after=self.rows)
            self._filter_bar.take_focus()

    def on_filter_bar_changed(self, event: FilterBar.Changed) -> None:
        if event.is_final and self._filter_bar:
            self._filter_bar.remove()
            self._filter_bar = None
            self.set_focus(self.rows)
        self.filter = event.text.strip()
        self._relist()
        self._top.redraw()

    def action_leave(self) -> None:
        if self.filter and (self.filter != self._started_with or self.explorer.is_home(self)):
            self.filter = self._started_with * (not self.explorer.is_home(self))
            self._relist()
        else:
            self.explorer.action_go_back()

    def action_sort(self) -> None:
        orders = list(ORDERS)
        self._order = orders[(orders.index(self._order) + 1) % len(orders)]
        self._descending, self._columns = self._order not in ("agent", "run"), RunColumns(0)
        self._relist()

    def action_reverse(self) -> None:
        self._descending = not self._descending
        self._relist()

    def action_next_trouble(self, direction: int) -> None:
        found = self._runs.next_failure(self.rows.cursor, direction) if self._runs else None
        if found is None:
            self.tell("No listed run has a failure.")
        else:
            self.rows.go_to(found)

    def action_overview(self) -> None:
        from spanpin_tui.screens.explore.overview import OverviewPage

        self.go(OverviewPage(self.session, self.filter))

    def action_drift(self) -> None:
        from spanpin_tui.screens.explore.overview import DriftPage

        self.go(DriftPage(self.session, self.filter))

"""The run list, which is the first screen."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding

from spanpin.conventions.content import HOW_TO_CAPTURE
from spanpin.db.filter.same_failure import failure_filter
from spanpin.db.filter.syntax import of_conversations
from spanpin.db.ingest.loading import LoadProgress
from spanpin.db.listing import ORDERS, ListRow, RunList, list_rows
from spanpin.db.lookup import find_run, read_runs
from spanpin.errors import SpanpinError
from spanpin.runs.run import Run
from spanpin_tui.screens.explore.run_actions import (
    MORE_RUN_BINDINGS,
    RUN_BINDINGS,
    RunPage,
)
from spanpin_tui.session import Session
from spanpin_tui.views.run_list import ListKind, RunColumns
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
from spanpin_tui.widgets.row_preview import RowPreview
from spanpin_tui.widgets.rows import Rows

_MIN_REFRESH_S = 1  # while loading, since each refresh sends the whole screen again
_REFRESH_PAUSE_FACTOR = 3  # the pause after a slow refresh, as a multiple of its duration
_SAMPLED_RUNS = 30


class _Query(NamedTuple):
    """Which runs are listed, and in which order."""

    filter: str
    order: str
    descending: bool
    by_conversation: bool


class RunsPage(RunPage):
    AUTO_FOCUS = "Rows"
    BINDINGS = [
        Binding("u", "resume", "resume draft", tooltip="Resume the unfinished case"),
        Binding(
            "enter,l,right", "open", "open", tooltip="Open the conversation, or the run's span tree"
        ),
        Binding("slash", "filter", "filter", tooltip="Filter the runs; Tab completes"),
        Binding(
            "x", "suspects", "suspects", tooltip="Rank conversations by how likely they went wrong"
        ),
        Binding(
            "e",
            "next_failure(1)",
            "next error",
            tooltip="Go to the next row with a failure or a signal",
        ),
        Binding("E", "next_failure(-1)", "previous error", show=False),
        Binding("o", "overview", "overview", tooltip="Show key figures for the listed runs"),
        Binding(
            "b", "group", "runs or conversations", tooltip="List single runs, or conversations"
        ),
        Binding("s", "sort", "sort", tooltip="Sort by the next column"),
        Binding("r", "reverse", "reverse the order", show=False),
        *MORE_RUN_BINDINGS,
        *RUN_BINDINGS,
        Binding("D", "drift", "drift", tooltip="Compare prompt versions or periods"),
        Binding("escape,h,left", "leave", "clear the filter, or go back", show=False),
    ]

    def __init__(self, session: Session, filter_: str = "") -> None:
        super().__init__(session)
        self.filter = filter_
        self._initial_filter = filter_
        self._order, self._descending = "time", True
        self._runs: RunList[ListRow] | None = None
        self._note = ""
        self._listed_query: _Query | None = None
        self._listed_progress = LoadProgress()
        self._next_refresh = 0.0
        self._columns = RunColumns(0)
        self._header = Bar(session, self._header_lines)
        self.rows = Rows(session, self._row, self._moved)
        self._preview = RowPreview(session, self.jobs)
        self._filter_bar: FilterBar | None = None

    def breadcrumb(self) -> Line:
        line = styled("Conversations" if self._by_conversation else "Runs", BOLD)
        if self.filter:
            line += styled(" ") + sensitive(self.filter, WARN)
        if self.rows.count:
            line += styled(f"  {self.rows.cursor + 1:,} of {self.rows.count:,}", FAINT)
        return line

    @property
    def _query(self) -> _Query:
        return _Query(self.filter, self._order, self._descending, self.session.by_conversation)

    @property
    def _by_conversation(self) -> bool:
        return self._runs is not None and self._runs.by_conversation

    @property
    def _listed_runs(self) -> str:
        """The filter for all runs behind the listed rows."""
        return of_conversations(self.filter) if self._by_conversation else self.filter

    def body(self) -> ComposeResult:
        yield self._header
        yield self.rows
        yield self._preview

    def on_mount(self) -> None:
        # At the start few runs are loaded, so the first frame can wait for them.
        is_first_screen = len(self.app.screen_stack) == 1
        self._relist(at_once=is_first_screen and not self.filter and not self.store.path)

    def _columns_for(self, width: int) -> RunColumns:
        kind: ListKind = "conversations" if self._by_conversation else "runs"
        if (self._columns.width, self._columns.kind) != (width - 2, kind):
            self._columns = RunColumns(width - 2, self._order, kind)
            self._measure()
        return self._columns

    def _measure(self) -> None:
        """Size the columns for the runs on screen, and for samples from across the list."""
        runs = self._runs
        if not runs or not self._columns.width:  # they will be measured when they are drawn
            return
        starts = {min(self.rows.top, len(runs) - 1), *range(0, len(runs), max(len(runs) // 3, 1))}
        sample = {index for start in starts for index in range(start, start + _SAMPLED_RUNS)}
        self._columns.widen_for(runs[index] for index in sorted(sample) if index < len(runs))

    def _header_lines(self, width: int) -> list[Line]:
        if self._runs:
            header = self._columns_for(width).header(self._order, descending=self._descending)
            return [styled(" ") + header]
        if self._note:  # it says why the list is empty, and may quote values from the traces
            return [[], *sensitive_lines(self._note, width, WARN, indent=1)]
        url = self.session.loading.url
        waiting = f"Send OTLP over HTTP or gRPC to {url}" if url else "Waiting for runs…"
        return [[], *paragraph(waiting, width, WARN, indent=1, is_ours=True)]

    def _row(self, index: int, width: int) -> Line:
        if not self._runs:
            return []
        run, columns = self._runs[index], self._columns_for(width)
        if columns.widen_for([run]):
            self.call_later(self._show)
        mark = "◆" if run.trace_id in self.session.drafts.all else " "
        return styled(mark, WARN) + columns.row(run)

    def _show(self, cursor: int | None = None) -> None:
        self.rows.show(len(self._runs or ()), cursor)
        self._moved()
        self.redraw()

    def _moved(self) -> None:
        self._top.redraw()
        self._preview.show(self.selected(), self._listed_query.filter if self._listed_query else "")

    def store_changed(self) -> None:
        is_due = time.monotonic() >= self._next_refresh or self.session.loading.progress.caught_up
        if "list" not in self.jobs and is_due:
            self._relist()

    def on_screen_resume(self) -> None:
        self.rows.show(self.rows.count)  # marks may have changed
        self.store_changed()

    def _relist(self, *, at_once: bool = False) -> None:
        """List the runs again in the background, if the query or the store has changed."""
        query, progress = self._query, self.session.loading.progress
        is_same_query = query == self._listed_query
        if is_same_query and progress.revision == self._listed_progress.revision:
            return
        old_cursor = self.rows.cursor
        # While an export loads, a cursor at the top stays there. Otherwise it stays on its run.
        keeps_run = is_same_query and (old_cursor > 0 or self._listed_progress.caught_up)
        listed = self._listed_query
        is_regrouped = listed is not None and listed.by_conversation != query.by_conversation
        selected = self.selected() if keeps_run or is_regrouped else None
        started = time.monotonic()

        def job() -> tuple[RunList[ListRow], int | None]:
            runs = list_rows(
                self.store,
                query.filter,
                query.order,
                descending=query.descending,
                by_conversation=query.by_conversation,
            )
            if selected and runs.by_conversation:
                return runs, runs.position_of(selected.key, "key")
            return runs, runs.position_of(selected.trace_id) if selected else None

        def show(runs: RunList[ListRow] | None, cursor: int | None, note: str) -> None:
            self._listed_query, self._listed_progress = query, progress
            now = time.monotonic()
            least = _MIN_REFRESH_S if runs else 0
            self._next_refresh = now + max(least, _REFRESH_PAUSE_FACTOR * (now - started))
            is_new_list = not self._runs or not is_same_query
            self._runs, self._note = runs, note
            if is_new_list:  # after that, a row widens its columns when it is drawn
                self._measure()
            if cursor is None:
                cursor = old_cursor if keeps_run else 0
            if is_same_query:
                cursor += self.rows.cursor - old_cursor  # the user may have moved during the job
            self._show(cursor)
            self.store_changed()

        def succeeded(result: tuple[RunList[ListRow], int | None]) -> None:
            runs, cursor = result
            show(runs, cursor, runs.note)

        def failed(error: SpanpinError) -> None:
            if self._filter_bar:  # a half-typed filter must not empty the list
                self._filter_bar.show_error(str(error))
            else:
                show(None, 0, str(error))

        if at_once:
            succeeded(job())
        else:
            self.jobs.start("list", job, succeeded, failed)

    def loading_ended(self) -> None:
        self.refresh_bindings()
        if self.session.counts.not_understood:
            self.show_notice(self.session.counts.not_understood[0], WARN)
        elif self.session.counts.lacks_content:
            self.show_notice(HOW_TO_CAPTURE, FAINT)

    def selected(self) -> ListRow | None:
        return self._runs[self.rows.cursor] if self._runs else None

    def selected_id(self) -> str:
        if not (chosen := self.selected()):
            return ""
        return chosen.conversation if chosen.runs > 1 else chosen.run_id

    def with_run(self, use: Callable[[Run], object]) -> None:
        if chosen := self.selected():
            self.open_after(lambda: read_runs(self.store, [chosen.trace_id])[0], use)

    def action_why(self) -> None:
        if self.filter:
            self.open_why(self.filter)
        elif chosen := self.selected():
            self.with_run(lambda run: self.open_why(failure_filter(run, None, chosen.signals)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "resume":
            return self.session.unfinished is not None
        if action == "group":
            return self.session.counts.conversations < self.session.counts.runs
        if action in ("open", "leave", "filter"):
            return self._filter_bar is None
        return True

    def action_open(self) -> None:
        if (chosen := self.selected()) and chosen.runs > 1:
            self.with_run(lambda run: self.open("transcript", run, False))
        else:
            self.with_run(partial(self.open, "tree"))

    def action_group(self) -> None:
        self.session.by_conversation = not self.session.by_conversation
        self._relist()

    def action_suspects(self) -> None:
        self.open("suspects", self.filter)

    def on_rows_chosen(self) -> None:
        self.action_open()

    def action_resume(self) -> None:
        from spanpin.cases.suite import load_case

        def open_tree_and_form(run: Run) -> None:
            self.open("tree", run)
            self.app.call_later(self.app.run_action, "case", self.app.screen)

        draft, self.session.unfinished = self.session.unfinished, None
        if draft is None:
            return
        if Path(draft.key).is_absolute():
            self.open_form("edit case", load_case(Path(draft.key)))
        else:
            self.open_after(partial(find_run, self.store, draft.key), open_tree_and_form)

    async def action_filter(self) -> None:
        if not self._filter_bar:
            self._filter_bar = FilterBar(self.session, self.jobs, self.filter)
            await self.mount(self._filter_bar, after=self._preview)
            self._filter_bar.take_focus()

    def on_filter_bar_changed(self, event: FilterBar.Changed) -> None:
        if event.is_final and self._filter_bar:
            self._filter_bar.remove()
            self._filter_bar = None
            self.set_focus(self.rows)
        self.filter = event.text.strip()
        self._relist()
        self._top.redraw()

    async def action_leave(self) -> None:
        """Undo the user's filter if there is one, and otherwise go back."""
        is_first_screen = self is self.app.screen_stack[0]
        base_filter = "" if is_first_screen else self._initial_filter
        if self.filter and self.filter != base_filter:
            self.filter = base_filter
            self._relist()
        else:
            await self.run_action("app.go_back")

    def action_sort(self) -> None:
        orders = list(ORDERS)
        self._order = orders[(orders.index(self._order) + 1) % len(orders)]
        self._descending = self._order not in ("agent", "run")
        self._columns = RunColumns(0)
        self._relist()

    def action_reverse(self) -> None:
        self._descending = not self._descending
        self._relist()

    def action_next_failure(self, direction: int) -> None:
        found = self._runs.next_failure(self.rows.cursor, direction) if self._runs else None
        if found is None:
            self.show_notice("No listed run has a failure or a signal.")
        else:
            self.rows.go_to(found)

    def action_overview(self) -> None:
        self.open("overview", self._listed_runs)

    def action_drift(self) -> None:
        self.open("drift", self._listed_runs)

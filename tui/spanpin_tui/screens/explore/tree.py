"""One run as a span tree, with the selected span's details."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from textual.app import ComposeResult
from textual.binding import Binding

from spanpin.db.analysis.overview import ToolFigures, tool_figures
from spanpin.db.filter.same_failure import failure_filter
from spanpin.db.lookup import read_runs, span_count
from spanpin.db.suspects import signals_around
from spanpin.errors import SpanpinError
from spanpin.runs.run import Run, Step
from spanpin.runs.search import steps_with
from spanpin.signals.signal import Signal
from spanpin_tui.screens.explore.run_actions import (
    MORE_RUN_BINDINGS,
    RUN_BINDINGS,
    RunPage,
)
from spanpin_tui.session import Session
from spanpin_tui.views import labels
from spanpin_tui.views.span_detail import TABS
from spanpin_tui.views.span_tree import SpanTree
from spanpin_tui.views.styled import (
    FAINT,
    KEY,
    WARN,
    Line,
    ReportLine,
    entries,
    styled,
    word_wrapped,
)
from spanpin_tui.widgets.canvas import Bar
from spanpin_tui.widgets.detail_pane import DetailPane
from spanpin_tui.widgets.rows import Rows, next_among

_MAX_FULL_LINES = 50_000
_FRAME_LINES = 3  # the top line, the column titles and the footer


class TreePage(RunPage):
    BINDINGS = [
        Binding(
            "e", "next_error(1)", "next error", tooltip="Go to the next failure, retry or signal"
        ),
        Binding("E", "next_error(-1)", "previous error", show=False),
        Binding("m", "mark", "mark", tooltip="Mark the span; marks are saved"),
        Binding("c", "case", "case", tooltip="Write a case for the marked or selected span"),
        *RUN_BINDINGS,
        Binding("slash", "search", "search", tooltip="Search the run's spans"),
        *MORE_RUN_BINDINGS,
        Binding("n", "next_match(1)", "next match", show=False),
        Binding("N", "next_match(-1)", "previous match", show=False),
        Binding("enter,f", "full_screen", "full screen", tooltip="Show the open tab at full size"),
        Binding(
            "tab,right_square_bracket",
            "step_tab(1)",
            "next tab",
            tooltip="Next tab; 1-5 select one",
        ),
        Binding("shift+tab,left_square_bracket", "step_tab(-1)", "previous tab", show=False),
        *(Binding(str(number + 1), f"tab({number})", show=False) for number in range(len(TABS))),
        Binding("J", "scroll_detail(1)", "scroll the details down", show=False),
        Binding("K", "scroll_detail(-1)", "scroll the details up", show=False),
        Binding("space", "toggle_fold", "fold", tooltip="Fold or unfold the span"),
        Binding("left,h", "fold", "fold, or go to the parent", show=False),
        Binding("right,l", "unfold", "unfold", show=False),
        Binding("z", "fold_all", "fold or unfold all", show=False),
        Binding("a", "hide_plain", "hide HTTP", tooltip="Hide or show HTTP and queue spans"),
        Binding("v", "reveal", "reveal the selected span in private mode", show=False),
    ]

    def __init__(self, session: Session, run: Run, step: int | None = None) -> None:
        super().__init__(session)
        self.span_tree = SpanTree(run)
        self.rows = Rows(session, self._row, self._show_detail)
        self.detail = DetailPane(session, self.jobs, self.span_tree)
        self._matches: list[int] = []
        self._tools: dict[str, ToolFigures | None] = {}
        self.rows.count = len(run.steps)
        if step is not None:
            self.rows.cursor = step
        elif marked := self.run.step_with_id(session.drafts.of(run.trace_id).marked):
            self.rows.cursor = marked.index

    @property
    def run(self) -> Run:
        return self.span_tree.run

    @property
    def step(self) -> Step:
        return self.span_tree.outline.step_at(self.rows.cursor)

    def selected_id(self) -> str:
        return self.run.run_id

    def with_run(self, use: Callable[[Run], object]) -> None:
        use(self.run)

    def action_why(self) -> None:
        signals = self.span_tree.signals_at(self.step) or self.span_tree.signals
        self.open_why(failure_filter(self.run, self.step, [one.signal for one in signals]))

    def breadcrumb(self) -> Line:
        return styled("Runs › ", FAINT) + labels.run_title(self.run)

    def guide(self) -> str:
        if self.run.errors:
            return "Press e to go to the failure, then w to learn why, or c for a case."
        if self.span_tree.signals:
            return "Press e to go to the signal, then c for a case."
        return (
            "If a span should not have happened, move to it. Press m to mark it, then c for a case."
        )

    def body(self) -> ComposeResult:
        yield Bar(self.session, lambda width: [styled(" ") + self.span_tree.header(width - 2)])
        yield self.rows
        yield self.detail

    def on_mount(self) -> None:
        self._share_height()
        self._show_detail()
        self._find_signals()
        if self.session.drafts.of(self.run.trace_id).edits:
            self.show_notice("This run has an unfinished case. Press c to resume it.", WARN)

    def on_resize(self) -> None:
        self._share_height()
        self._show_detail()

    def on_screen_resume(self) -> None:
        self.rows.show(self.rows.count)  # the mark goes when its case is written

    def _share_height(self) -> None:
        """Give the tree the height that it needs, up to three fifths. The details get the rest."""
        limit = (self.app.size.height - _FRAME_LINES) * 3 // 5
        self.rows.styles.height = max(min(len(self.run.steps), limit), 1)

    def _row(self, position: int, width: int) -> Line:
        span_id = self.span_tree.outline.step_at(position).span.span_id
        is_marked = span_id == self.session.drafts.of(self.run.trace_id).marked
        return styled("◆" if is_marked else " ", WARN) + self.span_tree.row(position, width - 2)

    def _show_detail(self) -> None:
        calls = self.span_tree.calls.get(self.step.index, ())
        failing = (call for call in calls if call.kind == "tool" and (call.failed or call.retry))
        tool = next((call.name for call in failing), "")
        if tool and tool not in self._tools:

            def remember(figures: ToolFigures | None) -> None:
                self._tools[tool] = figures
                self._show_detail()

            self.jobs.start("tool", lambda: tool_figures(self.store, tool), remember)
        banner = []
        if (figures := self._tools.get(tool)) and figures.failed:
            hint = styled("  w", KEY) + styled(" why?")
            banner = word_wrapped(labels.failure_summary(figures) + hint, self.app.size.width - 2)
        for signal in self.span_tree.signals_at(self.step):
            banner += labels.signal_lines(signal, self.app.size.width - 2)
        self.detail.show(self.step, banner)

    def _find_signals(self) -> None:
        def show(signals: list[Signal]) -> None:
            if self.span_tree.set_signals(signals):
                self._reshow(self.step.index)
                self.redraw()

        self.jobs.start("signals", partial(signals_around, self.store, self.run.trace_id), show)

    def store_changed(self) -> None:
        def reread() -> Run | None:
            grew = span_count(self.store, self.run.trace_id) != self.run.spans
            return read_runs(self.store, [self.run.trace_id])[0] if grew else None

        if "reread" not in self.jobs or self.session.loading.progress.caught_up:
            self.jobs.start("reread", reread, self._replace_run)

    def _replace_run(self, run: Run | None) -> None:
        """Show the run with its late spans. The cursor and the folds stay on their spans."""
        self._tools.clear()
        if run is not None:
            old, selected = self.span_tree.outline, self.step.span.span_id
            folded = {old.steps[index].span.span_id for index in old.folded}
            self.span_tree = self.detail.span_tree = SpanTree(run)
            outline, self._matches = self.span_tree.outline, []
            outline.folded = {step.index for step in run.steps if step.span.span_id in folded}
            outline.hide_plain(old.plain_hidden)
            self._share_height()
            self._reshow((self.run.step_with_id(selected) or run.steps[0]).index)
            self.redraw()
        self._find_signals()

    def _reshow(self, index: int) -> None:
        outline = self.span_tree.outline
        self.rows.show(len(outline.rows), outline.row_of(index))
        self._show_detail()

    def go_to_step(self, index: int) -> None:
        row = self.span_tree.outline.reveal(index)
        self.rows.show(len(self.span_tree.outline.rows))
        self.rows.go_to(row)

    def _go_to_next(self, indexes: list[int], direction: int, otherwise: str) -> None:
        """Go to the nearest of these sorted steps in a direction, wrapping around at the ends."""
        if not indexes:
            self.show_notice(otherwise)
        else:
            self.go_to_step(next_among(indexes, self.step.index, direction))

    def action_next_error(self, direction: int) -> None:
        self._go_to_next(
            self.span_tree.failures, direction, "No span of this run failed, or has a signal."
        )

    def action_search(self) -> None:
        from spanpin_tui.screens.dialogs import Prompt

        def found(matches: list[int]) -> None:
            self._matches = matches
            self.action_next_match(1)

        def search(text: str) -> None:
            self.jobs.start("search", lambda: steps_with(self.run, text), found)

        self.app.push_screen(Prompt(self.session, "Search this run", search))

    def action_next_match(self, direction: int) -> None:
        self._go_to_next(self._matches, direction, "No span matches. Press / to search.")
        if self._matches:
            number = self._matches.index(self.step.index) + 1
            self.show_notice(
                f"Match {number:,} of {len(self._matches):,}. n and N step through them."
            )

    def action_mark(self) -> None:
        drafts, span_id = self.session.drafts, self.step.span.span_id
        marked = "" if drafts.of(self.run.trace_id).marked == span_id else span_id
        try:
            drafts.change(self.run.trace_id, marked=marked)
        except SpanpinError as error:
            self.show_notice(f"The mark lasts only until you quit: {error}", WARN)
        self.rows.show(self.rows.count)

    def action_case(self) -> None:
        """Open the form for the marked span, else an unfinished draft's, else the selected."""
        saved = self.session.drafts.of(self.run.trace_id)
        span_id = saved.marked
        if not span_id and saved.edits:
            span_id = saved.draft_span
        self.open_form("new case", self.run, self.run.step_with_id(span_id) or self.step)

    def action_full_screen(self) -> None:
        def layout(width: int) -> list[ReportLine]:
            lines = list(islice(self.detail.lines(width), _MAX_FULL_LINES))
            if len(lines) == _MAX_FULL_LINES:
                lines.append(
                    styled("The rest is left out; `spanpin show --json` has it all.", WARN)
                )
            return entries(lines)

        self.open("text", self.detail.tab, layout)

    def on_rows_chosen(self) -> None:
        self.action_toggle_fold()

    def action_tab(self, number: int) -> None:
        self.detail.select_tab(number)

    def action_step_tab(self, step: int) -> None:
        self.action_tab(list(TABS).index(self.detail.tab) + step)

    def action_scroll_detail(self, direction: int) -> None:
        self.detail.scroll_lines(direction * max(self.detail.size.height // 2, 1))

    def action_reveal(self) -> None:
        self.rows.reveal()
        self.detail.revealed = bool(self.rows.revealed)
        self.detail.redraw()

    def _set_folded(self, folded: bool) -> None:
        index = self.step.index
        self.span_tree.outline.fold(index, folded)
        self._reshow(index)

    def action_toggle_fold(self) -> None:
        self._set_folded(self.step.index not in self.span_tree.outline.folded)

    def action_unfold(self) -> None:
        self._set_folded(False)

    def action_fold(self) -> None:
        outline, index = self.span_tree.outline, self.step.index
        if index in outline.last_child and index not in outline.folded:
            self._set_folded(True)
        elif outline.parent[index] >= 0:
            self.rows.go_to(outline.row_of(outline.parent[index]))

    def action_fold_all(self) -> None:
        index = self.step.index
        self.span_tree.outline.fold_all()
        self._reshow(index)

    def action_hide_plain(self) -> None:
        outline, index = self.span_tree.outline, self.step.index
        outline.hide_plain(not outline.plain_hidden)
        self._reshow(index)
        self.show_notice(
            "HTTP and queue spans are hidden." if outline.plain_hidden else "All spans are shown."
        )

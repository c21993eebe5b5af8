"""One run as a span tree, with the selected span's details."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

from spanpin.db.analysis.overview import ToolFigures, tool_figures
from spanpin.db.filter.same_failure import failure_filter
from spanpin.db.lookup import read_runs, span_count
from spanpin.db.run_search import steps_with
from spanpin.db.suspects import signals_around
from spanpin.runs.run import Run, Step
from spanpin.signals.signal import Signal
from spanpin_tui.screens.explore.run_actions import (
    MORE_RUN_BINDINGS,
    RUN_BINDINGS,
    STEP_BINDING,
    RunPage,
    ask_for_step,
    marked_span,
    open_case,
    toggle_mark,
)
from spanpin_tui.session import Session
from spanpin_tui.views import labels
from spanpin_tui.views.outline import TreeNode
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
)
from spanpin_tui.widgets.canvas import Bar
from spanpin_tui.widgets.detail_pane import DetailPane
from spanpin_tui.widgets.rows import Rows, next_among

_MAX_FULL_LINES = 50_000
_FRAME_LINES = 3  # the top line, the column titles and the footer
_SIDE_BY_SIDE = 150  # from this width on


class TreePage(RunPage):
    BINDINGS = [
        Binding(
            "e", "next_error(1)", "next error", tooltip="Go to the next failure, retry or signal"
        ),
        Binding("E", "next_error(-1)", "previous error", show=False),
        Binding("m", "mark", "mark", tooltip="Mark the span; marks are saved"),
        Binding("c", "case", "case", tooltip="Write a case for the marked or selected span"),
        RUN_BINDINGS[0],
        Binding("a", "show_all", "all", tooltip="Show all spans, or hide the plumbing again"),
        Binding("slash", "search", "search", tooltip="Search the run's spans"),
        *RUN_BINDINGS[1:],
        STEP_BINDING,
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
        Binding("v", "reveal", "reveal the selected span in private mode", show=False),
    ]

    def __init__(self, session: Session, run: Run, step: int | None = None) -> None:
        super().__init__(session)
        self.span_tree = SpanTree(run)
        self.rows = Rows(session, self._row, self._moved)
        self.detail = DetailPane(session, self.jobs, self.span_tree)
        self._header = Bar(session, self._header_lines)
        self._left = Vertical(self._header, self.rows)
        self._panes = Horizontal(self._left, self.detail)
        self._matches: list[int] = []
        self._tools: dict[str, ToolFigures | None] = {}
        self._keep_mark()
        start = run.step_with_id(marked_span(self, run)) if step is None else run.steps[step]
        outline = self.span_tree.outline
        self.rows.cursor = outline.reveal(outline.index_of(start)) if start else 0
        self.rows.count = len(outline.rows)

    @property
    def run(self) -> Run:
        return self.span_tree.run

    @property
    def _index(self) -> int:
        return self.span_tree.outline.rows[self.rows.cursor]

    @property
    def node(self) -> TreeNode:
        return self.span_tree.outline.nodes[self._index]

    @property
    def step(self) -> Step:
        return self.node.step

    def selected_id(self) -> str:
        return self.run.run_id

    def with_run(self, use: Callable[[Run], object]) -> None:
        use(self.run)

    def action_why(self) -> None:
        signals = self.span_tree.signals_at(self.node) or self.span_tree.signals
        self.open_why(failure_filter(self.run, self.step, [one.signal for one in signals]))

    def breadcrumb(self) -> Line:
        return styled("Runs › ", FAINT) + labels.run_title(self.run)

    def body(self) -> ComposeResult:
        self._share_room()
        yield self._panes

    def on_mount(self) -> None:
        self._show_detail()
        self._find_signals()
        if self.session.drafts.of(self.run.trace_id).edits:
            self.show_notice("This run has an unfinished case. Press c to resume it.", WARN)

    def on_resize(self) -> None:
        self._share_room()

    def on_screen_resume(self) -> None:
        index = self._index
        self._keep_mark()  # the transcript may have set it, and it goes when its case is written
        self._reshow(index)

    def _share_room(self) -> None:
        """The details stand beside the tree if they can. Else the tree gets up to three fifths."""
        width, height = self.app.size
        self.detail.is_beside = width >= _SIDE_BY_SIDE
        self._panes.styles.layout = "horizontal" if self.detail.is_beside else "vertical"
        if self.detail.is_beside:
            self._left.styles.height, self.detail.styles.width = "1fr", width * 3 // 8
        else:
            rows = min(len(self.span_tree.outline.rows), (height - _FRAME_LINES) * 3 // 5)
            self._left.styles.height, self.detail.styles.width = max(rows, 1) + 1, "1fr"

    def _keep_mark(self) -> None:
        if marked := self.run.step_with_id(marked_span(self, self.run)):
            self.span_tree.outline.keep([self.span_tree.outline.index_of(marked)])

    def _header_lines(self, width: int) -> list[Line]:
        return [styled(" ") + self.span_tree.header(width - 2, self.rows.cursor)]

    def _row(self, position: int, width: int) -> Line:
        tree = self.span_tree
        node = tree.outline.nodes[tree.outline.rows[position]]
        is_marked = node.step.span.span_id == marked_span(self, self.run) and not node.is_customer
        row = tree.row(position, width - 2)
        if tree.undecoded:
            self.call_next(self._decode_large_rows)
        return styled("◆" if is_marked else " ", WARN) + row

    def _decode_large_rows(self) -> None:
        def show(_: None) -> None:
            tree.undecoded -= wanted
            self.rows.refresh_rows()

        tree = self.span_tree
        if (wanted := set(tree.undecoded)) and "rows" not in self.jobs:
            self.jobs.start("rows", partial(tree.decode, wanted), show)

    def _moved(self) -> None:
        self._header.redraw()
        self._show_detail()

    def _show_detail(self) -> None:
        call = self.node.call
        is_failing = call and call.kind == "tool" and (call.failed or call.retry)
        tool = call.name if call and is_failing else ""
        if tool and tool not in self._tools:

            def remember(figures: ToolFigures | None) -> None:
                self._tools[tool] = figures
                self._show_detail()

            self.jobs.start("tool", lambda: tool_figures(self.store, tool), remember)
        banner = []
        if (figures := self._tools.get(tool)) and figures.failed:
            banner.append(labels.failure_summary(figures) + styled("  w", KEY) + styled(" why?"))
        banner += map(labels.signal_line, self.span_tree.signals_at(self.node))
        self.detail.show(self.node, banner)

    def _find_signals(self) -> None:
        def show(signals: list[Signal]) -> None:
            index = self._index
            if self.span_tree.set_signals(signals):
                self._reshow(index)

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
            folded = {old.nodes[index].step.span.span_id for index in old.folded}
            self.span_tree = self.detail.span_tree = SpanTree(run)
            outline, self._matches = self.span_tree.outline, []
            self.jobs.cancel("search")
            outline.folded = {outline.index_of(s) for s in run.steps if s.span.span_id in folded}
            outline.show_all(old.shows_all)
            self._keep_mark()
            self._reshow(outline.index_of(run.step_with_id(selected) or run.steps[0]))
            self.redraw()
        self._find_signals()

    def _reshow(self, index: int) -> None:
        outline = self.span_tree.outline
        self.rows.show(len(outline.rows), outline.row_of(index))
        self._share_room()
        self._moved()

    def go_to_span(self, span_id: str) -> None:
        if step := self.run.step_with_id(span_id):
            self._go_to(self.span_tree.outline.index_of(step))

    def _go_to(self, index: int) -> None:
        row = self.span_tree.outline.reveal(index)
        self.rows.show(len(self.span_tree.outline.rows))
        self._share_room()
        self.rows.go_to(row)

    def action_ask_step(self) -> None:
        def go_to(number: int) -> None:
            self._go_to(self.span_tree.index_of_number(number))

        ask_for_step(self, self.span_tree.last_number, go_to)

    def _go_to_next(self, indexes: list[int], direction: int, otherwise: str) -> None:
        """Go to the nearest of these sorted nodes in a direction, wrapping around at the ends."""
        if not indexes:
            self.show_notice(otherwise)
        else:
            self._go_to(next_among(indexes, self._index, direction))

    def action_next_error(self, direction: int) -> None:
        self._go_to_next(
            self.span_tree.failures, direction, "No span of this run failed, or has a signal."
        )

    def action_search(self) -> None:
        from spanpin_tui.screens.dialogs import Prompt

        tree = self.span_tree

        def found(steps: list[int]) -> None:
            self._matches = [tree.outline.index_of(tree.run.steps[index]) for index in steps]
            self.action_next_match(1)

        def search(text: str) -> None:
            self.jobs.start("search", lambda: steps_with(tree.run, text), found)

        self.app.push_screen(Prompt(self.session, "Search this run", search))

    def action_next_match(self, direction: int) -> None:
        self._go_to_next(self._matches, direction, "No span matches. Press / to search.")
        if self._matches:
            number = self._matches.index(self._index) + 1
            self.show_notice(
                f"Match {number:,} of {len(self._matches):,}. n and N step through them."
            )

    def action_mark(self) -> None:
        toggle_mark(self, self.run, self.step)
        self._keep_mark()
        self.rows.show(self.rows.count)

    def action_case(self) -> None:
        open_case(self, self.run, self.step)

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
        index = self._index
        self.span_tree.outline.fold(index, folded)
        self._reshow(index)

    def action_toggle_fold(self) -> None:
        self._set_folded(self._index not in self.span_tree.outline.folded)

    def action_unfold(self) -> None:
        self._set_folded(False)

    def action_fold(self) -> None:
        outline, index = self.span_tree.outline, self._index
        if index in outline.last_child and index not in outline.folded:
            self._set_folded(True)
        elif outline.parent[index] >= 0:
            self.rows.go_to(outline.row_of(outline.parent[index]))

    def action_fold_all(self) -> None:
        index = self._index
        self.span_tree.outline.fold_all()
        self._reshow(index)

    def action_show_all(self) -> None:
        outline, index = self.span_tree.outline, self._index
        if outline.plumbing:
            outline.show_all(not outline.shows_all)
            self._reshow(index)
        else:
            self.show_notice("This run has no plumbing to hide.")

"""One run as a span tree, with the selected span's details."""

from collections.abc import Iterable
from itertools import islice

from textual.app import ComposeResult
from textual.binding import Binding

from spanpin.db.analysis.overview import ToolFigures, tool_figures
from spanpin.db.lookup import read_runs, span_count
from spanpin.errors import SpanpinError
from spanpin.runs.run import Run, Step
from spanpin.runs.search import steps_with
from spanpin_tui.screens.explore.run_actions import (
    MORE_RUN_BINDINGS,
    RUN_BINDINGS,
    RunPage,
    failure_filter,
)
from spanpin_tui.screens.report import TextPage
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
from spanpin_tui.widgets.rows import Rows

_MAX_FULL_LINES = 50_000


class TreePage(RunPage):
    DEFAULT_CSS = "TreePage DetailPane { height: 1fr; }"
    BINDINGS = [
        Binding("e", "next_error(1)", "next error", tooltip="Go to the next failure or retry"),
        Binding("E", "next_error(-1)", "previous error", show=False),
        Binding("m", "mark", "mark", tooltip="Mark the span; the mark outlives the program"),
        Binding("c", "case", "case", tooltip="Write a case for the marked or selected span"),
        *RUN_BINDINGS,
        Binding("slash", "search", "search", tooltip="Search the run's spans"),
        *MORE_RUN_BINDINGS,
        Binding("n", "next_match(1)", "next match", show=False),
        Binding("N", "next_match(-1)", "previous match", show=False),
        Binding("enter,f", "full_screen", "full screen", tooltip="Read the open tab at full size"),
        Binding(
            "tab,right_square_bracket", "step_tab(1)", "next tab", tooltip="Next tab; 1-5 pick one"
        ),
        Binding("shift+tab,left_square_bracket", "step_tab(-1)", "previous tab", show=False),
        *(Binding(str(number + 1), f"tab({number})", show=False) for number in range(len(TABS))),
        Binding("J", "scroll_detail(1)", "scroll the details down", show=False),
        Binding("K", "scroll_detail(-1)", "scroll the details up", show=False),
        Binding("space", "toggle_fold", "fold", tooltip="Fold or unfold the span"),
        Binding("left,h", "fold", "fold, or go to the parent", show=False),
        Binding("right,l", "unfold", "unfold", show=False),
        Binding("z", "fold_all", "fold or unfold all", show=False),
        Binding("a", "hide_plain", "agent only", tooltip="Hide or show HTTP and queue spans"),
        Binding("v", "reveal", "reveal the selected span in private mode", show=False),
    ]

    def __init__(self, session: Session, run: Run, step: int | None = None) -> None:
        super().__init__(session)
        self.span_tree = SpanTree(run)
        self.rows = Rows(session, self._row, self._show_detail)
        self.detail = DetailPane(session, self.span_tree)
        self._matches: list[int] = []
        self._tools: dict[str, ToolFigures | None] = {}
        marked = self._step_with_id(session.notes.of(run.trace_id).marked)
        self.rows.count = len(run.steps)
        self.rows.cursor = step if step is not None else marked.index if marked else 0

    @property
    def run(self) -> Run:
        return self.span_tree.run

    @property
    def step(self) -> Step:
        return self.span_tree.outline.step_at(self.rows.cursor)

    def current_run(self) -> Run:
        return self.run

    def question(self) -> str:
        return failure_filter(self.run, self.step)

    def place(self) -> Line:
        return styled("Runs › ", FAINT) + labels.run_title(self.run)

    def guide(self) -> str:
        if self.run.errors:
            return "Press e to go to the failure, then w to learn why, or c for a case."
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
        if self.session.notes.of(self.run.trace_id).edits:
            self.tell("This run has an unfinished case. Press c to go on with it.", WARN)

    def on_resize(self) -> None:
        self._share_height()
        self._show_detail()

    def on_screen_resume(self) -> None:
        self.rows.show(self.rows.count)  # the mark goes when its case is written

    def _share_height(self) -> None:
        self.rows.styles.height = max(
            min(len(self.run.steps), (self.app.size.height - 3) * 3 // 5), 1
        )

    def _row(self, position: int, width: int) -> Line:
        span_id = self.span_tree.outline.step_at(position).span.span_id
        is_marked = span_id == self.session.notes.of(self.run.trace_id).marked
        return styled("◆" if is_marked else " ", WARN) + self.span_tree.row(position, width - 2)

    def _step_with_id(self, span_id: str) -> Step | None:
        steps = self.run.steps if span_id else ()
        return next((step for step in steps if step.span.span_id == span_id), None)

    def _show_detail(self) -> None:
        calls = self.span_tree.calls.get(self.step.index, ())
        tool = next((c.name for c in calls if c.kind == "tool" and (c.failed or c.retry)), "")
        if tool and tool not in self._tools:

            def learned(figures: ToolFigures | None) -> None:
                self._tools[tool] = figures
                self._show_detail()

            self.fetch("tool", lambda: tool_figures(self.store, tool), learned)
        lead = []
        if (figures := self._tools.get(tool)) and figures.failed:
            hint = styled("  w", KEY) + styled(" why?")
            lead = word_wrapped(labels.story(figures) + hint, self.app.size.width - 2)
        self.detail.show(self.step, lead)

    def store_changed(self) -> None:
        def reread() -> Run | None:
            grew = span_count(self.store, self.run.trace_id) != self.run.spans
            return read_runs(self.store, [self.run.trace_id])[0] if grew else None

        if "reread" not in self.jobs or self.session.loading.progress.caught_up:
            self.fetch("reread", reread, self._replace_run)

    def _replace_run(self, run: Run | None) -> None:
        """Late spans have arrived. The cursor and the folds stay on their spans."""
        self._tools.clear()
        if run is not None:
            old, selected = self.span_tree.outline, self.step.span.span_id
            folded = {old.steps[index].span.span_id for index in old.folded}
            self.span_tree = self.detail.span_tree = SpanTree(run)
            outline, self._matches = self.span_tree.outline, []
            outline.folded = {step.index for step in run.steps if step.span.span_id in folded}
            outline.hide_plain(old.plain_hidden)
            self._share_height()
            self._reshow((self._step_with_id(selected) or run.steps[0]).index)
            self.redraw()

    def _reshow(self, index: int) -> None:
        outline = self.span_tree.outline
        self.rows.show(len(outline.rows), outline.row_of(index))
        self._show_detail()

    def go_to_step(self, index: int) -> None:
        row = self.span_tree.outline.reveal(index)
        self.rows.show(len(self.span_tree.outline.rows))
        self.rows.go_to(row)

    def _go_to_next(self, indexes: Iterable[int], direction: int, otherwise: str) -> None:
        here, count = self.step.index, len(self.run.steps)
        nearest = min(
            indexes, key=lambda index: ((index - here) * direction - 1) % count, default=None
        )
        if nearest is None:
            self.tell(otherwise)
        else:
            self.go_to_step(nearest)

    def action_next_error(self, direction: int) -> None:
        causes = [step.index for step in self.run.steps if step.is_cause]
        calls = [c.step.index for c in self.run.calls if c.failed or c.retry or c.looping]
        self._go_to_next(causes + calls, direction, "No span of this run failed.")

    def action_search(self) -> None:
        from spanpin_tui.screens.dialogs import Prompt

        def found(matches: list[int]) -> None:
            self._matches = matches
            self.action_next_match(1)

        def seek(text: str) -> None:
            self.fetch("search", lambda: steps_with(self.run, text), found)

        self.app.push_screen(Prompt(self.session, "Search this run", seek))

    def action_next_match(self, direction: int) -> None:
        self._go_to_next(self._matches, direction, "No span matches. Press / to search.")
        if self._matches:
            place = self._matches.index(self.step.index) + 1
            self.tell(f"Match {place:,} of {len(self._matches):,}. n and N step through them.")

    def action_mark(self) -> None:
        notes, span_id = self.session.notes, self.step.span.span_id
        marked = "" if notes.of(self.run.trace_id).marked == span_id else span_id
        try:
            notes.change(self.run.trace_id, marked=marked)
        except SpanpinError as error:
            self.tell(f"The mark lasts only until you quit: {error}", WARN)
        self.rows.show(self.rows.count)

    def action_case(self) -> None:
        from spanpin_tui.screens.pin.form import FormPage

        note = self.session.notes.of(self.run.trace_id)
        step = self._step_with_id(note.marked or note.draft_span * bool(note.edits)) or self.step
        self.go(FormPage.for_run(self.session, self.run, step))

    def action_full_screen(self) -> None:
        def layout(width: int) -> list[ReportLine]:
            lines = entries(islice(self.detail.lines(width), _MAX_FULL_LINES))
            rest = styled("The rest is left out here; `spanpin show --json` has it all.", WARN)
            return lines + [ReportLine(rest)] * (len(lines) == _MAX_FULL_LINES)

        self.go(TextPage(self.session, self.detail.tab, layout))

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
        self.tell(
            "HTTP and queue spans are hidden." if outline.plain_hidden else "All spans are shown."
        )

"""The explorer: the stack of screens, the keys that work on all, and the load's progress."""

import asyncio
import os
import signal
import traceback
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.app import App
from textual.binding import Binding
from textual.color import Color
from textual.filter import LineFilter

from spanpin.cases.authoring.saved_drafts import SavedDraft
from spanpin.db.ingest.loading import LoadProgress
from spanpin.db.listing import LoadedCounts, count_loaded
from spanpin.db.lookup import NoSuchRun, find_run, loaded_among, only_run
from spanpin.errors import SpanpinError
from spanpin.runs.run import Run
from spanpin.text import visible
from spanpin_tui import keys
from spanpin_tui.key_order import feed_in_order
from spanpin_tui.screens.explore.runs import RunsPage
from spanpin_tui.screens.page import Page
from spanpin_tui.session import Session
from spanpin_tui.views.glyphs import as_ascii, needs_ascii
from spanpin_tui.views.styled import KEY, WARN, ReportLine, entries, fit, paragraph, styled
from spanpin_tui.widgets.rows import Rows

_POLL_S = 0.02


class AsciiOnly(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(as_ascii(text), style) for text, style, _ in segments]


class Explorer(App[str]):
    """It ends with the reason why it could not do its job, or with None."""

    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [
        Binding("escape", "go_back", "back", tooltip="Go back"),
        Binding("C", "visit('suite.cases.CasesPage')", "cases", tooltip="The suite of cases"),
        Binding(
            "T", "visit('suite.triage.TriagePage')", "triage", tooltip="Failures without a case"
        ),
        Binding("S", "visit('explore.sql.SqlPage')", "sql", tooltip="The SQL console"),
        Binding("exclamation_mark", "skipped", "list what was skipped", show=False),
        Binding(
            "P,f2", "toggle_private", "private", tooltip="Mask all text from traces, or show it"
        ),
        Binding("v", "reveal", "reveal the selected row in private mode", show=False),
        Binding("colon,ctrl+p", "palette", "actions", tooltip="Find any action by name"),
        Binding("q,ctrl+c", "quit", "quit"),
        Binding("question_mark,f1", "help", "help"),
    ]

    def __init__(self, session: Session, filter_: str = "", run_id: str | None = None) -> None:
        super().__init__(ansi_color=True)
        self.session, self._wanted = session, run_id
        self.theme, self.animation_level = "ansi-dark", "none"
        self.unfinished: SavedDraft | None = None
        self._home = RunsPage(session, filter_)
        self._seen: LoadProgress | None = None
        self._has_arrived, self._is_untouched = False, True
        self.typed: asyncio.Queue[events.Event] = asyncio.Queue()
        self._extra_filters = [AsciiOnly()] * needs_ascii()

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._extra_filters]

    def get_default_screen(self) -> RunsPage:
        return self._home

    def is_home(self, page: Page) -> bool:
        return page is self._home

    @property
    def page(self) -> Page:
        """The topmost screen that is no dialog."""
        return next(screen for screen in reversed(self.screen_stack) if isinstance(screen, Page))

    def on_mount(self) -> None:
        self.run_worker(feed_in_order(self, self.typed, self._dispatch_typed))
        if not self.is_headless:
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)
        self._poller = self.set_interval(_POLL_S, self._poll)
        self._poll()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.typed.put_nowait(event)
        else:
            await super().on_event(event)

    async def _dispatch_typed(self, event: events.Event) -> None:
        self._is_untouched = False
        self.page.key_arrives()
        await super().on_event(event)

    async def run_action(
        self,
        action: Any,
        default_namespace: Any = None,
        namespaces: Mapping[str, Any] | None = None,
    ) -> bool:
        """Any action may refuse by raising. That is a notice, not a crash."""
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except SpanpinError as error:
            self.page.complain(error)
            return True

    def _poll(self) -> None:
        progress = self.session.loading.progress
        if progress is not self._seen and "count" not in self._home.jobs:
            self._seen = progress
            count = partial(count_loaded, self.session.loading.store)
            self._home.fetch("count", count, partial(self._progressed, progress))
            self.page.store_changed()

    def _progressed(self, progress: LoadProgress, counts: LoadedCounts) -> None:
        loading = self.session.loading
        self.session.counts, self.session.progress = counts, progress
        has_ended = progress.caught_up and not loading.is_live
        if has_ended:
            self._poller.pause()
        if has_ended and not counts.runs:
            self.exit(loading.failure())
            return
        if progress.error:
            self.page.complain(f"Loading stopped, and runs are missing: {progress.error}")
        if self._wanted:
            self._open_wanted(self._wanted, has_ended=has_ended)
        if progress.caught_up and not self._has_arrived:
            self._has_arrived = True
            self._arrive()
        self.page.redraw()

    def _open_wanted(self, wanted: str, *, has_ended: bool) -> None:
        """A prefix may turn out to fit a later run too, so it waits until all are loaded."""
        store = self.session.loading.store
        is_complete = self.session.progress.caught_up

        def missing(error: SpanpinError) -> None:
            if has_ended or not isinstance(error, NoSuchRun):
                self.exit(str(error))

        def found(run: Run) -> None:
            self._wanted = None
            spans = (s.index for s in run.steps if s.span.span_id.startswith(wanted.lower()))
            self._show_run(run, None if run.run_id.startswith(wanted) else next(spans, None))

        if is_complete or "wanted" not in self._home.jobs:
            self._home.fetch(
                "wanted",
                lambda: find_run(store, wanted, exactly=not is_complete),
                found,
                missing,
            )

    def _show_run(self, run: Run, step: int | None = None) -> None:
        from spanpin_tui.screens.explore.tree import TreePage

        self.push_screen(TreePage(self.session, run, step))

    def _arrive(self) -> None:
        """All that was there at the start is loaded."""
        session, store = self.session, self.session.loading.store
        drafts = [key for key, note in session.notes.all.items() if note.edits]
        edited_cases = [
            key for key in drafts if key.startswith(str(session.project.cases.resolve()))
        ]
        if loaded := [*filter(os.path.isfile, edited_cases), *loaded_among(store, drafts)]:
            self.unfinished = session.notes.of(loaded[-1])
            self._home.tell("You have an unfinished case. Press u to go on with it.", WARN)
            self._home.refresh_bindings()
        elif not session.loading.progress.error:
            self._home.loading_ended()
        alone = not (self._wanted or session.loading.is_live or self._home.filter)
        if alone and self._is_untouched and self.page is self._home and (only := only_run(store)):
            self._home.fetch("open", lambda: find_run(store, only), self._show_run)

    def resume_draft(self) -> None:
        from spanpin.cases.suite import load_case
        from spanpin_tui.screens.explore.tree import TreePage
        from spanpin_tui.screens.pin.form import FormPage

        note, self.unfinished = self.unfinished, None
        if note and Path(note.key).is_absolute():
            self.push_screen(FormPage.for_case(self.session, load_case(Path(note.key))))
        elif note:
            tree = TreePage(self.session, find_run(self.session.loading.store, note.key))
            self.push_screen(tree)
            self.call_later(tree.action_case)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "go_back":
            return len(self.screen_stack) > 1
        return action != "reveal" or self.session.private

    def action_go_back(self) -> None:
        if len(self.screen_stack) > 1:
            self.pop_screen()
            self.page.store_changed()

    def action_visit(self, name: str) -> None:
        module, _, title = name.rpartition(".")
        kind = getattr(import_module(f"spanpin_tui.screens.{module}"), title)
        if not isinstance(self.screen, kind):
            self.push_screen(kind(self.session))

    def _show_text(self, title: str, layout: Any) -> None:
        from spanpin_tui.screens.report import TextPage

        self.push_screen(TextPage(self.session, title, layout))

    def action_skipped(self) -> None:
        progress = self.session.loading.progress
        notes = [*filter(None, [progress.error]), *map(str, progress.skipped)]

        def layout(width: int) -> list[ReportLine]:
            lines = notes or ["Nothing was skipped."]
            return entries(line for note in lines for line in paragraph(note, width, indent=1))

        self._show_text("Skipped", layout)

    def action_help(self) -> None:
        from spanpin_tui.views.help import help_text

        if getattr(self.screen, "TITLE_TEXT", "") == "Help":
            self.action_go_back()
        else:
            listed = [(" ".join(one.keys), one.about) for one in keys.active_actions(self.screen)]
            self._show_text("Help", partial(help_text, listed))

    def action_palette(self) -> None:
        from spanpin_tui.screens.dialogs import Option, Picker

        options = [
            Option(
                one.binding.key,
                fit(styled(one.keys[0], KEY), 10)
                + fit(styled(one.binding.description), 14) * bool(one.binding.tooltip)
                + styled(one.about),
            )
            for one in keys.active_actions(self.screen)
        ]
        self.push_screen(Picker(self.session, "Actions", options, self.simulate_key))

    def action_toggle_private(self) -> None:
        self.session.private = not self.session.private
        self.page.redraw()

    def action_reveal(self) -> None:
        for rows in self.page.query(Rows):
            rows.reveal()

    def panic(self, *renderables: object) -> None:
        """Textual's own reports print local variables, which here hold customers' messages."""
        error = getattr(self._exception, "error", self._exception)
        super().panic(Text(visible("".join(traceback.format_exception(error)))))

    def _fatal_error(self) -> None:
        self.panic()

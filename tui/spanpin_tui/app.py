"""The Textual app: the stack of screens, the global keys, and the progress of loading."""

import asyncio
import signal
import sys
import traceback
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.app import App
from textual.binding import Binding
from textual.color import Color
from textual.filter import LineFilter
from textual.message import Message
from textual.reactive import Reactive

from spanpin.cases.authoring.saved_drafts import SavedDraft
from spanpin.db.ingest.loading import LoadProgress
from spanpin.db.listing import LoadedCounts, count_loaded
from spanpin.db.lookup import NoSuchRun, find_run, loaded_among, only_run
from spanpin.errors import OUT_OF_MEMORY, SpanpinError
from spanpin.runs.run import Run
from spanpin.text import visible
from spanpin_tui import keys
from spanpin_tui.key_order import feed_in_order
from spanpin_tui.screens.explore.runs import RunsPage
from spanpin_tui.screens.page import Page
from spanpin_tui.screens.registry import screen_named
from spanpin_tui.session import Session
from spanpin_tui.views.glyphs import as_ascii, needs_ascii
from spanpin_tui.views.styled import WARN, ReportLine, entries, paragraph
from spanpin_tui.widgets.rows import Rows


class LoadProgressed(Message):
    """Posted from the loading thread whenever its progress has changed."""


class AsciiOnly(LineFilter):
    """Replaces other characters on their way to a terminal that cannot show them."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(as_ascii(text), style) for text, style, _ in segments]


class Explorer(App[str]):
    """`run` returns an error message if the explorer could not do its job, and otherwise None."""

    # All are read at start-up: a stylesheet that comes with a screen makes Textual parse all again.
    CSS_PATH = ["screens/screens.tcss", "widgets/widgets.tcss"]
    ENABLE_COMMAND_PALETTE = False
    theme: Reactive[str] = Reactive("ansi-dark", init=False)  # setting it would parse them again
    BINDINGS = [
        Binding("escape", "go_back", "back", tooltip="Go back"),
        Binding("C", "visit('cases')", "cases", tooltip="List the cases of the suite"),
        Binding("T", "visit('triage')", "triage", tooltip="List the failures that no case covers"),
        Binding("S", "visit('sql')", "sql", tooltip="Query the runs with SQL"),
        Binding(
            "exclamation_mark", "skipped", "list what was skipped or not understood", show=False
        ),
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
        self.animation_level = "none"
        self.session = session
        self.typed: asyncio.Queue[events.Event] = asyncio.Queue()
        self._home = RunsPage(session, filter_)
        self._requested_run = run_id
        self._counted_progress: LoadProgress | None = None
        self._initial_load_done = False
        self._key_was_pressed = False
        self._extra_filters = [AsciiOnly()] if needs_ascii() else []

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._extra_filters]

    def get_default_screen(self) -> RunsPage:
        return self._home

    @property
    def page(self) -> Page:
        """The topmost screen that is not a dialog."""
        return next(screen for screen in reversed(self.screen_stack) if isinstance(screen, Page))

    def on_mount(self) -> None:
        self.run_worker(feed_in_order(self, self.typed, self._dispatch_typed))
        if not self.is_headless:
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)
        self.session.loading.on_progress = lambda: self.post_message(LoadProgressed())
        self._count_if_progressed()

    def on_load_progressed(self) -> None:
        self._count_if_progressed()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.typed.put_nowait(event)
        else:
            await super().on_event(event)

    async def _dispatch_typed(self, event: events.Event) -> None:
        self._key_was_pressed = True
        self.page.before_key()
        await super().on_event(event)

    async def run_action(
        self,
        action: Any,
        default_namespace: Any = None,
        namespaces: Mapping[str, Any] | None = None,
    ) -> bool:
        """Show a SpanpinError from any action as a notice, instead of crashing."""
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except SpanpinError as error:
            self.page.show_error(error)
            return True

    def _count_if_progressed(self) -> None:
        """Count the loaded runs and spans again. Only one count runs at a time."""
        progress = self.session.loading.progress
        if progress is self._counted_progress or "count" in self._home.jobs:
            return
        self._counted_progress = progress
        has_ended = progress.caught_up and not self.session.loading.is_live
        count = partial(count_loaded, self.session.loading.store, has_ended=has_ended)
        self._home.jobs.start("count", count, partial(self._show_progress, progress, has_ended))
        self.page.store_changed()

    def _show_progress(self, progress: LoadProgress, has_ended: bool, counts: LoadedCounts) -> None:
        self.session.counts, self.session.progress = counts, progress
        if has_ended and not counts.runs:
            self.exit(self.session.loading.failure())
            return
        if progress.error:
            self.page.show_error(f"Loading stopped, and runs are missing: {progress.error}")
        if self._requested_run:
            self._open_requested_run(self._requested_run, has_ended=has_ended)
        if progress.caught_up and not self._initial_load_done:
            self._initial_load_done = True
            self._after_initial_load()
        self.page.redraw()
        self._count_if_progressed()  # more may have arrived during the count

    def _open_requested_run(self, wanted: str, *, has_ended: bool) -> None:
        """Open the run that --run names.

        Until all is loaded only a whole id counts, since a prefix may fit a later run too.
        """
        store = self.session.loading.store
        is_complete = self.session.progress.caught_up

        def missing(error: SpanpinError) -> None:
            if has_ended or not isinstance(error, NoSuchRun):
                self.exit(str(error))

        def found(run: Run) -> None:
            self._requested_run = None
            spans = (
                step.index for step in run.steps if step.span.span_id.startswith(wanted.lower())
            )
            self._show_run(run, None if run.run_id.startswith(wanted) else next(spans, None))

        if is_complete or "find" not in self._home.jobs:
            find = partial(find_run, store, wanted, exactly=not is_complete)
            self._home.jobs.start("find", find, found, missing)

    def _show_run(self, run: Run, step: int | None = None) -> None:
        self._open("tree", run, step)

    def _open(self, name: str, *arguments: object) -> None:
        self.push_screen(screen_named(name)(self.session, *arguments))

    def _after_initial_load(self) -> None:
        """Offer to resume a draft, and open the run if there is only one."""
        session, store = self.session, self.session.loading.store
        session.unfinished = self._unfinished_draft()
        if session.unfinished:
            self._home.show_notice("You have an unfinished case. Press u to resume it.", WARN)
            self._home.refresh_bindings()
        elif not session.loading.progress.error:
            self._home.loading_ended()
        wants_more = self._requested_run or session.loading.is_live or self._home.filter
        if wants_more or self._key_was_pressed or self.page is not self._home:
            return
        if only := only_run(store):
            self._home.jobs.start("open", partial(find_run, store, only), self._show_run)

    def _unfinished_draft(self) -> SavedDraft | None:
        """A draft with edits, for a loaded run or else for one of this project's case files."""
        drafts, store = self.session.drafts, self.session.loading.store
        edited = [key for key, draft in drafts.all.items() if draft.edits]
        cases_folder = str(self.session.project.cases.resolve())
        of_cases = [key for key in edited if key.startswith(cases_folder) and Path(key).is_file()]
        resumable = [*of_cases, *loaded_among(store, edited)]
        return drafts.of(resumable[-1]) if resumable else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "go_back":
            return len(self.screen_stack) > 1
        if action == "reveal":
            return self.session.private
        return True

    def action_go_back(self) -> None:
        if len(self.screen_stack) > 1:
            self.pop_screen()
            self.page.store_changed()

    def action_visit(self, name: str) -> None:
        if not isinstance(self.screen, screen_named(name)):
            self._open(name)

    def action_skipped(self) -> None:
        progress = self.session.loading.progress
        notes = [str(skipped) for skipped in progress.skipped]
        notes += map(str, self.session.loading.store.analysis.problems)
        notes[:0] = self.session.counts.not_understood
        if progress.error:
            notes.insert(0, progress.error)

        def layout(width: int) -> list[ReportLine]:
            lines = notes or ["Nothing was skipped."]
            return entries(line for note in lines for line in paragraph(note, width, indent=1))

        self._open("text", "Skipped", layout)

    def action_help(self) -> None:
        from spanpin_tui.views.help import help_text

        if getattr(self.screen, "TITLE_TEXT", "") == "Help":
            self.action_go_back()
        else:
            listed = [(" ".join(one.keys), one.about) for one in keys.active_actions(self.screen)]
            self._open("text", "Help", partial(help_text, listed))

    def action_palette(self) -> None:
        """Let the user pick any action by name.

        Textual's CommandPalette redraws much more. Measured at 120×40, it sent 12 KB for a typed
        letter and 5.9 KB for a move, where our picker sends 0.5 KB and 0.3 KB.
        """
        from spanpin_tui.screens.dialogs import Option, Picker
        from spanpin_tui.views.help import palette_row

        options = [
            Option(action.binding.key, palette_row(action.keys[0], action.short_name, action.about))
            for action in keys.active_actions(self.screen)
        ]
        self.push_screen(Picker(self.session, "Actions", options, self.simulate_key))

    def action_toggle_private(self) -> None:
        self.session.private = not self.session.private
        self.page.redraw()

    def action_reveal(self) -> None:
        for rows in self.page.query(Rows):
            rows.reveal()

    def panic(self, *renderables: object) -> None:
        """Exit with a plain traceback of the exception that is being handled."""
        is_memory = isinstance(sys.exception(), MemoryError)
        report = f"spanpin: {OUT_OF_MEMORY}" if is_memory else traceback.format_exc()
        super().panic(Text(visible(report)))

    def _fatal_error(self) -> None:
        # Textual's report prints local variables, which hold customers' messages. It has no public
        # hook to change that, so pyproject.toml caps its version and a test checks the report.
        self.panic()

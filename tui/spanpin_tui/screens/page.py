"""The frame of every screen: the breadcrumb and load status on top, a notice and keys below."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pkgutil import resolve_name
from typing import Any, TypeVar

from textual.app import ComposeResult
from textual.reactive import Reactive
from textual.screen import Screen
from textual.widget import Widget

from spanpin import units
from spanpin.db.lookup import find_run, read_runs
from spanpin.db.store import Store
from spanpin.runs.failures import step_to_look_at
from spanpin.runs.run import Run, Step
from spanpin_tui import keys
from spanpin_tui.jobs import Jobs
from spanpin_tui.screens.registry import screen_named
from spanpin_tui.session import Session
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    KEY,
    NOTE,
    WARN,
    Line,
    Piece,
    joined,
    justified,
    paragraph,
    styled,
    width_of,
)
from spanpin_tui.widgets.canvas import Bar, Canvas

T = TypeVar("T")

_MAX_NOTICE_LINES = 5
_SLOW_OPENING_S = 0.1
_OPENING = "Opening…"


class Page(Screen[Any]):
    """A full screen. Subclasses supply `breadcrumb` and `body`."""

    GUIDE = ""
    # Textual would draw and send the whole screen whenever the focus moves.
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.jobs = Jobs(self, self.store, self.show_error)
        self._notice = Piece("")
        self._notice_before_key = ""
        self._footer_actions: list[keys.Action] = []
        self._top = Bar(session, self._top_line)
        self._bottom = Bar(session, self._bottom_lines)

    @property
    def store(self) -> Store:
        return self.session.loading.store

    def breadcrumb(self) -> Line:
        raise NotImplementedError

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def guide(self) -> str:
        """The hint that `spanpin demo` shows on this screen, unless its script has one."""
        return self.GUIDE

    def store_changed(self) -> None:
        """Called when more spans may have been loaded."""

    def compose(self) -> ComposeResult:
        yield self._top
        yield from self.body()
        yield self._bottom

    def on_mount(self) -> None:
        self.bindings_updated_signal.subscribe(self, lambda _: self._update_footer())

    def on_screen_resume(self) -> None:
        self._update_footer()
        self.redraw()

    def _update_footer(self) -> None:
        active = keys.active_actions(self)
        self._footer_actions = [action for action in active if action.binding.show]
        self._bottom.redraw()

    def redraw(self) -> None:
        for canvas in self.query(Canvas):
            canvas.redraw()

    def _top_line(self, width: int) -> list[Line]:
        name = styled(" spanpin ", "bold reverse") + styled(" ")
        status = joined(self._status_parts()) + styled(" ")
        return [justified(name + self.breadcrumb(), status, width)]

    def _status_parts(self) -> Iterator[Line]:
        counts, progress = self.session.counts, self.session.progress
        analysis = self.store.analysis
        if self.session.private:
            yield styled("PRIVATE", f"{BOLD} {WARN}")
        if not progress.caught_up:
            share = "" if progress.share is None else f" {progress.share:.0%}"
            yield styled(f"loading{share}", WARN)
        elif analysis.runs_in_background and not (progress.analysed or progress.error):
            yield styled("signals on request" if analysis.is_put_off else "finding signals", WARN)
        if progress.error:
            yield styled("INCOMPLETE (!)", BAD)
        if progress.caught_up and self.session.loading.is_live:
            yield styled("live", NOTE)
        if skipped := len(progress.skipped) + len(analysis.problems):
            yield styled(f"{skipped:,} skipped (!)", WARN)
        if counts.not_understood:
            yield styled("not understood (!)", WARN)
        if counts.runs or progress.caught_up:  # the list may be drawn before the first count
            yield styled(units.counted(counts.runs, "run"), FAINT)
            yield styled(units.counted(counts.spans, "span"), FAINT)

    def _bottom_lines(self, width: int) -> list[Line]:
        text, style = self._notice.text, self._notice.style
        if not text and self.session.guided:
            # By name, as in the registry: the script knows the screens.
            text, style = resolve_name("spanpin_tui.demo.guide:hint")(self), NOTE
        lines = paragraph(text, width, style, indent=1, is_ours=style != BAD)
        notice = islice(lines, _MAX_NOTICE_LINES) if text else ()
        return [*notice, self._footer_line(width)]

    def _footer_line(self, width: int) -> Line:
        """As many key hints as fit, and the help key in any case.

        Textual's Footer mounts a widget for each key. Measured at 120×40, it added 110 ms of CPU
        time to start-up, and opening a run took 175 ms instead of 49.
        """
        hints: list[Line] = []
        help_hint: Line = []
        for action in self._footer_actions:
            hint = styled(f" {action.keys[0]} ", KEY) + styled(f"{action.binding.description} ")
            if action.binding.action == "help":
                help_hint = hint
            else:
                hints.append(hint)
        line: Line = []
        for hint in hints:
            if width_of(line + hint + help_hint) > width:
                break
            line += hint
        return line + help_hint

    def show_notice(self, text: str, style: str = NOTE) -> None:
        """Show a message above the footer until the next key is pressed."""
        if Piece(text, style) != self._notice:
            self._notice = Piece(text, style)
            self._bottom.redraw()

    def show_error(self, error: Exception | str) -> None:
        self.show_notice(str(error), BAD)

    def before_key(self) -> None:
        """Called before each key is handled."""
        self._notice_before_key = self._notice.text
        self.show_notice("")

    def confirm_by_repeat(self, warning: str) -> bool:
        """Show the warning and return False, unless the previous key has just shown it."""
        if self._notice_before_key == warning:
            return True
        self.show_notice(warning, WARN)
        return False

    def open(self, name: str, *arguments: object) -> None:
        """Open a screen from the registry, passing it the session and the arguments."""
        self.push(screen_named(name)(self.session, *arguments))

    def push(self, page: "Page") -> None:
        if self.is_current:  # a slow job must not open its result once the user has moved on
            self.app.push_screen(page)

    def open_after(self, job: Callable[[], T], open_result: Callable[[T], object]) -> None:
        """Run the job in the background. Later keys wait a moment for what its result opens."""

        def say_if_slow() -> None:
            if "open" in self.jobs:
                self.show_notice(_OPENING)

        def done(result: T) -> None:
            if self._notice.text == _OPENING:
                self.show_notice("")
            open_result(result)

        self.jobs.start("open", job, done)
        self.set_timer(_SLOW_OPENING_S, say_if_slow)

    def open_run(self, wanted: str) -> None:
        """Find a run by its id, and open its span tree."""
        self.open_after(lambda: find_run(self.store, wanted), partial(self.open, "tree"))

    def open_form(self, name: str, *arguments: object) -> None:
        """Prepare a form from the registry, and open it."""
        self.open_after(
            lambda: screen_named(name)(self.session, *arguments), lambda form: self.push(form())
        )

    def with_span(self, trace_id: str, span_id: str, use: Callable[[Run, Step], object]) -> None:
        """Read a run, and call `use` with that span of it, else with its failure."""

        def use_span(run: Run) -> None:
            use(run, run.step_with_id(span_id) or step_to_look_at(run) or run.steps[0])

        self.open_after(lambda: read_runs(self.store, [trace_id])[0], use_span)

    def copy(self, text: str, what: str) -> None:
        self.app.copy_to_clipboard(text)
        self.show_notice(f"Copied {what}. In tmux this needs `set -g set-clipboard on`.")

"""The frame of every screen: where you are, what is loaded, a notice, and the keys."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from textual.app import ComposeResult
from textual.screen import Screen

from spanpin import units
from spanpin.db.store import Cancelled, Store
from spanpin.errors import SpanpinError
from spanpin_tui import keys
from spanpin_tui.session import Session
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    KEY,
    NOTE,
    WARN,
    Line,
    joined,
    justified,
    paragraph,
    sensitive_lines,
    styled,
    width_of,
)
from spanpin_tui.widgets.canvas import Bar, Canvas

if TYPE_CHECKING:
    from spanpin_tui.app import Explorer

T = TypeVar("T")


class Page(Screen[Any]):
    GUIDE = ""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.jobs: dict[str, threading.Thread] = {}
        self._notice: tuple[str, str, bool] = "", "", False
        self._notice_before_key = ""
        self._actions: list[keys.Action] = []
        self._top = Bar(session, self._top_line)
        self._bottom = Bar(session, self._bottom_lines)

    @property
    def explorer(self) -> "Explorer":
        return cast("Explorer", self.app)

    @property
    def store(self) -> Store:
        return self.session.loading.store

    def place(self) -> Line:
        """The breadcrumb."""
        raise NotImplementedError

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def guide(self) -> str:
        """What the demo tells a newcomer here."""
        return self.GUIDE

    def store_changed(self) -> None:
        """More was loaded."""

    def compose(self) -> ComposeResult:
        yield self._top
        yield from self.body()
        yield self._bottom

    def on_mount(self) -> None:
        self.bindings_updated_signal.subscribe(self, lambda _: self._read_keys())

    def on_screen_resume(self) -> None:
        self._read_keys()
        self.redraw()

    def on_unmount(self) -> None:
        for name in list(self.jobs):
            self.cancel(name)

    def _read_keys(self) -> None:
        self._actions = [action for action in keys.active_actions(self) if action.binding.show]
        self._bottom.redraw()

    def redraw(self) -> None:
        for canvas in self.query(Canvas):
            canvas.redraw()

    def _top_line(self, width: int) -> list[Line]:
        counts, loading = self.session.counts, self.session.loading
        progress = self.session.progress
        share = "" if progress.share is None else f" {progress.share:.0%}"
        status = [
            styled("PRIVATE" * self.session.private, f"{BOLD} {WARN}"),
            styled("" if progress.caught_up else f"loading{share}", WARN),
            styled("INCOMPLETE (!)" * bool(progress.error), BAD),
            styled("live" * (loading.is_live and progress.caught_up), NOTE),
            styled(f"{len(progress.skipped):,} skipped (!)" * bool(progress.skipped), WARN),
            styled(
                f"{units.counted(counts.runs, 'run')} · {units.counted(counts.spans, 'span')}",
                FAINT,
            ),
        ]
        name = styled(" spanpin ", "bold reverse") + styled(" ")
        return [justified(name + self.place(), joined(status) + styled(" "), width)]

    def _bottom_lines(self, width: int) -> list[Line]:
        text, style, secret = self._notice
        if not text and self.session.guided:
            text, style = self.guide(), NOTE
        notice = (
            list((sensitive_lines if secret else paragraph)(text, width, style, indent=1))
            if text
            else []
        )
        hints = [
            styled(f" {a.keys[0]} ", KEY) + styled(f"{a.binding.description} ")
            for a in self._actions
        ]
        last = [hint for hint, a in zip(hints, self._actions, strict=True) if a.keys[0] == "?"]
        line: Line = []
        for hint in hints:
            if hint in last or sum(map(width_of, (line, hint, *last))) > width:
                break
            line += hint
        return [*notice[:5], line + (last[0] if last else [])]

    def tell(self, text: str, style: str = NOTE, *, secret: bool = False) -> None:
        """A notice above the footer, until the next key. It is `secret` if it may quote a trace."""
        if (text, style, secret) != self._notice:
            self._notice = text, style, secret
            self._bottom.redraw()

    def key_arrives(self) -> None:
        self._notice_before_key = self._notice[0]
        self.tell("")

    def confirmed(self, warning: str) -> bool:
        """Warn at first, and agree if the same key is pressed again at once."""
        if self._notice_before_key != warning:
            self.tell(warning, WARN)
        return self._notice_before_key == warning

    def complain(self, error: Exception | str) -> None:
        self.tell(str(error), BAD)

    def fetch(
        self,
        name: str,
        job: Callable[[], T],
        then: Callable[[T], object],
        failed: Callable[[SpanpinError], object] | None = None,
    ) -> None:
        """Do a job off the event loop. A later job of the same name takes its place."""

        def finish(step: Callable[[], object]) -> None:
            if self.jobs.get(name) is thread:
                del self.jobs[name]
                step()

        def work() -> None:
            try:
                result = job()
            except Exception as error:
                fault = error
                self.call_later(finish, lambda: self._job_failed(fault, failed))
            else:
                self.call_later(finish, lambda: then(result))

        self.cancel(name)
        self.jobs[name] = thread = threading.Thread(target=work, daemon=True)
        thread.start()

    def _job_failed(
        self, error: Exception, failed: Callable[[SpanpinError], object] | None
    ) -> None:
        if not isinstance(error, SpanpinError):
            raise error
        if not isinstance(error, Cancelled):
            (failed or self.complain)(error)

    def cancel(self, name: str) -> None:
        if (thread := self.jobs.pop(name, None)) and thread.is_alive():
            self.store.cancel(thread.ident)

    def go(self, page: "Page") -> None:
        if self.is_current:  # a slow job must not pull the user away from where they went since
            self.app.push_screen(page)

    def copy(self, text: str, what: str) -> None:
        self.app.copy_to_clipboard(text)
        self.tell(f"Copied {what}. In tmux this needs `set -g set-clipboard on`.")

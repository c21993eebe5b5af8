"""Open the explorer in this terminal."""

import gc
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module

from spanpin.config import Project
from spanpin.db.ingest.loading import Loading
from spanpin.errors import SpanpinError

_CLOSING_S = 5
_EARLY_CHECK_S = 0.25
_EARLY_CHECK_WITHOUT_TERMINAL_S = 5


def import_explorer() -> None:
    """This is slow, so let it happen while the workers are already parsing."""
    os.environ.setdefault("TEXTUAL_FPS", "240")  # the longest wait between a key and its redraw
    import_module("spanpin_tui.app")


def launch(
    loading: Loading,
    project: Project,
    *,
    filter_: str = "",
    run_id: str | None = None,
    private: bool = False,
    guided: bool = False,
) -> None:
    """Run the explorer."""

    def hang_up(number: int, _: object) -> None:
        # The terminal is gone, so there is nothing to restore. Drafts are saved as they are typed.
        signal.signal(number, signal.SIG_IGN)
        # The signal may have caught this thread with a lock that closing needs.
        closing = threading.Thread(target=loading.close, daemon=True)
        closing.start()
        closing.join(_CLOSING_S)
        os._exit(128 + number)

    signal.signal(signal.SIGHUP, hang_up)
    try:
        import_explorer()
        from spanpin.db.filter.syntax import parse
        from spanpin_tui.app import Explorer
        from spanpin_tui.session import Session

        parse(filter_)
        _fail_early_if_empty(loading)
        _take_keys_from_terminal()
        app = Explorer(Session(loading, project, private, guided), filter_, run_id)
        gc.freeze()
        gc.set_threshold(20_000, 20, 100)  # a full collection would be felt as a slow key
        # While a thread is busy, a key waits this long after each of its many system calls.
        sys.setswitchinterval(0.0002)
        failure = app.run()
    finally:
        loading.close()
    if failure:
        raise SpanpinError(failure)
    if app.return_code:
        sys.exit(2)


def _fail_early_if_empty(loading: Loading) -> None:
    """If loading ends at once without a run, report that before the screen is taken over."""
    patience = _EARLY_CHECK_S if sys.stdout.isatty() else _EARLY_CHECK_WITHOUT_TERMINAL_S
    deadline = time.monotonic() + patience
    while not loading.wait(0.005) and not loading.has_runs and time.monotonic() < deadline:
        pass
    if loading.wait(0) and not loading.has_runs:
        raise SpanpinError(loading.failure())


def _take_keys_from_terminal() -> None:
    """Read keys from /dev/tty if stdin is a pipe. The worker has its own copy of the pipe."""
    if not sys.stdin.isatty():
        with suppress(OSError):
            os.dup2(os.open("/dev/tty", os.O_RDWR), 0)
    if not (os.isatty(0) and sys.stdout.isatty()):
        advice = "use `ssh -t`, or `spanpin runs` and `spanpin show`"
        raise SpanpinError(f"the explorer needs a terminal; {advice}")

"""Hand the terminal to the user's editor."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from spanpin.errors import SpanpinError

_TAKE_A_LINE = {"vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak"}


def editor_command() -> str:
    """A shell command, as git takes it. Empty if the user has named none."""
    return os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()


def edit_file(app: App[Any], path: Path, line: int = 1) -> None:
    command = editor_command()
    position = [f"+{line}"] if Path(command.split()[0]).name in _TAKE_A_LINE else []
    arguments = shlex.join([*position, str(path.absolute())])
    try:
        with app.suspend():
            code = subprocess.call(f"{command} {arguments}", shell=True)
    except SuspendNotSupported:
        raise SpanpinError("this terminal cannot run an editor") from None
    if code:
        raise SpanpinError(f"the editor `{command}` exited with {code}")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder for the editor's file. It goes on a hang-up too, when no `finally` runs."""

    def hang_up(number: int, _: object) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        signal.signal(number, previous)
        signal.raise_signal(number)

    previous = signal.getsignal(signal.SIGHUP)
    with tempfile.TemporaryDirectory(prefix="spanpin-") as folder:
        signal.signal(signal.SIGHUP, hang_up)
        try:
            yield Path(folder)
        finally:
            signal.signal(signal.SIGHUP, previous)

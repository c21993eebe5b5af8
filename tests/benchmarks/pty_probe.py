"""Drive a program through a pseudo-terminal, and time and count what it sends."""

import os
import pty
import re
import select
import signal
import termios
import time
from contextlib import suppress
from pathlib import Path

_ESCAPES = re.compile(rb"\x1b\[[0-9;?<>=$ ]*[a-zA-Z]")
QUIET_S = 0.04


class Probe:
    def __init__(self, *command, size=(120, 40)):
        self.started = time.monotonic()
        self._peak = self._sampled = 0.0
        self.pid, self._terminal = pty.fork()
        if not self.pid:
            termios.tcsetwinsize(1, size[::-1])
            settings = {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
            os.execvpe(command[0], list(map(str, command)), os.environ | settings)

    def _read(self, timeout):
        ready = select.select([self._terminal], [], [], timeout)[0]
        return os.read(self._terminal, 1 << 20) if ready else b""

    def until(self, pattern, keys="", timeout=120):
        """Seconds from the keys, or from the start, until the pattern is drawn."""
        began = time.monotonic() if keys else self.started
        os.write(self._terminal, keys.encode())
        sent = b""
        while not re.search(pattern.encode(), _ESCAPES.sub(b"", sent)):
            assert time.monotonic() - began < timeout, f"{pattern} was not drawn: {sent[-999:]!r}"
            sent = sent[-4000:] + self._read(0.05)
            if time.monotonic() - self._sampled > 0.2:
                self.peak_mb()
        return time.monotonic() - began

    def press(self, keys):
        """Seconds until the redraw has arrived, and the bytes until the terminal falls quiet."""
        began = time.monotonic()
        os.write(self._terminal, keys.encode())
        sent = self._read(2)
        while burst := self._read(0.002):
            sent += burst
        took = time.monotonic() - began - 0.002
        return took, len(sent) + self.drain(QUIET_S)

    def drain(self, quiet):
        total, deadline = 0, time.monotonic() + 5 * quiet
        while time.monotonic() < deadline and (sent := self._read(quiet)):
            total += len(sent)
        return total

    def peak_mb(self):
        """The peak of the summed proportional set sizes of all its processes."""
        self._sampled = time.monotonic()
        with suppress(OSError, TypeError):
            lists = Path(f"/proc/{self.pid}/task").glob("*/children")
            pids = (self.pid, *(child for file in lists for child in file.read_text().split()))
            sizes = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
            total = sum(int(re.search(r"Pss:\s+(\d+)", text)[1]) for text in sizes)
            self._peak = max(self._peak, total / 1024)
        return self._peak

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.kill(self.pid, signal.SIGHUP)
        os.close(self._terminal)
        os.waitpid(self.pid, 0)

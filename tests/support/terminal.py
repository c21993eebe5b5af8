"""A real terminal, by way of tmux."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path


class Terminal:
    def __init__(self, command, size=(80, 24), cwd=None, **environment):
        self._folder = tempfile.TemporaryDirectory()
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self._environment = (
            os.environ | {"PATH": path, "LANG": "C.UTF-8", "LC_ALL": ""} | environment
        )
        for name in ("COLUMNS", "LINES"):  # pytest's workers have them, and they overrule the size
            self._environment.pop(name, None)
        line = command if isinstance(command, str) else shlex.join(map(str, command))
        script = f"{line}; echo exit code $?; sleep 600"
        where = ("-x", size[0], "-y", size[1], "-c", cwd or Path.cwd())
        self.tmux("new", "-d", *where, "sh", "-c", script)

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self._folder.name}/socket"]
        command += map(str, arguments)
        done = subprocess.run(command, capture_output=True, encoding="utf-8", env=self._environment)
        return done.stdout

    def screen(self, *, styled=False):
        return self.tmux("capture-pane", "-p", *["-e", "-N"] * styled)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def wait_for(self, text, timeout=60):
        deadline = time.monotonic() + timeout
        while text not in (screen := self.screen()):
            assert time.monotonic() < deadline, f"{text!r} did not appear:\n{screen}"
            time.sleep(0.03)
        return screen

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")
        self._folder.cleanup()

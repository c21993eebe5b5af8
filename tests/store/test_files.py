import os
import signal
import subprocess
import sys

import pytest

from spanpin.errors import SpanpinError
from spanpin.files import write_atomically


def test_a_link_is_written_through(tmp_path):
    (link := tmp_path / "link").symlink_to(real := tmp_path / "real")
    write_atomically(link, b"new")
    assert (link.is_symlink(), real.read_bytes()) == (True, b"new")


def test_a_pipe_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"report")
        assert (reader.read(), pipe.is_fifo()) == (b"report", True)


def test_a_refused_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "case.yaml").write_text("old")
    with pytest.raises(SpanpinError, match="File exists"):
        write_atomically(path, b"new", replace=False)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="needs files without a name")
def test_a_killed_write_leaves_nothing(tmp_path):
    code = (
        "import os, sys, pathlib, spanpin.files as files\n"
        "os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
        "files.write_atomically(pathlib.Path(sys.argv[1]), b'new')"
    )
    done = subprocess.run([sys.executable, "-c", code, tmp_path / "cases" / "case.yaml"])
    assert (done.returncode, list((tmp_path / "cases").iterdir())) == (-signal.SIGKILL, [])


def test_elsewhere_the_next_write_removes_what_a_killed_one_left(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    (abandoned := tmp_path / f".{'0' * 16}.partial").touch()
    os.utime(abandoned, (0, 0))
    (in_use := tmp_path / f".{'1' * 16}.partial").touch()
    write_atomically(path := tmp_path / "case.yaml", b"new")
    assert (set(tmp_path.iterdir()), path.read_bytes()) == ({path, in_use}, b"new")

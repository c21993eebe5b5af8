import os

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

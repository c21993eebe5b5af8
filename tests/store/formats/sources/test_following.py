import gzip
import os
from pathlib import Path

import pytest

from spanpin.formats.sources import following
from tests.support.exports import line, numbers_of, protobuf, spans_in


@pytest.fixture
def follow(monkeypatch):
    """Gives a function that returns the spans that have arrived since its last call."""
    monkeypatch.setattr(following, "POLL_SECONDS", 0)
    Path("logs").mkdir()

    def start(*paths):
        chunks = following.follow_chunks(paths)
        return lambda: numbers_of(spans_in(iter(chunks.__next__, None)))

    return start


def append(name, data):
    with Path(name).open("ab") as file:
        file.write(data)


@pytest.mark.parametrize("record", [line, protobuf, lambda n: gzip.compress(line(n))])
def test_a_half_written_record_waits_for_its_other_half(follow, record):
    append("logs/a", record(1) + record(2)[:40])
    news = follow("logs/a")
    assert (news(), news()) == ([1], [])
    append("logs/a", record(2)[40:])
    assert (news(), news()) == ([2], [])


@pytest.mark.parametrize("path", ["logs", "logs/a"])
def test_a_rotated_file_is_read_to_its_end_and_only_once(follow, path):
    append("logs/a", line(1))
    news = follow(path)
    assert news() == [1]
    append("logs/a", line(2))
    Path("logs/a").rename("logs/a.1")
    append("logs/a", line(3))
    assert (sorted(news()), news()) == ([2, 3], [])


def test_a_file_that_is_written_anew_is_read_from_its_start(follow):
    append("logs/a", line(1))
    news = follow("logs")
    assert news() == [1]
    Path("logs/a").write_bytes(line(2) + line(3))
    assert news() == [2, 3]
    Path("logs/a").write_bytes(b"")
    assert news() == []
    append("logs/a", line(4))
    assert news() == [4]


def test_new_files_are_found_however_many_there_are(follow):
    news = follow("logs")
    assert news() == []
    for number in range(100):
        append(f"logs/{number:03}", line(number).strip())
    assert news() == list(range(100))
    append("logs/000", line(100))
    assert news() == [100]


def test_a_writer_may_go_on_with_a_file_that_was_renamed(follow):
    with Path("logs/a").open("wb", buffering=0) as writer:
        writer.write(line(1))
        news = follow("logs/a")
        assert news() == [1]
        Path("logs/a").rename("elsewhere")
        append("logs/a", line(2))
        assert (news(), news()) == ([2], [])
        writer.write(line(3))
        assert (news(), news()) == ([3], [])


def test_many_idle_files_are_listed_again_only_on_a_change_or_after_a_pause(follow, monkeypatch):
    monkeypatch.setattr(following, "_MANY_FILES", 10)
    monkeypatch.setattr(following, "_PAUSE_FACTOR", 10**9)
    monkeypatch.setattr(following.time, "monotonic", lambda: 0)
    for number in range(100):
        append(f"logs/{number:03}", line(number))
    os.utime("logs/000", (0, 0))
    os.utime("logs", (0, 0))
    news = follow("logs")
    assert (len(news()), news()) == (100, [])
    append("logs/099", line(100))
    assert news() == [100]
    append("logs/000", line(101))
    assert news() == []
    monkeypatch.setattr(following.time, "monotonic", lambda: following._MAX_PAUSE_SECONDS)
    assert news() == [101]
    append("logs/new", line(102))
    assert news() == [102]

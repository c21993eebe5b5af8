from concurrent.futures import ThreadPoolExecutor

import pytest

from spanpin.cases.upkeep.history import (
    RECENT,
    PastResult,
    add_results,
    read_history,
    results_folder,
)
from spanpin.config import Project
from spanpin.errors import SpanpinError


def result(time_ns, verdict="pass", case_id="a", case_hash="h"):
    return PastResult(
        case_id=case_id, case_hash=case_hash, time_ns=time_ns, verdict=verdict, passes=1, attempts=1
    )


def test_results_come_back_oldest_first_per_case_and_project(tmp_path):
    project = Project(tmp_path)
    add_results(project, [result(2), result(1, "fail"), result(3, case_id="b")])

    assert read_history(project) == {
        "a": [result(1, "fail"), result(2)],
        "b": [result(3, case_id="b")],
    }
    assert read_history(Project(tmp_path / "other")) == {}
    assert {path.stat().st_mode & 0o777 for path in results_folder(project).iterdir()} == {0o600}


def test_the_first_red_and_the_green_after_it_outlast_the_bound(tmp_path):
    project = Project(tmp_path)
    verdicts = ["pass", "error", "fail", "fail", "pass", "pass"]
    add_results(project, [result(time, verdict) for time, verdict in enumerate(verdicts)])
    edited = ["fail", "fail"] + ["pass"] * 2 * RECENT
    add_results(project, [result(t, v, case_hash="new") for t, v in enumerate(edited, 10)])

    kept = [entry.time_ns for entry in read_history(project)["a"]]
    assert kept[:4] == [2, 4, 10, 12]
    assert len(kept) == RECENT + 4


def test_concurrent_writers_lose_nothing(tmp_path):
    project = Project(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda time: add_results(project, [result(time)]), range(24)))

    assert [entry.time_ns for entry in read_history(project)["a"]] == list(range(24))


def test_a_state_folder_that_cannot_be_written_is_reported(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    with pytest.raises(SpanpinError, match=r"this result is missing from .*Not a directory"):
        add_results(Project(tmp_path), [result(1)])

    assert read_history(Project(tmp_path)) == {}

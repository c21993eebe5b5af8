"""The past results of each case, kept per project in the user's state folder."""

import hashlib
import os
import sqlite3
from collections.abc import Container, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal, get_args

import msgspec

from spanpin.config import Project
from spanpin.errors import SpanpinError
from spanpin.files import state_folder

VERSION = 1
RECENT = 100
"""How many results a case keeps, beside its first red one and the first green one after that."""

RunOutcome = Literal["pass", "fail", "error"]
OUTCOMES: tuple[RunOutcome, ...] = get_args(RunOutcome)


class PastResult(msgspec.Struct, frozen=True, kw_only=True):
    case_id: str
    case_hash: str
    time_ns: int
    verdict: RunOutcome
    passes: int
    attempts: int
    flaky: bool = False
    target: str = ""
    use_case: str = ""


_decode = msgspec.json.Decoder(PastResult).decode


def results_folder(project: Project) -> Path:
    key = hashlib.sha256(os.fsencode(project.root.resolve())).hexdigest()[:16]
    return state_folder() / "results" / key


def add_results(project: Project, results: Iterable[PastResult]) -> None:
    try:
        with _writing(project) as db:
            for result in results:
                row = (result.case_id, result.time_ns, msgspec.json.encode(result))
                db.execute("INSERT INTO results VALUES (?, ?, ?)", row)
                _prune(db, result.case_id)
    except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise SpanpinError(f"this result is missing from {_path(project)}: {cause}") from None


def withdraw_results(
    project: Project, target: str, since_ns: int, earlier: Container[PastResult] = ()
) -> list[PastResult]:
    """Take out a target's latest results and the `earlier` ones, as what they tested is undone."""
    try:
        with _writing(project) as db:
            stale = {
                rowid: result
                for rowid, data in db.execute("SELECT rowid, result FROM results")
                if (result := _decode(data)) in earlier
                or (result.target == target and result.time_ns >= since_ns)
            }
            db.executemany("DELETE FROM results WHERE rowid = ?", [(rowid,) for rowid in stale])
    except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
        raise SpanpinError(f"the edit's results are still in {_path(project)}: {error}") from None
    return list(stale.values())


def read_history(project: Project) -> dict[str, list[PastResult]]:
    """Case id → its results, oldest first."""
    history: dict[str, list[PastResult]] = {}
    address = f"{_path(project).absolute().as_uri()}?mode=ro"
    with (
        suppress(sqlite3.Error, msgspec.DecodeError),
        closing(sqlite3.connect(address, uri=True)) as db,
    ):
        for case_id, data in db.execute("SELECT case_id, result FROM results ORDER BY time_ns"):
            history.setdefault(case_id, []).append(_decode(data))
    return history


def red_then_green(results: Iterable[PastResult]) -> tuple[PastResult | None, PastResult | None]:
    """The first failure, and the first pass after it."""
    remaining = iter(results)
    red = next((result for result in remaining if result.verdict == "fail"), None)
    return red, next((result for result in remaining if result.verdict == "pass"), None)


def has_been_red(results: Iterable[PastResult]) -> bool:
    """Whether any attempt has failed, even among enough that passed."""
    return any(result.verdict == "fail" or result.flaky for result in results)


def _path(project: Project) -> Path:
    # The version is in the name, so that two releases on one machine leave each other alone.
    return results_folder(project) / f"history-v{VERSION}.sqlite"


@contextmanager
def _writing(project: Project) -> Iterator[sqlite3.Connection]:
    path = _path(project)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as db, db:
        db.execute("BEGIN IMMEDIATE")
        db.execute("CREATE TABLE IF NOT EXISTS results (case_id TEXT, time_ns INT, result BLOB)")
        db.execute("CREATE INDEX IF NOT EXISTS by_case ON results (case_id, time_ns)")
        yield db


def _prune(db: sqlite3.Connection, case_id: str) -> None:
    """Delete a case's old results, except for its first red and green ones."""
    query = "SELECT rowid, result FROM results WHERE case_id = ? ORDER BY time_ns"
    rows = [(rowid, _decode(data)) for rowid, data in db.execute(query, (case_id,))]
    results = [result for _, result in rows]
    # Postmortems cite the first red and green results, also those since the case was edited.
    since_last_edit = (result for result in results if result.case_hash == results[-1].case_hash)
    milestones = (*red_then_green(results), *red_then_green(since_last_edit))
    stale = [(rowid,) for rowid, result in rows[:-RECENT] if result not in milestones]
    db.executemany("DELETE FROM results WHERE rowid = ?", stale)

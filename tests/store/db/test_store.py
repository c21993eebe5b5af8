import os
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from spanpin.config.traces import TraceSettings
from spanpin.db.store import Cancelled, Store

ENDLESS_QUERY = "SELECT sum(hash(i)) FROM range(1_000_000_000_000) AS numbers(i)"


def open_store(path=None):
    return Store(TraceSettings(), path, spill_folder="")


def test_closing_cancels_a_query_that_starts_just_afterwards():
    store = open_store()
    has_cursor, closed = threading.Event(), threading.Event()

    def query():
        with store.cursor() as cursor:
            has_cursor.set()
            assert not closed.wait(0.2), "the store was closed under an open cursor"
            cursor.execute(ENDLESS_QUERY).fetchall()

    with ThreadPoolExecutor() as pool:
        running = pool.submit(query)
        has_cursor.wait()
        store.close()
        closed.set()
        with pytest.raises(Cancelled):
            running.result()


def test_closing_while_threads_keep_querying():
    def query_until_closed(store, started):
        while True:
            store.rows("SELECT count(*) FROM run_rows")
            started.set()

    for _ in range(10):
        store, started = open_store(), threading.Event()
        with ThreadPoolExecutor() as pool:
            running = [pool.submit(query_until_closed, store, started) for _ in range(3)]
            started.wait()
            store.close()
        assert all(isinstance(thread.exception(), Cancelled) for thread in running)


@pytest.fixture
def usual_umask():
    previous = os.umask(0o022)
    yield
    os.umask(previous)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_log_stays_private_after_another_store_closes(tmp_path, usual_umask):
    first, second = open_store(tmp_path / "first.db"), open_store(tmp_path / "second.db")
    first.close()
    second.rows("CHECKPOINT")
    second.rows("UPDATE spanpin SET rules = 'changed'")
    log_mode = mode_of(tmp_path / "second.db.wal")
    second.close()
    (tmp_path / "later").touch()
    assert (log_mode, mode_of(tmp_path / "later")) == (0o600, 0o644)

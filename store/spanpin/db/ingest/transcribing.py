"""Fill the message tables when someone asks for them. The list of runs does not need them."""

import threading
from collections.abc import Sequence

from spanpin.db.arrow import from_streams
from spanpin.db.fetching import TraceGroup, fetch, groups_of
from spanpin.db.ingest.workers import Worker, share_out
from spanpin.db.ingest.writer import only_new
from spanpin.db.message_rows import message_rows
from spanpin.db.store import Store

_OUTDATED = """
DELETE FROM message_rows m WHERE NOT EXISTS (
    FROM run_rows r WHERE r.trace_id = m.trace_id AND r.batch = m.batch)"""
_MISSING = """
SELECT trace_id FROM run_rows
ANTI JOIN (FROM message_rows WHERE position = 0) USING (trace_id, batch)"""


class Transcriber:
    def __init__(self, store: Store, workers: Sequence[Worker]) -> None:
        self._store = store
        self._workers = workers
        self._filling, self._inserting = threading.Lock(), threading.Lock()

    def fill(self) -> None:
        """Transcribe the runs that are new, or were rebuilt, since the last call."""
        with self._filling:
            if groups := list(groups_of(self._store, _MISSING)):
                self._store.rows(_OUTDATED)
                share_out(self._workers, groups, self._transcribe)

    def _transcribe(self, worker: Worker, group: TraceGroup) -> None:
        # The batches are read first, so a run that is rebuilt meanwhile counts as missing again.
        query = f"SELECT trace_id, batch FROM run_rows WHERE {group.sql}"
        batches = self._store.table(query, group.parameters)
        rows = worker.call(message_rows, fetch(self._store, group))
        with self._inserting, self._store.transaction() as cursor:
            cursor.register("batches", batches)
            cursor.register("arriving", from_streams([rows.tables["message_rows"]]))
            cursor.execute("INSERT INTO message_rows FROM arriving JOIN batches USING (trace_id)")
            cursor.register("arriving", from_streams([rows.tables["text_rows"]]))
            cursor.execute(f"INSERT INTO text_rows BY NAME FROM arriving {only_new('text_rows')}")

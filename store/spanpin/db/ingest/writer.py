"""The only code that changes the store.

A worker works out each run from the spans that it has at hand. When more spans of a stored run
arrive, the run is *unsettled* until it has been worked out again from all of them.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from hashlib import sha256

import msgspec

from spanpin.db.lookup import recorded_spans
from spanpin.db.rows import RowBatch, from_streams, to_stream, tuples_of
from spanpin.db.schema import TABLES
from spanpin.db.store import Cursor, Store
from spanpin.spans import Skipped
from spanpin.version import VERSION

_RUNS_PER_REWORK = 2000
_AMONG = "trace_id IN (SELECT unnest($ids::VARCHAR[]))"


class Writer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._unsettled: set[str] = set()
        self._batch = 0
        self._written: set[tuple[object, ...]] = set()
        if store.path:
            self._resume()

    def _resume(self) -> None:
        """Stored figures hold only for the release and the settings that worked them out."""
        rules = sha256(msgspec.json.encode([VERSION, self._store.trace_settings])).hexdigest()
        if self._store.rows("SELECT rules FROM spanpin") != [(rules,)]:
            with self._store.transaction() as cursor:
                cursor.execute("INSERT INTO unsettled SELECT trace_id FROM run_rows")
                cursor.execute("UPDATE spanpin SET rules = ?", [rules])
        self._unsettled = {row[0] for row in self._store.rows("SELECT trace_id FROM unsettled")}
        [(self._batch,)] = self._store.rows("SELECT coalesce(max(batch), 0) FROM step_rows")

    @cached_property
    def _first_batch(self) -> dict[str, int]:
        """Trace id → the earliest batch with one of its rows, so that scans can skip the rest."""
        query = "SELECT trace_id, min(batch) FROM step_rows GROUP BY ALL"
        return dict(self._store.rows(query)) if self._batch else {}

    @property
    def is_settled(self) -> bool:
        return not self._unsettled

    def add(self, handovers: Sequence[RowBatch]) -> None:
        if not any(rows.trace_ids for rows in handovers):
            return
        first_batch = self._first_batch
        self._batch += 1
        again = set()
        for trace_id in (trace_id for rows in handovers for trace_id in rows.trace_ids):
            if trace_id in first_batch:
                again.add(trace_id)
            else:
                first_batch[trace_id] = self._batch
        with self._store.transaction() as cursor:
            self._insert(cursor, handovers, without_runs=again)
            if self._store.path and (new := list(again - self._unsettled)):
                cursor.execute("INSERT INTO unsettled SELECT unnest(?::VARCHAR[])", [new])
        self._unsettled |= again

    def settle(self, rework: Callable[[memoryview], RowBatch]) -> list[Skipped]:
        skipped = []
        waiting = sorted(self._unsettled, key=lambda trace_id: self._first_batch[trace_id])
        for start in range(0, len(waiting), _RUNS_PER_REWORK):
            ids = waiting[start : start + _RUNS_PER_REWORK]
            since = self._first_batch[ids[0]]
            rows = rework(to_stream(recorded_spans(self._store, ids, since)))
            self._batch += 1
            with self._store.transaction() as cursor:
                for table in ("step_rows", "run_rows"):
                    cursor.execute(
                        f"DELETE FROM {table} WHERE batch >= $since AND {_AMONG}",
                        {"since": since, "ids": rows.trace_ids},
                    )
                if self._store.path:
                    cursor.execute(f"DELETE FROM unsettled WHERE {_AMONG}", {"ids": ids})
                self._insert(cursor, [rows], without_runs=set())
            self._first_batch.update(dict.fromkeys(rows.trace_ids, self._batch))
            self._unsettled.difference_update(ids)
            skipped += rows.skipped
        return skipped

    def _insert(
        self, cursor: Cursor, handovers: Sequence[RowBatch], without_runs: set[str]
    ) -> None:
        for name, columns in TABLES.items():
            if not (streams := [rows.tables[name] for rows in handovers if name in rows.tables]):
                continue
            arriving = from_streams(streams)
            if name in ("resource_rows", "key_rows"):
                if self._written.issuperset(entries := set(tuples_of(arriving))):
                    continue
                self._written |= entries
            values = (
                f'decode("{c}")' if kind == "JSON" else f'"{c}"' for c, kind in columns.items()
            )
            query = f"INSERT INTO {name} SELECT {', '.join(values)}, {self._batch} FROM arriving"
            cursor.register("arriving", arriving)
            if name == "run_rows" and without_runs:
                cursor.execute(f"{query} WHERE NOT {_AMONG}", {"ids": list(without_runs)})
            else:
                cursor.execute(query)

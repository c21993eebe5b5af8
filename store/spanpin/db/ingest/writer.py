"""Write spans and runs to the store.

A worker builds each run from the spans that it has at hand. When more spans of a stored run
arrive, the run is *stale* until it has been rebuilt from all of them. The table `unsettled` lists
the stale runs.
"""

import threading
from collections.abc import Sequence
from functools import cached_property
from hashlib import sha256

import msgspec

from spanpin.db.arrow import from_streams, selection, tuples_of
from spanpin.db.fetching import TraceGroup, fetch, groups_of
from spanpin.db.ingest.workers import Worker, share_out
from spanpin.db.rows import RowBatch
from spanpin.db.schema import RECORDED_COLUMNS, TABLES
from spanpin.db.store import Cursor, Store
from spanpin.runs.merging import missing_spans
from spanpin.spans import Skipped
from spanpin.version import VERSION

_IS_LISTED = "trace_id IN (SELECT unnest(?))"


class Writer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.has_stale_runs = False
        self._batch = 0
        self._written: set[tuple[object, ...]] = set()
        self._replacing = threading.Lock()
        if store.path:
            self._resume()
        self._earlier_load = self._batch

    def _resume(self) -> None:
        """Continue with a `--db` file. A new release or new settings make all its runs stale."""
        rules = sha256(msgspec.json.encode([VERSION, self._store.trace_settings])).hexdigest()
        if self._store.rows("SELECT rules FROM spanpin") != [(rules,)]:
            with self._store.transaction() as cursor:
                cursor.execute("""
                    INSERT INTO unsettled (trace_id, batch)
                    SELECT trace_id, min(batch) FROM step_rows GROUP BY trace_id""")
                cursor.execute("UPDATE spanpin SET rules = ?", [rules])
                # What an older release skipped in a file, this one may be able to read.
                cursor.execute("UPDATE sources SET stamp = 'outdated' WHERE skipped <> '[]'")
        self.has_stale_runs = bool(self._store.rows("FROM unsettled LIMIT 1"))
        query = (
            "SELECT max(batch) FROM (SELECT batch FROM step_rows UNION SELECT batch FROM unsettled)"
        )
        self._batch = self._store.rows(query)[0][0] or 0

    @cached_property
    def _known(self) -> set[str]:
        """The ids of the traces that were built."""
        query = "SELECT DISTINCT trace_id FROM step_rows"
        return {row[0] for row in self._store.rows(query)} if self._batch else set()

    def unjoined_logs(self) -> list[Skipped]:
        """A report for each source with log records whose span has not arrived."""
        query = """
            SELECT name, sum(json_array_length(events)) FROM step_rows
            WHERE span_id = '' AND parent_id <> '' GROUP BY name ORDER BY name"""
        return [missing_spans(*row) for row in self._store.rows(query)]

    def add(self, batches: Sequence[RowBatch]) -> None:
        if not any(rows.tables for rows in batches):
            return
        known, seen_before = self._known, set()
        for rows in batches:
            seen_before |= known.intersection(rows.trace_ids)
            known.update(rows.trace_ids)
        with self._store.transaction() as cursor:
            self._insert(cursor, batches, stale=list(seen_before))
            if seen_before:
                query = "INSERT INTO unsettled (trace_id, batch) SELECT unnest(?), ?"
                cursor.execute(query, [list(seen_before), self._batch])
        if seen_before or any("unsettled" in rows.tables for rows in batches):
            self.has_stale_runs = True

    def rebuild_stale_runs(self, workers: Sequence[Worker]) -> list[Skipped]:
        from spanpin.db.ingest import tasks  # the first screen needs no parser

        skipped: list[Skipped] = []

        def rebuild(worker: Worker, group: TraceGroup) -> None:
            recorded = fetch(self._store, group, self._earlier_load)
            rows = worker.call(tasks.rebuild, recorded, group.trace_ids)
            # A run that cannot be built again keeps its old rows.
            built = TraceGroup(rows.trace_ids, group.first_batch, group.last_batch)
            with self._replacing, self._store.transaction() as cursor:
                for table in ("step_rows", "run_rows") if rows.trace_ids else ():
                    cursor.execute(f"DELETE FROM {table} WHERE {built.sql}", built.parameters)
                cursor.execute(f"DELETE FROM unsettled WHERE {group.sql}", group.parameters)
                self._known.update(rows.trace_ids)
                self._insert(cursor, [rows], stale=[])
                skipped.extend(rows.skipped)

        stale = groups_of(self._store, "SELECT trace_id, trace_id FROM unsettled")
        share_out(workers, stale, rebuild)
        self.has_stale_runs = False
        return skipped

    def _insert(self, cursor: Cursor, batches: Sequence[RowBatch], stale: list[str]) -> None:
        self._batch += 1
        for name, columns in TABLES.items():
            streams = [rows.tables[name] for rows in batches if name in rows.tables]
            if not streams:
                continue
            arriving = from_streams(streams)
            if name in ("resource_rows", "key_rows"):
                # Most batches only repeat the resources and keys of earlier ones.
                entries = set(tuples_of(arriving))
                if entries <= self._written:
                    continue
                self._written |= entries
            cursor.register("arriving", arriving)
            if name == "piece_rows":
                self._copy(cursor, name, columns, only_new(name))
            elif name in ("run_rows", "step_rows") and stale:
                self._copy(cursor, name, columns, f"WHERE NOT {_IS_LISTED}", stale)
            else:
                self._copy(cursor, name, columns)
            if name == "step_rows" and stale:  # without figures, so that none counts twice
                self._copy(cursor, name, RECORDED_COLUMNS, f"WHERE {_IS_LISTED}", stale)

    def _copy(
        self, cursor: Cursor, table: str, columns: dict[str, str], which: str = "", *given: object
    ) -> None:
        values = f"{selection(columns)}, {self._batch} AS batch"
        cursor.execute(f"INSERT INTO {table} BY NAME SELECT {values} FROM arriving {which}", given)


def only_new(table: str) -> str:
    """The end of a query on `arriving` that keeps one row for each id which the table lacks."""
    return f"""
        ANTI JOIN (SELECT id FROM {table} SEMI JOIN arriving USING (id)) USING (id)
        QUALIFY row_number() OVER (PARTITION BY id) = 1"""

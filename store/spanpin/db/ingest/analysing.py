"""Work out each conversation's messages, signals and features. The list of runs needs none."""

import threading
import time
from collections.abc import Callable, Sequence

import msgspec

from spanpin.db.arrow import from_streams, table_of, tuples_of
from spanpin.db.fetching import TraceGroup, fetch, groups_of
from spanpin.db.ingest.workers import Worker, share_out
from spanpin.db.ingest.writer import only_new
from spanpin.db.rows import RowBatch
from spanpin.db.schema import CONVERSATION_TABLES
from spanpin.db.store import Store
from spanpin.formats.limits import MB
from spanpin.ranking.features import Features
from spanpin.ranking.ranker import Ranker
from spanpin.spans import Skipped

# A conversation's stamp changes when a run joins it or is rebuilt. With `hash(trace_id, batch)`,
# the batch of two runs would cancel out.
_MISSING = """
FROM (SELECT thread, (bit_xor(hash(concat(trace_id, ' ', batch))) >> 1)::BIGINT AS stamp,
    list(trace_id ORDER BY start_ns, trace_id) AS trace_ids FROM run_rows WHERE {} GROUP BY thread)
ANTI JOIN conversation_rows USING (thread, stamp)"""
_AMONG = "thread IN (SELECT unnest(?::VARCHAR[]))"
_OUTDATED = f"""
SELECT thread FROM conversation_rows
WHERE {_AMONG} OR thread NOT IN (SELECT thread FROM run_rows)"""
_INSERT_BYTES = 3 * MB  # each statement costs milliseconds, however few its rows
_FIRST_PAUSE_S = 0.2  # so that the list is drawn first
_PAUSE_FACTOR = 4
_MAX_SPANS_UNASKED = 500_000

_decode_features = msgspec.msgpack.Decoder(Features).decode


class Analyser:
    """Any thread may call it. Each call does only what the earlier ones have left."""

    def __init__(self, store: Store, workers: Sequence[Worker], *, in_background: bool) -> None:
        self.runs_in_background = in_background
        self.problems: list[Skipped] = []
        self._store = store
        self._workers = workers
        self.ranker: Ranker | None = None
        self.changed = threading.Event()
        """Set it when runs have been added."""
        self.is_put_off = self._is_needed = self._is_ranked = False
        self._working, self._inserting = threading.RLock(), threading.Lock()

    def transcribe(self, threads: list[str] | None = None) -> None:
        from spanpin.db.conversation_rows import analyse  # too slow for the first screen

        with self._working:
            if threads is None:
                found = self._store.table(_MISSING.format("true"))
            else:
                found = self._store.table(_MISSING.format(_AMONG), [threads])
            if not (missing := {row[0]: row for row in tuples_of(found)}):
                return
            self._is_ranked = False
            self._forget(list(missing))

            arrived: list[RowBatch] = []

            def work(worker: Worker, group: TraceGroup) -> None:
                own = [missing[key] for key in group.units]
                rows = worker.call(analyse, fetch(self._store, group), own)
                with self._inserting:
                    arrived.append(rows)
                    size = sum(len(table) for one in arrived for table in one.tables.values())
                    if size >= _INSERT_BYTES:
                        self._insert(arrived)

            wanted = f"SELECT trace_id, thread FROM run_rows WHERE {_AMONG}"
            share_out(self._workers, groups_of(self._store, wanted, [list(missing)]), work)
            self._insert(arrived)

    def _forget(self, threads: list[str]) -> None:
        """Delete the rows of these conversations, and of any that have merged into others."""
        with self._store.transaction() as cursor:
            if outdated := [key for (key,) in cursor.execute(_OUTDATED, [threads]).fetchall()]:
                for table in ("message_rows", "signal_rows", "tool_rows", "conversation_rows"):
                    cursor.execute(f"DELETE FROM {table} WHERE {_AMONG}", [outdated])

    def _insert(self, arrived: list[RowBatch]) -> None:
        """It empties the list."""
        with self._store.transaction() as cursor:
            for name in CONVERSATION_TABLES if arrived else ():
                cursor.register("arriving", from_streams(rows.tables[name] for rows in arrived))
                new = only_new(name) if name == "text_rows" else ""
                cursor.execute(f"INSERT INTO {name} BY NAME FROM arriving {new}")
        self.problems += [problem for rows in arrived for problem in rows.skipped]
        arrived.clear()

    def complete(self) -> Ranker:
        with self._working:
            self.transcribe()
            if self.ranker is None or not self._is_ranked:
                stored = self._store.table(
                    "SELECT thread, features FROM conversation_rows ORDER BY 1"
                )
                ranker = Ranker({key: _decode_features(one) for key, one in tuples_of(stored)})
                self._replace_rare_actions(ranker)
                self.ranker, self._is_ranked = ranker, True
            return self.ranker

    def settle(self, *, is_needed: bool = True) -> None:
        if not self.runs_in_background:
            if is_needed or not self._is_huge():
                self.complete()
        elif is_needed and not self._is_needed:
            self._is_needed = True
            if self.is_put_off:
                self.changed.set()

    def keep_up(self, stopping: threading.Event, publish: Callable[..., object]) -> None:
        """Complete the analysis after each change, with pauses for a source that keeps changing."""
        pause = _FIRST_PAUSE_S
        while self.changed.wait() and not stopping.wait(pause):
            self.changed.clear()
            began = time.monotonic()
            try:
                if self._may_start(publish):
                    self.complete()
                    publish(changed=True, analysed=True)
            except Exception as error:
                if not stopping.is_set():
                    self.problems.append(Skipped("signals", 0, str(error)))
                    publish(changed=True, analysed=True)
                return
            pause = max(_FIRST_PAUSE_S, _PAUSE_FACTOR * (time.monotonic() - began))

    def _is_huge(self) -> bool:
        """Then the analysis takes a minute and much memory, so it waits for a need."""
        [(spans,)] = self._store.rows("SELECT coalesce(sum(spans), 0) FROM run_rows")
        return bool(spans > _MAX_SPANS_UNASKED)

    def _may_start(self, publish: Callable[..., object]) -> bool:
        was_put_off = self.is_put_off
        self.is_put_off = not (self._is_needed or self.ranker) and self._is_huge()
        if self.is_put_off != was_put_off:
            publish(changed=True)
        return not self.is_put_off

    def _replace_rare_actions(self, ranker: Ranker) -> None:
        from spanpin.db.conversation_rows import signal_row

        rows = [signal_row("", signal) for signal in ranker.rare_actions]
        with self._store.transaction() as cursor:
            cursor.execute("DELETE FROM signal_rows WHERE signal = 'rare-action'")
            cursor.register("arriving", table_of(CONVERSATION_TABLES["signal_rows"], rows))
            cursor.execute("""
                INSERT INTO signal_rows BY NAME SELECT a.* REPLACE (r.thread AS thread)
                FROM arriving a JOIN run_rows r USING (trace_id)""")

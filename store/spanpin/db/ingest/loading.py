"""Load sources into a store in the background, so that the first runs can be used at once."""

import os
import stat
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from spanpin.config import Project
from spanpin.db.ingest import manifest
from spanpin.db.ingest.byte_queue import ByteQueue
from spanpin.db.ingest.workers import Job, Worker
from spanpin.db.rows import RowBatch
from spanpin.errors import SpanpinError
from spanpin.formats.limits import MB
from spanpin.formats.sources.files import STDIN, find_sources
from spanpin.formats.sources.parts import divide
from spanpin.runs.run import Run
from spanpin.spans import Skipped

if TYPE_CHECKING:  # these load DuckDB and the parsers, which must not hold up the workers' start
    from spanpin.db.ingest.writer import Writer
    from spanpin.db.store import Store
    from spanpin.formats.receiving.request import ExportRequest

_BYTES_PER_WORKER = 2_000_000
_MAX_WORKERS = 4
_GATHER_S = 0.2  # an insert has a fixed cost, so batches go in together
_FIRST_FRAME_S = 0.09  # further inserts would hold it up
_REPORT_EVERY_S = 0.25
_REBUILD_EVERY_S = 0.5
_PAUSE_FACTOR = 8  # the pause after a rebuild, as a multiple of the time that it took
_INBOX_BYTES = 4 * MB
_LARGEST_BUFFER_BYTES = 4 * MB


class LoadProgress(Struct, frozen=True):
    revision: int = 0
    """Goes up whenever the store changes."""
    share: float | None = None
    """How much of the input has been read, from 0 to 1, if its size is known."""
    caught_up: bool = False
    skipped: tuple[Skipped, ...] = ()
    error: str = ""
    analysed: bool = False
    """The search for signals has ended. For a live source, the latest runs may lack theirs."""


class Loading:
    """A load that runs in the background.

    The constructor starts the workers, and then calls `meanwhile`, which is for slow imports.
    """

    store: "Store"

    def __init__(
        self,
        paths: Sequence[str],
        project: Project,
        *,
        db: Path | None = None,
        follow: bool = False,
        listen: int | None = None,
        in_process: bool = False,
        analyse: bool = False,
        meanwhile: Callable[[], object] = lambda: None,
    ) -> None:
        """With `analyse`, signals are worked out after the load, and not only on demand."""
        _keep_freed_memory()
        self._analyse = analyse
        self._publishing = threading.Lock()
        self.paths, self.progress, self.url = list(paths), LoadProgress(), ""
        self.on_progress: Callable[[], object] = lambda: None  # called in the loading thread
        self.is_live = follow or listen is not None
        self._trace_settings, self._db, self._follow = project.settings.traces, db, follow
        self._sources = self.paths if follow else find_sources(paths)
        self._sizes, self._stamps = _measure([] if follow else self._sources)
        self._inbox: ByteQueue[RowBatch | SpanpinError] = ByteQueue(_INBOX_BYTES)
        self._stopping, self._finished = threading.Event(), threading.Event()
        self._cleanup = ExitStack()

        self._spill_folder = ""
        with suppress(OSError):  # without one, all has to fit in memory
            spill = tempfile.TemporaryDirectory(prefix="spanpin-", ignore_cleanup_errors=True)
            self._spill_folder = self._cleanup.enter_context(spill)
        self._has_known_size = len(self._sizes) == len(self._sources) and not self.is_live
        size = sum(self._sizes.values()) + (db.stat().st_size if db and db.is_file() else 0)
        wanted = size // _BYTES_PER_WORKER if self._has_known_size and not in_process else 1
        count = max(1, min(wanted, os.cpu_count() or 1, _MAX_WORKERS))
        self._spares_a_core = analyse and count > 1  # for the explorer, while it starts
        self._workers = [
            Worker(self._trace_settings, self._spill_folder, in_process=in_process)
            for _ in range(count)
        ]
        for worker in self._workers:
            self._cleanup.callback(worker.stop)
        if not db:
            self._assign()
        try:
            self._open(listen, meanwhile)
        except BaseException:
            self._cleanup.close()
            raise

    def _open(self, listen: int | None, meanwhile: Callable[[], object]) -> None:
        from spanpin.db.ingest.analysing import Analyser
        from spanpin.db.ingest.writer import Writer
        from spanpin.db.store import Store

        # DuckDB starts without the interpreter. Inserts need it often, and so begin only after.
        with ThreadPoolExecutor(1) as thread:
            opening = thread.submit(Store, self._trace_settings, self._db, self._spill_folder)
            try:
                meanwhile()
            finally:
                self.store = opening.result()
                self._cleanup.callback(self.store.close)
        self.store.analysis = self._analyser = Analyser(
            self.store, self._workers, in_background=self._analyse
        )
        writer = Writer(self.store)
        if self._db:
            complete, skipped = manifest.already_loaded(self.store, self._stamps)
            self._sources = [source for source in self._sources if source not in complete]
            for source in complete:
                del self._sizes[source], self._stamps[source]
            unfinished = manifest.begin(self.store, self._stamps)
            self._publish(skipped=(*unfinished, *skipped))
            self._assign()
        if listen is not None:
            from spanpin.formats.receiving.listener import Listener

            listener = self._cleanup.enter_context(Listener(listen, self._report, self._receive))
            self.url = listener.url
            if listener.notice:
                notice = Skipped(self.url, 0, listener.notice)
                self._publish(skipped=(*self.progress.skipped, notice))
        for worker in self._workers:
            threading.Thread(target=self._collect, args=(worker,), daemon=True).start()
        self._writing = threading.Thread(target=self._write, args=(writer,), daemon=True)
        self._writing.start()
        if self._analyse:
            arguments = self._stopping, self._publish
            threading.Thread(target=self._analyser.keep_up, args=arguments, daemon=True).start()

    def _assign(self) -> None:
        sizes = {source: self._sizes.get(source, 0) for source in self._sources}
        for worker, parts in zip(self._workers, divide(sizes, len(self._workers)), strict=True):
            worker.assign(Job(parts, self._follow, self._spares_a_core))

    def _receive(self, export: "ExportRequest", source: str) -> None:
        from spanpin.db.ingest.tasks import receive

        rows = self._workers[0].call(receive, export, source)
        export.accepted, export.batch.skipped = rows.accepted, rows.refused
        self._hand_over(rows)

    def _report(self, export: "ExportRequest") -> None:
        self._hand_over(RowBatch(skipped=export.batch.skipped))

    def _hand_over(self, rows: RowBatch) -> None:
        if not self._inbox.put(rows, rows.size):
            raise SpanpinError("loading has stopped")

    def _collect(self, worker: Worker) -> None:
        try:
            while True:
                self._hand_over(rows := worker.receive())
                if rows.caught_up and not self._follow:
                    return
        except SpanpinError as error:
            self._inbox.put(error, 0)

    def _write(self, writer: "Writer") -> None:
        try:
            self._write_until_done(writer)
        except Exception as error:
            if not self._stopping.is_set():
                self._publish(error=str(error), caught_up=True)
        finally:
            self._inbox.close()
            self._finished.set()

    def _write_until_done(self, writer: "Writer") -> None:
        from spanpin.db.ingest.linking import link_runs

        busy, read, total = len(self._workers), 0, sum(self._sizes.values())
        rebuild_at, report_at = time.monotonic() + _REBUILD_EVERY_S, 0.0
        skipped = list(self.progress.skipped)
        unjoined: list[Skipped] = []  # unlike a skip, this is withdrawn when the span arrives
        while not self._stopping.is_set() and (busy > 0 or self.is_live):
            is_first = not read
            batches = self._gather(busy, at_once=is_first)
            writer.add(batches)
            busy -= sum(rows.caught_up for rows in batches)
            read += sum(rows.bytes_read for rows in batches)
            skipped += [entry for rows in batches for entry in rows.skipped]
            began = time.monotonic()
            # The rest of a run may lie anywhere in a file, so building it before the end is wasted.
            is_time = began > rebuild_at and not self._has_known_size
            is_due = is_time or (busy <= 0 and not self.progress.caught_up)
            rebuilding = is_due and writer.has_stale_runs
            if rebuilding:
                skipped += writer.rebuild_stale_runs(self._workers)
                # One huge run that keeps growing must not take all the time.
                now = time.monotonic()
                rebuild_at = now + max(_REBUILD_EVERY_S, _PAUSE_FACTOR * (now - began))
            if busy <= 0 and (batches or rebuilding):
                link_runs(self.store)
            if busy <= 0 and not self.progress.caught_up:
                self.store.use_all_cores()
                if self._db:
                    manifest.record(self.store, self._stamps, skipped)
            # Each report makes a screen count and draw again.
            is_hasty = self._has_known_size and busy > 0 and began < report_at
            if (batches or rebuilding) and not is_hasty:
                report_at = began + _REPORT_EVERY_S
                if busy <= 0 and not writer.has_stale_runs:
                    unjoined = writer.unjoined_logs()
                self._publish(
                    changed=True,
                    share=min(read / total, 1) if total else None,
                    caught_up=busy <= 0,
                    skipped=(*skipped, *unjoined),
                )
                if busy <= 0:
                    self._analyser.changed.set()
            if is_first and busy > 0 and self._spares_a_core:
                self._stopping.wait(_FIRST_FRAME_S)

    def _gather(self, busy: int, *, at_once: bool) -> list[RowBatch]:
        batches: list[RowBatch] = []
        deadline = time.monotonic() + _GATHER_S
        while items := self._inbox.take_all(max(deadline - time.monotonic(), 0)):
            for item in items:
                if isinstance(item, SpanpinError):
                    raise item
                batches.append(item)
                busy -= item.caught_up
            if at_once or not busy or sum(rows.size for rows in batches) >= _INBOX_BYTES:
                break
        return batches

    def _publish(self, *, changed: bool = False, **changes: object) -> None:
        with self._publishing:
            revision = self.progress.revision + changed
            self.progress = structs.replace(self.progress, revision=revision, **changes)
        self.on_progress()

    def labels_changed(self) -> None:
        """Have the screens that show labels read them again."""
        self._publish(changed=True)

    def wait(self, timeout: float | None = None) -> bool:
        """Tell whether loading has ended. A live source never ends."""
        return self._finished.wait(timeout)

    @property
    def has_runs(self) -> bool:
        return bool(self.store.rows("SELECT 1 FROM run_rows LIMIT 1"))

    def failure(self) -> str:
        """Once loading has ended: why there is nothing to show, if that is so."""
        if self.progress.error or self.has_runs:
            return self.progress.error
        skipped = sorted(self.progress.skipped, key=structs.astuple)
        if not skipped:
            return f"{', '.join(self.paths) or self._db}: holds no spans"
        more = f" (and {len(skipped) - 1:,} more)" if len(skipped) > 1 else ""
        return f"{skipped[0]}{more}"

    def close(self) -> None:
        self._stopping.set()
        self._analyser.changed.set()
        for worker in self._workers:
            worker.stop()
        self.store.cancel()
        self._inbox.close()
        self._writing.join()
        self._cleanup.close()


def _keep_freed_memory() -> None:
    """Have glibc reuse large buffers. Fresh ones cost more in page faults than in being filled.

    It gives each back to the system, unless it has seen a larger one freed.
    """
    bytes(_LARGEST_BUFFER_BYTES)


def _measure(sources: list[str]) -> tuple[dict[str, int], dict[str, str]]:
    """The sizes of the regular files among the sources, and stamps that change when they do."""
    found = {}
    for source in sources:
        with suppress(OSError):  # reading will report it
            found[source] = Path(source).stat()
    found.pop(STDIN, None)
    files = {source: status for source, status in found.items() if stat.S_ISREG(status.st_mode)}
    sizes = {source: status.st_size for source, status in files.items()}
    return sizes, {source: f"{s.st_size} {s.st_mtime_ns}" for source, s in files.items()}


@contextmanager
def loaded(
    paths: Sequence[str], project: Project, *, db: Path | None = None, in_process: bool = True
) -> Iterator[Loading]:
    """Load everything, then hand over the store."""
    loading = Loading(paths, project, db=db, in_process=in_process)
    try:
        loading.wait()
        if failure := loading.failure():
            raise SpanpinError(failure)
        yield loading
    finally:
        loading.close()


def load_run(paths: Sequence[str], run_id: str, project: Project) -> Run:
    from spanpin.db.lookup import find_run

    with loaded(paths, project, in_process=False) as loading:
        return find_run(loading.store, run_id)

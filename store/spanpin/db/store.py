"""The DuckDB database: in memory by default, or the file that `--db` names."""

import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import duckdb
from arro3.core import Table

from spanpin.config.traces import TraceSettings
from spanpin.db import schema
from spanpin.db.umask import PRIVATE_UMASK
from spanpin.errors import SpanpinError
from spanpin.labels import Labels
from spanpin.spans import Skipped

if TYPE_CHECKING:
    from spanpin.ranking.ranker import Ranker

Cursor = duckdb.DuckDBPyConnection
Parameters = Sequence[Any] | dict[str, Any]

MEMORY_LIMIT = "600MB"  # beyond it, DuckDB spills to disk
_INTERRUPT_EVERY_S = 0.01


class Cancelled(SpanpinError):
    """A query was interrupted."""


class Analysis(Protocol):
    """Fills the tables of messages and signals. Call it before reading them."""

    problems: list[Skipped]
    ranker: "Ranker | None"
    """That of the latest complete analysis."""
    is_put_off: bool
    runs_in_background: bool
    """Then a reader may show what is there, since it will be told of the rest."""

    def transcribe(self, threads: list[str] | None = None) -> None:
        """Do the work that each conversation needs by itself, for these or for all."""

    def complete(self) -> "Ranker":
        """Also do the work that compares them."""

    def settle(self, *, is_needed: bool = True) -> None:
        """Complete it, or leave that to the background. A huge export waits for a need."""


class Store:
    """A thread-safe database. Any thread may query it, cancel another's query, or close it."""

    analysis: Analysis
    """Whoever loads the store provides it."""

    def __init__(self, trace_settings: TraceSettings, path: Path | None, spill_folder: str) -> None:
        self.trace_settings = trace_settings
        self.path = path
        self._open_cursors: dict[Cursor, int] = {}
        """Each with the id of the thread that uses it."""
        self._cursors_changed = threading.Condition()
        self._closed = False
        self._cleanup = ExitStack()
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": spill_folder,
            "threads": (os.cpu_count() or 1) if path else 1,
        }
        if path:
            self._cleanup.enter_context(PRIVATE_UMASK)
        else:  # a checkpoint would only compress, which costs more than the parsing
            config["checkpoint_threshold"] = "1TB"
        try:
            if path and not path.exists():
                _create_file(path)
            self._connection = duckdb.connect(str(path.absolute()) if path else "", config=config)
            self._cleanup.callback(self._connection.close)
            if path:
                self._check_version(path)
            else:
                self._connection.execute(schema.CREATE_TABLES)
            self._connection.execute(
                "SET enable_external_access = false;"
                "SET allowed_configs = ['threads', 'TimeZone'];"
                "SET lock_configuration = true"
            )
        except BaseException as error:
            self._cleanup.close()
            if not isinstance(error, duckdb.Error):
                raise
            if "Could not set lock" in str(error):
                raise SpanpinError(f"{path} is in use by another spanpin") from None
            raise SpanpinError(f"{path} cannot be opened: {_cause(error)}") from None

    @cached_property
    def labels(self) -> Labels:
        return Labels()

    def _check_version(self, path: Path) -> None:
        try:
            [(version,)] = self._connection.execute("SELECT version FROM spanpin").fetchall()
        except duckdb.CatalogException:
            raise SpanpinError(f"{path} is not a spanpin database") from None
        if version > schema.VERSION:
            raise SpanpinError(f"{path} has format version {version}; upgrade spanpin to open it")
        if version < schema.VERSION:
            self._connection.execute(schema.UPGRADE)

    @contextmanager
    def cursor(self) -> Iterator[Cursor]:
        try:
            cursor = self._open_cursor()
            try:
                yield cursor
            finally:
                self._close_cursor(cursor)
        except duckdb.InterruptException:
            raise Cancelled("the query was cancelled") from None
        except duckdb.Error as error:
            raise SpanpinError(_cause(error)) from None

    def _open_cursor(self) -> Cursor:
        with self._cursors_changed:
            if self._closed:
                raise Cancelled("the store is closed")
            cursor = self._connection.cursor()
            self._open_cursors[cursor] = threading.get_ident()
            return cursor

    def _close_cursor(self, cursor: Cursor) -> None:
        with self._cursors_changed:
            del self._open_cursors[cursor]
            self._cursors_changed.notify_all()
            cursor.close()

    @contextmanager
    def transaction(self) -> Iterator[Cursor]:
        with self.cursor() as cursor:
            cursor.begin()
            yield cursor
            cursor.commit()

    def rows(self, query: str, parameters: Parameters = ()) -> list[tuple[Any, ...]]:
        with self.cursor() as cursor:
            return cursor.execute(query, parameters).fetchall()

    def table(self, query: str, parameters: Parameters = ()) -> Table:
        """Run a query and return an Arrow table, which makes no Python object for each row."""
        with self.cursor() as cursor:
            return Table.from_arrow(cursor.sql(query, params=parameters))

    def use_all_cores(self) -> None:
        """Let DuckDB use every core. During loading, the workers make better use of them."""
        self.rows(f"SET threads = {os.cpu_count() or 1}")

    def cancel(self, thread: int | None = None) -> None:
        """Interrupt one thread's query, or all."""
        with self._cursors_changed:
            for cursor, owner in self._open_cursors.items():
                if thread is None or thread == owner:
                    with suppress(duckdb.Error):
                        cursor.interrupt()

    def close(self) -> None:
        """Cancel all queries and wait for them: DuckDB cannot close a connection that is in use."""
        this_thread = threading.get_ident()
        with self._cursors_changed:
            self._closed = True
            while any(owner != this_thread for owner in self._open_cursors.values()):
                # An interrupt that arrives between two statements is lost, so repeat it.
                self.cancel()
                self._cursors_changed.wait(_INTERRUPT_EVERY_S)
        self._cleanup.close()


def _cause(error: duckdb.Error) -> str:
    """DuckDB's message on one line, without its excerpt of the SQL."""
    return " ".join(str(error).split("\n\nLINE")[0].split())


def _create_file(path: Path) -> None:
    """Create an empty database atomically: it appears at `path` only once it has its tables."""
    with tempfile.TemporaryDirectory(dir=path.absolute().parent, prefix=".spanpin-") as folder:
        fresh = Path(folder, "store")
        with duckdb.connect(str(fresh)) as connection:
            connection.execute(schema.CREATE_TABLES)
        path.hardlink_to(fresh)

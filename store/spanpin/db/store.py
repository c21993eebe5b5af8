"""The DuckDB database: in memory by default, or the file that `--db` names."""

import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
from arro3.core import Table

from spanpin.config.traces import TraceSettings
from spanpin.db import schema
from spanpin.errors import SpanpinError

Cursor = duckdb.DuckDBPyConnection
Parameters = Sequence[Any] | dict[str, Any]

MEMORY_LIMIT = "600MB"  # beyond it, DuckDB spills to disk


class Cancelled(SpanpinError):
    """A query was interrupted."""


class Store:
    """Any thread may query it, and any other may cancel that thread's query."""

    def __init__(self, trace_settings: TraceSettings, path: Path | None, spill_folder: str) -> None:
        self.trace_settings, self.path = trace_settings, path
        self._running: dict[Cursor, int] = {}
        self._cleanup = ExitStack()
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": spill_folder,
            "threads": (os.cpu_count() or 1) if path else 1,
        }
        if path:  # DuckDB creates its log anew at each checkpoint, and takes no mode for it
            self._cleanup.callback(os.umask, os.umask(0o077))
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
                "SET enable_external_access = false; SET allowed_configs = ['threads'];"
                "SET lock_configuration = true"
            )
        except BaseException as error:
            self._cleanup.close()
            if not isinstance(error, duckdb.Error):
                raise
            in_use = "Could not set lock" in str(error)
            cause = (
                "is in use by another spanpin" if in_use else f"cannot be opened: {_cause(error)}"
            )
            raise SpanpinError(f"{path} {cause}") from None

    def _check_version(self, path: Path) -> None:
        try:
            [(version,)] = self._connection.execute("SELECT version FROM spanpin").fetchall()
        except duckdb.CatalogException:
            raise SpanpinError(f"{path} is no spanpin database") from None
        if version > schema.VERSION:
            raise SpanpinError(f"{path} has format version {version}; upgrade spanpin to open it")

    @contextmanager
    def cursor(self) -> Iterator[Cursor]:
        try:
            with self._connection.cursor() as cursor:
                self._running[cursor] = threading.get_ident()
                try:
                    yield cursor
                finally:
                    del self._running[cursor]
        except duckdb.Error as error:
            if isinstance(error, duckdb.InterruptException):
                raise Cancelled("the query was cancelled") from None
            raise SpanpinError(_cause(error)) from None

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
        """A result that stays in Arrow, so that its size costs the interpreter nothing."""
        with self.cursor() as cursor:
            return Table.from_arrow(cursor.sql(query, params=parameters))

    def use_all_cores(self) -> None:
        """While the workers have the cores, a second thread only makes an insert wait for it."""
        self.rows(f"SET threads = {os.cpu_count() or 1}")

    def cancel(self, thread: int | None = None) -> None:
        """Interrupt one thread's query, or all."""
        for cursor, owner in self._running.copy().items():
            if thread in (None, owner):
                with suppress(duckdb.Error):
                    cursor.interrupt()

    def close(self) -> None:
        self.cancel()
        self._cleanup.close()


def _cause(error: duckdb.Error) -> str:
    return " ".join(str(error).split("\n\nLINE")[0].split())


def _create_file(path: Path) -> None:
    """It gets its name only once it is whole."""
    with tempfile.TemporaryDirectory(dir=path.absolute().parent, prefix=".spanpin-") as folder:
        fresh = Path(folder, "store")
        with duckdb.connect(str(fresh)) as connection:
            connection.execute(schema.CREATE_TABLES)
        path.hardlink_to(fresh)

"""Rows as Arrow tables, which is how they travel between the workers and DuckDB."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

from arro3.core import Array, DataType, Table, list_array
from arro3.io import read_ipc_stream, write_ipc_stream

Row = tuple[Any, ...]

_TYPES = {
    "VARCHAR": DataType.string(),
    "JSON": DataType.binary(),
    "BLOB": DataType.binary(),
    "BIGINT": DataType.int64(),
    "DOUBLE": DataType.float64(),
    "BOOLEAN": DataType.bool(),
}
_BIGINT_BYTES = 8


def table_of(columns: Mapping[str, str], rows: Sequence[Row]) -> Table:
    """`columns` has each name with its type. JSON is given as bytes, and so is a BIGINT[]."""
    by_column = zip(*rows, strict=True) if rows else [()] * len(columns)
    arrays = [
        _number_lists(values) if kind == "BIGINT[]" else Array(values, _TYPES[kind])
        for kind, values in zip(columns.values(), by_column, strict=True)
    ]
    return Table.from_arrays(arrays, names=list(columns))


def _number_lists(packed: Sequence[bytes]) -> Array:
    ends = accumulate([len(numbers) // _BIGINT_BYTES for numbers in packed], initial=0)
    numbers = memoryview(b"".join(packed)).cast("q").tolist()
    return list_array(Array(list(ends), DataType.int32()), Array(numbers, DataType.int64()))


def selection(columns: Mapping[str, str]) -> str:
    """The SQL that reads such a table's columns, with JSON as text."""
    return ", ".join(
        f'decode("{name}") AS "{name}"' if kind == "JSON" else f'"{name}"'
        for name, kind in columns.items()
    )


def to_stream(table: Table) -> memoryview:
    buffer = io.BytesIO()
    write_ipc_stream(table, buffer, compression=None)
    return buffer.getbuffer()


def from_streams(streams: Iterable[bytes | memoryview]) -> Table:
    readers = [read_ipc_stream(stream) for stream in streams]
    schema = readers[0].schema
    return Table.from_batches([batch for reader in readers for batch in reader], schema=schema)


def tuples_of(table: Table) -> Iterator[Row]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)

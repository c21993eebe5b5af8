"""Parquet. Its rows go through JSON, which Arrow writes far faster than it makes Python objects."""

import io
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from spanpin.formats.chunks import Chunk, fault
from spanpin.formats.containers import phoenix
from spanpin.formats.containers.recognising import reader_for
from spanpin.formats.containers.records import SpanOrSkip
from spanpin.formats.framing.json_records import RecordsByLine, read_json
from spanpin.formats.framing.window import Window
from spanpin.formats.limits import (
    EXPANSION,
    FREE_EXPANSION_BYTES,
    MB,
    PARQUET_BYTES,
    RECORD_VALUES,
    TOO_COMPRESSED,
)

MAGIC = b"PAR1"
_ROWS_PER_BATCH = 200


class _DamagedError(Exception):
    """Arrow could not read the file."""


def frame_parquet(window: Window) -> Iterator[Chunk | None]:
    """Give the whole file as one chunk, since its index is at the end."""
    while not window.data.endswith(MAGIC, len(MAGIC)) and (yield from window.more(PARQUET_BYTES)):
        if len(window.data) > PARQUET_BYTES:
            yield fault(f"a Parquet file is larger than the limit of {PARQUET_BYTES // MB} MB")
            return
    if window.data.endswith(MAGIC, len(MAGIC)):
        yield Chunk("parquet", window.take(len(window.data)), whole_file=True)
    else:
        yield fault("the Parquet file is cut off, and cannot be read without its end")


def read_parquet(chunk: Chunk) -> RecordsByLine:
    row = 1
    bytes_allowed = max(FREE_EXPANSION_BYTES, EXPANSION * len(chunk.data))
    try:
        for lines, names, row_count in _as_json_lines(chunk.data):
            bytes_allowed -= len(lines)
            if bytes_allowed < 0:
                yield row, [TOO_COMPRESSED]
                return
            if spans := _read_dataframe(lines, names):
                yield row, spans
            else:
                yield from read_json(Chunk("json", lines, row))
            row += row_count
    except _DamagedError as error:
        yield 0, [f"the Parquet file is damaged ({error})"]


def _read_dataframe(lines: bytes, names: list[str]) -> list[SpanOrSkip]:
    """The spans of ordinary rows from Phoenix, which has a faster way to read them. Else empty."""
    if reader_for(tuple(names)) is phoenix.read and len(lines) <= RECORD_VALUES:
        with suppress(ValueError, RecursionError):
            rows = msgspec.json.Decoder().decode_lines(lines)
            return phoenix.read_table({name: [row.get(name) for row in rows] for name in names})
    return []


def _as_json_lines(data: bytes) -> Iterator[tuple[bytes, list[str], int]]:
    """Each batch of rows as JSON lines, with the columns' names and the number of its rows."""
    from arro3 import io as arrow

    try:
        for batch in arrow.read_parquet(io.BytesIO(data), batch_size=_ROWS_PER_BATCH):
            lines = io.BytesIO()
            arrow.write_ndjson(batch, lines)
            yield lines.getvalue(), batch.schema.names, batch.num_rows
    except (GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in Arrow's Rust code is not an `Exception`
        raise _DamagedError(error) from None

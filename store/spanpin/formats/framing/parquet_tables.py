"""Parquet. Its rows go through JSON, which Arrow writes far faster than it makes Python objects."""

import io
from collections.abc import Iterator

from spanpin.formats.chunks import Chunk, fault
from spanpin.formats.framing.json_records import Located, read_json
from spanpin.formats.limits import EXPANSION, FREE_EXPANSION_BYTES, MB, PARQUET_BYTES, TOO_DENSE
from spanpin.formats.window import Window

MAGIC = b"PAR1"
_ROWS = 200


def frame_parquet(window: Window) -> Iterator[Chunk | None]:
    """The index is at the end of the file, so the whole file is one chunk."""
    while not window.data.endswith(MAGIC, len(MAGIC)) and (yield from window.more(PARQUET_BYTES)):
        if len(window.data) > PARQUET_BYTES:
            yield fault(f"a Parquet file is larger than the limit of {PARQUET_BYTES // MB} MB")
            return
    if window.data.endswith(MAGIC, len(MAGIC)):
        yield Chunk("parquet", window.take(len(window.data)), whole_file=True)
    else:
        yield fault("the Parquet file is cut off, and cannot be read without its end")


def read_parquet(chunk: Chunk) -> Located:
    from arro3 import io as arrow

    row, room = 1, max(FREE_EXPANSION_BYTES, EXPANSION * len(chunk.data))
    try:
        for batch in arrow.read_parquet(io.BytesIO(chunk.data), batch_size=_ROWS):
            lines = io.BytesIO()
            arrow.write_ndjson(batch, lines)
            if (room := room - lines.tell()) < 0:
                yield row, [TOO_DENSE]
                return
            yield from read_json(Chunk("json", lines.getvalue(), row))
            row += batch.num_rows
    except (GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # Rust's panics are no `Exception`
        yield 0, [f"the Parquet file is damaged ({error})"]

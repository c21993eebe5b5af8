"""CSV, also as a spreadsheet saves it: other separators, a title above the header, empty rows."""

import csv
import io
from collections.abc import Iterator

from spanpin.formats.chunks import Chunk, fault
from spanpin.formats.containers.recognising import read_record, reader_for
from spanpin.formats.framing.json_records import RecordsByLine
from spanpin.formats.framing.window import Window
from spanpin.formats.limits import RECORD_BYTES, TOO_LARGE

_SEPARATORS = ",;\t|"
_TITLE_LINES = 12
_HEAD_BYTES = 65_536
_MIN_COLUMNS = 3


def header_end(head: bytes) -> int:
    """The end of the line that names a container's columns, or 0 if this is no such table."""
    position = 0
    for line in head[:_HEAD_BYTES].splitlines(keepends=True)[:_TITLE_LINES]:
        if line.lstrip().startswith((b"{", b"[")):
            break
        position += len(line)
        if _columns(line.decode(errors="replace")):
            return position
    return 0


def _columns(line: str) -> tuple[list[str], str] | None:
    """The column names and the separator, if the line is the header of a known table."""
    separator = max(_SEPARATORS, key=line.count)
    names = [name.strip().strip('"') for name in line.split(separator)]
    return (names, separator) if len(names) >= _MIN_COLUMNS and reader_for(tuple(names)) else None


def frame_csv(window: Window) -> Iterator[Chunk | None]:
    """Cut a table between its rows. Each chunk carries the header."""
    header = window.take_text(header_end(window.data)).splitlines()[-1].decode(errors="replace")
    while True:
        if end := _whole_rows_end(window.data):
            yield Chunk("csv", line=window.line, data=window.take_text(end), note=header)
        if len(window.data) > RECORD_BYTES:
            yield fault(f"{TOO_LARGE}, or a quote is left open; the rest was not read", window.line)
            return
        if not (yield from window.more(len(window.data) + 1)):
            break
    if window.data:
        yield Chunk("csv", window.data, window.line, note=header)


def _whole_rows_end(data: bytes) -> int:
    """The end of the last whole row, or 0. A newline after an odd number of quotes is in a cell."""
    end, quotes = len(data), data.count(b'"')
    while (newline := data.rfind(b"\n", 0, end)) >= 0:
        quotes -= data.count(b'"', newline, end)
        if quotes % 2 == 0:
            return newline + 1
        # Skip the cell's other newlines by going back to the quote before them.
        end = max(data.rfind(b'"', 0, newline), 0)
        quotes -= data.count(b'"', end, newline)
    return 0


def read_csv(chunk: Chunk) -> RecordsByLine:
    names, separator = _columns(chunk.note) or ([], ",")
    csv.field_size_limit(RECORD_BYTES)
    text = io.StringIO(chunk.data.decode(errors="replace"), newline="")
    rows = csv.reader(text, delimiter=separator, strict=True, skipinitialspace=True)
    while True:
        line = chunk.line + rows.line_num
        try:
            row = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            yield line, [f"a row is broken or cut off ({error})"]
            continue
        if not any(row) or row == names:
            continue
        if len(row) < len(names) or any(row[len(names) :]):
            yield line, [f"a row has {len(row)} cells where the header has {len(names)}"]
        else:
            yield line, read_record(dict(zip(names, row, strict=False)))

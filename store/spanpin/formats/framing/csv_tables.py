"""CSV, also as a spreadsheet saves it: other separators, a title above the header, empty rows."""

import csv
import io
import re
from collections.abc import Iterator
from operator import itemgetter

from spanpin.formats.chunks import Chunk, fault
from spanpin.formats.containers import (
    app_insights,
    chat_log,
    clickhouse,
    langfuse,
    phoenix,
    span_dump,
)
from spanpin.formats.containers.recognising import read_record, reader_for, wrapper_for
from spanpin.formats.framing.conversation_framing import frame_conversation
from spanpin.formats.framing.json_records import NOT_UTF8, RecordsByLine, is_utf8
from spanpin.formats.framing.window import Window, count_lines
from spanpin.formats.limits import RECORD_BYTES, TOO_LARGE

_SEPARATORS = ",;\t|"
_TITLE_LINES = 12
_HEAD_BYTES = 65_536
_MIN_COLUMNS = 2
_FAST_BYTES = 65_536
_LONG_CELL = 100  # on average; with shorter ones, turning Arrow's cells into rows costs more
_COLUMN_NAME = re.compile(r"[\w.]*")
_COUNT = re.compile(r"(?i)tokens$|token_count|tokens\.(?:in|out)$|usage$")
_NUMERIC_COLUMN = re.compile(rf"{_COUNT.pattern}|cost|duration|latency|score$|temperature$|top_p$")
_NEEDS_NO_REPAIR = re.compile(r"\d*(?:\.(?!\d{3}$)\d+)?|[{\[].*", re.DOTALL)
_FORMATTED_NUMBER = re.compile(r"-?\d[\d.,'\u2019\s]*(?:[eE][+-]?\d+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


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
    written = [name.strip().strip('"') for name in line.split(separator)]
    if len(written) < _MIN_COLUMNS:
        return None
    # Of the containers that fit, the one that knows most of the columns says how they are spelled.
    fitting = []
    for read, spelling in _SPELLINGS.items():
        names = [spelling.get(_letters(name)) or _plain_name(name) for name in written]
        if reader_for(tuple(names)) is read:
            fitting.append((sum(_letters(name) in spelling for name in written), names))
    plain = [_plain_name(name) for name in written]
    other = reader_for(tuple(plain)) or wrapper_for(tuple(plain))
    if other and other not in _SPELLINGS:
        return plain, separator
    if fitting:
        return max(fitting, key=itemgetter(0))[1], separator
    return (plain, separator) if _is_chat_table(plain) else None


def _is_chat_table(names: list[str]) -> bool:
    are_names = all(map(_COLUMN_NAME.fullmatch, names))  # and not the words of a log line
    return are_names and not reader_for(tuple(names)) and chat_log.is_chat_table(names)


def _letters(name: str) -> str:
    return name.lower().replace(" ", "").replace("_", "")


def _plain_name(name: str) -> str:
    """`Start Time` as `start_time`. A name that starts in lower case is as its maker wrote it."""
    return name.lower().replace(" ", "_") if name.lstrip("@")[:1].isupper() else name


_SPELLINGS: dict[object, dict[str, str]] = {
    read: {_letters(name): name for name in columns}
    for read, columns in (
        (clickhouse.read, clickhouse.COLUMNS),
        (langfuse.read_observation, langfuse.COLUMNS),
        (app_insights.read_row, app_insights.COLUMNS),
        (span_dump.read, span_dump.COLUMNS),
    )
}


def frame_csv(window: Window, *, is_file: bool) -> Iterator[Chunk | None]:
    """Cut a table between its rows. Each chunk carries the header."""
    header = window.take_text(header_end(window.data)).splitlines()[-1].decode(errors="replace")
    if (columns := _columns(header)) and _is_chat_table(columns[0]):
        yield from frame_conversation(window, is_file=is_file, header=header)
        return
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
    lines: list[int] = []
    rows: list[list[str]] = []
    for line, row in _rows(chunk, names, separator):
        if isinstance(row, str):
            yield line, [row]
        else:
            lines.append(line)
            rows.append(row)
    for place, name in enumerate(names):
        cells = {row[place] for row in rows} if _NUMERIC_COLUMN.search(name) else ()
        if unusual := {cell for cell in cells if not _NEEDS_NO_REPAIR.fullmatch(cell)}:
            for line, row in zip(lines, rows, strict=True):
                if row[place] in unusual:
                    row[place], problem = _repaired_number(row[place], name, separator)
                    if problem:
                        yield line, [problem]
    columns = zip(names, zip(*rows, strict=False), strict=False)
    if reader_for(tuple(names)) is phoenix.read and (spans := phoenix.read_table(dict(columns))):
        yield chunk.line, spans
        return
    for line, row in zip(lines, rows, strict=True):
        yield line, read_record(dict(zip(names, row, strict=False)))


def _rows(chunk: Chunk, names: list[str], separator: str) -> Iterator[tuple[int, list[str] | str]]:
    """Each row's line, with its cells or with what is wrong with it."""
    header = [_letters(name) for name in names]
    for line, row in _regular_rows(chunk, len(names), separator) or _any_rows(chunk, separator):
        if isinstance(row, str):
            yield line, row
        elif not any(row) or (_letters(row[0]) == header[0] and [*map(_letters, row)] == header):
            continue
        elif len(row) != len(names) and (len(row) < len(names) or any(row[len(names) :])):
            yield line, f"a row has {len(row)} cells where the header has {len(names)}"
        else:
            yield line, row


def _any_rows(chunk: Chunk, separator: str) -> Iterator[tuple[int, list[str] | str]]:
    csv.field_size_limit(RECORD_BYTES)
    text = (line.decode(errors="replace") for line in chunk.data.splitlines(keepends=True))
    rows = csv.reader(text, delimiter=separator, strict=True, skipinitialspace=True)
    in_utf8 = is_utf8(chunk.data)
    while True:
        line = chunk.line + rows.line_num
        try:
            row = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            yield line, f"a row is broken or cut off ({error})"
            continue
        if not in_utf8 and any("\ufffd" in cell for cell in row):
            yield line, NOT_UTF8
        yield line, row


def _regular_rows(chunk: Chunk, width: int, separator: str) -> list[tuple[int, list[str] | str]]:
    """Long rows, which Arrow reads twice as fast. Empty if `_any_rows` might differ."""
    data = chunk.data
    cells_at_start = width * data.count(b"\n", 0, _FAST_BYTES)
    if len(data) < _FAST_BYTES or cells_at_start * _LONG_CELL > _FAST_BYTES:
        return []
    from arro3 import core
    from arro3 import io as arrow

    schema = core.Schema([core.Field(str(place), core.DataType.string()) for place in range(width)])
    rows: list[tuple[int, list[str] | str]] = []
    line = chunk.line
    try:
        batches = list(arrow.read_csv(io.BytesIO(data), schema, delimiter=separator))
    except Exception:  # it names no class for rows of another width, or for bad UTF-8
        return []
    for batch in batches:
        for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            row = [cell or "" for cell in cells]
            if any(cell.startswith(" ") for cell in row):
                return []
            rows.append((line, row))
            line += 1 + sum([cell.count("\n") for cell in row if "\n" in cell])
    # Arrow passes over blank lines, and over a quote that is left open.
    is_whole = line - chunk.line == count_lines(data, 0, len(data)) and data.endswith(b"\n")
    return rows if is_whole else []


def _repaired_number(cell: str, name: str, separator: str) -> tuple[str, str]:
    """A cell without a spreadsheet's formatting, and what is wrong if that is not possible."""
    is_count = bool(_COUNT.search(name))
    if _FORMATTED_NUMBER.fullmatch(cell):
        number = _plain_number(cell, separator, is_count=is_count)
        return number, "" if number else f"{name} is {cell}, which can mean two numbers"
    is_blank = cell.lower() in ("nan", "null", "none", "<na>")
    return cell, f"{name} is not a number" if is_count and not is_blank else ""


def _plain_number(cell: str, separator: str, *, is_count: bool) -> str:
    """A number without thousands separators and with a decimal point. Empty if it is ambiguous."""
    digits = re.sub(r"[^-\d.,eE+]", "", cell)
    marks = re.findall("[.,]", digits)
    if len(marks) > 1:
        thousands = marks[0]
    elif not _THOUSANDS_OR_DECIMALS.fullmatch(digits):
        thousands = " "
    elif not is_count:  # a spreadsheet that writes decimal commas does not separate by commas
        return "" if marks == [","] and separator == "," else digits.replace(",", ".")
    elif digits.endswith("000"):
        return ""
    else:
        thousands = marks[0]
    return digits.replace(thousands, "").replace(",", ".")

"""The records in a chunk of JSON text: one a line, indented, back to back, or among log lines."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from spanpin.formats.chunks import Chunk
from spanpin.formats.containers.otlp_json import read_typed
from spanpin.formats.containers.recognising import Found, read_record
from spanpin.formats.foreign import mentions_spans
from spanpin.formats.framing.json_scan import Scanner
from spanpin.formats.framing.json_splitting import DocumentSplitter
from spanpin.formats.framing.window import Window, count_lines
from spanpin.formats.limits import RECORD_VALUES
from spanpin.values import lenient_json

RecordsByLine = Iterator[tuple[int, Iterable[Found]]]
"""What each record holds, with the line where it starts."""

NOT_JSON = "text that is not JSON"
NOT_UTF8 = "characters that are not UTF-8, now shown as \ufffd; save the file as UTF-8"
# Space, the rest of an array, NUL padding, record separators and byte-order marks.
_BETWEEN_RECORDS = re.compile(rb"(?:[\s,\0\x1e\]]|\xef\xbb\xbf)*+")
_AFTER_LOG_PREFIX = re.compile(rb'\{\s*"|\{\r?$')
_NEXT_RECORD = re.compile(rb"\n(?=\{)")

_strict_json = msgspec.json.Decoder().decode


def read_json(chunk: Chunk) -> RecordsByLine:
    data, scan = chunk.data, Scanner(chunk.data)
    line, counted, end = chunk.line, 0, 0
    while (start := _BETWEEN_RECORDS.match(data, end).end()) < len(data):  # type: ignore[union-attr]
        line += count_lines(data, counted, start)
        counted = start
        if (end := data.find(b"\n", start)) < 0:
            end = len(data)
        if not scan.opens_record(start):
            brace = _AFTER_LOG_PREFIX.search(data, start, end)
            if brace and (close := scan.value_end(brace.start())) >= 0:
                record, end = data[brace.start() : close], close
                yield line, (_read(record) if mentions_spans(record) else [NOT_JSON])
            else:
                yield line, [NOT_JSON]
        elif (found := _read_line(data, start, end)) is not None:
            yield line, found
        elif (end := scan.value_end(start)) >= 0:
            yield line, _read(data[start:end])
        else:
            following = _NEXT_RECORD.search(data, start)
            end = following.end() if following else len(data)
            yield from _salvage(data[start:end], line)


def _read_line(data: bytes, start: int, end: int) -> Iterable[Found] | None:
    """Read a record that fills its line, as most do, without scanning for its end. Else None."""
    starts_line = start == 0 or data[start - 1] == ord("\n")
    if starts_line and data.endswith((b"}", b"}\r"), start, end):
        return _try_read(data[start:end])
    return None


def _read(record: bytes) -> Iterable[Found]:
    found = _try_read(record)
    if found is None:
        return ["JSON that is nested too deeply or holds a number with too many digits"]
    return found


def _try_read(record: bytes) -> Iterable[Found] | None:
    """What a record holds, or None if it cannot be decoded as one JSON value."""
    if len(record) > RECORD_VALUES and sum(map(record.count, b",[{")) > RECORD_VALUES:
        return [f"a record holds more than the limit of {RECORD_VALUES:,} values"]
    if (spans := read_typed(record)) is not None:
        return spans
    try:
        return read_record(_strict_json(record))  # what passes is known to be UTF-8
    except (ValueError, RecursionError):
        pass
    try:
        found = read_record(lenient_json(record))
    except (ValueError, RecursionError):
        return None
    return found if is_utf8(record) else [*found, NOT_UTF8]


def is_utf8(text: bytes) -> bool:
    try:
        return text.isascii() or bool(text.decode())
    except UnicodeDecodeError:
        return False


def _salvage(damaged: bytes, line: int) -> RecordsByLine:
    """Read the elements of a damaged document that are still whole."""
    window = Window([], line)
    window.data = damaged.rstrip()
    while window.data:
        for piece in filter(None, DocumentSplitter(window).pieces()):
            found = [piece.note] if piece.syntax == "fault" else _read(piece.data)
            yield piece.line, found

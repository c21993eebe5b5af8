"""The records in a chunk of JSON text: one a line, indented, back to back, or among log lines."""

import re
from collections.abc import Iterable, Iterator

from spanpin.formats.chunks import Chunk
from spanpin.formats.containers.otlp_json import read_typed
from spanpin.formats.containers.recognising import read_record
from spanpin.formats.foreign import mentions_spans
from spanpin.formats.framing.json_dividing import Divider
from spanpin.formats.framing.json_scan import Scanner
from spanpin.formats.limits import RECORD_VALUES
from spanpin.formats.normalising import Found, decode_json
from spanpin.formats.window import Window, count_lines

Located = Iterator[tuple[int, Iterable[Found]]]
"""What each record holds, with the line where it starts."""

TEXT = "text that is not JSON"
_FILLER = re.compile(rb"(?:[\s,\0\x1e\]]|\xef\xbb\xbf)*")
_AFTER_LOG_PREFIX = re.compile(rb'\{\s*"|\{\r?$')
_NEXT_RECORD = re.compile(rb"\n(?=\{)")


def read_json(chunk: Chunk) -> Located:
    data, scan = chunk.data, Scanner(chunk.data)
    line, counted, end = chunk.line, 0, 0
    while (start := _FILLER.match(data, end).end()) < len(data):  # type: ignore[union-attr]
        line += count_lines(data, counted, start)
        counted = start
        if (end := data.find(b"\n", start)) < 0:
            end = len(data)
        if not scan.opens_record(start):
            brace = _AFTER_LOG_PREFIX.search(data, start, end)
            if brace and (close := scan.value_end(brace.start())) >= 0:
                record, end = data[brace.start() : close], close
                yield line, _read(record) if mentions_spans(record) else [TEXT]
            else:
                yield line, [TEXT]
        elif (found := _read_line(data, start, end)) is not None:
            yield line, found
        elif (end := scan.value_end(start)) >= 0:
            yield line, _read(data[start:end])
        else:
            following = _NEXT_RECORD.search(data, start)
            end = following.end() if following else len(data)
            yield from _salvage(data[start:end], line)


def _read_line(data: bytes, start: int, end: int) -> Iterable[Found] | None:
    """Most records fill one line, and need no scan to find their end."""
    starts_line = start == 0 or data[start - 1] == ord("\n")
    if starts_line and data.endswith((b"}", b"}\r"), start, end):
        return _read_whole(data[start:end])
    return None


def _read(record: bytes) -> Iterable[Found]:
    found = _read_whole(record)
    return ["JSON that is nested too deeply or holds an endless number"] if found is None else found


def _read_whole(record: bytes) -> Iterable[Found] | None:
    if len(record) > RECORD_VALUES and sum(map(record.count, b",[{")) > RECORD_VALUES:
        return [f"a record holds more than the limit of {RECORD_VALUES:,} values"]
    if (spans := read_typed(record)) is not None:
        return spans
    try:
        return read_record(decode_json(record))
    except (ValueError, RecursionError):
        return None


def _salvage(damaged: bytes, line: int) -> Located:
    window = Window([], line)
    window.data = damaged.rstrip()
    while window.data:
        for piece in filter(None, Divider(window).pieces()):
            yield piece.line, [piece.note] if piece.syntax == "fault" else _read(piece.data)

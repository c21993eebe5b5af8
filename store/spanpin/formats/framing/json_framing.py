"""Cut JSON text into chunks of whole top-level values, however they are laid out."""

from collections.abc import Iterator

from spanpin.formats.chunks import Chunk
from spanpin.formats.framing.json_scan import Scanner
from spanpin.formats.framing.json_splitting import DocumentSplitter
from spanpin.formats.framing.window import Window
from spanpin.formats.limits import CHUNK_BYTES

_LINES_TRIED = 50
_LONG_LINE_BYTES = 4 * CHUNK_BYTES
_LOOK_BEHIND_BYTES = 200


def frame_json(window: Window) -> Iterator[Chunk | None]:
    has_lines = False
    while True:
        # In JSON lines, reading on to the end of a long line is quicker than splitting it.
        while has_lines and _is_part_of_long_line(window.data):
            if not (yield from window.more(len(window.data))):
                break
        if end := _whole_records_end(window.data):
            has_lines = True
            yield Chunk("json", line=window.line, data=window.take_text(end))
        if len(window.data) >= CHUNK_BYTES and not (end and _is_part_of_long_line(window.data)):
            yield from DocumentSplitter(window).pieces()
        elif not (yield from window.more()):
            break
    if window.data:
        yield Chunk("json", line=window.line, data=window.take_text(len(window.data)))


def _is_part_of_long_line(data: bytes) -> bool:
    return CHUNK_BYTES <= len(data) < _LONG_LINE_BYTES and b"\n" not in data


def _whole_records_end(data: bytes) -> int:
    """The end of the last whole record or line of text. What follows needs more input."""
    scan = Scanner(data)
    position = _last_record_start(data)
    while (start := scan.after_space(position)) < len(data):
        if scan.opens_record(start):
            # Most blocks end in the middle of a record, and scanning that would be wasted.
            may_be_whole = position == 0 or data.endswith((b"}", b"]", b"\n"))
            end = scan.value_end(start) if may_be_whole else 0
        else:
            end = _text_line_end(data, start)
        if end <= 0:
            return position
        position = end
    return len(data)


def _text_line_end(data: bytes, start: int) -> int:
    """The end of a line that is not JSON, or 0 to wait for it. A huge one is not waited for."""
    newline = data.find(b"\n", start)
    if newline >= 0:
        return newline + 1
    return len(data) if len(data) - start >= CHUNK_BYTES else 0


def _last_record_start(data: bytes) -> int:
    """The start of the last line that opens a top-level value, or 0 if none is found quickly."""
    position = len(data)
    for _ in range(_LINES_TRIED):
        if (position := data.rfind(b"\n", 0, position)) < 0:
            return 0
        if data.startswith((b"{", b"["), position + 1) and _starts_record(data, position):
            return position + 1
    position = data.rfind(b"\n{", 0, position)
    return position + 1 if position >= 0 and _starts_record(data, position) else 0


def _starts_record(data: bytes, newline: int) -> bool:
    """Inside a JSON value, a bracket can only follow one of `,:[`. Any other starts a record."""
    before = data[max(newline - _LOOK_BEHIND_BYTES, 0) : newline].rstrip()
    return not before.endswith((b",", b":", b"["))

"""Cut JSON text into chunks of whole top-level values, however they are laid out."""

from collections.abc import Iterator

from spanpin.formats.chunks import Chunk
from spanpin.formats.framing.json_dividing import Divider
from spanpin.formats.framing.json_scan import Scanner
from spanpin.formats.limits import CHUNK_BYTES
from spanpin.formats.window import Window

_TRIES = 50


def frame_json(window: Window) -> Iterator[Chunk | None]:
    while True:
        if end := _whole_records_end(window.data):
            yield Chunk("json", line=window.line, data=window.take_text(end))
        if len(window.data) >= CHUNK_BYTES:
            yield from Divider(window).pieces()
        elif not (yield from window.more()):
            break
    if window.data:
        yield Chunk("json", line=window.line, data=window.take_text(len(window.data)))


def _whole_records_end(data: bytes) -> int:
    """The end of what need not wait for more input."""
    scan = Scanner(data)
    position = _last_record_start(data)
    while (start := scan.after_space(position)) < len(data):
        if scan.opens_record(start):
            # Most blocks end in the middle of a record, and scanning that would be wasted.
            may_be_whole = position == 0 or data.endswith((b"}", b"]", b"\n"))
            end = scan.value_end(start) if may_be_whole else 0
        else:
            end = data.find(b"\n", start) + 1 or len(data) * (len(data) - start >= CHUNK_BYTES)
        if end <= 0:
            return position
        position = end
    return len(data)


def _last_record_start(data: bytes) -> int:
    """Inside a JSON value, a bracket can only follow one of `,:[`. Any other starts a record."""
    position = len(data)
    for _ in range(_TRIES):
        if (position := data.rfind(b"\n", 0, position)) < 0:
            return 0
        if data.startswith(b"{", position + 1) and _starts_record(data, position):
            return position + 1
    position = data.rfind(b"\n{", 0, position)
    return position + 1 if position >= 0 and _starts_record(data, position) else 0


def _starts_record(data: bytes, newline: int) -> bool:
    return not data[max(newline - 200, 0) : newline].rstrip().endswith((b",", b":", b"["))

"""Keep the lines of a conversation in one chunk, since they mean something only together."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from spanpin.formats.chunks import Chunk, fault
from spanpin.formats.containers.recognising import as_line
from spanpin.formats.framing.json_scan import CUT_OFF, Scanner
from spanpin.formats.framing.window import Waiting, Window
from spanpin.formats.limits import CHUNK_BYTES, MB, RECORD_BYTES
from spanpin.values import lenient_json

_LINES_TRIED = 3
_NEVER_A_LINE = re.compile(rb'\s*(?:[^{\s]|\{\s*"(?:resource_?[SLM]|batches"))', re.IGNORECASE)
_TOO_LONG = (
    f"a file of messages is read in parts of {RECORD_BYTES // MB} MB, and a run may be split here"
)


def starts_conversation(window: Window) -> Waiting:
    """Whether the first records are lines of a conversation. Waits until the first is whole."""
    if _NEVER_A_LINE.match(window.data):
        return False
    while Scanner(window.data).value_end(0) == CUT_OFF:
        if len(window.data) >= CHUNK_BYTES:  # as when the first message holds a picture
            return window.data.startswith((b'{"parentUuid"', b'{"role"'))
        if not (yield from window.more(len(window.data))):
            return False
    return is_conversation(window.data)


def is_conversation(head: bytes) -> bool:
    """Whether one of the first whole records is a line of a conversation."""
    if _NEVER_A_LINE.match(head):
        return False
    scan, start = Scanner(head), 0
    for _ in range(_LINES_TRIED):
        if (end := scan.value_end(start)) < 0:
            break
        with suppress(ValueError, RecursionError):
            if as_line(lenient_json(head[start:end])):
                return True
        start = end
    return False


def frame_conversation(
    window: Window, *, is_file: bool, header: str = ""
) -> Iterator[Chunk | None]:
    """Give one chunk at the end. When the source pauses, give all of its whole lines so far."""
    piece = partial(Chunk, "csv" if header else "json", note=header)
    line, data = window.line, bytearray()
    given = 0
    whole_file = True
    for block in window.rest():
        data += block or b""
        end = data.rfind(b"\n", given) + 1
        if block is None:
            # A slow pipe pauses all the time, and reading a long one again and again would not end.
            if end and (is_file or end < CHUNK_BYTES):
                yield piece(bytes(data[:end]), line, growing=True)
                given, whole_file = end, False
            yield None
        elif len(data) > RECORD_BYTES:
            end = end or len(data)
            yield piece(bytes(data[:end]), line, growing=not whole_file)
            line += data.count(b"\n", 0, end)
            yield fault(_TOO_LONG, line)
            del data[:end]
            given = 0
    if len(data) > given:
        yield piece(bytes(data), line, whole_file=whole_file, growing=not whole_file)

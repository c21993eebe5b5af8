"""Cut OTLP protobuf into chunks. Any run of a message's fields is itself a message."""

from collections.abc import Iterator

from spanpin.formats.chunks import Chunk, fault
from spanpin.formats.limits import CHUNK_BYTES, RECORD_BYTES, TOO_LARGE
from spanpin.formats.window import Window

_RESOURCE_SPANS = 0x0A
_SECOND_FIELD = 0x12
_LENGTH_DELIMITED = 2


def is_protobuf(head: bytes) -> bool:
    """Its first byte is also a newline, but text has no tags of second fields."""
    return head.startswith(bytes([_RESOURCE_SPANS])) and _SECOND_FIELD in head[:4096]


def field_at(data: bytes, start: int) -> tuple[int, int, int] | None:
    """Number, start and end of a field that holds bytes. The end may lie beyond the data."""
    if start >= len(data) or data[start] & 0x87 != _LENGTH_DELIMITED:
        return None
    length = 0
    for index, byte in enumerate(data[start + 1 : start + 11]):
        length |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return data[start] >> 3, start + index + 2, start + index + 2 + length
    return data[start] >> 3, len(data), len(data) + 1


def whole_fields_end(data: bytes, enough: int) -> int:
    position = 0
    while position < enough and (field := field_at(data, position)) and field[2] <= len(data):
        position = field[2]
    return position


def frame_protobuf(window: Window) -> Iterator[Chunk | None]:
    while window.data or (yield from window.more()):
        if end := whole_fields_end(window.data, 2 * CHUNK_BYTES):
            yield Chunk("protobuf", window.take(end))
        elif not (field := field_at(window.data, 0)):
            yield fault("damaged protobuf; the rest cannot be read")
            return
        elif field[2] > RECORD_BYTES:
            yield fault(f"{TOO_LARGE}, or its length is damaged; the rest cannot be read")
            return
        elif not (yield from window.fill(field[2])):
            yield Chunk("protobuf", window.take(len(window.data)))

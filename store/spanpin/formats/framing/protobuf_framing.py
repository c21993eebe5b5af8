"""Cut OTLP protobuf into chunks. Any run of a message's fields is itself a message."""

from collections.abc import Iterator

from spanpin.formats.chunks import Chunk, fault
from spanpin.formats.containers.protobuf_wire import field_at
from spanpin.formats.framing.window import Window
from spanpin.formats.limits import CHUNK_BYTES, RECORD_BYTES, TOO_LARGE

_FIRST_FIELD_TAG = b"\x0a"
_SECOND_FIELD_TAG = b"\x12"
_HEAD_BYTES = 4096


def is_protobuf(head: bytes) -> bool:
    """Whether a stream starts like OTLP. The first tag is also a newline, so look for a second."""
    return head.startswith(_FIRST_FIELD_TAG) and _SECOND_FIELD_TAG in head[:_HEAD_BYTES]


def whole_fields_end(data: bytes, enough: int) -> int:
    """The end of the complete fields that start within the first `enough` bytes."""
    position = 0
    while position < enough and (field := field_at(data, position)):
        _, _, end = field
        if end > len(data):
            break
        position = end
    return position


def frame_protobuf(window: Window) -> Iterator[Chunk | None]:
    while window.data or (yield from window.more()):
        if end := whole_fields_end(window.data, 2 * CHUNK_BYTES):
            yield Chunk("protobuf", window.take(end))
            continue
        field = field_at(window.data, 0)
        if not field:
            yield fault("damaged protobuf; the rest cannot be read")
            return
        _, _, end = field
        if end > RECORD_BYTES:
            yield fault(f"{TOO_LARGE}, or its length is damaged; the rest cannot be read")
            return
        if not (yield from window.fill(end)):
            yield Chunk("protobuf", window.take(len(window.data)))

"""Layers around an export: compression, the collector's length prefixes, text encodings.

A layer that meets damage passes on what it has, and reports the rest.
"""

import codecs
import json
import zlib
from collections.abc import Callable
from typing import Any

from spanpin.formats.limits import (
    CHUNK_BYTES,
    EXPANSION,
    FREE_EXPANSION_BYTES,
    RECORD_BYTES,
    TOO_DENSE,
    TOO_LARGE,
)
from spanpin.formats.window import Blocks, Window

OnProblem = Callable[[str], None]

GZIP = b"\x1f\x8b"
ZSTD = b"\x28\xb5\x2f\xfd"
_SKIPPABLE_ZSTD = b"\x50\x2a\x4d\x18"
_DEFLATE = b"\x78\x9c"
_PREFIX = 4


class Unpacker:
    """Decompresses for one source, so that all its layers and messages share one allowance."""

    def __init__(self, report: OnProblem, bytes_read: Callable[[], int]) -> None:
        self._report = report
        self._bytes_read = bytes_read
        self._packed = self._unpacked = 0
        self.refused = False

    def decompressed(self, window: Window) -> Blocks:
        """Frame after frame. Input goes in by small slices, since output cannot be capped."""
        name, start, error, step = _codec(window.data)
        frame, begun, parts, size = start(), False, [], 0
        while window.data or (yield from window.more()):
            data = window.take(len(window.data))
            for offset in range(0, len(data), step):
                packed = data[offset : offset + step]
                while packed:
                    try:
                        parts.append(frame.decompress(packed))
                    except error:
                        yield b"".join(parts)
                        return self._report(f"damaged {name} data; the rest cannot be read")
                    size += len(parts[-1])
                    if not self._allows(len(parts[-1])):
                        return None
                    begun, packed = not frame.eof, frame.unused_data.lstrip(b"\0")
                    frame = frame if begun else start()
                # What looks like a bomb is held back, so that refusing it costs no parsing.
                plausible = self._unpacked <= EXPANSION * (self._packed + offset + step)
                if (size >= CHUNK_BYTES and plausible) or offset + step >= len(data):
                    yield b"".join(parts)
                    parts, size = [], 0
            self._packed += len(data)
        return self._report(f"the {name} data is cut off") if begun else None

    def _allows(self, size: int) -> bool:
        self._unpacked += size
        if self._unpacked > max(FREE_EXPANSION_BYTES, EXPANSION * self._bytes_read()):
            self._report(TOO_DENSE)
            self.refused = True
        return not self.refused


def is_compressed(head: bytes) -> bool:
    return head.startswith((GZIP, ZSTD, _SKIPPABLE_ZSTD, _DEFLATE))


def _codec(head: bytes) -> tuple[str, Callable[[], Any], type[Exception], int]:
    if head.startswith((GZIP, _DEFLATE)):
        return "gzip", lambda: zlib.decompressobj(zlib.MAX_WBITS | 32), zlib.error, 16_384
    import zstandard

    return "zstd", zstandard.ZstdDecompressor().decompressobj, zstandard.ZstdError, 1024


def is_length_prefixed(head: bytes) -> bool:
    """The collector's file exporter writes four bytes of length before each message."""
    message = head[_PREFIX:]
    return 0 < int.from_bytes(head[:_PREFIX]) <= RECORD_BYTES and (
        message.startswith((b"\n", b'{"')) or is_compressed(message)
    )


def messages(window: Window, report: OnProblem) -> Blocks:
    """Each message without its prefix, and an empty one before it reads on."""
    while (yield from window.fill(_PREFIX)):
        data, position = window.data, 0
        while (end := _message_end(data, position)) <= len(data):
            if end > position + _PREFIX:
                yield data[position + _PREFIX : end]
            position = end
        window.take(position)
        yield b""
        if end - position > RECORD_BYTES:
            return report(f"{TOO_LARGE}, or its length is damaged; the rest cannot be read")
        if not (yield from window.fill(end - position)):
            break
    if window.data:
        report("the last message is cut off")
        yield window.data[_PREFIX:]
    return None


def _message_end(data: bytes, start: int) -> int:
    prefix = data[start : start + _PREFIX]
    return start + _PREFIX + (int.from_bytes(prefix) if len(prefix) == _PREFIX else 0)


def as_utf8(window: Window) -> Window:
    if (encoding := json.detect_encoding(window.data)) == "utf-8":
        return window
    decode = codecs.getincrementaldecoder(encoding)(errors="replace").decode
    return Window(block and decode(block).encode() for block in window.rest())

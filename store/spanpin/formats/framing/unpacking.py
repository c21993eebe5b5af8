"""Layers around an export: compression, the collector's length prefixes, text encodings.

A layer that meets damage passes on what it has, and reports the rest.
"""

import codecs
import json
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

from spanpin.formats.framing.window import Blocks, Window
from spanpin.formats.limits import (
    CHUNK_BYTES,
    EXPANSION,
    FILLER_EXPANSION,
    FREE_EXPANSION_BYTES,
    RECORD_BYTES,
    TOO_COMPRESSED,
    TOO_LARGE,
    TOO_REPETITIVE,
)

OnProblem = Callable[[str], None]

_GZIP = b"\x1f\x8b"
_ZSTD = b"\x28\xb5\x2f\xfd"
_SKIPPABLE_ZSTD = b"\x50\x2a\x4d\x18"
_DEFLATE = b"\x78\x9c"
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32  # zlib tells the two by their header
_PREFIX_BYTES = 4
_USUAL_EXPANSION = 100  # up to this, output is not searched for filler


class _Codec(NamedTuple):
    name: str
    new_decompressor: Callable[[], Any]
    error: type[Exception]
    slice_bytes: int
    """How much input goes in at once. A call's output cannot be capped, so this bounds it."""


class Unpacker:
    """Decompresses for one source, so that all its layers and messages share one size limit."""

    def __init__(self, report: OnProblem, bytes_read: Callable[[], int]) -> None:
        self._report = report
        self._bytes_read = bytes_read
        self._bytes_out = self._filler_bytes = 0
        self.refused = False

    def decompressed(self, window: Window) -> Blocks:
        """The decompressed stream, which may consist of several frames."""
        codec = _codec(window.data)
        frame = codec.new_decompressor()
        within_frame = False
        output: list[bytes] = []
        output_size = 0
        while window.data or (yield from window.more()):
            data = window.take(len(window.data))
            for start in range(0, len(data), codec.slice_bytes):
                end = start + codec.slice_bytes
                packed = data[start:end]
                while packed:
                    try:
                        unpacked = frame.decompress(packed)
                    except codec.error:
                        yield b"".join(output)
                        self._report(f"damaged {codec.name} data; the rest cannot be read")
                        return
                    is_filler = _is_filler(unpacked, len(packed) - len(frame.unused_data))
                    if not self._allows(len(unpacked), is_filler):
                        return
                    output.append(unpacked)
                    output_size += len(unpacked)
                    packed = frame.unused_data.lstrip(b"\0")
                    within_frame = not frame.eof
                    if not within_frame:
                        frame = codec.new_decompressor()
                # What looks like a bomb is held back, so that refusing it costs no parsing.
                if (output_size >= CHUNK_BYTES and not is_filler) or end >= len(data):
                    yield b"".join(output)
                    output, output_size = [], 0
        if within_frame:
            self._report(f"the {codec.name} data is cut off")

    def _allows(self, size: int, is_filler: bool) -> bool:
        """Count more output. False once the source has unpacked to more than a limit."""
        self._bytes_out += size
        if is_filler:
            self._filler_bytes += size
        for count, factor, problem in (
            (self._filler_bytes, FILLER_EXPANSION, TOO_REPETITIVE),
            (self._bytes_out, EXPANSION, TOO_COMPRESSED),
        ):
            if not self.refused and count > max(FREE_EXPANSION_BYTES, factor * self._bytes_read()):
                self._report(problem)
                self.refused = True
        return not self.refused


def _is_filler(unpacked: bytes, packed_size: int) -> bool:
    """Whether the output only repeats itself: its second half also begins somewhere earlier."""
    middle = len(unpacked) // 2
    is_unusual = len(unpacked) > _USUAL_EXPANSION * packed_size
    return is_unusual and unpacked.find(unpacked[middle:]) < middle


def is_compressed(head: bytes) -> bool:
    return head.startswith((_GZIP, _ZSTD, _SKIPPABLE_ZSTD, _DEFLATE))


def _codec(head: bytes) -> _Codec:
    if head.startswith((_GZIP, _DEFLATE)):
        return _Codec("gzip", lambda: zlib.decompressobj(_GZIP_OR_ZLIB), zlib.error, 16_384)
    import zstandard

    return _Codec("zstd", zstandard.ZstdDecompressor().decompressobj, zstandard.ZstdError, 1024)


def is_length_prefixed(head: bytes) -> bool:
    """Whether a length comes before each message, as the collector's file exporter writes it."""
    message = head[_PREFIX_BYTES:]
    return 0 < int.from_bytes(head[:_PREFIX_BYTES]) <= RECORD_BYTES and (
        message.startswith((b"\n", b'{"')) or is_compressed(message)
    )


def messages(window: Window, report: OnProblem) -> Blocks:
    """Each message without its prefix. An empty block means that more input is read next."""
    while (yield from window.fill(_PREFIX_BYTES)):
        data, position = window.data, 0
        while (end := _message_end(data, position)) <= len(data):
            if end > position + _PREFIX_BYTES:
                yield data[position + _PREFIX_BYTES : end]
            position = end
        window.take(position)
        yield b""
        if end - position > RECORD_BYTES:
            report(f"{TOO_LARGE}, or its length is damaged; the rest cannot be read")
            return
        if not (yield from window.fill(end - position)):
            break
    if window.data:
        report("the last message is cut off")
        yield window.data[_PREFIX_BYTES:]


def _message_end(data: bytes, start: int) -> int:
    """Where the message at `start` ends. If its prefix is cut off, where that would end."""
    prefix = data[start : start + _PREFIX_BYTES]
    length = int.from_bytes(prefix) if len(prefix) == _PREFIX_BYTES else 0
    return start + _PREFIX_BYTES + length


def as_utf8(window: Window) -> Window:
    """The text of a stream in UTF-8, in whichever encoding `json.loads` would have read it."""
    encoding = json.detect_encoding(window.data)
    if encoding == "utf-8":
        return window
    decode = codecs.getincrementaldecoder(encoding)(errors="replace").decode
    return Window(None if block is None else decode(block).encode() for block in window.rest())

"""Recognise a stream by its first bytes, take off its layers, and cut it into chunks."""

from collections.abc import Iterable, Iterator

from spanpin.formats.chunks import Chunk, fault
from spanpin.formats.foreign import EMPTY, FOREIGN, without_foreign_stretches
from spanpin.formats.framing import unpacking
from spanpin.formats.framing.csv_tables import frame_csv, header_end
from spanpin.formats.framing.json_framing import frame_json
from spanpin.formats.framing.parquet_tables import MAGIC, frame_parquet
from spanpin.formats.framing.protobuf_framing import frame_protobuf, is_protobuf, whole_fields_end
from spanpin.formats.limits import CHUNK_BYTES
from spanpin.formats.window import ENOUGH_TO_TELL, Blocks, Window

_MAX_LAYERS = 4
_ARCHIVES = {b"PK\x03\x04": "a zip archive or a workbook", b"BZh": "bzip2", b"\xfd7zXZ": "xz"}


class Framer:
    """The chunks of one source. None passes through whenever the source pauses."""

    def __init__(self, source: str, blocks: Iterable[bytes | None]) -> None:
        self._source = source
        self._blocks = blocks
        self._read = self._accounted = 0
        self._faults: list[str] = []
        self._unpacker = unpacking.Unpacker(self._faults.append, lambda: self._read)

    def __iter__(self) -> Iterator[Chunk | None]:
        empty = True
        for chunk in without_foreign_stretches(self._frame(Window(self._counted()), layers=0)):
            empty = empty and (chunk is None or chunk.data.isspace())
            yield chunk and self._labelled(chunk)
            yield from self._reported()
        if empty and not self._faults:
            self._faults.append(EMPTY)
        yield from self._reported()
        if self._accounted < self._read:
            yield self._labelled(Chunk("json"))

    def _counted(self) -> Blocks:
        try:
            for block in self._blocks:
                self._read += len(block or b"")
                yield block
        except OSError as error:
            self._faults.append(error.strerror or str(error))

    def _labelled(self, chunk: Chunk) -> Chunk:
        chunk.source, chunk.size = self._source, self._read - self._accounted
        self._accounted = self._read
        return chunk

    def _reported(self) -> Iterator[Chunk]:
        while self._faults:
            yield self._labelled(fault(self._faults.pop(0)))

    def _frame(self, window: Window, layers: int) -> Iterator[Chunk | None]:
        yield from window.look()
        head = window.data
        if layers > _MAX_LAYERS:
            yield fault(f"packed in more than {_MAX_LAYERS} layers")
        elif unpacking.is_compressed(head):
            yield from self._frame(Window(self._unpacker.decompressed(window)), layers + 1)
        elif unpacking.is_length_prefixed(head):
            yield from self._frame_messages(window, layers + 1)
        elif is_protobuf(head):
            yield from frame_protobuf(window)
        elif head.startswith(MAGIC):
            yield from frame_parquet(window)
        elif archive := next((_ARCHIVES[m] for m in _ARCHIVES if head.startswith(m)), None):
            yield fault(f"{archive}; unpack it first, or use gzip or zstd")
        else:
            yield from _frame_text(unpacking.as_utf8(window))

    def _frame_messages(self, window: Window, layers: int) -> Iterator[Chunk | None]:
        """Each message on its own, so that damage stays inside it. Small ones are joined."""
        held: list[Chunk] = []
        size = number = 0
        for message in unpacking.messages(window, self._faults.append):
            number += bool(message)
            for chunk in self._frame(Window([message], number), layers) if message else ():
                if held and not (chunk and size < CHUNK_BYTES and _can_join(held[-1], chunk)):
                    yield _joined(held)
                    held, size = [], 0
                if chunk:
                    held.append(chunk)
                    size += len(chunk.data)
            if held and (not message or self._unpacker.refused):
                yield _joined(held)
                held, size = [], 0
            if self._unpacker.refused:
                return
            if message is None:
                yield None
        if held:
            yield _joined(held)


def _frame_text(window: Window) -> Iterator[Chunk | None]:
    yield from window.look()
    if b"\0" in window.data[:ENOUGH_TO_TELL].lstrip(b"\0"):
        yield fault(FOREIGN)
    elif header_end(window.data):
        yield from frame_csv(window)
    elif window.ended and window.data:
        yield Chunk("json", window.data, window.line, whole_file=True)
    else:
        yield from frame_json(window)


def _can_join(first: Chunk, second: Chunk) -> bool:
    if first.syntax == second.syntax == "protobuf":
        return whole_fields_end(first.data, len(first.data)) == len(first.data)
    return first.syntax == second.syntax == "json"


def _joined(chunks: list[Chunk]) -> Chunk:
    first = chunks[0]
    separator = b"\n" if first.syntax == "json" else b""
    data = separator.join(chunk.data for chunk in chunks)
    return Chunk(first.syntax, data, first.line, note=first.note)

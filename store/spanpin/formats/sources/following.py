"""Read files and folders, and go on reading as they grow, rotate and appear."""

import os
import time
from collections.abc import Iterator, Sequence
from io import FileIO
from pathlib import Path

from spanpin.formats.chunks import Chunk
from spanpin.formats.foreign import EMPTY
from spanpin.formats.framing.framer import Framer
from spanpin.formats.limits import CHUNK_BYTES
from spanpin.formats.sources.files import FIRST_BLOCK, STDIN, files_under, find_sources, read_blocks
from spanpin.formats.window import Blocks

POLL_SECONDS = 0.2
_KEPT_OPEN = 64
_FINGERPRINT = 256

_Identity = tuple[int, int]


def follow_chunks(paths: Sequence[str]) -> Iterator[Chunk | None]:
    """Never ends. Yields None whenever it has caught up, then sleeps for a moment.

    A record that is half written waits for its other half. Files are known by inode, so one that
    is renamed is read to its end, and not read again under its new name.
    """
    pipes = [source for source in find_sources(paths) if _is_pipe(source)]
    piped = [iter(Framer(pipe, read_blocks(pipe, patient=False))) for pipe in pipes]
    watched = [path for path in paths if path not in pipes]
    tails: dict[_Identity, _Tail] = {}
    while True:
        for chunks in piped:
            yield from _until_pause(chunks)
        present = _files(watched)
        for identity in [identity for identity in tails if identity not in present]:
            yield from tails.pop(identity).finish()
        recent = sorted(present, key=lambda identity: present[identity][1].st_mtime_ns)
        kept_open = set(recent[-_KEPT_OPEN:])
        for identity, (path, status) in present.items():
            tail = tails.get(identity) or tails.setdefault(identity, _Tail(path))
            yield from tail.advance(path, status)
            if identity not in kept_open:
                tail.close()
        yield None
        time.sleep(POLL_SECONDS)


class _Tail:
    """One file. It stays open where possible, to read what was written just before it left."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._file: FileIO | None = None
        self._version = (-1, -1)
        self._begin()

    def _begin(self) -> None:
        self._offset = 0
        self._last_bytes = b""
        self._ending = False
        self._chunks = iter(Framer(self._path, self._blocks()))

    def advance(self, path: str, status: os.stat_result) -> Iterator[Chunk]:
        self._path = path
        if (version := (status.st_size, status.st_mtime_ns)) == self._version:
            return
        self._version = version
        if not self._continues():
            self.close()
            yield from self.finish()
            self._begin()
        yield from _until_pause(self._chunks)

    def finish(self) -> Iterator[Chunk]:
        self._ending = True
        yield from (chunk for chunk in self._chunks if chunk and chunk.note != EMPTY)
        self.close()

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None

    def _continues(self) -> bool:
        """False once the file was truncated or written anew, even if it is longer than before."""
        try:
            self._file = self._file or FileIO(self._path)
            size = len(self._last_bytes)
            return os.pread(self._file.fileno(), size, self._offset - size) == self._last_bytes
        except OSError:
            return True  # reading will report it

    def _blocks(self) -> Blocks:
        while self._file or not self._ending:
            self._file = self._file or FileIO(self._path)
            size = CHUNK_BYTES if self._offset else FIRST_BLOCK
            block = os.pread(self._file.fileno(), size, self._offset)
            if not block and self._ending:
                return
            self._offset += len(block)
            self._last_bytes = (self._last_bytes + block[-_FINGERPRINT:])[-_FINGERPRINT:]
            yield block or None


def _until_pause(chunks: Iterator[Chunk | None]) -> Iterator[Chunk]:
    while chunk := next(chunks, None):
        yield chunk


def _is_pipe(source: str) -> bool:
    return source == STDIN or Path(source).is_fifo() or Path(source).is_char_device()


def _files(paths: Sequence[str]) -> dict[_Identity, tuple[str, os.stat_result]]:
    files = {}
    for path in paths:
        for source in files_under(path) if Path(path).is_dir() else [path]:
            try:
                status = Path(source).stat()
            except OSError:
                continue  # between a rotation's rename and its new file
            files[status.st_dev, status.st_ino] = source, status
    return files

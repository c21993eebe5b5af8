"""Read files and folders, and go on reading as they grow, rotate and appear."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path

from spanpin.formats.chunks import Chunk
from spanpin.formats.foreign import EMPTY
from spanpin.formats.framing.framer import Framer
from spanpin.formats.framing.window import Blocks
from spanpin.formats.limits import CHUNK_BYTES
from spanpin.formats.sources.files import (
    FIRST_BLOCK_BYTES,
    STDIN,
    files_under,
    find_sources,
    read_blocks,
)

POLL_SECONDS = 0.2
_MANY_FILES = 500
_PAUSE_FACTOR = 100  # the pause after listing all files, as a multiple of the CPU time it took
_MAX_PAUSE_SECONDS = 10
_MAX_OPEN_FILES = 64
_MAX_MOVED_FILES = 16
_FINGERPRINT_BYTES = 256

_FileId = tuple[int, int]
"""Device and inode."""


def follow_chunks(paths: Sequence[str]) -> Iterator[Chunk | None]:
    """Yield chunks for ever. Whenever it has caught up, it yields None and sleeps for a moment.

    A record that is half written waits for its other half. Files are known by inode, so one that
    is renamed is still followed, and not read again under its new name.
    """
    pipes = [source for source in find_sources(paths) if _is_pipe(source)]
    piped = [iter(Framer(pipe, read_blocks(pipe, blocking=False))) for pipe in pipes]
    watched = [path for path in paths if path not in pipes]
    files = _Files(watched)
    while True:
        for chunks in piped:
            yield from _until_pause(chunks)
        yield from files.read_on()
        yield None
        time.sleep(POLL_SECONDS)


class _Files:
    """Follows the files below some paths.

    Listing thousands of them is slow. So most polls look only at the files that were written last
    and at their folders, and all are listed when such a folder changes or a pause has passed.
    """

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self._tails: dict[_FileId, _Tail] = {}
        self._moved: list[_Tail] = []
        self._recent: list[str] = []
        self._folder_times: dict[str, int] = {}
        self._next_listing = 0.0

    def read_on(self) -> Iterator[Chunk]:
        folders = {
            *filter(os.path.isdir, self._paths),
            *(str(Path(f).parent) for f in self._recent),
        }
        times = {folder: status.st_mtime_ns for folder, status in _statuses(folders)}
        if times != self._folder_times or time.monotonic() >= self._next_listing:
            self._folder_times = times
            yield from self._read_all()
            return
        for tail in self._moved:
            yield from tail.read_on()
        for path, status in _statuses(self._recent):
            if known := self._tails.get((status.st_dev, status.st_ino)):
                yield from known.advance(path, status)

    def _read_all(self) -> Iterator[Chunk]:
        began, tails = time.thread_time(), self._tails
        present = _files(self._paths)
        pause = min(_PAUSE_FACTOR * (time.thread_time() - began), _MAX_PAUSE_SECONDS)
        moved = [file_id for file_id in tails if file_id not in present]
        latest, self._moved = set(moved[-_MAX_MOVED_FILES:]), []
        for file_id in moved:
            if file_id in latest and tails[file_id].still_exists():
                self._moved.append(tails[file_id])  # its writer may not have let go of it
                yield from tails[file_id].read_on()
            else:
                yield from tails.pop(file_id).finish()
        by_time = sorted(present, key=lambda file_id: present[file_id][1].st_mtime_ns)
        kept_open = set(by_time[-_MAX_OPEN_FILES:])
        for file_id, (path, status) in present.items():
            if file_id not in tails:
                tails[file_id] = _Tail(path)
            yield from tails[file_id].advance(path, status)
            if file_id not in kept_open:
                tails[file_id].close()
        self._recent = [path for file_id, (path, _) in present.items() if file_id in kept_open]
        self._next_listing = time.monotonic() + (pause if len(present) > _MANY_FILES else 0)


class _Tail:
    """Follows one file. Keeping it open lets its last lines be read after it is deleted."""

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
        """Read what is new since the last call."""
        self._path = path
        version = (status.st_size, status.st_mtime_ns)
        if version == self._version:
            return
        self._version = version
        if not self._was_appended_to():
            self.close()
            yield from self.finish()
            self._begin()
        yield from self.read_on()

    def read_on(self) -> Iterator[Chunk]:
        return _until_pause(self._chunks)

    def still_exists(self) -> bool:
        """Whether the file is open here and has a name somewhere."""
        return self._file is not None and os.fstat(self._file.fileno()).st_nlink > 0

    def finish(self) -> Iterator[Chunk]:
        """Read to the end, and report a record that was left half written."""
        self._ending = True
        yield from (chunk for chunk in self._chunks if chunk and chunk.note != EMPTY)
        self.close()

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None

    def _was_appended_to(self) -> bool:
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
            size = CHUNK_BYTES if self._offset else FIRST_BLOCK_BYTES
            block = os.pread(self._file.fileno(), size, self._offset)
            if not block and self._ending:
                return
            self._offset += len(block)
            self._last_bytes = (self._last_bytes + block[-_FINGERPRINT_BYTES:])[
                -_FINGERPRINT_BYTES:
            ]
            yield block or None


def _until_pause(chunks: Iterator[Chunk | None]) -> Iterator[Chunk]:
    while chunk := next(chunks, None):
        yield chunk


def _is_pipe(source: str) -> bool:
    return source == STDIN or Path(source).is_fifo() or Path(source).is_char_device()


def _files(paths: Sequence[str]) -> dict[_FileId, tuple[str, os.stat_result]]:
    listed = (
        one for path in paths for one in (files_under(path) if Path(path).is_dir() else [path])
    )
    return {(status.st_dev, status.st_ino): (path, status) for path, status in _statuses(listed)}


def _statuses(paths: Iterable[str]) -> Iterator[tuple[str, os.stat_result]]:
    for path in paths:
        with suppress(OSError):  # between a rotation's rename and its new file
            yield path, os.stat(path)  # noqa: PTH116 (twice as fast as through Path)

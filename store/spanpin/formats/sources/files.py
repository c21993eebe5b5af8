"""Files, folders, pipes and standard input, as streams of blocks."""

import os
import select
import stat
from collections.abc import Iterator, Sequence
from io import FileIO
from pathlib import Path

from spanpin.errors import SpanpinError
from spanpin.formats.framing.window import Blocks
from spanpin.formats.limits import CHUNK_BYTES

STDIN = "-"
FIRST_BLOCK_BYTES = CHUNK_BYTES // 4
_STDIN_DESCRIPTOR = 0
_PAUSE_SECONDS = 0.01
_READS_PER_BLOCK = 32


def find_sources(paths: Sequence[str]) -> list[str]:
    """The files that the paths stand for, each once. Hidden files in folders are left out."""
    sources: list[str] = []
    for path in paths:
        try:
            is_folder = path != STDIN and stat.S_ISDIR(Path(path).stat().st_mode)
        except OSError as error:
            raise SpanpinError(f"{path}: {error.strerror}") from None
        if is_folder:
            sources += files_under(path)
        else:
            sources.append(path)
    return list(dict.fromkeys(sources))


def files_under(folder: str, seen: set[tuple[int, int]] | None = None) -> Iterator[str]:
    """The files below a folder, by name. Links are followed, and no folder is entered twice.

    An unreadable folder and a broken link are listed, so that they are reported.
    """
    seen = set() if seen is None else seen
    try:
        status = Path(folder).stat()
        if (status.st_dev, status.st_ino) in seen:
            return
        seen.add((status.st_dev, status.st_ino))
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        try:
            if entry.is_dir():
                yield from files_under(entry.path, seen)
            elif stat.S_ISREG(entry.stat().st_mode):
                yield entry.path
        except OSError:
            yield entry.path


def read_blocks(
    source: str, start: int = 0, end: int | None = None, *, blocking: bool = True
) -> Blocks:
    """Read a source. A file's first block is small, so that the first runs show early.

    A pipe yields None at a pause. Then it waits for more data, unless `blocking` is off.
    """
    with FileIO(_STDIN_DESCRIPTOR if source == STDIN else source, closefd=source != STDIN) as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            yield from _pipe_blocks(file, blocking)
            return
        size = FIRST_BLOCK_BYTES
        file.seek(file.tell() + start)
        while block := file.read(size if end is None else min(size, end - file.tell())):
            yield block
            size = CHUNK_BYTES


def _pipe_blocks(pipe: FileIO, blocking: bool) -> Blocks:
    """Read a pipe. It gives only 64 KB at a time, so reads in quick succession are joined."""
    block, reads = bytearray(), 0
    timeout: float | None = 0
    while True:
        ready, _, _ = select.select([pipe], [], [], timeout)
        if ready:
            if not (part := pipe.read(CHUNK_BYTES)):
                yield bytes(block)
                return
            block += part
            reads += 1
        if block and (not ready or len(block) >= CHUNK_BYTES or reads >= _READS_PER_BLOCK):
            yield bytes(block)
            block, reads = bytearray(), 0
        if ready:
            timeout = _PAUSE_SECONDS
        else:
            yield None
            timeout = None if blocking else 0

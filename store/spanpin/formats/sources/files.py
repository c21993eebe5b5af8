"""Files, folders, pipes and standard input, as streams of blocks."""

import os
import select
import stat
from collections.abc import Iterator, Sequence
from io import FileIO
from pathlib import Path

from spanpin.errors import SpanpinError
from spanpin.formats.limits import CHUNK_BYTES
from spanpin.formats.window import Blocks

STDIN = "-"
FIRST_BLOCK = CHUNK_BYTES // 4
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
        sources += files_under(path) if is_folder else [path]
    return list(dict.fromkeys(sources))


def files_under(folder: str) -> Iterator[str]:
    """A folder that cannot be listed is given as a file, so that reading it reports why."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from files_under(entry.path)
        elif os.path.isfile(entry):  # noqa: PTH113 (unlike the entry's own test, it never raises)
            yield entry.path


def read_blocks(source: str, *, patient: bool = True) -> Blocks:
    """A small block first, so that the first runs show early. A pipe yields None at a pause."""
    with FileIO(0 if source == STDIN else source, closefd=source != STDIN) as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            yield from _pipe_blocks(file, patient)
            return
        size = FIRST_BLOCK
        while block := file.read(size):
            yield block
            size = CHUNK_BYTES


def _pipe_blocks(pipe: FileIO, patient: bool) -> Blocks:
    """A pipe gives 64 KB at a time. Gather what comes without a pause, for a short while."""
    block, reads = bytearray(), 0
    wait: float | None = 0
    while True:
        if ready := select.select([pipe], [], [], wait)[0]:
            if not (part := pipe.read(CHUNK_BYTES)):
                yield bytes(block)
                return
            block += part
            reads += 1
        if block and (not ready or len(block) >= CHUNK_BYTES or reads >= _READS_PER_BLOCK):
            yield bytes(block)
            block, reads = bytearray(), 0
        if not ready:
            yield None
        wait = _PAUSE_SECONDS if ready else None if patient else 0

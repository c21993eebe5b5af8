"""Divide the sources among workers, so that each reads a stretch of about the same size."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from spanpin.formats.framing.conversation_framing import is_conversation
from spanpin.formats.limits import CHUNK_BYTES, MB
from spanpin.formats.repeats import has_span_ids

_LONGEST_LINE_SOUGHT = 16 * MB
_LINES_TRIED = 5


class Part(Struct):
    """What one worker reads of a source."""

    source: str
    start: int = 0
    end: int | None = None
    turn: int = 0
    turns: int = 1
    """A file that cannot be entered in the middle is framed by all workers, who parse in turns."""


def divide(sizes: Mapping[str, int], workers: int) -> list[list[Part]]:
    """Each worker's parts. `sizes` has every source, in order."""
    large = sum(sizes.values()) / workers / 4 if workers > 1 else float("inf")
    whole = {s for s, size in sizes.items() if size > large and not _is_divisible(s, size)}
    shares = [
        [Part(source, turn=turn, turns=workers) for source in sizes if source in whole]
        for turn in range(workers)
    ]
    others = {source: size for source, size in sizes.items() if source not in whole}
    each = sum(others.values()) // workers + 1
    before = 0
    for source, size in others.items():
        worker, start = before // each, 0
        while size > large and (mark := (worker + 1) * each - before) < size:
            if (end := _next_record(source, mark)) and end > start:
                shares[worker].append(Part(source, start, end))
                start = end
            worker += 1
        shares[worker].append(Part(source, start))
        before += size
    return shares


def _is_divisible(source: str, size: int) -> bool:
    """Whether it is plain JSON with one record a line, each of which stands alone."""
    with suppress(OSError), Path(source).open("rb") as file:  # reading will report it
        head = file.read(CHUNK_BYTES)
        if head.startswith(b"{") and has_span_ids(head) and not is_conversation(head):
            return _next_record(source, size // 2) is not None
    return False


def _next_record(source: str, position: int) -> int | None:
    """Where the next record starts. Within a JSON value, `}` is never followed by `{`."""
    with suppress(OSError), Path(source).open("rb", buffering=CHUNK_BYTES) as file:
        file.seek(position)
        for _ in range(_LINES_TRIED):
            line = file.readline(_LONGEST_LINE_SOUGHT)
            if line.endswith((b"}\n", b"}\r\n")) and file.read(1) == b"{":
                return file.tell() - 1
    return None


@lru_cache(maxsize=8)
def lines_before(source: str, start: int) -> int:
    """Only a report on a bad record needs this, so it is not counted in advance."""
    lines = 0
    with suppress(OSError), Path(source).open("rb") as file:
        while block := file.read(min(CHUNK_BYTES, start - file.tell())):
            lines += block.count(b"\n")
    return lines

"""The units of reading: a source is cut into chunks, and a chunk is parsed into batches."""

from typing import Literal

from msgspec import Struct

from spanpin.spans import Skipped, Span

Syntax = Literal["json", "csv", "protobuf", "parquet", "fault"]


class Chunk(Struct, gc=False):
    """Whole records that can be parsed on their own, in any process and any order."""

    syntax: Syntax
    data: bytes = b""
    line: int = 0
    """The line where it starts. 0 in binary files."""
    source: str = ""
    size: int = 0
    """The bytes on disk that it stands for. The sizes of a file's chunks add up to the file's."""
    note: str = ""
    """The reason of a fault, or the header line of a table."""
    whole_file: bool = False
    growing: bool = False
    """It holds a conversation so far. A later chunk may hold it again, with more lines."""
    piece: int = 0
    """Its number, if it is one of the pieces of a large document."""
    earlier: dict[int, int] = {}
    """For each line that earlier chunks of its source had too, how often they had it."""
    part_start: int = 0
    """The offset in the source at which reading began, and from which `line` is counted."""


class Batch(Struct):
    """Parsed spans, and the input that was skipped."""

    spans: list[Span] = []
    skipped: list[Skipped] = []


def fault(reason: str, line: int = 0, source: str = "") -> Chunk:
    """A chunk without data, which reports input that was skipped."""
    return Chunk("fault", line=line, source=source, note=reason)

"""A buffer over a byte stream that may pause, as a pipe or a growing file does.

A stream yields None when it has nothing for now, and every generator built on it passes that
None on. That lets one thread follow many files, each suspended in the middle of a record.
"""

from collections.abc import Generator, Iterable, Iterator

from spanpin.formats.limits import SMALL_FILE_BYTES

Blocks = Iterator[bytes | None]
Waiting = Generator[None, None, bool]
"""A step that yields None while the stream pauses, and returns whether it succeeded."""

SIGNATURE_BYTES = 32
"""The first bytes of a stream, by which its format is recognised."""

_FEW_LINES = 8


class Window:
    """`data` holds what was read from the stream and not yet taken. It starts on `line`."""

    def __init__(self, blocks: Iterable[bytes | None], line: int = 1) -> None:
        self._blocks = iter(blocks)
        self.data = b""
        self.line = line
        self.ended = False

    def more(self, wanted: int = 1) -> Waiting:
        """Add `wanted` bytes, or fewer if the stream pauses. False if it has ended."""
        parts = [self.data] if self.data else []
        added = 0
        for block in self._blocks:
            if block:
                parts.append(block)
                added += len(block)
            elif block is None and not added:
                yield None
            if added >= wanted or (added and block is None):
                break
        else:
            self.ended = True
        self.data = b"".join(parts)
        return added > 0

    def fill(self, size: int) -> Waiting:
        """Hold at least `size` bytes. False if the stream ends first."""
        while len(self.data) < size:
            if not (yield from self.more(size - len(self.data))):
                return False
        return True

    def fill_head(self) -> Waiting:
        """Hold enough to recognise the format, and all of a small file."""
        if not self.data:
            yield from self.more(SMALL_FILE_BYTES)
        return (yield from self.fill(SIGNATURE_BYTES))

    def take(self, size: int) -> bytes:
        taken, self.data = self.data[:size], self.data[size:]
        return taken

    def take_text(self, size: int) -> bytes:
        """Take bytes, and keep count of their lines."""
        taken = self.take(size)
        self.line += count_lines(taken, 0, size)
        return taken

    def rest(self) -> Blocks:
        """What the window holds, and then the rest of the stream."""
        yield self.take(len(self.data))
        yield from self._blocks


def count_lines(text: bytes, start: int, end: int) -> int:
    """Count the newlines in `text[start:end]`."""
    # Jumping from newline to newline is ten times faster than `count` while lines are long.
    for lines in range(_FEW_LINES):
        newline = text.find(b"\n", start, end)
        if newline < 0:
            return lines
        start = newline + 1
    return _FEW_LINES + text.count(b"\n", start, end)

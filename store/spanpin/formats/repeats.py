"""Keep identical chat records apart, though a chat's id is computed from its content.

The second record of a kind gets the number 1 into its id, and so on. So ids do not depend on the
order of a file's lines, and loading it twice changes nothing.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from spanpin.formats.chunks import Chunk
from spanpin.formats.containers.conversation import digest

_SPAN_ID = re.compile(rb"(?i)span_?id|span_data|resource_?spans|run_type|observation_?id")
_HEAD_BYTES = 4096


def has_span_ids(text: bytes) -> bool:
    return _SPAN_ID.search(text, 0, _HEAD_BYTES) is not None


def with_earlier_counts(chunks: Iterable[Chunk | None]) -> Iterator[Chunk | None]:
    """Tell each chunk which of its lines came before, since it is parsed on its own."""
    seen: Counter[int] = Counter()
    for chunk in chunks:
        if chunk and not chunk.piece and not has_span_ids(chunk.data):
            lines = [hash(line.rstrip()) for line in chunk.data.split(b"\n")]
            numbered = enumerate(lines, chunk.line)
            chunk.earlier = {number: seen[line] for number, line in numbered if line in seen}
            seen.update(lines)
        yield chunk


class Repeats:
    """Numbers the chats of one chunk that have neither an id nor a time."""

    def __init__(self, chunk: Chunk) -> None:
        self._chunk = chunk
        self._seen: Counter[str] = Counter()
        self.own_ids: dict[str, str] = {}
        """For a computed trace id, the id of the latest chat that has it."""

    def count(self, trace_id: str, line: int) -> None:
        repeat = self._chunk.earlier.get(line, 0) + self._seen[trace_id]
        self._seen[trace_id] += 1
        if repeat or self._chunk.piece:
            self.own_ids[trace_id] = digest(trace_id, repeat, self._chunk.piece)

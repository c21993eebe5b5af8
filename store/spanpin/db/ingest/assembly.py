"""Hold spans back until their trace seems whole, so that most runs are built only once."""

from itertools import groupby
from operator import attrgetter

from msgspec import Struct

from spanpin.db.rows import RowMaker
from spanpin.formats.limits import MB
from spanpin.spans import Span

_WINDOW_BYTES = 32 * MB
"""No span waits while more input than this is read. That bounds a worker's memory."""

_FEW = 16

_TRACE_ID = attrgetter("trace_id")
_PARENT_ID = attrgetter("parent_id")


class _Held(Struct):
    spans: list[Span]
    first_at: int
    """How much input had been read when its first span came, and when its latest did."""
    last_at: int
    has_root: bool = False


class Assembler:
    """Takes spans in any order, and passes them on by trace."""

    def __init__(self, rows: RowMaker) -> None:
        self._rows = rows
        self._held: dict[str, _Held] = {}
        self._passed_on: set[str] = set()

    def add(self, spans: list[Span], position: int) -> None:
        for trace_id, neighbours in groupby(spans, _TRACE_ID):
            if (held := self._held.get(trace_id)) is None:
                held = self._held[trace_id] = _Held([], position, position)
            new = list(neighbours)
            held.spans += new
            held.last_at = position
            held.has_root = held.has_root or not all(map(_PARENT_ID, new))

    def pass_on_due(self, since: int, position: int) -> None:
        """Pass on the traces that seem whole, and those that have waited too long.

        Most exporters write the root last. Where it comes earlier, a trace seems whole if it got no
        span between the two positions.
        """
        due: list[str] = []
        still_open: list[str] = []
        # A stale run among few is a long one. Holding more of it would only take fresh memory.
        has_few = len(self._held) < _FEW
        for trace_id, held in self._held.items():
            if held.has_root and (not held.spans[-1].parent_id or held.last_at <= since):
                due.append(trace_id)
            elif has_few and trace_id in self._passed_on and len(held.spans) >= _FEW:
                still_open.append(trace_id)
            elif position - held.first_at > _WINDOW_BYTES:
                is_open = position - held.last_at < _WINDOW_BYTES // 2
                (still_open if is_open else due).append(trace_id)
        self._passed_on.update(still_open)
        self._pass_on(due + still_open)
        if not self._passed_on:  # the list should appear at once, even with runs in part
            self.pass_on_all()

    def pass_on_all(self) -> None:
        self._pass_on(list(self._held))

    def _pass_on(self, trace_ids: list[str]) -> None:
        for trace_id in trace_ids:
            if trace_id in self._passed_on:  # building a part would be wasted
                self._rows.set_aside(self._held.pop(trace_id).spans)
        self._rows.add(self._held.pop(one).spans for one in trace_ids if one in self._held)
        self._passed_on.update(trace_ids)

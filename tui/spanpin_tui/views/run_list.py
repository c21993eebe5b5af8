"""The columns of the run list."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from spanpin import units
from spanpin.db.listing import ListRow, RunSummary
from spanpin.runs.ids import short_id
from spanpin_tui.views import labels
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    WARN,
    Line,
    Piece,
    fit,
    joined,
    sensitive,
    styled,
    width_of,
)

_MAX_COLUMN_WIDTH = 24
_TOOLS_SHOWN = 8


class Column(NamedTuple):
    name: str
    title: str
    cell: Callable[[RunSummary], Line]
    right: bool = False
    min_screen_width: int = 0


def _request(run: RunSummary) -> Line:
    """The customer's first words, else the use case, else the tools that were called."""
    if run.first_words:
        return sensitive(run.first_words)
    return styled(run.use_case or " → ".join(run.tool_calls[:_TOOLS_SHOWN]), FAINT)


def _time(pattern: str) -> Callable[[RunSummary], Line]:
    return lambda run: styled(units.moment(run.start_ns, pattern), FAINT)


def _id(run: RunSummary) -> Line:
    is_conversation = isinstance(run, ListRow) and run.runs > 1
    return styled(short_id(run.conversation if is_conversation else run.run_id))


def _turns(run: RunSummary) -> Line:
    return styled(str(run.turns)) if isinstance(run, ListRow) else []


def _signal_count(run: RunSummary) -> Line:
    return styled(str(len(run.signals) or ""), WARN) if isinstance(run, ListRow) else []


def _signals(run: RunSummary) -> Line:
    if not isinstance(run, ListRow):
        return []
    return joined([labels.verdict(run.label), labels.signal_names(run.signals)], " ")


_REQUEST = Column("request", "REQUEST", _request)
_AGENT = Column("agent", "AGENT", lambda run: styled(run.agent), min_screen_width=110)
_STATUS = Column("status", "STATUS", lambda run: labels.status(run.status))
_FIGURES = (
    Column("errors", "ERR", lambda run: styled(str(run.errors or ""), BAD), right=True),
    Column("retries", "↻", lambda run: styled(str(run.retries or ""), WARN), right=True),
    Column("latency", "LATENCY", lambda run: styled(units.duration(run.duration_ms)), right=True),
    Column("tokens", "TOKENS", lambda run: styled(run.totals.tokens_text), True, 96),
)
_COST = Column("cost", "COST", lambda run: styled(run.totals.cost_text), right=True)
_NAMES_SIGNALS_FROM_WIDTH = 130

ListKind = Literal["printed runs", "runs", "conversations"]


def _columns_of(kind: ListKind, width: int) -> list[Column]:
    signals = Column("signals", "⚑", _signal_count, right=True)
    if width >= _NAMES_SIGNALS_FROM_WIDTH:
        signals = Column("signals", "SIGNALS", _signals)
    if kind == "conversations":
        figures = [column._replace(min_screen_width=150) for column in _FIGURES]
        turns = Column("turns", "TURNS", _turns, right=True)
        return [
            Column("run", "ID", _id),
            _AGENT,
            _REQUEST,
            turns,
            signals,
            _STATUS,
            *figures,
            _COST,
        ]
    flags = [signals] if kind == "runs" else []
    return [Column("run", "RUN", _id), _AGENT, _REQUEST, *flags, _STATUS, *_FIGURES, _COST]


class RunColumns:
    """Columns that grow to fit the runs passed to `widen_for`. The request takes the rest."""

    def __init__(self, width: int, order: str = "", kind: ListKind = "printed runs") -> None:
        self.width, self.kind = width, kind
        pattern = "%Y-%m-%d %H:%M:%S" if width >= 140 else "%m-%d %H:%M"
        shown = (
            column
            for column in _columns_of(kind, width)
            if width >= column.min_screen_width or column.name == order
        )
        self._columns = [Column("time", "TIME (UTC)", _time(pattern)), *shown]
        self._widths = [len(column.title) for column in self._columns]
        for index, column in enumerate(self._columns):
            if column.name == order:
                self._widths[index] += 1  # for the arrow
        self._gap = Piece("  " if width >= 120 else " ")
        self._latest: tuple[RunSummary | None, list[Line]] = None, []

    def _cells(self, run: RunSummary) -> list[Line]:
        """A row is measured and then drawn, so its cells are kept until the next."""
        if run is not self._latest[0]:
            self._latest = run, [column.cell(run) for column in self._columns]
        return self._latest[1]

    def widen_for(self, runs: Iterable[RunSummary]) -> bool:
        """Make the columns wide enough for these runs, and return whether any changed."""
        before = list(self._widths)
        request = self._columns.index(_REQUEST)
        for run in runs:
            for index, cell in enumerate(self._cells(run)):
                if index != request:
                    needed = min(width_of(cell), _MAX_COLUMN_WIDTH)
                    self._widths[index] = max(self._widths[index], needed)
        fixed = sum(self._widths) - self._widths[request] + len(self._gap.text) * (len(before) - 1)
        self._widths[request] = max(self.width - fixed, 0)
        return before != self._widths

    def header(self, order: str = "", *, descending: bool = True) -> Line:
        arrow = "↓" if descending else "↑"
        return self._line(
            styled(column.title + arrow, BOLD)
            if column.name == order
            else styled(column.title, FAINT)
            for column in self._columns
        )

    def row(self, run: RunSummary) -> Line:
        return self._line(self._cells(run))

    def _line(self, cells: Iterable[Line]) -> Line:
        line: Line = []
        for cell, column, width in zip(cells, self._columns, self._widths, strict=True):
            line += [*fit(cell, width, right=column.right), self._gap]
        return line[:-1]

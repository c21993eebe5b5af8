"""The result of the user's SQL."""

from decimal import Decimal

import msgspec

from spanpin import units
from spanpin.db.analysis.console import QueryResult
from spanpin_tui.views.styled import FAINT, Line, ReportLine, sensitive, styled, table


def as_plain(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): as_plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain(inner) for inner in value]
    return float(value) if isinstance(value, Decimal) else msgspec.to_builtins(value, enc_hook=str)


def answer(found: QueryResult, width: int, first_column: int = 0) -> list[ReportLine]:
    """A row leads to its run if it has a `trace_id` or a `run_id`."""
    numeric = [
        any(type(row[place]) in (int, float) for row in found.rows[:20])
        for place in range(len(found.columns))
    ]
    header = [">" * right + name for name, right in zip(found.columns, numeric, strict=True)]
    ids = [place for place, name in enumerate(found.columns) if name in ("trace_id", "run_id")]
    rows = [([*map(_cell, row[first_column:])], row[ids[0]] if ids else None) for row in found.rows]
    count = ("the first " if found.is_cut else "") + units.counted(len(rows), "row")
    return [*table(header[first_column:], rows, width), ReportLine(styled(count, FAINT))]


def _cell(value: object) -> Line:
    if value is None:
        return styled("NULL", FAINT)
    plain = round(value, 8) if isinstance(value, float) else as_plain(value)
    return sensitive(plain if isinstance(plain, str) else msgspec.json.encode(plain).decode())

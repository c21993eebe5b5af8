"""The result of the user's SQL."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

import msgspec

from spanpin import units
from spanpin.db.analysis.console import QueryResult
from spanpin_tui.views.styled import (
    BLANK,
    BOLD,
    FAINT,
    Line,
    ReportLine,
    entries,
    paragraph,
    sensitive,
    styled,
    table,
)

_SAMPLED_ROWS = 20


def as_plain(value: object) -> object:
    """Convert a value from DuckDB to the types that JSON has."""
    if isinstance(value, dict):
        return {str(key): as_plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain(inner) for inner in value]
    return float(value) if isinstance(value, Decimal) else msgspec.to_builtins(value, enc_hook=str)


def view_list(views: Mapping[str, Sequence[str]], width: int) -> list[ReportLine]:
    """The views that can be queried, each with its columns."""
    report = []
    for name, columns in views.items():
        report.append(ReportLine(styled(f" {name}", BOLD)))
        report += entries(paragraph(", ".join(columns), width, FAINT, indent=3, is_ours=True))
        report.append(BLANK)
    return report


def result_table(result: QueryResult, width: int, first_column: int = 0) -> list[ReportLine]:
    """A row's target is its run, if the result has a `trace_id` or a `run_id` column."""
    header = []
    for column, name in enumerate(result.columns):
        is_numeric = any(type(row[column]) in (int, float) for row in result.rows[:_SAMPLED_ROWS])
        header.append(f">{name}" if is_numeric else name)
    ids = [column for column, name in enumerate(result.columns) if name in ("trace_id", "run_id")]
    rows = []
    for row in result.rows:
        cells = [_cell(value) for value in row[first_column:]]
        rows.append((cells, row[ids[0]] if ids else None))
    count = units.counted(len(rows), "row")
    if result.is_cut:
        count = f"the first {count}"
    return [*table(header[first_column:], rows, width), ReportLine(styled(count, FAINT))]


def _cell(value: object) -> Line:
    if value is None:
        return styled("NULL", FAINT)
    plain = round(value, 8) if isinstance(value, float) else as_plain(value)
    return sensitive(plain if isinstance(plain, str) else msgspec.json.encode(plain).decode())

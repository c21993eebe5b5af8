"""A table that gives up its lesser columns before it cuts a name."""

from collections.abc import Sequence

from spanpin_tui.views.styled import Cell, ReportLine, styled, table, width_of

_GAP = 2


def fitted_table(
    columns: dict[str, Sequence[Cell]], targets: Sequence[object], width: int, *lesser: str
) -> list[ReportLine]:
    """`lesser` are the titles of the columns to drop, in that order. Empty columns always go."""
    widths = {}
    for title, cells in columns.items():
        lines = (styled(cell) if isinstance(cell, str) else cell for cell in cells)
        if widest := max(map(width_of, lines), default=0):
            widths[title] = max(widest, len(title.lstrip(">"))) + _GAP
    for title in lesser:
        if sum(widths.values()) - _GAP > width:
            widths.pop(title, None)
    rows = zip(*(columns[title] for title in widths), strict=True)
    return table(list(widths), list(zip(rows, targets, strict=True)), width)

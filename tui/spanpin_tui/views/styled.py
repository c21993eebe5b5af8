"""Lines of styled text. There is no markup, so text from a trace can only ever be text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size

from spanpin.text import one_line, visible, without_blobs

# The terminal's own sixteen colours, which suit its background whether that is light or dark.
BAD = "red"
WARN = "yellow"
GOOD = "green"
NOTE = "cyan"
KEY = "bold cyan"
FAINT = "dim"
BOLD = "bold"

_MASKED = re.compile(r"(?<=\S) |\S")
_ONE_CELL_EACH = re.compile("[ -~\xa1-\xac\xae-\u024f–—“”•…←→↑↻─-╿▸▾◆⚑✓✗€]*")
_BLOCK_LENGTH = 20_000
_MIN_COLUMN = 8
_COLUMN_GAP = "  "
_MIN_LEFT_WIDTH = 16


class Piece(NamedTuple):
    """A stretch of text in one style."""

    text: str
    style: str = ""
    is_sensitive: bool = False
    """It came from a customer or could identify one, so private mode masks it."""


Line = list[Piece]


class ReportLine(NamedTuple):
    """A line of a report, and what Enter opens there."""

    line: Line
    target: object = None


BLANK = ReportLine([])

Cell = Line | str
TableRow = tuple[Sequence[Cell], object]
"""The cells of a row, and its target."""


def styled(text: str, style: str = "") -> Line:
    """Text on one line, with its control characters made visible."""
    if not text.isprintable():
        text = visible(re.sub(r"[\n\t]", " ", text))
    return [Piece(text, style)]


def sensitive(text: str, style: str = "", limit: int = 300) -> Line:
    """Text from a trace, cut to one line. Private mode masks it."""
    return [Piece(one_line(text, limit), style, True)]


def joined(lines: Iterable[Line], separator: str = " · ") -> Line:
    """Join the lines that are not empty into one."""
    parts = [line for line in lines if width_of(line)]
    return [piece for line in parts for piece in (Piece(separator, FAINT), *line)][1:]


def width_of(line: Line) -> int:
    width = 0
    for text, _, _ in line:  # this runs for every cell of every row
        width += len(text) if text.isascii() else _cells(text)
    return width


def _cells(text: str) -> int:
    """Rich looks at each character in Python, which most text does not need."""
    return len(text) if _ONE_CELL_EACH.fullmatch(text) else cell_len(text)


def text_of(line: Line) -> str:
    return "".join(piece.text for piece in line)


def masked(line: Line) -> Line:
    return [
        Piece(_MASKED.sub(lambda match: "•" * cell_len(match[0]), piece.text), FAINT)
        if piece.is_sensitive
        else piece
        for piece in line
    ]


def fit(line: Line, width: int, *, right: bool = False) -> Line:
    """Pad the line to the width, or cut it with an ellipsis."""
    if (spare := width - width_of(line)) >= 0:
        return [Piece(" " * spare), *line] if right else [*line, Piece(" " * spare)]
    if width <= 0:
        return []
    cut: Line = []
    available = width - 1
    for piece in line:
        if (size := _cells(piece.text)) > available:
            return [*cut, piece._replace(text=_start_of(piece.text, available) + "…")]
        cut.append(piece)
        available -= size
    return cut


def _start_of(text: str, cells: int) -> str:
    """Rich cuts by graphemes, which is slow, and needed only where a character is not one cell."""
    start = text[: cells + 1]
    return start[:cells] if _ONE_CELL_EACH.fullmatch(start) else set_cell_size(text, cells)


def justified(left: Line, right: Line, width: int) -> Line:
    """One line with `left` at its start and `right` at its end."""
    right = fit(right, min(width_of(right), max(width - _MIN_LEFT_WIDTH, 0)))
    return fit(left, width - width_of(right) - 1) + styled(" ") + right


def wrapped(text: str, width: int, *, hanging: bool = True) -> Iterator[str]:
    """Wrap text to a width in terminal cells. With `hanging`, wrapped lines keep their indent.

    Unlike textwrap it is lazy, since a prompt can be megabytes long.
    """
    max_indent = width // 2 if hanging else 0
    for match in re.finditer(r"(?m)^.*$", text):
        rest = visible(match[0].removesuffix("\r")).expandtabs(4)
        indent = " " * min(len(rest) - len(rest.lstrip(" ")), max_indent)
        start, margin = 0, ""
        while True:
            available = max(width - len(margin), 2)
            part = rest[start : start + available]
            if not part.isascii() and _cells(part) > available:
                part = chop_cells(part, available)[0]
            if start + len(part) >= len(rest):
                yield margin + part
                break
            if (space := part.rfind(" ")) > available // 2:
                part = part[: space + 1]
            yield margin + part
            start, margin = start + len(part), indent


def paragraph(
    text: str, width: int, style: str = "", *, indent: int = 0, is_ours: bool = False
) -> Iterator[Line]:
    """A message may quote a trace, so private mode masks it unless it is wholly our own words."""
    parts = wrapped(text, width - indent)
    return ([Piece(" " * indent + part, style, not is_ours)] for part in parts)


def sensitive_lines(text: str, width: int, style: str = "", *, indent: int = 2) -> Iterator[Line]:
    """Text from a trace, wrapped to as many lines as it needs. Private mode masks it."""
    margin = Piece(" " * indent)
    for block in _blocks(text):
        for part in wrapped(without_blobs(block), width - indent):
            yield [margin, Piece(part, style, True)]


def _blocks(text: str) -> Iterator[str]:
    """A long text in pieces, so that its first lines cost no scan of it all.

    They end at a line break, or within a line that goes on and on, at a space.
    """
    start = 0
    while True:
        target = start + _BLOCK_LENGTH
        if (end := text.find("\n", target, target + _BLOCK_LENGTH)) < 0:
            end = text.find(" ", target + _BLOCK_LENGTH)
        if end < 0:
            yield text[start:]
            return
        yield text[start:end]
        start = end + 1


def with_bullet(bullet: Line, lines: Iterable[Line]) -> Iterator[Line]:
    """Put the bullet in place of the first line's margin. The lines are from `sensitive_lines`."""
    for number, line in enumerate(lines):
        yield bullet + line[1:] if number == 0 else line


def word_wrapped(line: Line, width: int) -> list[Line]:
    """Wrap a line at its spaces, and keep the styles of its pieces."""
    lines: list[Line] = [[]]
    for piece in line:
        for word in re.findall(r"\s*\S+|\s+", piece.text):
            if lines[-1] and width_of(lines[-1]) + cell_len(word) > width:
                lines.append([])
            lines[-1].append(piece._replace(text=word if lines[-1] else word.lstrip()))
    return lines


def entries(lines: Iterable[Line], target: object = None) -> list[ReportLine]:
    """Turn lines into report lines that share a target."""
    return [ReportLine(line, target) for line in lines]


def heading(text: str) -> list[ReportLine]:
    return [BLANK, ReportLine(styled(text, BOLD))]


def table(header: Sequence[str], rows: Sequence[TableRow], width: int) -> list[ReportLine]:
    """Lay out a table. A title that starts with `>` aligns its column to the right."""
    titles = [styled(title.lstrip(">"), FAINT) for title in header]
    aligned_right = [title.startswith(">") for title in header]
    cells = [[styled(cell) if isinstance(cell, str) else cell for cell in row] for row, _ in rows]
    widths = [max(map(width_of, column)) for column in zip(titles, *cells, strict=True)]
    text_columns = [column for column, right in enumerate(aligned_right) if not right]
    _shrink(widths, text_columns, width - len(_COLUMN_GAP) * (len(widths) - 1))

    def line(row: Sequence[Line]) -> Line:
        columns = zip(row, widths, aligned_right, strict=True)
        return joined((fit(cell, size, right=right) for cell, size, right in columns), _COLUMN_GAP)

    body = [ReportLine(line(row), target) for row, (_, target) in zip(cells, rows, strict=True)]
    return [ReportLine(line(titles)), *body] if any(header) else body


def _shrink(widths: list[int], columns: list[int], total: int) -> None:
    """Narrow these columns, the widest first, until all widths fit into the total."""
    while columns and (excess := sum(widths) - total) > 0:
        widest = max(columns, key=lambda column: widths[column])
        spare = widths[widest] - _MIN_COLUMN
        if spare <= 0:
            break
        widths[widest] -= min(excess, max(1, spare // 4))

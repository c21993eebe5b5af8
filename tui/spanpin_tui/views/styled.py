"""Lines of styled text. There is no markup, so text from a trace can only ever be text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size

from spanpin.text import one_line, visible, without_blobs

# The terminal's own sixteen colours, which suit its background whether that is light or dark.
BAD, WARN, GOOD, NOTE, KEY, FAINT, BOLD = (
    "red",
    "yellow",
    "green",
    "cyan",
    "bold cyan",
    "dim",
    "bold",
)

_MASKED = re.compile(r"(?<=\S) |\S")
_MIN_COLUMN = 8


class Piece(NamedTuple):
    text: str
    style: str = ""
    secret: bool = False
    """It came from a customer or could identify one, so private mode masks it."""


Line = list[Piece]


class ReportLine(NamedTuple):
    """A line of a report, and what Enter opens there."""

    line: Line
    target: object = None


BLANK = ReportLine([])


def styled(text: str, style: str = "") -> Line:
    return [Piece(text if text.isprintable() else visible(re.sub(r"[\n\t]", " ", text)), style)]


def sensitive(text: str, style: str = "", limit: int = 300) -> Line:
    """The start of something that private mode masks."""
    return [Piece(one_line(text, limit), style, True)]


def joined(lines: Iterable[Line], separator: str = " · ") -> Line:
    parts = [line for line in lines if width_of(line)]
    return [piece for line in parts for piece in (Piece(separator, FAINT), *line)][1:]


def width_of(line: Line) -> int:
    return sum(cell_len(piece.text) for piece in line)


def text_of(line: Line) -> str:
    return "".join(piece.text for piece in line)


def masked(line: Line) -> Line:
    return [
        Piece(_MASKED.sub(lambda match: "•" * cell_len(match[0]), piece.text), FAINT)
        if piece.secret
        else piece
        for piece in line
    ]


def fit(line: Line, width: int, *, right: bool = False) -> Line:
    """Exactly this wide: padded, or cut with an ellipsis."""
    if (spare := width - width_of(line)) >= 0:
        return [Piece(" " * spare), *line] if right else [*line, Piece(" " * spare)]
    cut: Line = []
    room = width - 1
    for piece in line if width > 0 else ():
        if (size := cell_len(piece.text)) > room:
            return [*cut, piece._replace(text=set_cell_size(piece.text, room) + "…")]
        cut.append(piece)
        room -= size
    return cut


def justified(left: Line, right: Line, width: int) -> Line:
    right = fit(right, min(width_of(right), max(width - 16, 0)))
    return fit(left, width - width_of(right) - 1) + styled(" ") + right


def wrapped(text: str, width: int, *, hanging: bool = True) -> Iterator[str]:
    """Lazy and linear, since a prompt can be megabytes long."""
    for paragraph in re.finditer(r"(?m)^.*$", text):
        rest = visible(paragraph[0].removesuffix("\r")).expandtabs(4)
        indent = " " * min(len(rest) - len(rest.lstrip(" ")), width // 2 * hanging)
        start, margin = 0, ""
        while True:
            room = max(width - len(margin), 2)
            part = rest[start : start + room]
            if not part.isascii() and cell_len(part) > room:
                part = chop_cells(part, room)[0]
            if start + len(part) >= len(rest):
                yield margin + part
                break
            if (space := part.rfind(" ")) > room // 2:
                part = part[: space + 1]
            yield margin + part
            start, margin = start + len(part), indent


def paragraph(text: str, width: int, style: str = "", *, indent: int = 0) -> Iterator[Line]:
    return ([Piece(" " * indent + part, style)] for part in wrapped(text, width - indent))


def sensitive_lines(text: str, width: int, style: str = "", *, indent: int = 2) -> Iterator[Line]:
    """Text from a trace, at any length."""
    margin = Piece(" " * indent)
    parts = wrapped(without_blobs(text), width - indent)
    return ([margin, Piece(part, style, True)] for part in parts)


def word_wrapped(line: Line, width: int) -> list[Line]:
    """A sentence of styled pieces, broken at its spaces."""
    lines: list[Line] = [[]]
    for piece in line:
        for word in re.findall(r"\s*\S+|\s+", piece.text):
            if lines[-1] and width_of(lines[-1]) + cell_len(word) > width:
                lines.append([])
            lines[-1].append(piece._replace(text=word if lines[-1] else word.lstrip()))
    return lines


def entries(lines: Iterable[Line], target: object = None) -> list[ReportLine]:
    return [ReportLine(line, target) for line in lines]


def heading(text: str) -> list[ReportLine]:
    return [BLANK, ReportLine(styled(text, BOLD))]


def table(
    header: Sequence[str], rows: Sequence[tuple[Sequence[Line | str], object]], width: int
) -> list[ReportLine]:
    """Rows are cells with a target. A title that starts with `>` aligns its column right."""
    titles = [styled(title.lstrip(">"), FAINT) for title in header]
    cells = [[styled(cell) if isinstance(cell, str) else cell for cell in row] for row, _ in rows]
    widths = [max(map(width_of, column)) for column in zip(titles, *cells, strict=True)]
    texts = [column for column, title in enumerate(header) if not title.startswith(">")]
    while texts and (over := sum(widths) + 2 * (len(widths) - 1) - width) > 0:
        widest = max(texts, key=lambda column: widths[column])
        if widths[widest] <= _MIN_COLUMN:
            break
        widths[widest] -= min(over, max(1, (widths[widest] - _MIN_COLUMN) // 4))

    def line(row: Sequence[Line]) -> Line:
        columns = zip(row, header, widths, strict=True)
        return joined(
            (fit(cell, size, right=title[:1] == ">") for cell, title, size in columns), "  "
        )

    body = [ReportLine(line(row), target) for row, (_, target) in zip(cells, rows, strict=True)]
    return [ReportLine(line(titles)), *body] if any(header) else body

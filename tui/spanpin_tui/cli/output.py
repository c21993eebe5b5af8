"""What commands print: results to stdout, the rest to stderr, and trace text always as text."""

from collections.abc import Iterable, Sequence

import click
import msgspec
from rich.cells import cell_len

from spanpin.text import one_line, visible


def say(text: str = "") -> None:
    click.echo(visible(text))


def warn(text: str) -> None:
    click.echo(visible(text), err=True)


def say_json(values: Iterable[object]) -> None:
    """One JSON value a line."""
    lines = msgspec.json.Encoder().encode_lines(values)
    click.echo(lines, nl=False)


def say_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Aligned columns. A title that starts with `>` aligns its column to the right."""
    lines = [[title.lstrip(">") for title in header], *([*map(one_line, row)] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(cell: str, title: str, width: int) -> str:
        gap = " " * (width - cell_len(cell))
        return gap + cell if title.startswith(">") else cell + gap

    say("\n".join("  ".join(map(padded, line, header, widths)).rstrip() for line in lines))

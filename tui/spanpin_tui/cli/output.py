"""Printing for the commands: results to stdout, the rest to stderr, control codes escaped."""

import os
import shutil
import sys
from collections.abc import Iterable

import click
import msgspec

from spanpin.text import visible
from spanpin_tui.views.glyphs import as_ascii, needs_ascii
from spanpin_tui.views.styled import Line, ReportLine, text_of

_PIPE_WIDTH = 160


def _encodable(text: str) -> str:
    return as_ascii(text) if sys.stdout.isatty() and needs_ascii() else text


def echo(text: str = "") -> None:
    click.echo(_encodable(visible(text)))


def warn(text: str) -> None:
    click.echo(_encodable(visible(text)), err=True)


def echo_json(values: Iterable[object]) -> None:
    """One JSON value a line. Characters that a terminal would act on are escaped."""
    lines = msgspec.json.Encoder().encode_lines(values).decode()
    click.echo(visible(lines, escape=lambda code: f"\\u{code:04x}").encode(), nl=False)


def output_width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH


def echo_lines(lines: Iterable[Line]) -> None:
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        from rich.style import Style

        texts = (
            "".join(Style.parse(style).render(text) for text, style, _ in line) for line in lines
        )
    else:
        texts = (text_of(line).rstrip() for line in lines)
    click.echo(_encodable("\n".join(texts)))


def echo_report(report: Iterable[ReportLine]) -> None:
    echo_lines(entry.line for entry in report)

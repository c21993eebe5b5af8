"""Markdown as it will be copied or written, with its structure picked out."""

import re

from spanpin_tui.views.styled import BOLD, FAINT, WARN, Line, Piece, ReportLine, entries, wrapped

_MAX_WIDTH = 140
_PARTS = re.compile(r"(?<!\\)(\*\*|\bTODO$)")


def markdown_source(text: str, width: int) -> list[ReportLine]:
    return entries(line for source in text.splitlines() for line in _lines(source, width))


def _lines(source: str, width: int) -> list[Line]:
    """A wrapped item of a list stays clear of its bullet."""
    content = source.lstrip(" ").removeprefix("- ")
    bullet = source[: len(source) - len(content)]
    is_bold = source.startswith("#")
    lines: list[Line] = []
    for part in wrapped(content, min(width - 1, _MAX_WIDTH) - len(bullet)):
        line = [Piece(" " * len(bullet) if lines else bullet, FAINT)]
        for piece in _PARTS.split(part):
            is_bold ^= piece == "**"
            style = {"**": FAINT, "TODO": WARN}.get(piece, BOLD if is_bold else "")
            line.append(Piece(piece, style, is_sensitive=True))
        lines.append(line)
    return lines

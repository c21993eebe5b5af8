"""Values from a trace as lines: JSON is laid out for the width and highlighted."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from spanpin.values import as_text, decoded
from spanpin_tui.views.styled import NOTE, Line, Piece, sensitive_lines

_MAX_DEPTH = 12
_LITERAL = "green"
_TOKEN = re.compile(
    r'"(?:[^"\\]|\\.)*+(?:(?P<key>":)|"|(?P<unclosed>\\?$))'
    r"|(?P<literal>-?\d[\d.eE+-]*|true|false|null)"
)


def formatted(value: Any, width: int, indent: int = 2, *, packed: bool = False) -> Iterator[Line]:
    """Pretty-print JSON, including JSON nested in its strings. Other text is shown as it is.

    `packed` JSON runs on like prose, so that a few lines show much of it.
    """
    data = _deeply_decoded(value)
    if not isinstance(data, dict | list):
        yield from sensitive_lines(as_text(data), width, indent=indent)
        return
    for text in [_compact(data)] if packed else _laid_out(data, width - indent):
        carried = ""
        for margin, piece in sensitive_lines(text, width, indent=indent):
            line, carried = _highlighted(piece.text, carried)
            yield [margin, *line]


def _deeply_decoded(value: Any, depth: int = 0) -> Any:
    value = decoded(value)
    if isinstance(value, dict) and depth < _MAX_DEPTH:
        return {key: _deeply_decoded(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list) and depth < _MAX_DEPTH:
        return [_deeply_decoded(inner, depth + 1) for inner in value]
    return value


def _laid_out(
    value: Any, width: int, depth: int = 0, key: str = "", comma: str = ""
) -> Iterator[str]:
    """Whatever fits on one line gets one line."""
    margin = "  " * depth
    line = f"{margin}{key}{_compact(value)}{comma}"
    if len(line) <= width or depth == _MAX_DEPTH or not _is_worth_opening(value):
        yield line
        return
    if isinstance(value, dict):
        opening, closing = "{}"
        items = ((f"{_compact(str(name))}: ", inner) for name, inner in value.items())
    else:
        opening, closing = "[]"
        items = (("", inner) for inner in value)
    yield f"{margin}{key}{opening}"
    for number, (label, inner) in enumerate(items, 1):
        yield from _laid_out(inner, width, depth + 1, label, "," if number < len(value) else "")
    yield f"{margin}{closing}{comma}"


def _is_worth_opening(value: Any) -> bool:
    if isinstance(value, list):  # a vector would take a thousand lines
        return not all(isinstance(item, int | float) for item in value)
    return isinstance(value, dict)


def _compact(value: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()


def _highlighted(text: str, carried: str) -> tuple[Line, str]:
    """`carried` reopens a string that the line before left unclosed. Also gives the next one."""
    text, start, carried = carried + text, len(carried), ""
    line = []
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "unclosed":
            carried = '"' + token["unclosed"]
        elif token.lastgroup:
            style, begin = NOTE if token.lastgroup == "key" else _LITERAL, max(token.start(), start)
            line.append(Piece(text[start:begin], "", True))
            line.append(Piece(text[begin : token.end()], style, True))
            start = token.end()
    return [*line, Piece(text[start:], "", True)], carried

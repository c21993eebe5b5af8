"""Read through escapes, and write a replacement back in the form that the original had.

Nested JSON, reprs and URLs are not parsed and dumped again. Only their escapes are decoded, so
that truncated ones work too and every byte outside a finding stays as it was.
"""

import html
import re
import unicodedata
from bisect import bisect_left
from urllib.parse import quote, unquote

_ESCAPES = r"""
    (?P<verbatim>:\\++(?:Users|Benutzer)\\++)
  | (?P<code>\\++u[dD][89abAB]\w\w\\++u[dD][c-fC-F]\w\w|\\++u[0-9a-fA-F]{4}|\\++U000[0-9a-fA-F]{5})
  | (?P<bytes>\\++x[cC][2-9a-fA-F]\\++x[89abAB][0-9a-fA-F])
  | (?P<byte>\\++x[0-9a-fA-F]{2})
  | (?P<short>\\++(?:[nrt]|[^\w\\]%s))
  | (?P<backslashes>\\++)
  | (?P<percent>%%(?:25){0,2}(?:[0-7][0-9a-fA-F]|[cdCD]\w(?:%%(?:25){0,2}[89abAB]\w)
                              |[eE]\w(?:%%(?:25){0,2}[89abAB]\w){2}))
  | (?P<entity>&(?:\#\d{2,5}|\#x[0-9a-fA-F]{2,4}|[A-Za-z]{2,8});)
  | (?P<combined>[A-Za-z][\u0300-\u036f]{1,3})
  | (?P<invisible>[\u00ad\u200b-\u200d\u2060\ufeff])
"""
_IN_TEXT = re.compile(_ESCAPES % "", re.VERBOSE)
_IN_PATTERN = re.compile(_ESCAPES % "|[bBsSdDwWAZ]", re.VERBOSE)
_MAY_ESCAPE = re.compile(r"[\\%&\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff]")
_MAX_LAYERS = 3
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


def _decoded(kind: str | None, escape: str) -> str:
    """The character that an escape stands for, or the escape itself if it is invalid."""
    try:
        match kind:
            case "code" | "byte":
                units = "".join(chr(int(unit[1:], 16)) for unit in escape.split("\\") if unit)
                return units.encode("utf-16", "surrogatepass").decode("utf-16")
            case "bytes":
                return bytes.fromhex(re.sub(r"\\+x", "", escape)).decode()
            case "short":
                last = escape[-1]
                # Any other letter is a class in a regular expression, which separates words.
                return _CONTROLS.get(last, " ") if last.isalpha() else last
            case "percent":
                return unquote(re.sub("%(?:25)+(?=..)", "%", escape), errors="strict")
            case "entity":
                return html.unescape(escape)
            case "combined":
                return unicodedata.normalize("NFC", escape)[0]
            case "invisible":
                return ""
    except ValueError:
        pass
    return escape


class Unescaped:
    """A text with its escapes decoded. It maps offsets in `text` back to offsets in `raw`."""

    def __init__(self, raw: str, *, is_pattern: bool = False) -> None:
        self.raw = self.text = raw
        self._layers: list[_Layer] = []
        while len(self._layers) < _MAX_LAYERS and _MAY_ESCAPE.search(self.text):
            layer = _Layer(self.text, _IN_PATTERN if is_pattern else _IN_TEXT)
            if layer.text == self.text:
                break
            self._layers.insert(0, layer)
            self.text = layer.text

    def raw_offset(self, offset: int) -> int:
        for layer in self._layers:
            offset = layer.raw_offset(offset)
        return offset

    def raw_width(self, offset: int) -> int:
        """How many characters the one at `offset` is written with."""
        return self.raw_offset(offset + 1) - self.raw_offset(offset)

    def escaped_like(self, start: int, end: int, replacement: str) -> str:
        """`replacement`, escaped as `text[start:end]` was."""
        for layer in self._layers:
            replacement = layer.escaped_like(start, end, replacement)
            start, end = layer.raw_offset(start), layer.raw_offset(end)
        return replacement


class _Layer:
    """One pass of decoding. JSON inside a URL takes two."""

    def __init__(self, raw: str, escapes: re.Pattern[str]) -> None:
        self._raw = raw
        self._positions: list[int] = []
        self._shifts = [0]  # by how much the raw text is ahead after each escape
        self.text = escapes.sub(self._decode, raw)

    def _decode(self, match: re.Match[str]) -> str:
        character = _decoded(match.lastgroup, match[0])
        if len(character) > 1 or character == match[0]:
            return match[0]
        position = match.start() - self._shifts[-1]
        if not character:  # an invisible character belongs to the one before it
            position -= 1
        self._positions.append(position)
        self._shifts.append(self._shifts[-1] + len(match[0]) - len(character))
        return character

    def raw_offset(self, offset: int) -> int:
        return offset + self._shifts[bisect_left(self._positions, offset)]

    def escaped_like(self, start: int, end: int, replacement: str) -> str:
        first, last = bisect_left(self._positions, start), bisect_left(self._positions, end)
        positions = self._positions[first:last]
        if not positions:
            return replacement
        written = {
            self.text[at]: self._raw[self.raw_offset(at) : self.raw_offset(at + 1)]
            for at in positions
        }
        example = next((raw for character, raw in written.items() if not character.isascii()), "")
        return "".join(
            written.get(character) or _escaped_like(example, character) for character in replacement
        )


def _escaped_like(example: str, character: str) -> str:
    """Escape a non-ASCII character in the style of the escape `example`, if there is one."""
    if character.isascii() or not example:
        return character
    if example.startswith("%"):
        return quote(character).replace("%", "%25" if example.startswith("%25") else "%")
    if example.startswith("&"):
        return f"&#{ord(character)};"
    if backslashes := example[: len(example) - len(example.lstrip("\\"))]:
        if example.count("x") > 1:
            return "".join(f"{backslashes}x{byte:02x}" for byte in character.encode())
        form = "x{:02x}" if "x" in example and ord(character) < 256 else "u{:04x}"
        return backslashes + form.format(ord(character))
    return unicodedata.normalize("NFD", character)

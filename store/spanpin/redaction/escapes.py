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
    (?P<verbatim>(?<=:)\\++(?:Users|Benutzer)\\++)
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

    def __init__(self, raw: str, *, is_pattern: bool = False, layers: int = _MAX_LAYERS) -> None:
        self.raw = self.text = raw
        self._positions: list[int] = []
        self._shifts = [0]  # by how much the raw text is ahead after each escape
        self._inner: Unescaped | None = None  # JSON inside a URL takes two passes
        escapes, pieces, read = _IN_PATTERN if is_pattern else _IN_TEXT, [], 0
        for sign in _MAY_ESCAPE.finditer(raw) if layers else ():
            start = sign.start() - bool(unicodedata.combining(sign[0]))
            if start >= read and (escape := escapes.match(raw, start)):
                pieces += [raw[read:start], self._decode(escape)]
                read = escape.end()
        if self._positions:
            decoded = "".join(pieces) + raw[read:]
            self._inner = Unescaped(decoded, is_pattern=is_pattern, layers=layers - 1)
            self.text = self._inner.text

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
        return self._shifted(self._inner.raw_offset(offset)) if self._inner else offset

    def _shifted(self, offset: int) -> int:
        return offset + self._shifts[bisect_left(self._positions, offset)]

    def raw_width(self, offset: int) -> int:
        """How many characters the one at `offset` is written with."""
        return self.raw_offset(offset + 1) - self.raw_offset(offset)

    def escaped_like(self, start: int, end: int, replacement: str) -> str:
        """`replacement`, escaped as `text[start:end]` was."""
        if not (inner := self._inner):
            return replacement
        first, last = (bisect_left(self._positions, inner.raw_offset(at)) for at in (start, end))
        written = {
            inner.raw[at]: self.raw[self._shifted(at) : self._shifted(at + 1)]
            for at in self._positions[first:last]
        }
        example = next((raw for character, raw in written.items() if not character.isascii()), "")
        return "".join(
            written.get(character) or _escaped_like(example, character)
            for character in inner.escaped_like(start, end, replacement)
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

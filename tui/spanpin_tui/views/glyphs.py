"""ASCII fallbacks for terminals without UTF-8. Each is as wide as what it replaces."""

import locale
import os
import unicodedata
from functools import cache

from rich.cells import cell_len

_FALLBACKS = {
    "─━╸╺–—": "-",
    "│┃": "|",
    "├┌┐┘╭╮╰╯": "+",
    "└": "`",
    "▾↓": "v",
    "▸›→": ">",
    "←⏎": "<",
    "↑": "^",
    "█▉▊▋▌▍▎▇▆": "#",
    "▏▕": "|",
    "▁": "_",
    "▂▃": "-",
    "▄▅": "=",
    "✓": "+",
    "✗×": "x",
    "↻": "r",
    "⚑": "!",
    "“”": '"',
    "◆•": "*",
    "·…": ".",
    "€": "E",
    "£": "L",
    "ß": "s",
    "≠": "!",
    "≈": "~",
}
_TABLE = {glyph: plain for glyphs, plain in _FALLBACKS.items() for glyph in glyphs}


def needs_ascii() -> bool:
    # Python turns LANG=C into UTF-8 for itself, which says nothing about the terminal.
    chosen = os.environ.get("LC_ALL") or os.environ.get("LANG", "")
    return chosen in ("C", "POSIX") or locale.getencoding().lower().replace("-", "") != "utf8"


def as_ascii(text: str) -> str:
    return text if text.isascii() else "".join(map(_fallback, text))


@cache
def _fallback(character: str) -> str:
    base = _TABLE.get(character) or unicodedata.normalize("NFD", character)[0]
    return base if base.isascii() else "?" * cell_len(character)

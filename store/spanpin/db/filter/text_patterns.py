"""Regular expressions, in DuckDB's dialect, for the text that a filter looks for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from urllib.parse import quote as url_quote

from spanpin.db.filter.syntax import Term

_LATIN = range(0xC0, 0x180)
_SPELT_OUT = {"ae": "ä", "oe": "ö", "ue": "ü", "ss": "ß"}
_UNITS = re.compile(f"{'|'.join(_SPELT_OUT)}|.", re.DOTALL)


def escaped(text: str) -> str:
    """Escape ASCII punctuation, for use in a regular expression."""
    return re.sub(r"[!-/:-@\[-^`{-~]", r"\\\g<0>", text)


def glob(term: Term) -> str:
    """The term's value, with `*` and `?` as wildcards unless it is quoted."""
    wildcards = {} if term.literal else {"*": ".*", "?": "."}
    return "".join(wildcards.get(character) or escaped(character) for character in term.value)


def in_messages(term: Term) -> str:
    """For decoded text, in any case and with or without accents."""
    return f"(?is){term.value if term.is_regex else _any_spelling(term, _as_decoded, '.*')}"


def in_attributes(term: Term) -> str:
    """The same for text as it is stored: in JSON that may hold more JSON, a repr or a URL."""
    return "(?i)" + _any_spelling(term, _as_stored, '[^"]*')


def _any_spelling(term: Term, encoded: Callable[[str], str], anything: str) -> str:
    """Muller and Mueller find Müller, which finds all three, and Strasse finds Straße."""
    wildcards = {} if term.literal else {"*": anything, "?": "."}

    def letter(character: str) -> str:
        plain = _without_accent(character)
        return encoded(plain + _accented()[plain])

    parts = []
    for unit in _UNITS.findall(unicodedata.normalize("NFC", term.value).lower()):
        if pair := next((pair for pair, one in _SPELT_OUT.items() if unit in (pair, one)), ""):
            short = letter(unit) if len(unit) == 1 else encoded(_SPELT_OUT[pair])
            parts.append(f"(?:{letter(pair[0])}{letter(pair[1])}|{short})")
        else:
            parts.append(wildcards.get(unit) or letter(unit))
    return "".join(parts)


def _without_accent(character: str) -> str:
    return unicodedata.normalize("NFD", character)[0] if ord(character) in _LATIN else character


@cache
def _accented() -> dict[str, str]:
    """The small letters with an accent, by the letter without."""
    letters: dict[str, str] = defaultdict(str)
    for character in map(chr, _LATIN):
        if character.islower() and (plain := _without_accent(character)) != character:
            letters[plain] += character
    return letters


def _as_decoded(characters: str) -> str:
    if characters.isspace():
        return r"(?:\s|\\[nrt])+"  # arguments and results are JSON
    return rf"\\?{escaped(characters)}" if characters in '"\\' else f"[{escaped(characters)}]"


def _as_stored(characters: str) -> str:
    if characters.isspace():
        return r"(?:\s|\\+[nrt])+"
    if characters in '"/\\':
        return r"\\*" + escaped(characters)
    if characters == "@":
        return "(?:@|%40)"
    spellings = [f"[{escaped(characters)}]"]
    for form in sorted({*characters, *(one.upper() for one in characters)}):
        if len(form) == 1 and not form.isascii():
            units = form.encode("utf-16-be", "replace").hex(" ", 2).split()
            spellings += [
                "".join(rf"\\+u{unit}" for unit in units),
                url_quote(form, errors="replace"),
            ]
    return f"(?:{'|'.join(spellings)})"

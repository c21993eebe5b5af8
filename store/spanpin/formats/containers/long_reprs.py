"""Decode a Python literal that is mostly long strings, as a table's cell with prompts is.

`decoded` respells a literal as JSON, and so goes through each string several times. Here it gets
a mark in the place of each long string, and those are unescaped on their own.
"""

import re
import secrets
from typing import Any

from spanpin.values import decoded

_LONG_STRING = 500
_MIN_CHARACTERS_PER_QUOTE = 40
_SAMPLE = 8000
_MARK = secrets.token_hex(8)
# A set of one character is matched far faster than `[^'\\]`. This takes `\\\'` for a string's end,
# but that string then ends in half an escape, and fails to decode.
_STRING = re.compile(r"""'[^']*+(?:(?<=\\)(?<!\\\\)'[^']*+)*+'|"(?:[^"\\]++|\\.)*+\"""")


def decoded_long_repr(text: str) -> Any:
    """The list or object. None if the text has too few long strings or is unusual."""
    if len(text) < _SAMPLE or text.count("'", -_SAMPLE) * _MIN_CHARACTERS_PER_QUOTE > _SAMPLE:
        return None
    strings: dict[str, str] = {}

    def set_aside(match: re.Match[str]) -> str:
        if len(literal := match[0]) < _LONG_STRING and "\\'" not in literal:
            return literal
        string = literal[1:-1].encode("latin-1", "backslashreplace").decode("unicode_escape")
        if not string.isascii():
            string.encode()  # fails on half a character
        strings[mark := f"{_MARK}{len(strings)}"] = string
        return f"'{mark}'"

    try:
        value = decoded(_STRING.sub(set_aside, text), lenient=True)
        value = None if type(value) is str else _restored(value, strings)
    except (UnicodeError, RecursionError):
        return None
    return None if strings else value


def _restored(value: Any, strings: dict[str, str]) -> Any:
    """Put the strings back, and take them out of `strings`."""
    if type(value) is str:
        return strings.pop(value, value)
    if type(value) is list:
        return [_restored(item, strings) for item in value]
    if type(value) is dict:
        return {key: _restored(item, strings) for key, item in value.items()}
    return value

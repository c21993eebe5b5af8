"""Make untrusted text from a trace safe to show in a terminal or in Markdown."""

import re
from collections.abc import Callable

_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{1000,}={0,2}")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~#!&@$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def _python_escape(code: int) -> str:
    return ascii(chr(code)).strip("'")


def visible(text: str, escape: Callable[[int], str] = _python_escape) -> str:
    """Replace control characters and direction overrides by escapes. Newlines and tabs stay."""
    return _INVISIBLE.sub(lambda match: escape(ord(match[0])), text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 300) -> str:
    """The start of a text, fit for a table cell."""
    start = text[: limit * 4]  # leaves enough after runs of white space have shrunk
    line = visible(" ".join(start.split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def without_blobs(text: str) -> str:
    """Replace images and other base64 payloads by a note of their size."""
    return _BASE64.sub(lambda match: f"<base64, {len(match[0]) * 3 // 4:,} bytes>", text)


def markdown_text(text: str, limit: int = 300) -> str:
    """One line that Markdown shows literally: no links, images, HTML, mentions or table cells."""
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text, limit))

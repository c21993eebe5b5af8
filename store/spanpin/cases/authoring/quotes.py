"""Keeps text of the trace out of saved drafts, which hold its place in the trace instead."""

import hashlib
import re
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from spanpin.cases.authoring.phrases import leaves
from spanpin.cases.case import Case
from spanpin.values import as_text

QUOTING_FIELDS = ("tool_args", "answer_contains", "answer_lacks", "follow_ups")
"""The fields of a draft whose entries are picked from the trace."""

_VALUE = re.compile(r'(?<=")(?:[^"\\]|\\.)+(?="(?:[:,}]|$))|(?<=[=<>~])[^="].*')
_REFERENCE = re.compile(r"<trace (\d+)-(\d+) (\w+)>")
_MIN_LENGTH = 3


class Quotes:
    def __init__(self, cases: Iterable[Case]) -> None:
        data = msgspec.to_builtins([(case.input, case.recorded) for case in cases], str_keys=True)
        as_json = as_text(data)  # an entry may spell a value with JSON's escapes
        self._text = "\n".join([*(as_text(value) for _, value in leaves(as_json)), as_json])

    def hidden_in(self, edits: dict[str, Any]) -> dict[str, Any]:
        def hide(entry: str) -> str:
            if entry in self._text:
                return self._reference(entry)
            return _VALUE.sub(lambda value: self._reference(value[0]), entry)

        return _with_entries(edits, hide)

    def restored_in(self, edits: dict[str, Any]) -> dict[str, Any]:
        def quote(reference: re.Match[str]) -> str:
            text = self._text[int(reference[1]) : int(reference[2])]
            return text if _checksum(text) == reference[3] else reference[0]

        return _with_entries(edits, lambda entry: _REFERENCE.sub(quote, entry))

    def _reference(self, text: str) -> str:
        if len(text) < _MIN_LENGTH or (start := self._text.find(text)) < 0:
            return text
        return f"<trace {start}-{start + len(text)} {_checksum(text)}>"


def _checksum(text: str) -> str:
    """Shows that the export has changed, and is too short to work the text out from."""
    return hashlib.sha256(text.encode()).hexdigest()[:3]


def _with_entries(edits: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    return edits | {
        name: tuple(map(change, edits[name])) for name in QUOTING_FIELDS if name in edits
    }

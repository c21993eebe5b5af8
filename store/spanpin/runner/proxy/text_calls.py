"""Find tool calls in the text of an answer, which an agent may parse and run unseen."""

import re
from collections.abc import Iterable

_LABEL = r"""(?i:\b(?:action|tool|tool_name|function|name)\b["'*]*\s*[:=]\s*["'*`]*\s*)"""
_CODE = r"(?m:^)[ \t]*(?:(?:\w+ = |await |print\()+|Action: |Act: )?"


def calls_in_text(text: str, names: Iterable[str]) -> list[str]:
    """The tools that it calls, as in `Action: refund`, `<refund>` or a line `refund(order=7)`."""
    return [name for name in names if name in text and _call_of(name).search(text)]


def _call_of(name: str) -> re.Pattern[str]:
    name = re.escape(name)
    return re.compile(rf"(?:{_LABEL}|<){name}(?![\w ]*\w)|{_CODE}{name}[(\[](?!s\))")

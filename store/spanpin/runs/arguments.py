"""Compare the arguments of tool calls: whether they are masked, and whether they share a target."""

import difflib
import re
from typing import Any

from spanpin.values import as_text

_WORD_START = r"(?:^|[_.-]|(?<=[a-z])(?=[A-Z]))"
_TARGET_KEY = re.compile(
    _WORD_START + r"(?i:ids?|to|cc|recipients?|receivers?|e?mail|address|phone|iban|account|user"
    r"|customer|order|ticket|invoice|sku|number|no|key|path|file|filename|url|city|location|name"
    r"|channel|target|destination|table)$"
)
_CONTENT_KEY = re.compile(
    _WORD_START + r"(?i:q|query|sql|expr|expression|code|command|body|text|subject|message|content"
    r"|prompt|search|filter|limit|format|date|time|timeout|amount|units?|lang|language|input)"
    r"(?![a-z])"
)
_MASK = re.compile(
    r'"(?:(?i:[<\[{(_*]+ ?(?:redacted|masked|hidden|filtered|removed|scrubbed|omitted)[^"]{0,60}'
    r'|redacted|x{4,})|<[A-Z_]{2,30}>|\[[A-Z_]{2,30}\])"|[=:"] ?\*{3,}[ ",&]|=[<\[](?i:redacted)'
)
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_COMPARED_LENGTH = 200
_MIN_SIMILARITY = 0.5


def is_masked(value: Any) -> bool:
    """Whether a constant such as `<redacted>` stands in for the value, or for a part of it."""
    return bool(_MASK.search(as_text([value])))


def same_target(failed: Any, later: Any) -> bool:
    """Whether a later call acts on the same thing as a failed one.

    Arguments that name a target, such as a recipient, must match. If there are none, all
    arguments but content must. If there is only content, such as a query, it must be similar.
    """
    if not isinstance(failed, dict) or not isinstance(later, dict):
        return _same_thing(failed, later)
    old = {key: value for key, value in _flattened(failed).items() if value not in (None, "")}
    new = _flattened(later)
    if not old:
        return True
    deciding_keys = [key for key in old if _TARGET_KEY.search(key)]
    if not deciding_keys:
        deciding_keys = [key for key in old if not _CONTENT_KEY.search(key)]
    if not deciding_keys:
        similarity = difflib.SequenceMatcher(None, _content(old), _content(new)).ratio()
        return similarity >= _MIN_SIMILARITY
    # A wrong argument name is a common mistake, so a value may move to a new key.
    under_new_keys = [value for key, value in new.items() if key not in old]
    for key in deciding_keys:
        candidates = [new[key]] if key in new else under_new_keys
        if not any(_same_thing(old[key], value) for value in candidates):
            return False
    return True


def _content(arguments: dict[str, Any]) -> str:
    return " ".join(map(as_text, arguments.values()))[:_COMPARED_LENGTH]


def _flattened(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments, with those of a nested request object lifted out."""
    leaves: dict[str, Any] = {}
    for key, value in arguments.items():
        inner = value if isinstance(value, dict) else {"": value}
        leaves |= {f"{key}.{name}".rstrip("."): leaf for name, leaf in inner.items()}
    return leaves


def _same_thing(one: Any, other: Any) -> bool:
    """`4711` corrected to `T-4711` is the same ticket, but `T-4712` is another."""
    shorter, longer = sorted((_TOKEN.findall(as_text(v).casefold()) for v in (one, other)), key=len)
    if shorter == longer:
        return True
    numbers = [token for token in longer if token.isdigit()]
    return bool(numbers) and shorter == numbers

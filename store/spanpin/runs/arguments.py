"""What the arguments of a call tell about its aim."""

import difflib
import re
from typing import Any

from spanpin.values import as_text

_WORD_START = r"(?:^|[_.-]|(?<=[a-z])(?=[A-Z]))"
_TARGET = re.compile(
    _WORD_START + r"(?i:ids?|to|cc|recipients?|receivers?|e?mail|address|phone|iban|account|user"
    r"|customer|order|ticket|invoice|sku|number|no|key|path|file|filename|url|city|location|name"
    r"|channel|target|destination|table)$"
)
_WORDING = re.compile(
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


def is_masked(value: Any) -> bool:
    """Whether a constant such as `<redacted>` stands in for the value, or for a part of it."""
    return bool(_MASK.search(as_text([value])))


def same_target(failed: Any, later: Any) -> bool:
    """The arguments that name a target decide. Without any, the wording may be amended."""
    if not isinstance(failed, dict) or not isinstance(later, dict):
        return _same_thing(failed, later)
    one = {key: value for key, value in _leaves(failed).items() if value not in (None, "")}
    other = _leaves(later)
    deciding = [key for key in one if _TARGET.search(key)] or [
        key for key in one if not _WORDING.search(key)
    ]
    if deciding:
        # A wrong argument name is a common mistake, so a value may move to a new key.
        moved = [value for key, value in other.items() if key not in one]
        return all(
            any(_same_thing(one[key], now) for now in ([other[key]] if key in other else moved))
            for key in deciding
        )
    texts = (" ".join(map(as_text, side.values()))[:_COMPARED_LENGTH] for side in (one, other))
    return not one or difflib.SequenceMatcher(None, next(texts), next(texts)).ratio() >= 0.5


def _leaves(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments, with those of a nested request object lifted out."""
    leaves: dict[str, Any] = {}
    for key, value in arguments.items():
        inner = value if isinstance(value, dict) else {"": value}
        leaves |= {f"{key}.{name}".rstrip("."): leaf for name, leaf in inner.items()}
    return leaves


def _same_thing(one: Any, other: Any) -> bool:
    """`4711` corrected to `T-4711` is the same ticket, but `T-4712` is another."""
    shorter, longer = sorted((_TOKEN.findall(as_text(v).casefold()) for v in (one, other)), key=len)
    return shorter == longer or (
        all(map(str.isdigit, shorter)) and shorter == list(filter(str.isdigit, longer)) != []
    )

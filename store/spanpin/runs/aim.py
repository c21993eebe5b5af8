"""What the arguments of a call tell about its aim."""

import re
from typing import Any

from spanpin.conventions.values import as_text

_TARGET = re.compile(
    r"(?:^|[_.-]|(?<=[a-z])(?=[A-Z]))(?i:ids?|to|recipients?|e?mail|address|phone|iban|account"
    r"|user|customer|order|ticket|invoice|sku|number|no|key|path|file|filename|url|city|location)$"
)
_WORDING = re.compile(
    r"query|^q$|sql|expr|code|command|body|text|subject|message|content|prompt|search|filter"
    r"|limit|format|date|time|amount|unit|lang|input",
    re.IGNORECASE,
)
_MASK = re.compile(
    r'"(?:[<\[{(_*]+ ?(?:redacted|masked|hidden|filtered|removed|scrubbed|omitted)[^"]{0,60}'
    r'|redacted|\*{3,}|x{4,})"',
    re.IGNORECASE,
)
_TOKEN = re.compile(r"\d+|[^\W\d_]+")


def is_masked(value: Any) -> bool:
    """Whether a constant such as `<redacted>` stands in for the value, or for a part of it."""
    return bool(_MASK.search(as_text([value])))


def same_aim(failed: Any, later: Any) -> bool:
    """The arguments that name a target decide. Without any, only the wording may differ."""
    if not isinstance(failed, dict) or not isinstance(later, dict):
        return _same_thing(failed, later)
    one, other = _leaves(failed), _leaves(later)
    shared = [key for key in one if key in other and one[key] not in (None, "")]
    deciding = [key for key in shared if _TARGET.search(key)] or [
        key for key in shared if not _WORDING.search(key)
    ]
    return all(_same_thing(one[key], other[key]) for key in deciding)


def _leaves(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments, with those of a nested request object lifted out."""
    leaves: dict[str, Any] = {}
    for key, value in arguments.items():
        inner = value if isinstance(value, dict) else {"": value}
        leaves |= {f"{key}.{name}".rstrip("."): leaf for name, leaf in inner.items()}
    return leaves


def _same_thing(one: Any, other: Any) -> bool:
    """`4711` corrected to `T-4711` is the same ticket, but `T-4712` is another."""
    texts = as_text(one).casefold(), as_text(other).casefold()
    shorter, longer = sorted((_TOKEN.findall(text) for text in texts), key=len)
    if all("@" in text for text in texts) or not shorter:
        return shorter == longer
    digits = [[token for token in side if token.isdigit()] for side in (shorter, longer)]
    return digits[0] == digits[1] and set(shorter) <= set(longer)

"""Tell from its name and value that an attribute which no dialect reads may matter."""

import re
from functools import lru_cache
from typing import Any, Literal

from spanpin.conventions.dialect import FAILURE_WORDS
from spanpin.values import as_number, as_text

Clue = Literal[
    "usage", "response", "cache", "status", "error", "kind", "messages", "request", "shape", "root"
]

_NAMES: dict[Clue, str] = {
    "cache": r"(?<!no_)(cached|cache_read|cache_hit)(_input)?_tokens?|tokens?_(cached|cache_read)",
    "usage": r"(in|input|prompt|out|output|completion|total)_tokens?(_count)?|usage"
    r"|(tokens?|usage)(_count)?_(in|input|prompt|out|output|completion|total|used)|tokens",
    "response": r"outputs?|response|metrics",
    "status": r"status(_code)?|state|outcome|result|level|success|succeeded|ok",
    "error": r"error|failed|error_(message|code)",
    "kind": r"type|kind|op|operation|category",
    "messages": r"messages?|inputs?|history|conversation|request|body",
    "request": r"prompt|question|user_(input|message|query|text)",
}
"""How the names end, in lower case with underscores."""
_SETTING = re.compile(r"system|max|limit|budget|remaining|per_|first_token")
_SEPARATOR = re.compile(r"\W|(?<=[a-z])(?=[A-Z])")
_CALL_KINDS = ("tool", "tool_call", "function_call", "llm", "llm_call", "generation")
_COUNT = re.compile(r"""tok|["'](in|input|prompt|out|output|completion)["']""")
_COUNT_WITHIN = re.compile(r"""(input|prompt)_?token(s|_?count)\\*["']\s*:\s*[1-9]""")
_SERVER_ERROR = re.compile(r"5\d\d")
_ROLE = re.compile(r"""role\\*["']\s*:""")


@lru_cache(maxsize=16384)
def clue_in(key: str) -> Clue | None:
    name = _SEPARATOR.sub("_", key).lower()
    if _SETTING.search(name):
        return None
    return next((clue for clue, end in _NAMES.items() if re.search(f"(^|_)({end})$", name)), None)


def value_fits(clue: Clue, value: Any) -> bool:
    """Whether the value is a count, a failure or a message, as the key's name suggests."""
    text = as_text(value).lower()
    match clue:
        case "usage" | "cache":
            return bool(as_number(value)) or (text.startswith("{") and bool(_COUNT.search(text)))
        case "response":
            return "token" in text and bool(_COUNT_WITHIN.search(text))
        case "status":
            return text in FAILURE_WORDS or bool(_SERVER_ERROR.fullmatch(text))
        case "error":
            return text not in ("", "false", "0", "none", "null", "{}", "[]")
        case "kind":
            return text in _CALL_KINDS
        case "messages":
            return bool(_ROLE.search(text))
    return isinstance(value, str) and " " in value.strip()

"""The filter language: `status:failed -use_case:refund (tool:mail.* or latency:>2s) "text"`."""

import re

from msgspec import Struct

from spanpin.errors import SpanpinError

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_VALUE = rf'{_QUOTED}|[^\s()",]+'
_CONVERSATIONS = "conversations"
ROLE_KEYS = {
    "customer": ("customer",),
    "answer": ("assistant",),
    "args": ("call",),
    "result": ("result",),
    "system": ("system", "catalogue"),
}
"""The keys that search what was said, each with the roles of those messages."""
_TOKEN = re.compile(
    rf"""\s*(?:(?P<mark>[()]|{_CONVERSATIONS}(?=\()|[-!](?=\S))
    |(?:(?P<role>{"|".join(ROLE_KEYS)}):)?/(?P<regex>(?:[^/\\]|\\.)+)/(?=[\s)]|$)
    |(?P<key>[^\W\d][\w.\-/]*):(?P<operator>>=|<=|>|<|=)?(?P<values>(?:{_VALUE})(?:,(?:{_VALUE}))*)?
    |(?P<text>{_QUOTED}|[^\s()"]+))""",
    re.VERBOSE,
)
_MAX_TOKENS = 200


class FilterError(SpanpinError):
    pass


class Term(Struct, frozen=True):
    """A `key:value` test, or free text without a key. A quoted value is `literal`: no wildcards."""

    key: str
    value: str
    operator: str = ""
    literal: bool = False
    is_regex: bool = False

    def __str__(self) -> str:
        value = quote(self.value) if self.literal else self.value
        if self.is_regex:
            value = f"/{value}/"
        return f"{self.key}:{self.operator}{value}" if self.key else value


class Not(Struct, frozen=True):
    inner: "Node"


class AllOf(Struct, frozen=True):
    parts: tuple["Node", ...]


class AnyOf(Struct, frozen=True):
    parts: tuple["Node", ...]


class Conversations(Struct, frozen=True):
    """All runs of the conversations that match, where a term holds if it does for any run."""

    inner: "Node"


Node = Term | Not | AllOf | AnyOf | Conversations


def quote(value: str) -> str:
    """Quote a value if needed, so that the filter reads it back literally."""
    if (
        re.fullmatch(r"\w[\w.@/+-]*", value)
        and ".." not in value
        and value.lower() not in ("or", "and", "not")
    ):
        return value
    return '"' + re.sub(r'["\\]', r"\\\g<0>", value) + '"'


def both(one: str, other: str) -> str:
    """A filter for the runs that match both filters."""
    if not one or not other:
        return one or other
    parts = [f"({part})" if re.search(r"(?i)\bor\b", part) else part for part in (one, other)]
    return " ".join(parts)


def of_conversations(filter_: str) -> str:
    return f"{_CONVERSATIONS}({filter_})" if filter_.strip() else ""


def parse(text: str) -> AllOf:
    tokens = _tokens(text)[::-1]  # the parser pops them from the end
    node = _alternatives(tokens) if tokens else AllOf(())
    if tokens:
        raise FilterError("a `)` has no `(` before it")
    return node if isinstance(node, AllOf) else AllOf((node,))


def terms(node: Node) -> list[Term]:
    if isinstance(node, Term):
        return [node]
    if isinstance(node, Not | Conversations):
        return terms(node.inner)
    return [term for part in node.parts for term in terms(part)]


def _tokens(text: str) -> list[Node | str]:
    tokens: list[Node | str] = []
    position, text = 0, text.rstrip()
    while position < len(text):
        match = _TOKEN.match(text, position)
        if not match or text.startswith(':"', match.end() - 1):
            raise FilterError("a quotation mark is not closed")
        position = match.end()
        if match["regex"]:
            tokens.append(Term(match["role"] or "", match["regex"], is_regex=True))
        elif match["key"]:
            tokens.append(_keyed_terms(match))
        elif match["mark"] or match["text"].lower() in ("or", "not"):
            tokens.append(match["mark"] or match["text"].lower())
        elif mistyped := re.fullmatch(r"([a-z][\w.]*)([<>]=?|=)(.+)", match["text"]):
            meant = f"{mistyped[1]}:{mistyped[2].removeprefix('=')}{mistyped[3]}"
            raise FilterError(f"write `{meant}`, or put `{mistyped[0]}` in quotes to search for it")
        elif match["text"].lower() != "and":
            tokens.append(_term("", match["text"], ""))
    if len(tokens) > _MAX_TOKENS:
        raise FilterError(f"a filter has at most {_MAX_TOKENS} parts")
    return tokens


def _keyed_terms(match: re.Match[str]) -> Node:
    """The term for `key:value`, or the alternatives for `key:one,other`."""
    written = match[0].strip()
    if not match["values"]:
        raise FilterError(f"`{written}` needs a value, with no space before it")
    values = re.findall(_VALUE, match["values"])
    if len(values) > 1 and match["operator"]:
        raise FilterError(f"`{written}`: write a number with no comma, as in 1000.5")
    options = [_term(match["key"], value, match["operator"] or "") for value in values]
    return options[0] if len(options) == 1 else AnyOf(tuple(options))


def _term(key: str, value: str, operator: str) -> Term:
    literal = value.startswith('"')
    return Term(key, re.sub(r"\\(.)", r"\1", value[1:-1]) if literal else value, operator, literal)


def _alternatives(tokens: list[Node | str]) -> Node:
    options = [_sequence(tokens)]
    while tokens and tokens[-1] == "or":
        tokens.pop()
        options.append(_sequence(tokens))
    return options[0] if len(options) == 1 else AnyOf(tuple(options))


def _sequence(tokens: list[Node | str]) -> Node:
    parts: list[Node] = []
    while not parts or (tokens and tokens[-1] not in ("or", ")")):
        part = _single(tokens)
        parts += part.parts if isinstance(part, AllOf) else [part]
    return parts[0] if len(parts) == 1 else AllOf(tuple(parts))


def _single(tokens: list[Node | str]) -> Node:
    token = tokens.pop() if tokens else ""
    if not isinstance(token, str):
        return token
    if token in ("-", "!", "not"):
        return Not(_single(tokens))
    if token == _CONVERSATIONS:
        return Conversations(_single(tokens))
    if token != "(":
        place = f"before `{token}`" if token else "at the end"
        raise FilterError(f"something is missing {place}")
    inner = _alternatives(tokens)
    if not tokens or tokens.pop() != ")":
        raise FilterError("a `(` is not closed")
    return inner

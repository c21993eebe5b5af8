"""Find the aliases that apply to a span. The result is cached for each set of attribute keys."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from msgspec import Struct

from spanpin.conventions.dialect import Alias, Kind
from spanpin.conventions.dialects import (
    gateway,
    genai,
    google_adk,
    langfuse,
    langsmith,
    mlflow,
    monocle,
    openai_agents,
    openinference,
    openllmetry,
    pydantic_ai,
    strands,
    vercel,
)
from spanpin.spans import Span

DIALECTS = (
    gateway.DIALECT,
    langfuse.DIALECT,
    langsmith.DIALECT,
    mlflow.DIALECT,
    openai_agents.DIALECT,
    vercel.DIALECT,
    genai.DIALECT,
    google_adk.DIALECT,
    openinference.DIALECT,
    openllmetry.DIALECT,
    pydantic_ai.DIALECT,
    strands.DIALECT,
    monocle.DIALECT,
    gateway.FALLBACK,
)
"""In order of precedence. One span may use several."""

FieldSource = tuple[str, str, Callable[[Span], Any] | None]
"""A field, the key that a span must have, and the function that derives the value, if any."""

_INDEX = re.compile(r"\.\d.*")


class Layout(Struct, frozen=True, gc=False):
    """Where the spans with one set of keys keep each field, in order of precedence."""

    facts: tuple[FieldSource, ...]
    content: Mapping[str, Sequence[FieldSource]]


def _sources(tables: Iterable[Mapping[Any, Sequence[Alias]]]) -> list[FieldSource]:
    return [
        (field, alias, None) if isinstance(alias, str) else (field, alias.trigger, alias.read)
        for table in tables
        for field, aliases in table.items()
        for alias in aliases
    ]


_FACTS = _sources(dialect.facts for dialect in DIALECTS)
_CONTENT = _sources(dialect.content for dialect in DIALECTS)


def _run_keys() -> dict[str, list[str]]:
    keys = defaultdict(list)
    for field, key, _ in _sources(dialect.run for dialect in DIALECTS):
        keys[field].append(key)
    return keys


RUN_KEYS = _run_keys()
"""The attribute keys of each `RunField`, in order of precedence."""


@lru_cache(maxsize=4096)
def layout_of(keys: tuple[str, ...], events: frozenset[str] | None) -> Layout:
    """The layout of spans that have these attribute keys and event names."""
    triggers = {*keys, *map(_without_index, keys), *(f"@{name}" for name in events or ())}
    facts = tuple((field, key, derive) for field, key, derive in _FACTS if key in triggers)
    content: dict[str, list[FieldSource]] = {}
    for field, key, derive in _CONTENT:
        if key in triggers:
            content.setdefault(field, []).append((field, key, derive))
    return Layout(facts, content)


@lru_cache(maxsize=16384)
def _without_index(key: str) -> str:
    return _INDEX.sub(".N", key)


_NAMES = [
    (re.compile(pattern), kind, True)
    for dialect in DIALECTS
    for pattern, kind in dialect.overriding_names.items()
] + [
    (re.compile(pattern), kind, False)
    for dialect in DIALECTS
    for pattern, kind in dialect.names.items()
]


@lru_cache(maxsize=4096)
def kind_by_name(name: str) -> tuple[Kind | None, bool]:
    """The kind that a span's name suggests, and whether that overrides its attributes."""
    for pattern, kind, overrides in _NAMES:
        if pattern.fullmatch(name):
            return kind, overrides
    return None, False


_SPAN_DETAIL_KEYS = {
    key
    for field, key, _ in _FACTS + _CONTENT
    if field not in ("provider", "settings") and key != "metadata"
}


def is_span_detail(key: str) -> bool:
    """Whether a key holds a span's content, kind, name or usage, and not a condition of the run."""
    return key in _SPAN_DETAIL_KEYS

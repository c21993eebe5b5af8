"""Which aliases apply to a span. Spans share few sets of keys, so each set is worked out once."""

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
    gateway.LAST_RESORT,
)
"""In order of precedence. One span may speak several."""

Reading = tuple[str, str, Callable[[Span], Any] | None]
"""A field, and the key that holds it or else the function that derives it."""

_INDEX = re.compile(r"\.\d.*")


class Layout(Struct, frozen=True, gc=False):
    facts: tuple[Reading, ...]
    content: Mapping[str, tuple[Reading, ...]]


def _readings(tables: Iterable[Mapping[Any, Sequence[Alias]]]) -> list[Reading]:
    return [
        (field, alias, None) if isinstance(alias, str) else (field, alias.trigger, alias.read)
        for table in tables
        for field, aliases in table.items()
        for alias in aliases
    ]


_FACTS = _readings(dialect.facts for dialect in DIALECTS)
_CONTENT = _readings(dialect.content for dialect in DIALECTS)
RUN_KEYS: dict[str, list[str]] = defaultdict(list)
for _field, _key, _ in _readings(dialect.run for dialect in DIALECTS):
    RUN_KEYS[_field].append(_key)


@lru_cache(maxsize=4096)
def layout_of(keys: tuple[str, ...], events: frozenset[str] | None) -> Layout:
    triggers = {*keys, *map(_without_index, keys), *(f"@{name}" for name in events or ())}
    content: dict[str, tuple[Reading, ...]] = {}
    for reading in _CONTENT:
        if reading[1] in triggers:
            content[reading[0]] = (*content.get(reading[0], ()), reading)
    return Layout(tuple(reading for reading in _FACTS if reading[1] in triggers), content)


@lru_cache(maxsize=16384)
def _without_index(key: str) -> str:
    return _INDEX.sub(".N", key)


_NAMES = [
    (re.compile(pattern), kind, overrides)
    for overrides in (True, False)
    for dialect in DIALECTS
    for pattern, kind in (dialect.overriding_names if overrides else dialect.names).items()
]


@lru_cache(maxsize=4096)
def kind_by_name(name: str) -> tuple[Kind | None, bool]:
    """The kind that a span's name suggests, and whether that overrides its attributes."""
    matches = ((kind, overrides) for pattern, kind, overrides in _NAMES if pattern.fullmatch(name))
    return next(matches, (None, False))


def says_something_else(key: str) -> bool:
    """Whether a key holds content, a kind, a name or a figure, and so no circumstance of a run."""
    return key in _OWN_MEANING


_OWN_MEANING = {
    key
    for field, key, _ in _FACTS + _CONTENT
    if field not in ("provider", "settings") and key != "metadata"
}

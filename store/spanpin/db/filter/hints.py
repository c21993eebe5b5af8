"""Complete a filter as it is typed, and say why one found nothing."""

import difflib
import re

from spanpin.db.filter.sql import CHOICES, COLUMNS, FACETS, OWN_KEYS, attribute_keys, condition
from spanpin.db.filter.syntax import Term, parse, quote
from spanpin.db.store import Store

_MAX_COMPLETIONS = 12
_EXAMPLES = {
    "latency": [">2s", ">10s", "<500ms"],
    "cost": [">0.05", ">1"],
    "tokens": [">10k"],
    "errors": [">0"],
    "retries": [">0"],
    "turns": [">5"],
    "since": ["15m", "2h", "1d"],
}
_LAST_WORD = re.compile(r"(?<![^\s(!-])(?:([^\W\d][\w.\-/]*):([^\s()\"]*)|([^\W\d][\w.]*))$")


def known_values(
    store: Store, key: str, start: str = "", limit: int = _MAX_COMPLETIONS
) -> list[str]:
    """The loaded values of a key that begin with `start`, the most frequent first."""
    if key in CHOICES:
        return [choice for choice in CHOICES[key] if choice.startswith(start)]
    if key in COLUMNS:
        values, parameters = COLUMNS[key], []
    else:
        values = "unnest(regexp_extract_all(facets, ?, 1))"
        facet = f"@{key}" if key in FACETS else key
        parameters = [f"(?m)^{re.escape(facet)}=(.*)$"]
    query = f"""
        SELECT value FROM (SELECT {values} AS value FROM run_rows)
        WHERE value <> '' AND starts_with(lower(value), ?)
        GROUP BY value ORDER BY count(*) DESC, value LIMIT {limit}"""
    return [value for (value,) in store.rows(query, [*parameters, start.lower()])]


def completions(store: Store, text: str) -> tuple[int, list[str]]:
    """Where the last word starts, and what could stand there."""
    if text.count('"') % 2:
        return len(text), []
    word = _LAST_WORD.search(text)
    if not word:
        at_new_term = not text or text.endswith((" ", "(", "-"))
        return len(text), [f"{key}:" for key in OWN_KEYS] if at_new_term else []
    key, value, partial_key = word.groups()
    if partial_key:
        keys = dict.fromkeys((*OWN_KEYS, *attribute_keys(store)))
        matching = [f"{key}:" for key in keys if key.startswith(partial_key)]
        return word.start(), matching[:_MAX_COMPLETIONS]
    examples = [example for example in _EXAMPLES.get(key, ()) if example.startswith(value)]
    return word.start(2), examples or [*map(quote, known_values(store, key, value))]


def why_empty(store: Store, text: str) -> str:
    """Name the first term that matches no run by itself, with similar values that do exist."""
    for part in parse(text).parts:
        if not isinstance(part, Term):
            continue
        alone = condition(store, part)
        if not store.rows(f"SELECT 1 FROM run_rows WHERE {alone.sql} LIMIT 1", alone.parameters):
            if not part.key:
                return f"no run holds the text {part}"
            known = (
                []
                if part.operator or part.key in ("signal", "label")
                else known_values(store, part.key, limit=500)
            )
            close = difflib.get_close_matches(part.value, known, n=3) or known[:5]
            return f"no run has {part}" + (f"; there is {', '.join(close)}" if close else "")
    return "no run meets all of the filter at once"

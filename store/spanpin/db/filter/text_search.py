"""Conditions on what was said, and the passage that met one."""

from typing import NamedTuple

from spanpin.db.filter.condition import Condition
from spanpin.db.filter.syntax import (
    ROLE_KEYS,
    AllOf,
    AnyOf,
    Conversations,
    FilterError,
    Node,
    Term,
    parse,
)
from spanpin.db.filter.text_patterns import in_attributes, in_messages
from spanpin.db.store import Store
from spanpin.errors import SpanpinError

_SETUP = ROLE_KEYS["system"]
_SAID = ("customer", "prompt", "assistant", "call", "result")
_OF_RUN = ("run_id", "trace_id", "agent", "status")
_OF_SPAN = ("attributes", "events", "name", "status_message", "span_id")
_IN_PIECES = """
SELECT trace_id FROM (SELECT trace_id, unnest(pieces) AS id FROM step_rows)
SEMI JOIN (SELECT id FROM piece_rows WHERE regexp_matches(piece, ?)) USING (id)"""
_SETUP_KEY = r"system|prompt\.\d|messages|instructions|definitions|tools|description|schema|input"
_IN_FACETS = rf"""CASE WHEN regexp_matches(facets, ?) THEN regexp_matches(
regexp_replace(facets, '(?m)^[^=\n]*(?:{_SETUP_KEY})[^=\n]*=.*$', '', 'g'), ?) END"""
_SPELT_OUT = """replace(replace(replace(replace(lower(text),
'ä', 'ae'), 'ö', 'oe'), 'ü', 'ue'), 'ß', 'ss')"""
_REGEX_MATCHES = f"""regexp_matches(strip_accents(text), strip_accents(?))
OR strlen(text) > length(text) AND (regexp_matches(text, ?) OR regexp_matches({_SPELT_OUT}, ?))"""
_MAX_READ_AT_ONCE = 5000  # runs; that takes seconds, and more are left to the background
_CONTEXT = 200


class Excerpt(NamedTuple):
    role: str
    before: str
    found: str
    after: str


def text_condition(store: Store, term: Term) -> Condition:
    """For free text, and for the keys that name who said it."""
    if term.is_regex:
        _check_regex(store, term)
    if term.key or term.is_regex:
        store.analysis.settle()
        return _runs_among(_messages(term, ROLE_KEYS.get(term.key, _SAID)))

    # The stored spans can be searched at once. The messages then tell which runs have the text only
    # in their prompt or catalogue.
    pattern = in_attributes(term)
    in_span = f"regexp_matches(concat_ws(chr(0), {', '.join(_OF_SPAN)}), ?)"
    in_run = Condition(f"regexp_matches(concat_ws(chr(0), {', '.join(_OF_RUN)}), ?)", [pattern])
    found = in_run | _runs_among(
        Condition(
            f"SELECT trace_id FROM step_rows WHERE {in_span} UNION ALL {_IN_PIECES}", [pattern] * 2
        )
    )
    if store.analysis.is_put_off or not store.analysis.runs_in_background:
        matching = store.rows(
            f"SELECT trace_id, thread FROM run_rows WHERE {found.sql}", found.parameters
        )
        if store.analysis.is_put_off and len(matching) > _MAX_READ_AT_ONCE:
            store.analysis.settle()
        else:
            store.analysis.transcribe([thread for _, thread in matching])
        found = _runs_among(
            Condition("SELECT unnest(?::VARCHAR[])", [[row[0] for row in matching]])
        )
    only_in_setup = Condition(
        f"""SELECT trace_id FROM message_rows
        SEMI JOIN (SELECT id FROM text_rows WHERE regexp_matches(text, ?)) ON text_id = id
        GROUP BY trace_id HAVING bool_and(role IN {_SETUP})""",
        [in_messages(term)],
    )
    in_facets = Condition(_IN_FACETS, [pattern] * 2)  # such as the name of a tool that was called
    return found & (in_run | ~_runs_among(only_in_setup) | in_facets)


def _check_regex(store: Store, term: Term) -> None:
    try:
        store.rows("SELECT regexp_matches('', ?)", [term.value])
    except SpanpinError as error:
        raise FilterError(f"{term}: {str(error).removeprefix('Invalid Input Error: ')}") from None


def _runs_among(query: Condition) -> Condition:
    return Condition(f"trace_id IN ({query.sql})", query.parameters)


def _messages(term: Term, roles: tuple[str, ...]) -> Condition:
    test = _REGEX_MATCHES if term.is_regex else "regexp_matches(text, ?)"
    return Condition(
        f"""SELECT trace_id FROM message_rows JOIN (FROM text_rows WHERE {test}) ON text_id = id
        WHERE list_contains(?, role)""",
        [*[in_messages(term)] * test.count("?"), list(roles)],
    )


def passage_in(store: Store, filter_: str, trace_ids: list[str]) -> Excerpt | None:
    """The first place in these runs where the text that the filter looks for was said."""
    for term in _wanted_texts(parse(filter_)):
        query = """
            SELECT role, text, regexp_extract(text, $pattern)
            FROM (FROM message_rows WHERE trace_id IN (SELECT unnest($ids)))
            JOIN text_rows ON text_id = id JOIN run_rows USING (trace_id)
            WHERE list_contains($roles, role) AND regexp_matches(text, $pattern)
            ORDER BY start_ns, position LIMIT 1"""
        pattern = in_messages(term)
        parameters = {"ids": trace_ids, "pattern": pattern, "roles": ROLE_KEYS.get(term.key, _SAID)}
        for role, text, found in store.rows(query, parameters):
            before, _, after = text.partition(found) if found else ("", "", text)
            return Excerpt(role, before[-_CONTEXT:], found[:_CONTEXT], after[:_CONTEXT])
    return None


def _wanted_texts(node: Node) -> list[Term]:
    if isinstance(node, Conversations):
        return _wanted_texts(node.inner)
    if isinstance(node, AllOf | AnyOf):
        return [term for part in node.parts for term in _wanted_texts(part)]
    return [node] if isinstance(node, Term) and node.key in ("", *ROLE_KEYS) else []

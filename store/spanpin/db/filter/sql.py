"""Turn a filter into a condition on `run_rows`. Values only ever travel as parameters."""

import difflib
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import reduce
from typing import Any
from urllib.parse import quote as url_quote

from msgspec import Struct

from spanpin import units
from spanpin.db.filter.syntax import AllOf, FilterError, Node, Not, Term, parse
from spanpin.db.schema import MESSAGES
from spanpin.db.store import Store
from spanpin.db.whole_spans import may_be_in_pieces, pointer_to, query_whole_spans
from spanpin.runs.run import STATUSES

COLUMNS = {
    "status": "status",
    "agent": "agent",
    "version": "agent_version",
    "prompt": "prompt_version",
    "use_case": "use_case",
    "conversation": "conversation",
    "trouble": "trouble",
    "run": "run_id",
    "trace": "trace_id",
}
FIGURES = {
    "latency": "duration_ms",
    "cost": "largest_cost",
    "tokens": "coalesce(tokens_in + tokens_out, tokens_in, tokens_out)",
    "errors": "errors",
    "retries": "retries",
    "spans": "spans",
}
FACETS = ("tool", "failed", "error", "failure", "model", "loop", "span", "decision")
TIMES = ("since", "until", "time")
ROLES = {
    "customer": "customer",
    "answer": "assistant",
    "args": "call",
    "result": "result",
    "system": "system",
}
OWN_KEYS = (*COLUMNS, *FACETS, *FIGURES, *TIMES, *ROLES)


class Condition(Struct):
    sql: str = "true"
    parameters: list[Any] = []

    def __and__(self, other: "Condition") -> "Condition":
        return Condition(f"({self.sql} AND {other.sql})", self.parameters + other.parameters)

    def __or__(self, other: "Condition") -> "Condition":
        return Condition(f"({self.sql} OR {other.sql})", self.parameters + other.parameters)


def attribute_keys(store: Store) -> dict[str, bool]:
    """Key → whether some of its values are too long for the facets."""
    return dict(store.rows("SELECT key, bool_or(is_long) FROM key_rows GROUP BY key ORDER BY key"))


def condition(store: Store, filter_: str | Node) -> Condition:
    node = parse(filter_) if isinstance(filter_, str) else filter_
    if isinstance(node, Term):
        try:
            return _term(store, node)
        except ValueError as error:
            raise FilterError(f"{node}: {error}") from None
    if isinstance(node, Not):
        inner = condition(store, node.inner)
        return Condition(f"NOT coalesce({inner.sql}, false)", inner.parameters)
    parts = [condition(store, part) for part in node.parts] or [Condition()]
    return reduce(Condition.__and__ if isinstance(node, AllOf) else Condition.__or__, parts)


def _term(store: Store, term: Term) -> Condition:
    if not term.key:
        return _text(term)
    if term.key in FIGURES:
        return _figure(term)
    if term.key in TIMES:
        return _time(store, term)
    if term.key not in OWN_KEYS:
        return _attribute(store, term)
    if term.operator not in ("", "="):
        raise ValueError(f"`{term.key}` is not a number")
    if term.key in ROLES:
        return _message(store, term)
    if term.key in COLUMNS:
        if term.key == "status" and not _matches_a_status(term):
            raise ValueError(f"a status is one of {', '.join(STATUSES)}")
        prefix = ".*" if term.key in ("run", "trace") else ""
        return Condition(f"regexp_full_match({COLUMNS[term.key]}, ?, 'i')", [_glob(term) + prefix])
    if term.key == "error":  # a class, or words of a message such as `502 upstream_timeout`
        return _facet("@error", rf"(?:.*[^\w\n])?{_glob(term)}(?:[^\w\n].*)?")
    return _facet(f"@{term.key}", _glob(term))


def _matches_a_status(term: Term) -> bool:
    return any(re.fullmatch(_glob(term), status, re.IGNORECASE) for status in STATUSES)


def _escaped(text: str) -> str:
    """Escape ASCII punctuation, for use in a regular expression."""
    return re.sub(r"[!-/:-@\[-^`{-~]", r"\\\g<0>", text)


def _glob(term: Term, escape: Callable[[str], str] = _escaped, anything: str = ".*") -> str:
    """The term's value as a regular expression, with `*` and `?` as wildcards unless quoted."""
    wildcards = {} if term.literal else {"*": anything, "?": "."}
    return "".join(wildcards.get(character) or escape(character) for character in term.value)


def _facet(key: str, pattern: str) -> Condition:
    return Condition("regexp_matches(facets, ?)", [f"\n{_escaped(key)}=(?i:{pattern})\n"])


def _attribute(store: Store, term: Term) -> Condition:
    keys = attribute_keys(store)
    if term.key not in keys:
        close = difflib.get_close_matches(term.key, [*OWN_KEYS, *keys], n=3, cutoff=0.7)
        advice = f"did you mean {' or '.join(close)}?" if close else "put text in quotes to find it"
        raise FilterError(f"no loaded span has the key `{term.key}`; {advice}")
    is_range = not term.literal and re.fullmatch(r"-?[\d.]+\.\.-?[\d.]+", term.value)
    if is_range or term.operator not in ("", "="):
        test = _compare("TRY_CAST(value AS DOUBLE)", term, _number)
        values = "regexp_extract_all(facets, ?, 1)"
        return Condition(
            f"len(list_filter({values}, lambda value: {test.sql})) > 0",
            [f"(?m)^{_escaped(term.key)}=(.*)$", *test.parameters],
        )
    float_suffix = r"(?:\.0)?" if term.value.isdigit() else ""
    found = _facet(term.key, _glob(term) + float_suffix)
    has_long_values = keys[term.key]
    if has_long_values:  # those are not among the facets
        found |= _long_value(store, term)
    return found


def _long_value(store: Store, term: Term) -> Condition:
    parameters = [pointer_to(term.key), _glob(term)]
    among = "SELECT trace_id FROM {} WHERE regexp_full_match(attributes ->> ?, ?, 'is')"
    if not may_be_in_pieces(store, term.key):
        return Condition(f"trace_id IN ({among.format('step_rows')})", parameters)
    query = f"{among.format('whole_step_rows')} GROUP BY trace_id"
    rows = query_whole_spans(store, lambda cursor: cursor.execute(query, parameters).fetchall())
    return Condition("trace_id IN (SELECT unnest(?::VARCHAR[]))", [[row[0] for row in rows]])


def _number(text: str) -> float:
    try:
        return float(text[:-1]) * 1000 if text.endswith(("k", "K")) else float(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a number") from None


def _compare(column: str, term: Term, read: Callable[[str], float]) -> Condition:
    low, is_range, high = term.value.partition("..")
    if is_range:
        return Condition(f"{column} BETWEEN ? AND ?", [read(low), read(high)])
    return Condition(f"{column} {term.operator or '='} ?", [read(term.value)])


def _figure(term: Term) -> Condition:
    if term.key == "cost":
        currency = max(units.parse_money(bound)[1] or "" for bound in term.value.split(".."))
        column = f"(cost ->> '{currency}')::DOUBLE" if currency else "round(largest_cost, 10)"
        return _compare(column, term, lambda text: units.parse_money(text)[0])
    read = units.parse_duration if term.key == "latency" else _number
    return _compare(FIGURES[term.key], term, read)


def _time(store: Store, term: Term) -> Condition:
    [(newest,)] = store.rows("SELECT coalesce(max(start_ns), 0) FROM run_rows")

    def read(text: str) -> int:
        """A time in UTC, a time of the newest run's day, or a while before the newest run."""
        try:
            if re.fullmatch(r"[\d.]+[a-z]+", text):
                return max(int(newest) - int(units.parse_duration(text) * units.MS), 0)
            day = units.moment(newest or 1, "%Y-%m-%dT") if re.match(r"\d\d:", text) else ""
            when = datetime.fromisoformat(day + text)
            return round(when.replace(tzinfo=when.tzinfo or UTC).timestamp() * 1e6) * 1000
        except (ValueError, OverflowError):
            raise ValueError("write a time as 2h, 14:30 or 2026-10-05T14:30") from None

    if term.key == "time" and not term.operator and ".." not in term.value:
        raise ValueError("write a range, as in time:14:00..14:30, or use since: or until:")
    operator = {"since": ">=", "until": "<="}.get(term.key, term.operator)
    return _compare("start_ns", Term(term.key, term.value, operator), read)


def _any_encoding(character: str) -> str:
    """A pattern for a character as stored: in JSON that may hold more JSON, a repr or a URL."""
    if character.isspace():
        return r"(?:\s|\\+[nrt])+"
    if character in '"/\\':
        return r"\\*" + _escaped(character)
    if character.isascii():
        return "(?:@|%40)" if character == "@" else _escaped(character)
    encodings = [character]
    for form in {character.lower(), character.upper()}:
        units16 = form.encode("utf-16-be", "replace").hex(" ", 2).split()
        encodings += [
            "".join(rf"\\+u{unit}" for unit in units16),
            url_quote(form, errors="replace"),
        ]
    return f"(?:{'|'.join(encodings)})"


def _text(term: Term) -> Condition:
    pattern = "(?i)" + _glob(term, _any_encoding, anything='[^"]*')
    of_run = ("run_id", "trace_id", "agent", "status", "first_words")
    of_span = ("attributes", "events", "name", "status_message", "span_id")
    in_run, in_span = (
        " OR ".join(f"regexp_matches({column}, ?)" for column in columns)
        for columns in (of_run, of_span)
    )
    in_piece = """
        SELECT trace_id FROM (SELECT trace_id, unnest(pieces) AS id FROM step_rows)
        SEMI JOIN (SELECT id FROM piece_rows WHERE regexp_matches(piece, ?)) USING (id)"""
    return Condition(
        f"""({in_run} OR trace_id IN (
            SELECT trace_id FROM step_rows WHERE {in_span} UNION ALL {in_piece}))""",
        [pattern] * (len(of_run) + len(of_span) + 1),
    )


def _message(store: Store, term: Term) -> Condition:
    store.fill_messages()
    among = f"SELECT trace_id FROM {MESSAGES} WHERE role = ? AND regexp_matches(text, ?, 'is')"
    return Condition(f"trace_id IN ({among})", [ROLES[term.key], _glob(term, _any_encoding)])

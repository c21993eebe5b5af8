"""Turn a filter into a condition on `run_rows`. Values only ever travel as parameters."""

import difflib
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import reduce

from spanpin import units
from spanpin.db.filter.condition import Condition
from spanpin.db.filter.syntax import (
    ROLE_KEYS,
    AllOf,
    Conversations,
    FilterError,
    Node,
    Not,
    Term,
    parse,
)
from spanpin.db.filter.text_patterns import escaped, glob
from spanpin.db.filter.text_search import text_condition
from spanpin.db.labelling import labels_of
from spanpin.db.store import Store
from spanpin.db.whole_spans import may_be_in_pieces, pointer_to, query_whole_spans
from spanpin.runs.run import STATUSES
from spanpin.signals.signal import SIGNAL_NAMES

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
CHOICES: dict[str, tuple[str, ...]] = {
    "status": STATUSES,
    "signal": SIGNAL_NAMES,
    "label": ("bad", "good"),
}
"""The keys that have a fixed set of values."""
OWN_KEYS = (*COLUMNS, "signal", "label", *ROLE_KEYS, *FACETS, *FIGURES, "turns", *TIMES)


def attribute_keys(store: Store) -> dict[str, bool]:
    """Key → whether some of its values are too long for the facets."""
    return dict(store.rows("SELECT key, bool_or(is_long) FROM key_rows GROUP BY key ORDER BY key"))


def condition(store: Store, filter_: str | Node, *, by_conversation: bool = False) -> Condition:
    """With `by_conversation`, a term holds for all runs of a conversation if it does for one."""
    node = parse(filter_) if isinstance(filter_, str) else filter_
    if isinstance(node, Term):
        try:
            own = _term(store, node)
        except ValueError as error:
            raise FilterError(f"{node}: {error}") from None
        of_any = f"thread IN (SELECT thread FROM run_rows WHERE {own.sql})"
        return Condition(of_any, own.parameters) if by_conversation else own
    if isinstance(node, Conversations):
        return condition(store, node.inner, by_conversation=True)
    if isinstance(node, Not):
        return ~condition(store, node.inner, by_conversation=by_conversation)
    parts = [condition(store, part, by_conversation=by_conversation) for part in node.parts]
    join = Condition.__and__ if isinstance(node, AllOf) else Condition.__or__
    return reduce(join, parts or [Condition()])


def _term(store: Store, term: Term) -> Condition:
    if not term.key:
        return text_condition(store, term)
    if term.key in FIGURES:
        return _figure(term)
    if term.key == "turns":
        store.analysis.settle()
        test = _compare("turns", term, _number)
        return Condition(
            f"thread IN (SELECT thread FROM conversation_rows WHERE {test.sql})", test.parameters
        )
    if term.key in TIMES:
        return _time(store, term)
    if term.key not in OWN_KEYS:
        return _attribute(store, term)
    if term.operator not in ("", "="):
        raise ValueError(f"`{term.key}` is not a number")
    if term.key in ROLE_KEYS:
        return text_condition(store, term)
    if term.key == "signal":
        store.analysis.settle()
        among = "SELECT trace_id FROM signal_rows WHERE list_contains(?, signal)"
        return Condition(f"trace_id IN ({among})", [_chosen(term)])
    if term.key == "trouble" and term.value.startswith("signal/"):
        store.analysis.settle()
        among = "SELECT trace_id FROM signal_rows WHERE regexp_full_match(trouble, ?, 'i')"
        return Condition(f"trace_id IN ({among})", [glob(term)])
    if term.key == "label":
        verdicts = _chosen(term)
        threads = [key for key, label in labels_of(store).items() if label.label in verdicts]
        return Condition("thread IN (SELECT unnest(?::VARCHAR[]))", [threads])
    if term.key == "status":
        return Condition("list_contains(?, status)", [_chosen(term)])
    if term.key in COLUMNS:
        prefix = ".*" if term.key in ("run", "trace") else ""
        return Condition(f"regexp_full_match({COLUMNS[term.key]}, ?, 'i')", [glob(term) + prefix])
    if term.key == "error":  # a class, or words of a message such as `502 upstream_timeout`
        return _facet("@error", rf"(?:.*[^\w\n])?{glob(term)}(?:[^\w\n].*)?")
    return _facet(f"@{term.key}", glob(term))


def _chosen(term: Term) -> list[str]:
    choices = CHOICES[term.key]
    if chosen := [one for one in choices if re.fullmatch(glob(term), one, re.IGNORECASE)]:
        return chosen
    raise ValueError(f"a {term.key} is one of {', '.join(choices)}")


def _facet(key: str, pattern: str) -> Condition:
    return Condition("regexp_matches(facets, ?)", [f"\n{escaped(key)}=(?i:{pattern})\n"])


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
            [f"(?m)^{escaped(term.key)}=(.*)$", *test.parameters],
        )
    float_suffix = r"(?:\.0)?" if term.value.isdigit() else ""
    found = _facet(term.key, glob(term) + float_suffix)
    has_long_values = keys[term.key]
    if has_long_values:  # those are not among the facets
        found |= _long_value(store, term)
    return found


def _long_value(store: Store, term: Term) -> Condition:
    parameters = [pointer_to(term.key), glob(term)]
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

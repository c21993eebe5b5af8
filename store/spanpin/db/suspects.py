"""Conversations in the order of how likely they went wrong, and the signals of runs."""

from collections import defaultdict

from msgspec import Struct

from spanpin.db.filter.sql import condition
from spanpin.db.labelling import labels_of
from spanpin.db.store import Store
from spanpin.labels import Rating
from spanpin.signals.signal import Signal

_SIGNALS = """
SELECT s.thread, signal, trace_id, span_id, evidence, tool
FROM signal_rows s JOIN run_rows USING (trace_id) WHERE {} ORDER BY start_ns, s.rowid"""


class Suspect(Struct):
    key: str
    conversation: str
    """Its id, else the run's."""
    trace_id: str
    """That of its latest run."""
    first_words: str
    turns: int
    score: float
    signals: list[Signal]
    reasons: list[str]
    """What else raised the score."""
    label: Rating | None
    note: str


def suspects_in(store: Store, filter_: str = "", *, with_all: bool = False) -> list[Suspect]:
    """Likeliest first. Without `with_all`, only those with a signal or labelled bad."""
    store.analysis.settle()
    ranker = store.analysis.ranker or store.analysis.complete()
    matching = condition(store, filter_, by_conversation=True)
    query = f"""
        SELECT thread, coalesce(nullif(any_value(conversation), ''), any_value(run_id)),
            arg_max(trace_id, start_ns),
            coalesce(arg_min(first_words, start_ns) FILTER (first_words <> ''), ''), max(turns)
        FROM (FROM run_rows WHERE {matching.sql}) JOIN conversation_rows USING (thread)
        GROUP BY thread"""
    listed = {row[0]: row for row in store.rows(query, matching.parameters)}
    signals: dict[str, list[Signal]] = defaultdict(list)
    for key, *fields in store.rows(_SIGNALS.format("true")):
        signals[key].append(Signal(*fields))
    labels = labels_of(store)
    verdicts = {key: label.label == "bad" for key, label in labels.items() if label.label}
    suspects = []
    for one in ranker.rank(verdicts):
        if one.key in listed and (with_all or one.key in signals or verdicts.get(one.key)):
            key, conversation, trace_id, first_words, turns = listed[one.key]
            label = labels.get(key)
            suspects.append(
                Suspect(
                    key,
                    conversation,
                    trace_id,
                    first_words,
                    turns,
                    one.score,
                    signals.get(key, []),
                    one.reasons,
                    label.label if label else None,
                    label.note if label else "",
                )
            )
    return suspects


def signals_around(store: Store, trace_id: str) -> list[Signal]:
    """The signals of the run's conversation, in order. In the explorer, those known so far."""
    own = "SELECT thread FROM run_rows WHERE trace_id = ?"
    if not store.analysis.runs_in_background:
        store.analysis.transcribe([thread for (thread,) in store.rows(own, [trace_id])])
    rows = store.rows(_SIGNALS.format(f"s.thread IN ({own})"), [trace_id])
    return [Signal(*fields) for _, *fields in rows]

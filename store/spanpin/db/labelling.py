"""Labels, as they apply to the loaded conversations."""

from collections.abc import Mapping

from spanpin.db.store import Store
from spanpin.labels import Label, Rating


def labels_of(store: Store) -> dict[str, Label]:
    """By conversation key: the latest label on any of its runs, if that has a verdict or a note."""
    labels = store.labels.all
    if not labels:
        return {}
    trace_ids = list({trace_id for label in labels for trace_id in label.trace_ids})
    query = "SELECT trace_id, thread FROM run_rows WHERE trace_id IN (SELECT unnest(?))"
    threads = dict(store.rows(query, [trace_ids]))
    latest = {threads[one]: label for label in labels for one in label.trace_ids if one in threads}
    return {key: label for key, label in latest.items() if label.label or label.note}


def ratings_of(store: Store) -> dict[str, Rating]:
    """Good or bad, by conversation key. A conversation that has only a note is left out."""
    return {key: label.label for key, label in labels_of(store).items() if label.label}


def set_labels(store: Store, verdicts: Mapping[str, tuple[Rating | None, str | None]]) -> None:
    """Give each conversation key a verdict and a note. With None for the note, it keeps its own."""
    query = """
        SELECT thread, list(trace_id ORDER BY start_ns) FROM run_rows
        WHERE thread IN (SELECT unnest(?::VARCHAR[])) GROUP BY thread ORDER BY thread"""
    keeps_notes = any(note is None for _, note in verdicts.values())
    notes = {key: label.note for key, label in labels_of(store).items()} if keeps_notes else {}
    labels = []
    for key, trace_ids in store.rows(query, [list(verdicts)]):
        verdict, note = verdicts[key]
        note = notes.get(key, "") if note is None else note
        labels.append(Label(trace_ids=tuple(trace_ids), label=verdict, note=note))
    store.labels.add(labels)


def threads_named(store: Store, ids: list[str]) -> dict[str, str]:
    """The conversation key for each whole conversation, run, trace or span id that has just one."""
    query = """
        WITH wanted AS (SELECT unnest(?::VARCHAR[]) AS id), known AS (
            SELECT unnest([conversation, run_id, trace_id]) AS id, thread FROM run_rows
            UNION ALL SELECT span_id, thread FROM step_rows JOIN run_rows USING (trace_id))
        SELECT wanted.id, any_value(thread) FROM wanted
        JOIN known ON lower(wanted.id) = lower(known.id) WHERE known.id <> ''
        GROUP BY wanted.id HAVING count(DISTINCT thread) = 1"""
    return dict(store.rows(query, [ids]))

"""Bring in verdicts from elsewhere, such as support tickets or thumbs-down."""

import msgspec
from msgspec import Struct

from spanpin.db.labelling import ratings_of, set_labels, threads_named
from spanpin.db.store import Store
from spanpin.labels import Rating
from spanpin.spans import Skipped

_VERDICTS: dict[str, Rating] = {"good": "good", "bad": "bad"}


class _Line(Struct):
    id: str | int
    label: str
    note: str | None = None


def import_labels(store: Store, text: str, source: str) -> tuple[int, int, list[Skipped]]:
    """Returns how many conversations got a label, how many had the other, and the lines skipped.

    Where one text has both verdicts for a conversation, bad wins: one wrong turn spoils it.
    """
    lines: dict[int, _Line] = {}
    skipped = []
    for number, line in enumerate(_records(text), 1):
        try:
            if line.strip():
                lines[number] = msgspec.json.decode(line, type=_Line)
        except msgspec.DecodeError as error:
            reason = f'not a line like {{"id": "…", "label": "bad"}} ({error})'
            skipped.append(Skipped(source, number, reason))
    threads = threads_named(store, [str(line.id).strip() for line in lines.values()])
    verdicts: dict[str, tuple[Rating | None, str | None]] = {}
    for number, one in lines.items():
        verdict, thread = _VERDICTS.get(one.label.strip().lower()), threads.get(str(one.id).strip())
        if not verdict:
            skipped.append(Skipped(source, number, f"a label is good or bad, not {one.label}"))
        elif not thread:
            skipped.append(Skipped(source, number, f"no single conversation has the id {one.id}"))
        else:
            earlier, note = verdicts.get(thread, (verdict, None))
            notes = "; ".join(dict.fromkeys(filter(None, (note, one.note))))
            verdicts[thread] = "bad" if earlier == "bad" else verdict, notes or None
    before = ratings_of(store)
    reversals = sum(before.get(key, verdict) != verdict for key, (verdict, _) in verdicts.items())
    if verdicts:
        set_labels(store, verdicts)
    return len(verdicts), reversals, skipped


def _records(text: str) -> list[str]:
    """The lines, or the items of a JSON list."""
    try:
        return [bytes(item).decode() for item in msgspec.json.decode(text, type=list[msgspec.Raw])]
    except msgspec.DecodeError:
        return text.split("\n")

"""Bring in verdicts from elsewhere, such as support tickets or thumbs-down."""

import msgspec
from msgspec import Struct

from spanpin.db.labelling import set_labels, threads_named
from spanpin.db.store import Store
from spanpin.labels import Rating
from spanpin.spans import Skipped

_VERDICTS: dict[str, Rating] = {"good": "good", "bad": "bad"}


class _Line(Struct):
    id: str | int
    label: str
    note: str | None = None


def import_labels(store: Store, text: str, source: str) -> tuple[int, list[Skipped]]:
    """Returns how many conversations got a label, and the lines that gave none.

    Where one text has both verdicts for a conversation, bad wins: one wrong turn spoils it.
    """
    lines: dict[int, _Line] = {}
    skipped = []
    for number, line in enumerate(text.split("\n"), 1):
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
        elif verdict == "bad" or verdicts.get(thread, ("good",))[0] == "good":
            verdicts[thread] = verdict, one.note
    if verdicts:
        set_labels(store, verdicts)
    return len(verdicts), skipped

"""Record which exports a `--db` file holds, so that none is read twice or left half loaded."""

from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

import msgspec

from spanpin.spans import Skipped

if TYPE_CHECKING:
    from spanpin.db.store import Store

_UNFINISHED_STAMP = ""

Stamps = dict[str, str]
"""Source → a text that changes when the file does."""


def already_loaded(store: "Store", stamps: Stamps) -> tuple[set[str], list[Skipped]]:
    """The sources that have not changed, and what was skipped in all that are not read again."""
    named = {_uri(source): source for source in stamps}
    unchanged, skipped = set(), []
    for uri, stamp, reports in store.rows("SELECT path, stamp, skipped FROM sources ORDER BY path"):
        if uri in named:
            if stamps[named[uri]] != stamp:
                continue
            unchanged.add(named[uri])
        skipped += msgspec.json.decode(reports, type=list[Skipped])
    return unchanged, skipped


def begin(store: "Store", stamps: Stamps) -> list[Skipped]:
    """Mark these sources as unfinished. Return a warning for each other one that still is."""
    query = "SELECT path FROM sources WHERE stamp = ?"
    begun = {path for (path,) in store.rows(query, [_UNFINISHED_STAMP])}
    record(store, dict.fromkeys(stamps, _UNFINISHED_STAMP), [])
    reason = "its loading was interrupted, so runs are missing; name it again to load the rest"
    unfinished = sorted(begun - set(map(_uri, stamps)))
    return [Skipped(unquote(urlsplit(uri).path), 0, reason) for uri in unfinished]


def record(store: "Store", stamps: Stamps, skipped: list[Skipped]) -> None:
    by_source: dict[str, list[Skipped]] = {source: [] for source in stamps}
    for entry in skipped:
        if entry.source in by_source:
            by_source[entry.source].append(entry)
    reports = [msgspec.json.encode(entries).decode() for entries in by_source.values()]
    uris = [_uri(source) for source in stamps]
    column = "unnest(?::VARCHAR[])"
    with store.transaction() as cursor:
        cursor.execute(f"DELETE FROM sources WHERE path IN (SELECT {column})", [uris])
        query = f"INSERT INTO sources SELECT {column}, {column}, {column}"
        cursor.execute(query, [uris, list(stamps.values()), reports])


def _uri(source: str) -> str:
    return Path(source).absolute().as_uri()

"""Which exports a `--db` file holds whole, so that they are not read twice nor missed in part."""

from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

import msgspec

from spanpin.spans import Skipped

if TYPE_CHECKING:
    from spanpin.db.store import Store

_BEGUN = ""

Stamps = dict[str, str]
"""Source → a text that changes when the file does."""


def already_loaded(store: "Store", stamps: Stamps) -> dict[str, list[Skipped]]:
    """The sources that are held as they are now, with what was skipped in each."""
    stored = {row[:2]: row[2] for row in store.rows("SELECT path, stamp, skipped FROM sources")}
    return {
        source: msgspec.json.decode(stored[key], type=list[Skipped])
        for source, stamp in stamps.items()
        if (key := (_address(source), stamp)) in stored
    }


def begin(store: "Store", stamps: Stamps) -> list[Skipped]:
    """Note that these are being loaded, and tell of others whose loading never ended."""
    begun = {path for (path,) in store.rows("SELECT path FROM sources WHERE stamp = ?", [_BEGUN])}
    record(store, dict.fromkeys(stamps, _BEGUN), [])
    reason = "its loading was interrupted, so runs are missing; name it again to load the rest"
    unfinished = sorted(begun - set(map(_address, stamps)))
    return [Skipped(unquote(urlsplit(address).path), 0, reason) for address in unfinished]


def record(store: "Store", stamps: Stamps, skipped: list[Skipped]) -> None:
    by_source: dict[str, list[Skipped]] = {source: [] for source in stamps}
    for entry in skipped:
        by_source.get(entry.source, []).append(entry)
    reports = [msgspec.json.encode(entries).decode() for entries in by_source.values()]
    addresses, column = list(map(_address, stamps)), "unnest(?::VARCHAR[])"
    with store.transaction() as cursor:
        cursor.execute(f"DELETE FROM sources WHERE path IN (SELECT {column})", [addresses])
        query = f"INSERT INTO sources SELECT {column}, {column}, {column}"
        cursor.execute(query, [addresses, list(stamps.values()), reports])


def _address(source: str) -> str:
    return Path(source).absolute().as_uri()

"""The view `whole_step_rows`, in which SQL sees the large spans as they were recorded.

Joining their pieces in SQL would hold all of them in memory at once. So they are unpacked here,
and streamed to the query that needs them.
"""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

import msgspec
from arro3.core import RecordBatch, RecordBatchReader, Table

from spanpin.db.arrow import Row, selection, table_of, tuples_of
from spanpin.db.fetching import groups_of, pieces_of
from spanpin.db.payloads import unpack
from spanpin.db.schema import TABLES
from spanpin.db.store import Cursor, Store
from spanpin.errors import SpanpinError
from spanpin.spans import Span

T = TypeVar("T")

_NEEDS_UNPACKING = "a large span has to be unpacked"
_IS_PACKED = "len(pieces) > 0"
_COLUMNS = {name: kind for name, kind in TABLES["step_rows"].items() if name != "pieces"}
_OTHERS = [name for name in _COLUMNS if name not in ("attributes", "events")]
_UNPACKED = {name: _COLUMNS[name] for name in (*_OTHERS, "attributes", "events")}
_CREATE = "CREATE TEMP VIEW whole_step_rows AS"


def create_short_view(cursor: Cursor) -> None:
    """The view as it is stored, for a query that reads only attributes which are not in pieces."""
    cursor.execute(f"{_CREATE} FROM step_rows")


def may_be_in_pieces(store: Store, key: str) -> bool:
    query = f"""
        SELECT 1 FROM step_rows WHERE {_IS_PACKED}
        AND (attributes = '{{}}' OR json_type(attributes, ?) = 'NULL') LIMIT 1"""
    return bool(store.rows(query, [pointer_to(key)]))


def pointer_to(key: str) -> str:
    return "/" + key.replace("~", "~0").replace("/", "~1")


def reads_content(store: Store, prepare: str, query: str) -> bool:
    """Whether DuckDB's plan for the query reads `attributes` or `events`. True if it has none."""
    try:
        with store.cursor() as cursor:
            _create_quick_view(cursor)
            cursor.execute(prepare)
            [(_, plan)] = cursor.execute(f"EXPLAIN (FORMAT json) {query}").fetchall()
    except SpanpinError:
        return True
    return re.search(r"\b(attributes|events)\b", plan) is not None


def query_whole_spans(store: Store, query: Callable[[Cursor], T]) -> T:
    """Run a query with the view. If it reads the content of a large span, it is run twice."""
    try:
        with store.cursor() as cursor:
            _create_quick_view(cursor)
            return query(cursor)
    except SpanpinError as error:
        if _NEEDS_UNPACKING not in str(error):
            raise
    with store.cursor() as cursor:
        _create_full_view(cursor, store)
        return query(cursor)


def _create_quick_view(cursor: Cursor) -> None:
    attributes, events = (
        f"CASE WHEN {_IS_PACKED} THEN error('{_NEEDS_UNPACKING}') ELSE {name} END AS {name}"
        for name in ("attributes", "events")
    )
    cursor.execute(f"{_CREATE} SELECT * REPLACE ({attributes}, {events}) FROM step_rows")


def _create_full_view(cursor: Cursor, store: Store) -> None:
    cursor.register("unpacked_rows", _Unpacked(store))
    cursor.execute(f"""
        {_CREATE} SELECT {selection(_UNPACKED)} FROM unpacked_rows
        UNION ALL BY NAME FROM step_rows WHERE {_IS_PACKED} IS NOT TRUE""")


class _Unpacked:
    """An Arrow stream that begins anew for each scan."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._schema = table_of(_UNPACKED, []).schema

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return RecordBatchReader.from_batches(self._schema, self._batches()).__arrow_c_stream__()

    def _batches(self) -> Iterator[RecordBatch]:
        for group in groups_of(
            self._store, f"SELECT trace_id, trace_id FROM step_rows WHERE {_IS_PACKED}"
        ):
            query = f"""
                SELECT {", ".join(_UNPACKED)}, pieces FROM step_rows
                WHERE {_IS_PACKED} AND {group.sql}"""
            with self._store.cursor() as cursor:
                packed = Table.from_arrow(cursor.sql(query, params=group.parameters))
                cursor.register("fetched", packed)
                pieces = pieces_of(cursor, "fetched")
            rows = [_unpacked(row, pieces) for row in tuples_of(packed)]
            yield from table_of(_UNPACKED, rows).to_batches()


def _unpacked(row: Row, pieces: dict[int, bytes]) -> Row:
    *others, attributes, events, ids = row
    unpack(span := Span("", ""), attributes, events, map(pieces.__getitem__, ids))
    whole_events = msgspec.json.encode(span.events) if span.events else None
    return (*others, msgspec.json.encode(span.attributes), whole_events)

"""Run the user's own SQL: a single SELECT, which can change nothing and read no file."""

import re
from typing import Any

import duckdb
from msgspec import Struct

from spanpin.db.schema import CREATE_VIEWS
from spanpin.db.store import Cursor, Store
from spanpin.db.whole_spans import (
    create_short_view,
    may_be_in_pieces,
    query_whole_spans,
    reads_content,
)
from spanpin.errors import SpanpinError

VIEWS = ("runs", "spans", "calls", "messages", "signals")
_ONE_ATTRIBUTE = re.compile(r"(?i)\battributes\s*->>?\s*'(\w[\w.-]*)'")
_NEEDS_ANALYSIS = re.compile(
    r"(?i)(?<!put\.)\b(messages|signals|query_table|query)\b"
)  # not `gen_ai.input.messages`


class QueryResult(Struct):
    columns: list[str]
    rows: list[tuple[Any, ...]]
    is_cut: bool
    """Whether there were more rows than the limit."""


def run_query(store: Store, query: str, limit: int | None = None) -> QueryResult:
    with store.cursor() as cursor:
        statements = cursor.extract_statements(query)
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise SpanpinError(f"give one SELECT over the views {', '.join(VIEWS)}")
    if _NEEDS_ANALYSIS.search(query):
        store.analysis.complete()
    if not _reads_only_short_attributes(store, query):
        return query_whole_spans(store, lambda cursor: _run(cursor, query, limit))
    with store.cursor() as cursor:
        create_short_view(cursor)
        return _run(cursor, query, limit)


def _reads_only_short_attributes(store: Store, query: str) -> bool:
    """Most queries do, as in `attributes ->> 'tool.name'`. Then no span has to be unpacked."""
    keys = set(_ONE_ATTRIBUTE.findall(query))
    if not keys or any(may_be_in_pieces(store, key) for key in keys):
        return False
    return not reads_content(store, CREATE_VIEWS, _ONE_ATTRIBUTE.sub("name", query))


def _run(cursor: Cursor, query: str, limit: int | None) -> QueryResult:
    cursor.execute("SET TimeZone = 'UTC'")  # that of `start`, for comparisons with now()
    cursor.execute(CREATE_VIEWS)
    cursor.execute("BEGIN TRANSACTION READ ONLY")
    cursor.execute(query)
    columns: list[str] = []
    for name, *_ in cursor.description:
        columns.append(f"{name}_{len(columns) + 1}" if name in columns else name)
    rows = cursor.fetchall() if limit is None else cursor.fetchmany(limit + 1)
    return QueryResult(columns, rows[:limit], limit is not None and len(rows) > limit)


def view_columns(store: Store) -> dict[str, list[str]]:
    def columns(cursor: Cursor) -> dict[str, list[str]]:
        cursor.execute(CREATE_VIEWS)
        return {view: cursor.sql(f"FROM {view}").columns for view in VIEWS}

    return query_whole_spans(store, columns)

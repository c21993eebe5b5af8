"""ClickHouse's HTTP interface. Queries are sent by GET, which makes them read-only."""

import re

from spanpin.errors import SpanpinError
from spanpin.formats.backends.query import Fetched, Search, Server
from spanpin.formats.containers.ids import TRACE_DIGITS
from spanpin.text import one_line

DEFAULT_TABLE = "otel_traces"

_IDS_PER_QUERY = 100
_QUOTED_BYTES = 300
_ID = re.compile(r"[0-9a-fA-F]{1,32}")
_NEWEST_IDS = """
    SELECT TraceId FROM {table}
    WHERE ServiceName = {{service:String}} AND TraceId != ''
      AND Timestamp >= fromUnixTimestamp64Nano({{start:Int64}})
      AND Timestamp <= fromUnixTimestamp64Nano({{end:Int64}})
    GROUP BY TraceId ORDER BY max(Timestamp) DESC, TraceId LIMIT {{limit:UInt32}}
    FORMAT TabSeparated
"""
# No time window, so that traces are whole. Times come as numbers, since as text they lack a zone.
_SPANS = """
    SELECT * REPLACE (
        toUnixTimestamp64Nano(Timestamp) AS Timestamp,
        arrayMap(time -> toUnixTimestamp64Nano(time), `Events.Timestamp`) AS `Events.Timestamp`
    )
    FROM {table} WHERE TraceId IN {{ids:Array(String)}}
    FORMAT JSONEachRow
"""


def fetch_trace(server: Server, table: str, trace_id: str) -> Fetched:
    rows = _spans(server, table, [trace_id.rjust(TRACE_DIGITS, "0")])
    return Fetched(rows, traces=1 if rows else 0)


def search(server: Server, table: str, wanted: Search) -> Fetched:
    answer = _query(
        server,
        _NEWEST_IDS,
        table,
        service=wanted.service.replace("\\", "\\\\"),
        start=wanted.start_ns,
        end=wanted.end_ns,
        limit=wanted.limit + 1,  # one more shows whether the cap was hit
    ).decode(errors="replace")
    found = answer.split()
    if not all(map(_ID.fullmatch, found)):
        raise SpanpinError(f"expected trace ids from ClickHouse, and got: {one_line(answer)}")
    ids = found[: wanted.limit]
    parts = [ids[start : start + _IDS_PER_QUERY] for start in range(0, len(ids), _IDS_PER_QUERY)]
    export = b"".join(_spans(server, table, part) for part in parts)
    return Fetched(export, len(ids), capped=len(found) > wanted.limit)


def _spans(server: Server, table: str, ids: list[str]) -> bytes:
    rows = _query(server, _SPANS, table, ids=str(ids))
    # A query that fails halfway has already answered 200, and ends with its error.
    last = rows.rstrip().rpartition(b"\n")[2]
    if rows and not (last.startswith(b"{") and b'"TraceId"' in last):
        tail = one_line(rows[-_QUOTED_BYTES:].decode(errors="replace"))
        raise SpanpinError(f"expected spans from ClickHouse, and got: {tail}")
    return rows


def _query(server: Server, sql: str, table: str, **values: str | int) -> bytes:
    """Run a query, with the table and the values as bound parameters."""
    database, _, name = table.rpartition(".")
    target = "{database:Identifier}.{table:Identifier}" if database else "{table:Identifier}"
    values |= {"database": database, "table": name}
    parameters = {f"param_{key}": value for key, value in values.items()}
    return server.get("/", {"query": " ".join(sql.format(table=target).split()), **parameters})

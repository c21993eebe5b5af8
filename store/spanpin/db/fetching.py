"""Fetch the recorded spans of traces, in groups that are small enough to hold in memory."""

from collections.abc import Iterator

from arro3.core import Table
from msgspec import Struct

from spanpin.db.arrow import to_stream, tuples_of
from spanpin.db.recorded import Recorded
from spanpin.db.schema import RECORDED_COLUMNS
from spanpin.db.store import Cursor, Parameters, Store
from spanpin.formats.limits import MB

_GROUP_BYTES = 16 * MB
_SPAN_BYTES = 2000  # what a span needs in memory, apart from its text
_LAST_BATCH = 2**31 - 1


class TraceGroup(Struct):
    trace_ids: list[str]
    first_batch: int = 0
    """All their rows lie in this range of batches, so that a scan can skip the rest."""
    last_batch: int = _LAST_BATCH
    units: list[str] = []

    @property
    def sql(self) -> str:
        """The condition for their rows, in any table."""
        among = "= $ids[1]" if len(self.trace_ids) == 1 else "IN (SELECT unnest($ids))"
        return f"batch BETWEEN {self.first_batch} AND {self.last_batch} AND trace_id {among}"

    @property
    def parameters(self) -> dict[str, list[str]]:
        return {"ids": self.trace_ids}


def groups_of(store: Store, units: str, parameters: Parameters = ()) -> Iterator[TraceGroup]:
    """Divide the traces that a query selects, each with the key of the unit that it stays with.

    A group is larger than the limit only if one unit is.
    """
    query = f"""
        SELECT unit, list(DISTINCT trace_id), coalesce(sum(size + {_SPAN_BYTES}), 0)::BIGINT,
            min(batch), max(batch)
        FROM (SELECT trace_id, size, batch FROM step_rows
              UNION ALL SELECT trace_id, size, batch FROM unsettled)
        JOIN (SELECT DISTINCT * FROM ({units}) AS _(trace_id, unit)) USING (trace_id)
        GROUP BY unit ORDER BY min(batch), unit"""
    group, held = TraceGroup([]), 0
    for unit, trace_ids, size, first, last in tuples_of(store.table(query, parameters)):
        if group.units and held + size > _GROUP_BYTES:
            yield group
            group, held = TraceGroup([]), 0
        if not group.units:
            group.first_batch, group.last_batch = first, last
        group.units.append(unit)
        group.trace_ids += trace_ids
        group.last_batch = max(group.last_batch, last)
        held += size
    if group.units:
        yield group


def fetch(store: Store, group: TraceGroup, earlier_load: int = 0) -> Recorded:
    """`earlier_load` is the last batch that a `--db` file held when it was opened."""
    query = f"""
        SELECT {", ".join(RECORDED_COLUMNS)}, batch <= {earlier_load} FROM step_rows
        WHERE span_id IS NOT NULL AND {group.sql}"""
    with store.cursor() as cursor:
        cursor.begin()  # one snapshot, though loading may go on
        rows = Table.from_arrow(cursor.sql(query, params=group.parameters))
        query = "SELECT resource_id, encode(resource) FROM resource_rows"
        cursor.register("fetched", rows)
        resources = cursor.execute(f"{query} SEMI JOIN fetched USING (resource_id)").fetchall()
        pieces = pieces_of(cursor, "fetched")
        query = (
            f"SELECT trace_id, spans, size FROM unsettled WHERE spans IS NOT NULL AND {group.sql}"
        )
        set_aside = cursor.execute(query, group.parameters).fetchall()
    return Recorded(bytes(to_stream(rows)), pieces, dict(resources), set_aside)


def pieces_of(cursor: Cursor, rows: str) -> dict[int, bytes]:
    """The pieces that the rows of that table refer to, by id."""
    query = (
        f"SELECT id, encode(piece) FROM piece_rows WHERE id IN (SELECT unnest(pieces) FROM {rows})"
    )
    return dict(cursor.execute(query).fetchall())

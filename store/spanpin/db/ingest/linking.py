"""Join into conversations the runs that have no such id, but whose messages extend one another."""

from spanpin.db.arrow import table_of
from spanpin.db.store import Store

_LINKS = """
SELECT later.trace_id, any_value(earlier.trace_id), any_value(earlier.run_id)
FROM run_rows later JOIN (
    SELECT leads, any_value(trace_id) AS trace_id, any_value(run_id) AS run_id
    FROM run_rows WHERE leads IS NOT NULL GROUP BY leads HAVING count(*) = 1
) earlier ON later.follows = earlier.leads GROUP BY later.trace_id"""
_COLUMNS = {"trace_id": "VARCHAR", "thread": "VARCHAR", "conversation": "VARCHAR"}
_UPDATE = """
UPDATE run_rows SET thread = new.thread, conversation = new.conversation FROM (
    SELECT trace_id, coalesce(linked.thread, trace_id) AS thread,
        coalesce(linked.conversation, '') AS conversation
    FROM run_rows LEFT JOIN linked USING (trace_id) WHERE leads IS NOT NULL) new
WHERE run_rows.trace_id = new.trace_id
    AND (run_rows.thread, run_rows.conversation) <> (new.thread, new.conversation)"""


def link_runs(store: Store) -> None:
    """A run follows another only if no other fits. The conversation takes its first run's id."""
    if not store.rows("SELECT 1 FROM run_rows WHERE follows IS NOT NULL LIMIT 1"):
        return
    before = {later: (earlier, run_id) for later, earlier, run_id in store.rows(_LINKS)}
    first: dict[str, tuple[str, str]] = {}
    for trace_id in before:
        # Each link leads to a shorter history, so there is no cycle.
        path = [trace_id]
        while path[-1] not in first and before[path[-1]][0] in before:
            path.append(before[path[-1]][0])
        start = first.get(path[-1]) or before[path[-1]]
        first.update(dict.fromkeys([*path, start[0]], start))
    with store.transaction() as cursor:
        cursor.register("linked", table_of(_COLUMNS, [(key, *one) for key, one in first.items()]))
        cursor.execute(_UPDATE)

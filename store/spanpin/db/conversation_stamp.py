"""Tell whether a conversation has changed, without reading it."""

from spanpin.db.store import Store


def conversation_stamp(store: Store, trace_id: str) -> object:
    """A value that differs once a run of this run's conversation is added or worked out again."""
    query = """
        SELECT trace_id, spans, batch FROM run_rows
        WHERE thread IN (SELECT thread FROM run_rows WHERE trace_id = ?) ORDER BY trace_id"""
    return store.rows(query, [trace_id])

"""The tables, and the views that `spanpin sql` documents."""

VERSION = 3

RECORDED_COLUMNS = {
    "trace_id": "VARCHAR",
    "span_id": "VARCHAR",
    "parent_id": "VARCHAR",
    "name": "VARCHAR",
    "start_ns": "BIGINT",
    "end_ns": "BIGINT",
    "error_status": "BOOLEAN",
    "status_message": "VARCHAR",
    "resource_id": "BIGINT",
    "attributes": "JSON",
    "events": "JSON",
    "pieces": "BIGINT[]",
    "size": "BIGINT",
}
"""A span as it was recorded, packed by `payloads`. All other columns can be derived from these."""

TABLES = {
    # A row is a span, a trace record (span_id ''), or a call read from messages (span_id NULL).
    "step_rows": RECORDED_COLUMNS
    | {
        "kind": "VARCHAR",
        "duration_ms": "DOUBLE",
        "is_error": "BOOLEAN",
        "error_type": "VARCHAR",
        "model": "VARCHAR",
        "call": "VARCHAR",
        "failed": "BOOLEAN",
        "retry": "BIGINT",
        "recovered": "BOOLEAN",
        "tokens_in": "BIGINT",
        "tokens_out": "BIGINT",
        "tokens_cached": "BIGINT",
        "cost": "DOUBLE",
        "currency": "VARCHAR",
    },
    "run_rows": {
        "trace_id": "VARCHAR",
        "run_id": "VARCHAR",
        "agent": "VARCHAR",
        "agent_version": "VARCHAR",
        "prompt_version": "VARCHAR",
        "use_case": "VARCHAR",
        "conversation": "VARCHAR",
        "status": "VARCHAR",
        "needed_person": "BOOLEAN",
        "start_ns": "BIGINT",
        "duration_ms": "DOUBLE",
        "spans": "BIGINT",
        "errors": "BIGINT",
        "retries": "BIGINT",
        "model_calls": "BIGINT",
        "tool_calls": "JSON",
        "tokens_in": "BIGINT",
        "tokens_out": "BIGINT",
        "tokens_cached": "BIGINT",
        "tokens_partial": "BOOLEAN",
        "cost": "JSON",
        "cost_estimated": "BOOLEAN",
        "cost_partial": "BOOLEAN",
        "first_words": "VARCHAR",
        "answer": "VARCHAR",
        "not_understood": "JSON",
        "largest_cost": "DOUBLE",
        "trouble": "VARCHAR",  # the name of the run's failure group
        "facets": "VARCHAR",
        "thread": "VARCHAR",  # the key of its conversation, which may be this run alone
        # Without a conversation id: hashes of the messages before it, and of those with its own.
        "follows": "BIGINT",
        "leads": "BIGINT",
    },
    "piece_rows": {"id": "BIGINT", "piece": "JSON"},
    # The runs that are stale. A row may hold some of their spans, which no run has yet.
    "unsettled": {"trace_id": "VARCHAR", "spans": "BLOB", "size": "BIGINT"},
    "resource_rows": {"resource_id": "BIGINT", "resource": "JSON"},
    "key_rows": {"key": "VARCHAR", "is_long": "BOOLEAN"},
}
"""The tables that loading fills, with the columns in row order. Each also has a `batch` column."""

CONVERSATION_TABLES = {
    "conversation_rows": {
        "thread": "VARCHAR",
        "stamp": "BIGINT",
        "turns": "BIGINT",
        "features": "BLOB",
    },
    "signal_rows": {
        "thread": "VARCHAR",
        "signal": "VARCHAR",
        "trace_id": "VARCHAR",
        "span_id": "VARCHAR",
        "evidence": "VARCHAR",
        "tool": "VARCHAR",
        "trouble": "VARCHAR",
    },
    "tool_rows": {"thread": "VARCHAR", "tool": "VARCHAR", "kind": "VARCHAR"},
    "message_rows": {
        "thread": "VARCHAR",
        "trace_id": "VARCHAR",
        "position": "BIGINT",
        "span_id": "VARCHAR",
        "role": "VARCHAR",
        "name": "VARCHAR",
        "text_id": "BIGINT",
    },
    "text_rows": {"id": "BIGINT", "text": "VARCHAR"},
}
"""The tables that the analysis fills, after the load or on demand."""


def _table(name: str, columns: dict[str, str]) -> str:
    # JSON is kept as text: the type would parse each value once more on the way in.
    definitions = (
        f'"{column}" {kind.replace("JSON", "VARCHAR")}' for column, kind in columns.items()
    )
    return f"CREATE TABLE {name} ({', '.join(definitions)}, batch INTEGER);"


def _tables(*names: str) -> str:
    return "".join(_table(name, (TABLES | CONVERSATION_TABLES)[name]) for name in names)


CREATE_TABLES = f"""
{_tables(*TABLES, *CONVERSATION_TABLES)}
CREATE TABLE sources (path VARCHAR, stamp VARCHAR, skipped VARCHAR);
CREATE TABLE spanpin (version INTEGER, rules VARCHAR);
INSERT INTO spanpin VALUES ({VERSION}, '');
"""

UPGRADE = f"""
BEGIN;
ALTER TABLE step_rows ADD pieces BIGINT[];
ALTER TABLE step_rows ADD size BIGINT;
UPDATE step_rows SET size = strlen(attributes) + coalesce(strlen(events), 0);
DROP TABLE run_rows;
DROP TABLE unsettled;
{_tables("run_rows", "piece_rows", "unsettled", *CONVERSATION_TABLES)}
UPDATE spanpin SET version = {VERSION}, rules = '';
COMMIT;
"""
"""From versions 1 and 2. With no rules on record, loading rebuilds each run from its spans."""

CREATE_VIEWS = """
CREATE TEMP VIEW runs AS SELECT
    trace_id, run_id, make_timestamp(nullif(start_ns, 0) // 1000) AS start, agent, agent_version,
    prompt_version, use_case, conversation, status, needed_person, duration_ms, spans, errors,
    retries, model_calls, tool_calls::JSON::VARCHAR[] AS tool_calls, tokens_in, tokens_out,
    tokens_cached, cost::JSON::MAP(VARCHAR, DOUBLE) AS cost, cost_estimated, first_words, answer
FROM run_rows;

CREATE TEMP VIEW spans AS SELECT
    trace_id, span_id, nullif(parent_id, '') AS parent_id, name, kind,
    make_timestamp(nullif(start_ns, 0) // 1000) AS start, duration_ms, is_error, error_type,
    status_message, model, tokens_in, tokens_out, tokens_cached, cost, currency,
    attributes::JSON AS attributes, events::JSON AS events, resource::JSON AS resource
FROM whole_step_rows
LEFT JOIN (SELECT DISTINCT resource_id, resource FROM resource_rows) USING (resource_id)
WHERE span_id <> '' AND kind IS NOT NULL;

CREATE TEMP VIEW calls AS SELECT
    trace_id, span_id, kind, call AS name, make_timestamp(nullif(start_ns, 0) // 1000) AS start,
    duration_ms, failed, error_type, retry, recovered, tokens_in, tokens_out, cost, currency
FROM step_rows WHERE call IS NOT NULL;

CREATE TEMP VIEW messages AS SELECT trace_id, position, span_id, role, name, text
FROM message_rows JOIN text_rows ON text_id = id WHERE role <> 'catalogue';

CREATE TEMP VIEW signals AS SELECT trace_id, span_id, signal, evidence, nullif(tool, '') AS tool
FROM signal_rows;
"""
"""They need `whole_step_rows`, which `whole_spans` provides."""

"""Turn runs into the rows behind the view `messages`."""

from collections.abc import Iterator

from spanpin.config.traces import TraceSettings
from spanpin.db.arrow import Row, table_of, to_stream
from spanpin.db.payloads import content_id
from spanpin.db.recorded import Recorded
from spanpin.db.rows import RowBatch
from spanpin.db.schema import MESSAGE_TABLES
from spanpin.runs.building import build_runs
from spanpin.runs.transcript import Turn, transcribe
from spanpin.values import as_text


def message_rows(recorded: Recorded, trace_settings: TraceSettings) -> RowBatch:
    messages: list[Row] = []
    ids: dict[str, int] = {}
    for run in build_runs(recorded.spans(), trace_settings):
        messages.append((run.trace_id, 0, None, None, None, False, None))
        said = [(turn, *one) for turn in transcribe(run).turns for one in _said_in(turn) if one[1]]
        for position, (turn, role, text) in enumerate(said, 1):
            if text not in ids:
                ids[text] = content_id(text.encode())
            span_id, name = turn.step.span.span_id, turn.name or None
            messages.append((run.trace_id, position, span_id, role, name, turn.earlier, ids[text]))
    tables = {"message_rows": messages, "text_rows": [(id_, text) for text, id_ in ids.items()]}
    return RowBatch(
        {name: to_stream(table_of(MESSAGE_TABLES[name], rows)) for name, rows in tables.items()}
    )


def _said_in(turn: Turn) -> Iterator[tuple[str, str]]:
    """Each role with its text. A call and its result are two messages."""
    if turn.speaker == "tool":
        yield "call", as_text(turn.content.arguments) or "{}"
        yield "result", as_text(turn.content.result) or (turn.call.error if turn.call else "")
    elif turn.speaker == "retrieval":
        yield "call", turn.text
        for hit in turn.content.hits:
            yield "result", hit.text
    elif turn.speaker != "policy":
        yield turn.speaker, turn.text

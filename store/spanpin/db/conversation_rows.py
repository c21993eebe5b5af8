"""Analyse conversations, and turn their messages, signals and features into rows."""

from collections.abc import Iterator

import msgspec

from spanpin.config.traces import TraceSettings
from spanpin.db.arrow import Row, table_of, to_stream
from spanpin.db.payloads import content_id
from spanpin.db.recorded import Recorded
from spanpin.db.rows import RowBatch
from spanpin.db.schema import CONVERSATION_TABLES
from spanpin.messages import ToolDefinition
from spanpin.ranking.features import Features, features_of
from spanpin.runs.building import build_runs
from spanpin.runs.conversation import (
    STRETCH_BYTES,
    Conversation,
    Exchange,
    as_conversation,
    with_whole_loops,
)
from spanpin.runs.run import Run
from spanpin.runs.tool_kinds import kind_of
from spanpin.runs.transcript import Turn
from spanpin.signals.finding import find_signals
from spanpin.signals.groups import group_of
from spanpin.signals.signal import Signal
from spanpin.spans import Skipped, Span
from spanpin.values import as_text

Thread = tuple[str, int, list[str]]
"""A conversation's key, its stamp, and its trace ids from the oldest on."""


def analyse(recorded: Recorded, threads: list[Thread], trace_settings: TraceSettings) -> RowBatch:
    maker, skipped = _ConversationRows(trace_settings), []
    for key, stamp, trace_ids in threads:
        try:
            turns, features = maker.add(key, _stretches(recorded, trace_ids, trace_settings))
        except Exception as error:  # one conversation must not cost the others
            reason = f"its messages and signals cannot be worked out ({type(error).__name__})"
            skipped.append(Skipped(f"conversation {key}", 0, reason))
            turns, features = len(trace_ids), Features()
        maker.rows["conversation_rows"].append(
            (key, stamp, turns, msgspec.msgpack.encode(features))
        )
    maker.rows["text_rows"] = [(text_id, text) for text, text_id in maker.text_ids.items()]
    tables = {
        name: to_stream(table_of(CONVERSATION_TABLES[name], rows))
        for name, rows in maker.rows.items()
    }
    return RowBatch(tables, skipped=skipped)


def signal_row(key: str, signal: Signal, group: str = "") -> Row:
    return key, signal.signal, signal.trace_id, signal.span_id, signal.evidence, signal.tool, group


def _stretches(
    recorded: Recorded, trace_ids: list[str], trace_settings: TraceSettings
) -> Iterator[list[Run]]:
    """A huge conversation is read in stretches. The first run of each has the history before it."""
    waiting: list[Span] = []
    held = 0
    for spans, size in recorded.traces(trace_ids):
        waiting += spans
        if (held := held + size) > STRETCH_BYTES:
            yield from _as_runs(waiting, trace_settings)
            held = 0
    yield from _as_runs(waiting, trace_settings)


def _as_runs(spans: list[Span], trace_settings: TraceSettings) -> Iterator[list[Run]]:
    """It empties `spans`."""
    runs = [run for run in build_runs(spans, trace_settings, with_usage=False) if run.steps]
    spans.clear()
    if runs:
        yield with_whole_loops(runs, trace_settings)


class _ConversationRows:
    def __init__(self, trace_settings: TraceSettings) -> None:
        self._trace_settings = trace_settings
        self.rows: dict[str, list[Row]] = {name: [] for name in CONVERSATION_TABLES}
        self.text_ids: dict[str, int] = {}
        self._tools: list[ToolDefinition] = []
        self._catalogue = ""

    def add(self, key: str, stretches: Iterator[list[Run]]) -> tuple[int, Features]:
        """Returns the number of the customer's turns, and the features of the last stretch."""
        turns, features = 0, Features()
        signals: list[Signal] = []
        for number, runs in enumerate(stretches):
            conversation = as_conversation(runs)
            found = find_signals(conversation, self._trace_settings)
            by_id = {run.trace_id: run for run in runs}
            self.rows["signal_rows"] += [
                signal_row(key, signal, group_of(signal, by_id[signal.trace_id]))
                for signal in found
            ]
            signals += found
            features = features_of(conversation, signals, self._trace_settings)
            for exchange in conversation.exchanges:
                new = [turn for turn in exchange.turns if not (number and turn.earlier)]
                turns += sum(turn.speaker == "customer" for turn in new) or 1
                self._add_messages(key, exchange, new)
            self._add_tools(key, conversation)
        return turns, features

    def _add_tools(self, key: str, conversation: Conversation) -> None:
        tools = conversation.tools
        called = (call.name for one in conversation.exchanges for call in one.run.tool_calls)
        self.rows["tool_rows"] += [
            (key, name, kind_of(name, tools.get(name), self._trace_settings))
            for name in dict.fromkeys(called)
        ]

    def _add_messages(self, key: str, exchange: Exchange, turns: list[Turn]) -> None:
        if exchange.tools != self._tools:
            self._tools, self._catalogue = exchange.tools, as_text(exchange.tools or None)
        said = [(None, None, "catalogue", self._catalogue)] + [
            (turn.step.span.span_id, turn.name or None, role, text)
            for turn in turns
            for role, text in _said_in(turn)
            if text
        ]
        for position, (span_id, name, role, text) in enumerate(said):
            if text:
                if text not in self.text_ids:
                    self.text_ids[text] = content_id(text.encode())
                self.rows["message_rows"].append(
                    (key, exchange.run.trace_id, position, span_id, role, name, self.text_ids[text])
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

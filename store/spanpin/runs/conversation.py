"""Several runs as one conversation. Each run repeats the history, but each message appears once."""

from collections.abc import Iterable
from itertools import groupby

from msgspec import Struct

from spanpin.config.traces import TraceSettings
from spanpin.conventions.content import raw_values
from spanpin.messages import ToolDefinition
from spanpin.runs.appended_inputs import read_appended_inputs
from spanpin.runs.building import build_runs
from spanpin.runs.request import opening_of
from spanpin.runs.rootless import lone_call, whole_loop
from spanpin.runs.run import Run
from spanpin.runs.transcript import Turn, transcribe

STRETCH_BYTES = 64 << 20
"""Of a conversation whose spans are larger, this much is held in memory at a time."""


class Exchange(Struct):
    """What one run adds to its conversation."""

    run: Run
    turns: list[Turn]
    """Its system prompt, then any history for which no loaded run stands, then its own turns."""
    tools: list[ToolDefinition]
    answer: str | None
    """None when the trace does not record what the agent said."""


class Conversation(Struct):
    exchanges: list[Exchange]
    """Oldest first."""

    @property
    def turns(self) -> list[Turn]:
        return [turn for exchange in self.exchanges for turn in exchange.turns]

    @property
    def tools(self) -> dict[str, ToolDefinition]:
        """By name, the latest definition of each."""
        catalogues = groupby([exchange.tools for exchange in self.exchanges])
        return {tool.name: tool for catalogue, _ in catalogues for tool in catalogue}


def as_conversation(runs: Iterable[Run]) -> Conversation:
    exchanges = []
    requests = 0
    runs = sorted(runs, key=lambda run: (run.start_ns, run.trace_id))
    read_appended_inputs(runs)
    for run in runs:
        transcript = transcribe(run, requests)
        requests += sum([turn.speaker == "customer" for turn in transcript.turns])
        exchanges.append(Exchange(run, transcript.turns, transcript.tools, transcript.answer))
    return Conversation(exchanges)


def with_whole_loops(runs: list[Run], trace_settings: TraceSettings) -> list[Run]:
    """The runs of one conversation, oldest first, with each tool loop that has no root as one."""
    lone = [run for run in runs if lone_call(run.steps, run.calls)]
    joined: set[str] = set()
    whole = []
    for run in runs:
        if run.steps[0].span.span_id in joined:
            continue
        if len(lone) > 1 and (spans := whole_loop(run, lone)):
            joined.update(span.span_id for span in spans)
            [run] = build_runs(spans, trace_settings)
        whole.append(run)
    return whole


def history_links(run: Run, request: str, answer: str) -> tuple[str, str]:
    """Texts that stand for the conversation before the run, and after it. Empty if there is none.

    A run extends another if its first text is the other's second.
    """
    if not request:
        return "", ""
    requests, before = [request], ""
    if _may_have_history(run):
        messages = opening_of(run).messages
        requests[:0] = [message.text for message in messages[:-1] if message.role == "user"]
        answers = [m.text for m in messages if m.role == "assistant" and m.text]
        if len(requests) > 1 and answers:
            before = _joined(*requests[:-1], answers[-1])
    return before, _joined(*requests, answer)


def _may_have_history(run: Run) -> bool:
    """A quick test that saves decoding most inputs: a history and a request are three messages."""
    for call in run.calls:
        if call.kind == "model":
            raw = raw_values(call.step, "inputs")
            return len(raw) != 1 or raw[0].count('role"') not in (1, 2)
    return True


def _joined(*texts: str) -> str:
    return "\0".join([text.strip() for text in texts])

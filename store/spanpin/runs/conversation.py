"""Several runs as one conversation. Each run repeats the history, but each message appears once."""

from collections.abc import Iterable

from msgspec import Struct

from spanpin.messages import ToolDefinition
from spanpin.runs.run import Run
from spanpin.runs.transcript import Turn, transcribe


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
    def id(self) -> str:
        first = self.exchanges[0].run
        return first.conversation or first.run_id

    @property
    def turns(self) -> list[Turn]:
        return [turn for exchange in self.exchanges for turn in exchange.turns]


def as_conversation(runs: Iterable[Run]) -> Conversation:
    exchanges = []
    requests = 0
    for run in sorted(runs, key=lambda run: (run.start_ns, run.trace_id)):
        transcript = transcribe(run)
        turns = _without_known_history(transcript.turns, requests)
        requests += sum(turn.speaker == "customer" for turn in turns)
        exchanges.append(Exchange(run, turns, transcript.tools, transcript.answer))
    return Conversation(exchanges)


def _without_known_history(turns: list[Turn], known_requests: int) -> list[Turn]:
    """Leave out the earlier turns, up to the first request of the customer that is new."""
    if not known_requests:
        return turns
    kept, requests = [], 0
    for turn in turns:
        requests += turn.speaker == "customer"
        if not turn.earlier or requests > known_requests:
            kept.append(turn)
    return kept

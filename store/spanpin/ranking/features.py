"""What the ranking needs to know of one conversation."""

import re
from typing import Any

from msgspec import Struct

from spanpin.config.traces import TraceSettings
from spanpin.runs.conversation import Conversation
from spanpin.runs.tool_kinds import kind_of
from spanpin.runs.transcript import Turn
from spanpin.signals.signal import Signal

_WORD = re.compile(r"[^\W\d_]{2,40}")
"""Without digits, so that requests about different orders are alike."""
_MAX_WORDS = 120

SpanAddress = tuple[str, str]
"""A trace id and a span id."""


class Features(Struct, array_like=True):
    signals: list[Signal] = []
    agent: str = ""
    words: str = ""
    """The customer's words, each once, with spaces between them."""
    length: int = 0
    """How many messages and calls it has."""
    values: int = 0
    """How many values its acting calls were given. Each is a chance to be wrong."""
    tools: list[str] = []
    """Every tool that it called."""
    actions: dict[str, SpanAddress] = {}
    """The first call of each acting tool."""
    end: SpanAddress = ("", "")


def features_of(
    conversation: Conversation, signals: list[Signal], trace_settings: TraceSettings
) -> Features:
    turns = [turn for turn in conversation.turns if turn.speaker != "system"]
    calls = [turn for turn in turns if turn.speaker == "tool"]
    said = " ".join([turn.text for turn in turns if turn.speaker == "customer"]).casefold()
    words = _WORD.findall(" ".join(dict.fromkeys(said.split())))
    features = Features(
        signals,
        agent=conversation.exchanges[0].run.agent,
        words=" ".join(list(dict.fromkeys(words))[:_MAX_WORDS]),
        length=len(turns),
        tools=sorted({turn.name for turn in calls}),
    )
    if turns:
        features.end = _address(turns[-1])
    catalogue = conversation.tools
    for turn in calls:
        if kind_of(turn.name, catalogue.get(turn.name), trace_settings) in ("acts", "irreversible"):
            features.values += _count_values(turn.content.arguments)
            features.actions.setdefault(turn.name, _address(turn))
    return features


def _address(turn: Turn) -> SpanAddress:
    return turn.step.span.trace_id, turn.step.span.span_id


def _count_values(arguments: Any) -> int:
    count, waiting = 0, [arguments]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        else:
            count += 1
    return count

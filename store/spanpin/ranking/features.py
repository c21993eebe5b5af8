"""What the ranking needs to know of one conversation."""

from msgspec import Struct

from spanpin.config.traces import TraceSettings
from spanpin.runs.conversation import Conversation
from spanpin.signals.signal import Signal


class Features(Struct, array_like=True):
    signals: list[Signal] = []
    length: int = 0
    """How many messages and calls it has."""


def features_of(
    conversation: Conversation, signals: list[Signal], trace_settings: TraceSettings
) -> Features:
    return Features(signals, sum(turn.speaker != "system" for turn in conversation.turns))

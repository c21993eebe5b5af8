"""A conversation as the rules for signals read it: one row of moments, each worked out once."""

import re
from typing import NamedTuple

import msgspec
from msgspec import Struct

from spanpin.config.traces import ToolKind, TraceSettings
from spanpin.runs.arguments import is_masked
from spanpin.runs.conversation import Conversation, Exchange
from spanpin.runs.tool_kinds import evident_kind
from spanpin.runs.transcript import Turn
from spanpin.text import one_line

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b\w\.)\s|\n")
_ZERO_FRACTION = re.compile(rb"\.0(?=[,}\]])")
_MAX_SENTENCE = 250
_ACTING = ("acts", "irreversible")


class Moment(Struct):
    position: int
    turn: Turn
    exchange: Exchange
    said: str = ""
    """The words of the customer or the agent, in lower case."""
    kind: ToolKind | None = None
    """For a tool call, if its kind is evident."""
    signature: tuple[str, bytes] | None = None
    """Equal for calls of one tool with the same arguments. None if these are not known."""
    is_new: bool = False
    """It is a call, and none before it is known to be the same."""

    @property
    def failed(self) -> bool:
        return self.turn.call is not None and self.turn.call.failed

    @property
    def acts(self) -> bool:
        return self.kind in _ACTING


class Sighting(NamedTuple):
    moment: Moment
    evidence: str
    tool: str = ""


class Timeline:
    def __init__(self, conversation: Conversation, trace_settings: TraceSettings) -> None:
        self.tools = conversation.tools
        self.moments: list[Moment] = []
        self.calls: list[Moment] = []
        self.answers: list[Moment] = []
        """What the agent said, apart from sub-agents."""
        self.requests: list[Moment] = []
        """What the customer said."""
        self.runs: list[list[Moment]] = []
        """The moments of each run that has any."""
        for exchange in conversation.exchanges:
            start = len(self.moments)
            for turn in exchange.turns:
                self._add(Moment(len(self.moments), turn, exchange), trace_settings)
            if exchange.turns:
                self.runs.append(self.moments[start:])
        _sign(self.calls)
        self.acting_tools = tuple(
            name
            for name, tool in self.tools.items()
            if evident_kind(name, tool, trace_settings) in _ACTING
        )

    def description(self, tool: str) -> str:
        return self.tools[tool].description if tool in self.tools else ""

    def _add(self, moment: Moment, trace_settings: TraceSettings) -> None:
        turn = moment.turn
        self.moments.append(moment)
        if turn.speaker == "tool":
            moment.kind = evident_kind(turn.name, self.tools.get(turn.name), trace_settings)
            self.calls.append(moment)
        elif turn.text and turn.speaker in ("customer", "assistant") and not turn.inside:
            moment.said = turn.text.lower().replace("’", "'")
            (self.answers if turn.speaker == "assistant" else self.requests).append(moment)


def sentence_at(text: str, place: int) -> str:
    """The sentence around a place in a text."""
    before = _SENTENCE_END.split(text[max(place - _MAX_SENTENCE, 0) : place])[-1]
    return before + _SENTENCE_END.split(text[place : place + _MAX_SENTENCE], maxsplit=1)[0]


def quoted(moment: Moment, place: int) -> str:
    """The sentence around a place in `said`, as it was written."""
    return f"“{one_line(sentence_at(moment.turn.text, place), 100)}”"


def _sign(calls: list[Moment]) -> None:
    seen: set[object] = set()
    for moment in calls:
        moment.is_new = True
        if (arguments := moment.turn.content.arguments) is not None:
            encoded = msgspec.json.encode(arguments, order="sorted")
            signature = moment.turn.name, _ZERO_FRACTION.sub(b"", encoded)
            # Masked arguments only look the same.
            if signature not in seen or not is_masked(arguments):
                moment.signature = signature
                moment.is_new = signature not in seen
            seen.add(signature)

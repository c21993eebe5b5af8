"""A signal: a reason to look, tied to one span."""

from typing import Literal, get_args

from msgspec import Struct

SignalName = Literal[
    "tool-failed",
    "false-success",
    "invented-value",
    "unconfirmed-action",
    "repeated-action",
    "loop",
    "refusal",
    "complaint",
    "no-answer",
    "handoff",
    "rare-action",
]
SIGNAL_NAMES: tuple[SignalName, ...] = get_args(SignalName)


class Signal(Struct, frozen=True):
    signal: SignalName
    trace_id: str
    span_id: str
    evidence: str
    """One short sentence. It may quote the trace."""
    tool: str = ""
    """The tool that it is about, if any."""

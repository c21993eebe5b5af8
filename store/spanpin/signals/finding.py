"""Find the signals of one conversation."""

from collections.abc import Callable, Iterator

from spanpin.config.traces import TraceSettings
from spanpin.runs.conversation import Conversation
from spanpin.signals.complaints import complaints
from spanpin.signals.endings import handoffs, missing_answers
from spanpin.signals.failed_calls import failed_calls
from spanpin.signals.false_success import false_successes
from spanpin.signals.invented_values import invented_values
from spanpin.signals.refusals import refusals
from spanpin.signals.repetition import loops, repeated_actions
from spanpin.signals.signal import Signal, SignalName
from spanpin.signals.timeline import Sighting, Timeline
from spanpin.signals.unconfirmed import unconfirmed_actions
from spanpin.text import one_line

_RULES: dict[SignalName, Callable[[Timeline], Iterator[Sighting]]] = {
    "tool-failed": failed_calls,
    "false-success": false_successes,
    "invented-value": invented_values,
    "unconfirmed-action": unconfirmed_actions,
    "repeated-action": repeated_actions,
    "loop": loops,
    "refusal": refusals,
    "complaint": complaints,
    "no-answer": missing_answers,
    "handoff": handoffs,
}
_MAX_EVIDENCE_LENGTH = 160


def find_signals(conversation: Conversation, trace_settings: TraceSettings) -> list[Signal]:
    """All but `rare-action`, which needs other conversations, in the order of this one."""
    timeline = Timeline(conversation, trace_settings)
    found = [(name, finding) for name, rule in _RULES.items() for finding in rule(timeline)]
    found.sort(key=lambda entry: entry[1].moment.position)
    return [
        Signal(
            name,
            moment.exchange.run.trace_id,
            moment.turn.step.span.span_id,
            one_line(evidence, _MAX_EVIDENCE_LENGTH),
            tool,
        )
        for name, (moment, evidence, tool) in found
        if not moment.turn.earlier
    ]

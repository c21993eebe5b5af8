"""`handoff` and `no-answer`: a run that the agent did not end with an answer of its own."""

import re
from collections.abc import Iterator

from spanpin.conventions.content import raw_values
from spanpin.runs.run import Step
from spanpin.signals.timeline import Moment, Sighting, Timeline
from spanpin.values import as_dict, as_text

_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "content_filter", "content-filter")
_REASON_KEYS = ("finish_reason", "finish_reasons", "finishReason", "stop_reason")
_NO_CONTENT = re.compile(r'"(?:parts|content|text)": ?(?:\[\]|""|null)')
_OTHER_PART = re.compile(r'_(?:call|use)s?"(?!: ?(?:null|\[\]))|image|audio|blob|REDACTED')
_REASON = re.compile(r"""(?:finish|stop)_?[rR]eason["']: ?["']([\w-]+)""")


def missing_answers(timeline: Timeline) -> Iterator[Sighting]:
    for moments in timeline.runs:
        own = [moment for moment in moments if moment.turn.call and not moment.turn.inside]
        exchange = moments[0].exchange
        if not own or exchange.run.status == "escalated":
            continue
        last = own[-1]
        if last.turn.speaker == "assistant" and (reason := _cut_off_by(last.turn.step)):
            yield Sighting(last, f"the answer was cut off: {reason}")
        elif not (exchange.answer or "").strip() and _is_empty(last):
            yield Sighting(last, "the run ended with an empty answer")
        elif exchange.answer is None and exchange.run.status == "failed" and _records_words(own):
            yield Sighting(last, "the run failed before the agent answered")


def _is_empty(moment: Moment) -> bool:
    """Whether the trace records that the model said nothing, which is more than not recording."""
    turn = moment.turn
    if turn.speaker != "assistant" or turn.requests or not turn.content.inputs:
        return False
    raw = " ".join(raw_values(turn.step, "outputs"))
    return bool(turn.content.outputs or _NO_CONTENT.search(raw)) and not _OTHER_PART.search(raw)


def _records_words(moments: list[Moment]) -> bool:
    """Whether an answer would be in the trace, had there been one."""
    asked = [moment for moment in moments if moment.turn.speaker == "assistant"]
    return bool(asked) and all(
        moment.turn.content.inputs if moment.failed else moment.turn.content.outputs
        for moment in asked
    )


def _cut_off_by(step: Step) -> str:
    attributes = step.mapped.attributes
    reasons = [attributes[key] for key in attributes if key.endswith(_REASON_KEYS)]
    for raw in raw_values(step, "outputs"):
        reasons += _REASON.findall(raw[-300:])[-1:]
    words = (as_text(reason).strip("[]\"'").lower() for reason in reasons)
    return next((word for word in words if word in _CUT_OFF), "")


def handoffs(timeline: Timeline) -> Iterator[Sighting]:
    for moments in timeline.runs:
        calls = [m for m in moments if m.kind == "hands-over" and m.turn.call and not m.failed]
        if calls:
            turn = calls[0].turn
            reason = max(
                map(as_text, as_dict(turn.content.arguments).values()), key=len, default=""
            )
            yield Sighting(calls[0], f"handed to a person: {reason or turn.name}", turn.name)
        elif moments[0].exchange.run.status == "escalated":
            yield Sighting(moments[-1], "handed to a person, or waiting for one")

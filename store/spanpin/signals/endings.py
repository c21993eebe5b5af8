"""`handoff` and `no-answer`: a run that the agent did not end with an answer of its own."""

import re
from collections.abc import Iterator

from spanpin.conventions.content import damage_of, raw_values
from spanpin.conventions.dialect import AGENT_KINDS
from spanpin.runs.run import Step
from spanpin.runs.tool_kinds import passes_to_agent
from spanpin.signals.timeline import Moment, Sighting, Timeline
from spanpin.values import as_dict, as_text

_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "content_filter", "content-filter")
_REASON_KEYS = ("finish_reason", "finish_reasons", "finishReason", "stop_reason")
_NO_CONTENT = re.compile(r'"(?:parts|content|text)": ?(?:\[\]|""|null)')
_OTHER_PART = re.compile(r'_(?:call|use)s?"(?!: ?(?:null|\[\]))|image|audio|blob|REDACTED')
_REASON = re.compile(r"""(?:finish|stop)_?[rR]eason["']: ?["']([\w-]+)""")
_OPEN_END = re.compile(
    r"(?:\w[,:]|\b(?:the|a|your|our|and|or|but|because|of"
    r"|(?<!it )(?<!that )(?<!you )(?<!they )(?:is|are)"
    r"|der|die|den|dem|des|eine[mnrs]?|deine?[mnr]?|und|oder|aber|weil|dass|für))$"
)
_UNENDED_SENTENCE = re.compile(r"[a-zäöüß]{2}[.!?] [A-ZÄÖÜ]\w*(?:,? \w+){3,} [a-zäöüß]+$")
"""An agent that ends its other sentences would have ended this one."""
_ENDING = 160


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
        elif exchange.answer is None:
            if exchange.run.status == "failed" and _records_words(own):
                yield Sighting(last, "the run failed before the agent answered")
            elif _ends_on_look_up(last) and _records_words(own):
                yield Sighting(last, f"the run ended after {last.turn.name}, with no answer")
        elif last.turn.text == exchange.answer and _breaks_off(last):
            yield Sighting(last, f"the answer breaks off: “…{exchange.answer.strip()[-60:]}”")


def _ends_on_look_up(last: Moment) -> bool:
    """Without a root, the run may still go on, or go on in another trace."""
    call, run = last.turn.call, last.exchange.run
    has_run = call is not None and not call.from_messages
    is_whole = run.steps[0].kind in AGENT_KINDS and all(step.kind != "gap" for step in run.steps)
    return last.kind == "reads" and has_run and is_whole and not passes_to_agent(last.turn.name)


def _breaks_off(last: Moment) -> bool:
    """Not every trace records why the model stopped, so the words have to tell."""
    ending = last.turn.text[-_ENDING:].rstrip()
    if last.turn.requests or not ending:
        return False
    if ending[-1].isalpha() or ending[-1] in ",:":
        is_open = bool(_OPEN_END.search(ending) or _UNENDED_SENTENCE.search(ending))
    else:
        is_open = not ending.strip(".… ")
    if not is_open or damage_of(last.turn.step, "outputs"):  # an export may cut it too
        return False
    return not _OTHER_PART.search(" ".join(raw_values(last.turn.step, "outputs")))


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

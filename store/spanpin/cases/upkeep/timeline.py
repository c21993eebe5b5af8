"""A recording as a Markdown timeline, and a run as a redacted summary for the incident channel."""

from collections.abc import Container
from itertools import groupby
from typing import NamedTuple

from spanpin import units
from spanpin.cases.case import Case
from spanpin.cases.recorder import evidence_of, record
from spanpin.cases.recording import (
    CustomerTurn,
    ModelAnswer,
    PolicyDecision,
    RecordedStep,
    Recording,
    Retrieval,
    ToolResult,
)
from spanpin.cases.upkeep.disclosure import Disclosure, opaque_id
from spanpin.config.redaction import RedactionSettings
from spanpin.redaction.api import redact_texts
from spanpin.runs.numbering import step_numbers
from spanpin.runs.request import first_words
from spanpin.runs.run import Run, Step
from spanpin.runs.transcript import transcribe
from spanpin.text import markdown_text
from spanpin.values import as_text

MAX_EVENTS = 60
_EXCERPT_EVENTS = 5


class TimelineEvent(NamedTuple):
    actor: str
    text: str
    """The message, arguments or query."""
    error: str = ""
    number: int = 0
    """The step's number, if it is a call."""
    time_ns: int = 0
    is_marked: bool = False


def events_of(
    request: str, recording: Recording, run: Run | None = None, marked_span: str = ""
) -> list[TimelineEvent]:
    """A recording has no times or span ids. They come from the run, if it records all of that."""
    places = iter(_places_in(run) if run else ())
    numbers = {id(call): number for number, call in recording.numbered}
    events = [TimelineEvent("Customer", request)] if request else []
    for step in recording.steps:
        event = _event(step)._replace(number=numbers.get(id(step), 0))
        if not isinstance(step, CustomerTurn) and (place := next(places, None)):
            is_marked = bool(marked_span) and place.step.span.span_id == marked_span
            event = event._replace(number=place.number, time_ns=place.time_ns, is_marked=is_marked)
        events.append(event)
    return events


def case_timeline(
    case: Case, run: Run | None = None, settings: RedactionSettings | None = None
) -> tuple[str, list[str]]:
    """A title and the steps. Shrinking drops steps, so only the run itself shows what happened."""
    span_id, recorded = case.source.span_id, case.recorded or Recording()
    title = "The case's run"
    if run is None:
        title += ", as the case records it, which may leave steps out"
    elif _outline(record(run)[1]) != _outline(recorded):
        title += ", from the traces. Its fakes differ from the case's, and nobody has reviewed them"
        disclosure = Disclosure(settings or RedactionSettings(), evidence_of(run))
        return title, _redacted_timeline(run, span_id, disclosure, MAX_EVENTS)
    events = events_of(case.input.customer_text, recorded, run, span_id)
    return title, timeline(events, worth_showing(events, MAX_EVENTS))


class _Place(NamedTuple):
    step: Step
    number: int
    time_ns: int


def _places_in(run: Run) -> list[_Place]:
    """Where in the run each action happened."""
    numbers = step_numbers(call.kind for call in run.calls)
    places = []
    for turn in transcribe(run).turns:
        if turn.call:  # one that only the messages show has no time of its own
            time_ns = 0 if turn.call.from_messages else turn.step.start_ns
            places.append(_Place(turn.step, next(numbers), time_ns))
        elif turn.speaker in ("retrieval", "policy"):
            places.append(_Place(turn.step, 0, turn.step.start_ns))
    return places


def _outline(recording: Recording) -> list[str]:
    """Who acted, in order. Redaction leaves that as it is."""
    return [_event(step).actor for step in recording.steps]


def _event(step: RecordedStep) -> TimelineEvent:
    match step:
        case CustomerTurn():
            return TimelineEvent("Customer", step.text)
        case ModelAnswer() if step.tool_calls and not step.text:
            tools = ", ".join(call.name for call in step.tool_calls)
            return TimelineEvent("Model", f"asks for {tools}", step.error)
        case ModelAnswer():
            return TimelineEvent("Model", step.text, step.error)
        case ToolResult():
            return TimelineEvent(f"Tool {step.name}", as_text(step.arguments), step.error)
        case Retrieval():
            return TimelineEvent(f"Retrieval of {units.counted(len(step.hits), 'hit')}", step.query)
        case PolicyDecision():
            return TimelineEvent("Policy", step.decision)


def worth_showing(events: list[TimelineEvent], limit: int) -> list[int]:
    """The indexes of the first and last event, and of those that lead up to the one at fault."""
    at_fault = [index for index, event in enumerate(events) if event.is_marked]
    at_fault = at_fault or [index for index, event in enumerate(events) if event.error]
    end = min(at_fault[0] + 2 if at_fault else len(events), len(events) - 1)
    start = max(end - limit + 2, 1)
    stretch = range(start, start + limit - 2)
    return [i for i in range(len(events)) if i in stretch or i in (0, len(events) - 1)]


def timeline(events: list[TimelineEvent], shown: Container[int]) -> list[str]:
    """The lines of a Markdown list."""
    lines = []
    for is_shown, stretch in groupby(enumerate(events), lambda pair: pair[0] in shown):
        if is_shown:
            lines += [f"- {_event_line(event)}" for _, event in stretch]
        else:
            lines.append(f"- … {len(list(stretch)):,} more")
    return lines


def _event_line(event: TimelineEvent) -> str:
    parts = [
        units.moment(event.time_ns, "%H:%M:%S") if event.time_ns else "",
        f"step {event.number}" if event.number else "",
        "◆" if event.is_marked else "",
        f"**{markdown_text(event.actor)}**",
        markdown_text(event.text),
        f"**Failed:** {markdown_text(event.error)}" if event.error else "",
    ]
    return " ".join(filter(None, parts))


def run_summary(run: Run, settings: RedactionSettings) -> str:
    return _summary("Run", run, "", settings, MAX_EVENTS)


def run_excerpt(run: Run, span_id: str, settings: RedactionSettings) -> str:
    """The request, the steps around that span, and the end."""
    return _summary("Sample run", run, span_id, settings, _EXCERPT_EVENTS)


def _redacted_timeline(run: Run, span_id: str, disclosure: Disclosure, limit: int) -> list[str]:
    case_input, recording = record(run)
    events = events_of(first_words(run), recording, run, span_id)
    shown = worth_showing(events, limit)
    texts = [text for index in shown for text in (events[index].text, events[index].error)]
    tools = [tool.name for tool in case_input.tools]
    redacted = iter(redact_texts(texts, disclosure.evidence, disclosure.settings, protected=tools))
    for index in shown:
        event = events[index]
        events[index] = event._replace(
            actor=disclosure.name(event.actor), text=next(redacted), error=next(redacted)
        )
    return timeline(events, shown)


def _summary(title: str, run: Run, span_id: str, settings: RedactionSettings, limit: int) -> str:
    disclosure = Disclosure(settings, evidence_of(run))
    name = disclosure.name
    facts = [
        f"{name(run.agent)} {name(run.agent_version)}".strip(),
        f"prompt {name(run.prompt_version)}" if run.prompt_version else "",
        f"{units.moment(run.start_ns)} UTC" if run.start_ns else "",
        units.duration(run.duration_ms),
        f"{run.totals.tokens_text} tokens",
        run.totals.cost_text,
        f"trace {opaque_id(run.trace_id)}",
    ]
    head = [f"**{title} {markdown_text(opaque_id(run.run_id, run.trace_id))}: {run.status}**", ""]
    head += [" · ".join(markdown_text(fact) for fact in facts if fact), ""]
    steps = _redacted_timeline(run, span_id, disclosure, limit)
    return "\n".join([*head, *steps, "", "Personal values are invented.", ""])

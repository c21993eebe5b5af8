"""A recording as a Markdown timeline, and a run as a redacted summary for the incident channel."""

import re

from spanpin import units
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
from spanpin.config.redaction import RedactionSettings
from spanpin.redaction.api import redact_texts
from spanpin.runs.run import Run
from spanpin.runs.transcript import first_words
from spanpin.text import markdown_text
from spanpin.values import as_text

MAX_EVENTS = 60
_OPAQUE_ID = re.compile(r"(?i)(?:r|run|req|trace)?[-_]?[0-9a-f-]+")  # any other may hold a name

TimelineEvent = tuple[str, str, str]
"""Who acted, what they said or passed, and the failure if there was one."""


def events_of(request: str, recording: Recording) -> list[TimelineEvent]:
    opening = [("Customer", request, "")] if request else []
    return opening + [_event(step) for step in recording.steps]


def _event(step: RecordedStep) -> TimelineEvent:
    match step:
        case CustomerTurn():
            return "Customer", step.text, ""
        case ModelAnswer():
            asks = "asks for " + ", ".join(call.name for call in step.tool_calls)
            return "Model", step.text or asks * bool(step.tool_calls), step.error
        case ToolResult():
            return f"Tool {step.name}", as_text(step.arguments), step.error
        case Retrieval():
            return f"Retrieval of {units.counted(len(step.hits), 'hit')}", step.query, ""
        case PolicyDecision():
            return "Policy", step.decision, ""


def timeline(events: list[TimelineEvent]) -> list[str]:
    lines = [
        f"{number}. **{markdown_text(who)}** {markdown_text(text)}".rstrip()
        + (f" **Failed:** {markdown_text(error)}" if error else "")
        for number, (who, text, error) in enumerate(events[:MAX_EVENTS], 1)
    ]
    rest = len(events) - MAX_EVENTS
    return lines + (["", f"{units.counted(rest, 'more step')} left out."] if rest > 0 else [])


def run_summary(run: Run, settings: RedactionSettings) -> str:
    given, recording = record(run)
    events = events_of(first_words(run), recording)
    texts = [text for _, said, error in events[:MAX_EVENTS] for text in (said, error)]
    tools = [tool.name for tool in given.tools]
    safe = redact_texts(texts, evidence_of(run), settings, protected=tools)
    events[:MAX_EVENTS] = zip((e[0] for e in events), safe[::2], safe[1::2], strict=False)
    facts = [
        f"{run.agent} {run.agent_version}".strip(),
        run.prompt_version and f"prompt {run.prompt_version}",
        f"{units.moment(run.start_ns)} UTC",
        units.duration(run.duration_ms),
        f"{run.totals.tokens_text} tokens",
        run.totals.cost_text,
        f"trace {run.trace_id}",
    ]
    name = run.run_id if _OPAQUE_ID.fullmatch(run.run_id) else run.trace_id
    head = [f"**Run {markdown_text(name)}: {run.status}**", ""]
    head += [" · ".join(markdown_text(fact) for fact in facts if fact), ""]
    return "\n".join([*head, *timeline(events), "", "Personal values are invented.", ""])

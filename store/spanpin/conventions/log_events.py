"""Put what log records say where the dialects look for it on a span.

Most records are already events of the GenAI conventions. Those of AWS's instrumentors, of Google's
and of Claude Code need more.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import structs

from spanpin.conventions.dialects.genai import CHOICE_EVENT, DETAILS_EVENT, ROLE_EVENTS
from spanpin.spans import Attributes, Event, Span
from spanpin.values import as_list, as_text

CLAUDE_CODE_TURN = "claude_code.interaction"

_EVENT_OF_ROLE = {role: name for name, role in ROLE_EVENTS.items()}
_ELIDED = "<elided>"  # Google's stand-in while content capture is off
_DETAILS = (
    "gen_ai.usage.", "gen_ai.request.", "gen_ai.response.", "gen_ai.provider.", "gen_ai.operation.",
    "gen_ai.conversation.", "error.type",
)  # fmt: skip
"""What a call's log record may say besides its messages, though its span does not."""
_INDEXED_PREFIXES = {
    "input": ("gen_ai.prompt.{}.", "llm.input_messages.{}.message."),
    "output": ("gen_ai.completion.{}.", "llm.output_messages.{}.message."),
}
_WHOLE_VALUE_KEYS = {
    "openinference.span.kind": "{}.value",
    "traceloop.span.kind": "traceloop.entity.{}",
}
_CALL_IDS = {"claude_code.tool": "tool_use_id", "claude_code.llm_request": "request_id"}


def read_logs(span: Span, events: Iterable[Event]) -> tuple[Attributes, list[Event]]:
    """The attributes and events that one bundle of log records adds to its span."""
    attributes: Attributes = {}
    added: list[Event] = []
    for event in events:
        if _is_repeated_result(event):
            continue
        if event.name in ROLE_EVENTS or event.name == CHOICE_EVENT:
            added += _without_google_envelope(event)
        elif any(sides := (_listed(event, "input"), _listed(event, "output"))):
            attributes |= _restored_attributes(span, *sides)
            added += _restored_events(event.time_ns, *sides)
        else:
            added.append(event)
            if event.name == DETAILS_EVENT:
                found = event.attributes.items()
                attributes |= {key: value for key, value in found if key.startswith(_DETAILS)}
    return attributes, added


def _is_repeated_result(event: Event) -> bool:
    """The botocore instrumentor logs each result again, with its status, in a user's message."""
    is_result = ROLE_EVENTS.get(event.name) == "tool" and "content" in event.attributes
    return is_result and event.attributes.get("gen_ai.system") == "aws.bedrock"


def _without_google_envelope(event: Event) -> list[Event]:
    """Google logs each Gemini message as a user's, with the real role inside its content."""
    content = event.attributes.get("content")
    if isinstance(content, dict) and "parts" in content:
        others = {key: value for key, value in event.attributes.items() if key != "content"}
        return [structs.replace(event, attributes=others | content)]
    return [] if content == _ELIDED else [event]


def _listed(event: Event, side: str) -> list[dict[str, Any]]:
    """One side of the record into which AWS moves all of a span's content."""
    listing = event.attributes.get(side)
    messages = as_list(listing.get("messages")) if isinstance(listing, dict) else []
    return [
        each for each in messages if isinstance(each, dict) and each.keys() == {"role", "content"}
    ]


def _restored_events(
    time_ns: int, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]
) -> Iterator[Event]:
    """Contents that are objects were span events. AWS keeps only the last one of each role."""
    last = {
        "choice" if "message" in each["content"] else as_text(each["role"]): each["content"]
        for each in inputs + outputs
        if isinstance(each["content"], dict)
    }
    # Their order is lost too. If the assistant last spoke and called nothing, the user came next.
    has_spoken = "assistant" in last and "toolUse" not in as_text(last["assistant"])
    roles = ("assistant", "user") if has_spoken else ("user", "assistant", "tool")
    for role in ("system", *roles, "choice"):
        if role in last:
            yield Event(_EVENT_OF_ROLE.get(role, CHOICE_EVENT), time_ns, last[role])


def _restored_attributes(
    span: Span, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]
) -> Attributes:
    """Other contents were attributes: first a side's whole value, then its indexed messages."""
    restored: Attributes = {}
    marker = next((key for key in _WHOLE_VALUE_KEYS if key in span.attributes), "")
    for side, messages in (("input", inputs), ("output", outputs)):
        values = []
        for message in messages:
            if message["role"] == "system" and not isinstance(message["content"], dict):
                restored["gen_ai.system_instructions"] = message["content"]
            else:
                values.append(message["content"])
        if not values or any(isinstance(value, dict) for value in values):
            continue
        keys = _indexed_keys(span, side, len(values) - 1 if marker else len(values))
        if len(values) > 1 and not (keys or marker):
            restored[f"gen_ai.{side}.messages"] = messages
        elif len(values) > len(keys):
            restored[_WHOLE_VALUE_KEYS.get(marker, "gen_ai.{}.messages").format(side)] = values[0]
        restored.update(zip(reversed(keys), reversed(values), strict=False))
    return restored


def _indexed_keys(span: Span, side: str, wanted: int) -> list[str]:
    """The content keys of the indexed messages, whose roles and tool calls stay on the span."""
    prefixes: list[str] = []
    for template in _INDEXED_PREFIXES[side]:
        start = template.partition("{")[0]
        indexes = {
            key[len(start) :].partition(".")[0] for key in span.attributes if key.startswith(start)
        }
        numbers = sorted(filter(str.isdecimal, indexes), key=lambda index: (len(index), index))
        prefixes += map(template.format, numbers)
    if len(prefixes) > wanted:  # a message that holds tool calls or parts may have had no content
        parts = {
            key.partition(word)[0]
            for key in span.attributes
            for word in ("tool_calls.", "contents.")
        }
        prefixes = [prefix for prefix in prefixes if prefix not in parts]
    return [f"{prefix}content" for prefix in prefixes]


def call_events(turn: Span, spans: Iterable[Span]) -> dict[str, list[Event]]:
    """Claude Code logs all calls under the turn's span. Give each event to the span it is about."""
    calls = {
        (key, as_text(span.attributes[key])): span.span_id
        for span in spans
        if (key := _CALL_IDS.get(span.name)) and key in span.attributes
    }
    by_span: dict[str, list[Event]] = {turn.span_id: []}
    for event in turn.events:
        key = "tool_use_id" if "tool_use_id" in event.attributes else "request_id"
        owner = calls.get((key, as_text(event.attributes.get(key))), turn.span_id)
        by_span.setdefault(owner, []).append(event)
    return by_span

"""Read the facts that loading needs of every span: its kind, usage and failure."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypeVar

from msgspec import Struct, structs

from spanpin.conventions.dialect import Kind
from spanpin.conventions.layout import RUN_KEYS, Layout, kind_by_name, layout_of
from spanpin.conventions.usage_shapes import Usage, usage_of
from spanpin.messages import Message
from spanpin.spans import DROPPED_ATTRIBUTES, Attributes, Span
from spanpin.values import as_number, as_text

_TOOL_NAME = re.compile(
    r"(?:tool\.|execute_tool |tools/call |running tool: )?(.*?)(?:\.tool)?", re.DOTALL
)
# Exceptions by which a framework hands over to another agent, or waits for a person.
_CONTROL_FLOW = re.compile(
    r"(?:[\w.]*\.)?(?:(?P<handoff>ParentCommand|Command(?=\(graph=))|[(\[]?Interrupt(?=\(value=)"
    r"|GraphInterrupt|NodeInterrupt|ApprovalRequired|CallDeferred)\b"
)
_RUN_FIELDS = {key: field for field, keys in RUN_KEYS.items() for key in keys}
_ABOUT_A_TOOL = re.compile(r"(?i)polic|guard|approv|permission|authori")
_ERROR_CLASS = re.compile(r"(?:\w+\.)*(\w*(?:Error|Exception|Timeout))[:(]")
_MAX_ERROR_LENGTH = 500
_ATTRIBUTE_LIMIT = 128


class Facts(Struct):
    """What a span means, whichever dialect it was recorded in."""

    span: Span
    mapped: Span
    """The span with the team's own attribute names translated."""
    layout: Layout
    kind: Kind
    model: str = ""
    provider: str = ""
    tool: str = ""
    usage: Usage | None = None
    cost: tuple[float, str] | None = None
    latency_ms: float | None = None
    is_error: bool = False
    error_type: str = ""
    error_message: str = ""
    call_failed: bool = False
    """The call reports a failure, though its span may not be an error."""
    interrupt: bool = False
    decision: str = ""
    outcome: str = ""
    # What `conventions.content` has read of the span so far. Its callers share these lists.
    raw: dict[str, list[str]] = {}
    inputs: list[Message] | None = None
    outputs: list[Message] | None = None


F = TypeVar("F", bound=Facts)


def describe(span: Span, renames: Mapping[str, str], into: type[F]) -> F:
    """Read a span's facts into a new `into`. This runs for every span, so it must stay cheap."""
    mapped = span
    if renames:
        mapped = structs.replace(span, attributes=renamed(span.attributes, renames))
    attributes = mapped.attributes
    events = frozenset([event.name for event in span.events]) if span.events else None
    layout = layout_of(tuple(attributes), events)
    found: dict[str, Any] = {}
    for field, key, derive in layout.facts:
        if field not in found:
            value = derive(mapped) if derive else attributes[key]
            if value is not None and value != "":
                found[field] = value
                if field == "counts":
                    found = value | found

    kind, overrides = kind_by_name(span.name)
    if not overrides:
        kind = found.get("kind") or kind
    facts = into(span, mapped, layout, kind or _kind_by_fields(span, found))
    if found:
        _fill_in(facts, found)
    if facts.kind == "tool":
        facts.tool = as_text(found.get("tool")) or _tool_in(span.name)
    elif facts.kind == "policy":
        facts.tool = as_text(found.get("tool"))
    if span.error_status or facts.error_type:
        _read_failure(facts)
    return facts


@lru_cache(maxsize=4096)
def _tool_in(span_name: str) -> str:
    return _TOOL_NAME.sub(r"\1", span_name, count=1)


def renamed(attributes: Attributes, renames: Mapping[str, str]) -> Attributes:
    """The attributes, with each value of an old key in `renames` also under its new key."""
    return attributes | {new: attributes[old] for old, new in renames.items() if old in attributes}


def run_labels(attributes: Attributes) -> dict[str, str]:
    """The run's id, agent, versions, use case and conversation, from all of its attributes."""
    labels = dict.fromkeys(RUN_KEYS, "")
    for key in filter(attributes.__contains__, _RUN_FIELDS):
        field = _RUN_FIELDS[key]
        labels[field] = labels[field] or as_text(attributes[key])
    return labels


def _kind_by_fields(span: Span, found: dict[str, Any]) -> Kind:
    if "decision" in found:
        return "policy"
    if "tool" in found:
        return "step" if _ABOUT_A_TOOL.search(span.name) else "tool"
    signs = ("model" in found) + ("tokens_in" in found)
    return "model" if signs == 2 or (signs and lost_attributes(span)) else "plain"


def lost_attributes(span: Span) -> bool:
    """Whether the SDK's limit dropped attributes. Some exports keep no count of those."""
    found = span.attributes
    is_full = len(found) - ("span.kind" in found) == _ATTRIBUTE_LIMIT
    return is_full or (DROPPED_ATTRIBUTES in found and bool(as_number(found[DROPPED_ATTRIBUTES])))


def _fill_in(facts: Facts, found: dict[str, Any]) -> None:
    if "model" in found:
        facts.model = as_text(found["model"]).strip('"')  # MLflow's values are JSON over OTLP
        facts.provider = as_text(found.get("provider"))
    if "tokens_in" in found or "tokens_out" in found:
        facts.usage = usage_of(found)
    if "cost_eur" in found and (amount := as_number(found["cost_eur"])) is not None:
        facts.cost = amount, "EUR"
    elif "cost_usd" in found and (amount := as_number(found["cost_usd"])) is not None:
        facts.cost = amount, "USD"
    if "latency_ms" in found:
        facts.latency_ms = as_number(found["latency_ms"])
    if "error_type" in found:
        facts.error_type = as_text(found["error_type"])
    if "call_failed" in found or "interrupt" in found:
        facts.call_failed = bool(found.get("call_failed"))
        facts.interrupt = bool(found.get("interrupt"))
    if "decision" in found or "outcome" in found:
        facts.decision = as_text(found.get("decision")).lower()
        facts.outcome = as_text(found.get("outcome")).lower()


def _read_failure(facts: Facts) -> None:
    """Fill in the error's type and message, unless the error is only control flow."""
    span = facts.span
    exception = next((e.attributes for e in reversed(span.events) if e.name == "exception"), {})
    raised = as_text(exception.get("exception.type"))
    for name in (facts.error_type, raised, span.status_message):
        if control := _CONTROL_FLOW.match(name):
            facts.interrupt, facts.error_type = not control["handoff"], ""
            return
    message = as_text(exception.get("exception.message")) or span.status_message
    facts.is_error = facts.call_failed = True
    facts.error_type = facts.error_type or raised.rpartition(".")[2]
    if not facts.error_type and (named := _ERROR_CLASS.match(span.status_message)):
        facts.error_type = named[1]
    facts.error_message = message.strip().partition("\n")[0][:_MAX_ERROR_LENGTH]

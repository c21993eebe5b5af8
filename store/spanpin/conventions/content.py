"""Decode a span's messages, tools, arguments and result. This is done only on demand."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

import msgspec

from spanpin.conventions.content_shapes import read_hits, read_schema, read_settings, read_tools
from spanpin.conventions.dialect import ContentField
from spanpin.conventions.dialects.gateway import SANITIZED_ARGUMENTS
from spanpin.conventions.envelopes import bare_arguments, bare_result, call_id_within
from spanpin.conventions.facts import Facts, lost_attributes
from spanpin.conventions.hosted_calls import mentions_hosted_call
from spanpin.conventions.message_shapes import history_in, read_messages
from spanpin.conventions.salvage import is_cut_off, salvaged
from spanpin.messages import Content, Message, Role, ToolDefinition, last_user_text
from spanpin.values import as_text, decoded

HOW_TO_CAPTURE = (
    "This export has no message content. To record it, set "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only with "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental, or TRACELOOP_TRACE_CONTENT=true, "
    "or pydantic-ai's include_content=True."
)
HIDDEN_CONTENT = "__REDACTED__"  # OpenInference's stand-in when it is told to hide content
_NO_CONTENT = (None, "", HIDDEN_CONTENT)
_EMPTY_OBJECTS: tuple[object, ...] = ("{}", {})
_PARTS_OPENINGS = ('[{"text"', '[{"type"', '[{"tool')
_USER_OPENINGS = ('{"role": "user"', '{"role":"user"')
_KINDS_WITH_MESSAGES = ("model", "agent", "wrapper")
_SERVICE_TIER = re.compile(r'"service_tier": ?"(\w+)"')

Damage = Literal["cut off", "dropped", "broken character"]
LOSSES: tuple[Damage, ...] = ("cut off", "dropped")


def _candidates(facts: Facts, field: ContentField) -> Iterator[Any]:
    """Each value that the span has for a field, in order of precedence."""
    for _, key, derive in facts.layout.content.get(field, ()):
        value = derive(facts.mapped) if derive else facts.mapped.attributes[key]
        if value not in _NO_CONTENT:
            yield value


def value_of(facts: Facts, field: ContentField) -> Any:
    """The first of the candidates. Loading asks this of most spans, and a generator is slow."""
    for _, key, derive in facts.layout.content.get(field, ()):
        value = derive(facts.mapped) if derive else facts.mapped.attributes[key]
        if value not in _NO_CONTENT:
            return value
    return None


def raw_values(facts: Facts, field: ContentField) -> list[str]:
    """The undecoded attributes and events of a field, for tests that are quicker than decoding."""
    if (values := facts.raw.get(field)) is None:
        span = facts.mapped
        values = facts.raw[field] = []
        for _, key, derive in facts.layout.content.get(field, ()):
            if key in span.attributes:
                values.append(as_text(span.attributes[key]))
            elif derive and key.startswith("@"):
                values.append(as_text(derive(span)))
    return values


def _messages(facts: Facts, field: ContentField, role: Role) -> list[Message]:
    if field not in facts.layout.content:
        return []
    messages = _best_messages(facts, field, role)[0]
    return [message for message in messages if message.text != HIDDEN_CONTENT or message.tool_calls]


def _best_messages(
    facts: Facts, field: ContentField, role: Role
) -> tuple[list[Message], Damage | None]:
    """The first whole record of the messages, else what is left of the first damaged one."""
    damaged: tuple[list[Message], Damage | None] = [], None
    for _, key, derive in facts.layout.content.get(field, ()):
        value = derive(facts.mapped) if derive else facts.mapped.attributes[key]
        if value in _NO_CONTENT:
            continue
        messages = read_messages(value, role)
        # What cannot be decoded comes back as one text.
        if len(messages) == 1 and messages[0].text is value and is_cut_off(value):
            if not damaged[0]:
                damaged = read_messages(salvaged(value), role), "cut off"
        elif _mend_cut_parts(messages):
            damaged = messages, "cut off"
        elif messages:
            if not (key.endswith(".N") and lost_attributes(facts.span)):
                return messages, None
            damaged = messages, "dropped"
    return damaged


def _mend_cut_parts(messages: list[Message]) -> bool:
    """Where each message is an attribute of its own, its list of parts may be cut off."""
    any_cut = False
    for place, message in enumerate(messages):
        if message.text.startswith(_PARTS_OPENINGS) and is_cut_off(message.text):
            whole = {"role": message.role, "content": salvaged(message.text)}
            text = "\n".join(part.text for part in read_messages([whole], "user"))
            messages[place] = msgspec.structs.replace(message, text=text)
            any_cut = True
    return any_cut


def damage_of(facts: Facts, field: ContentField) -> Damage | None:
    """What the span's inputs or outputs have lost on their way into the export."""
    messages, damage = _best_messages(facts, field, "user" if field == "inputs" else "assistant")
    if not messages and lost_attributes(facts.span):
        return "dropped"
    is_spoilt = any("\ufffd" in message.text for message in messages)
    return damage or ("broken character" if is_spoilt else None)


def inputs_of(facts: Facts) -> list[Message]:
    if facts.inputs is None:
        messages = _messages(facts, "inputs", "user")
        if "system" in facts.layout.content and all(m.role != "system" for m in messages):
            messages = _messages(facts, "system", "system") + messages
        facts.inputs = messages
    return facts.inputs


def latest_inputs(facts: Facts) -> list[Message]:
    """The inputs from the last user message on, if that can be had without decoding the history."""
    sources = facts.layout.content.get("inputs")
    history = facts.mapped.attributes.get(sources[0][1]) if sources and not sources[0][2] else None
    if type(history) is str:
        history = history_in(history)
    if type(history) is not str or not history.startswith("[{"):
        return []
    for opening in _USER_OPENINGS:
        # Cut at a nested object, the rest would be no valid JSON. In a string, quotes are escaped.
        if (start := history.rfind(opening)) > 0:
            with suppress(ValueError, RecursionError):
                messages = read_messages(msgspec.json.decode("[" + history[start:]), "user")
                return messages if last_user_text(messages) not in _NO_CONTENT else []
    return []


def outputs_of(facts: Facts) -> list[Message]:
    if facts.outputs is None:
        facts.outputs = _read_outputs(facts)
    return facts.outputs


def _read_outputs(facts: Facts) -> list[Message]:
    # A digest of the answer often leaves out the tools that the provider ran, or their results.
    if len(facts.layout.content.get("outputs", ())) > 1:
        for raw in filter(mentions_hosted_call, raw_values(facts, "outputs")):
            messages = read_messages(raw, "assistant")
            if any(message.tool_calls for message in messages):
                return messages
    return _messages(facts, "outputs", "assistant")


def service_tier_of(facts: Facts) -> str:
    """The tier that served a model call, else the one that was asked for."""
    if tier := value_of(facts, "service_tier"):
        return as_text(tier)
    for raw in raw_values(facts, "outputs") + raw_values(facts, "settings"):
        if "service_tier" in raw and (named := _SERVICE_TIER.search(raw)):
            return named[1]
    return ""


def stopped_for_tools(facts: Facts) -> bool:
    """Whether the model's finish reason says that it asked for a tool."""
    reason = as_text(value_of(facts, "finish_reason")).lower()
    return "tool" in reason or "function" in reason


def _first_filled(facts: Facts, field: ContentField) -> Any:
    """Like `value_of`, but prefers any value to `{}`, which ADK writes beside the real one."""
    if (first := value_of(facts, field)) not in _EMPTY_OBJECTS:
        return first
    return next((one for one in _candidates(facts, field) if one not in _EMPTY_OBJECTS), first)


def arguments_of(facts: Facts) -> Any:
    return bare_arguments(_first_filled(facts, "arguments"))


def result_of(facts: Facts) -> Any:
    return bare_result(_first_filled(facts, "result"))


def content_of(facts: Facts) -> Content:
    if facts.kind == "tool":
        return _tool_content(facts)
    if facts.kind in _KINDS_WITH_MESSAGES or "arguments" not in facts.layout.content:
        content = Content([*inputs_of(facts)], [*outputs_of(facts)])
    else:
        content = Content(arguments=arguments_of(facts), result=decoded(value_of(facts, "result")))
    content.tools = next(filter(None, map(read_tools, _candidates(facts, "tools"))), [])
    for settings in _candidates(facts, "settings"):
        content.settings = read_settings(settings) | content.settings
    if facts.kind == "retrieval":
        content.hits = read_hits(value_of(facts, "hits") or value_of(facts, "result"))
    return content


def _tool_content(facts: Facts) -> Content:
    arguments, result = (
        decoded(_first_filled(facts, "arguments")),
        decoded(_first_filled(facts, "result")),
    )
    argument_keys = [key for _, key, _ in facts.layout.content.get("arguments", ())]
    content = Content(
        call_id=as_text(value_of(facts, "call_id") or call_id_within(arguments, result)),
        arguments=bare_arguments(arguments),
        sanitized=argument_keys == [SANITIZED_ARGUMENTS],
        result=bare_result(result),
    )
    if arguments is None and result is None:  # some frameworks record a call as two messages
        for message in inputs_of(facts) + outputs_of(facts):
            if message.tool_calls:
                content.arguments = message.tool_calls[0].arguments
            elif message.role == "tool":
                content.result = message.result
    description = as_text(value_of(facts, "tool_description"))
    schema = read_schema(value_of(facts, "tool_parameters"))
    content.tools = [ToolDefinition(facts.tool, description, schema)]
    return content

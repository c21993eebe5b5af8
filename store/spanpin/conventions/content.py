"""Decode a span's messages, tools, arguments and result. This is done only on demand."""

from collections.abc import Iterator
from typing import Any

from spanpin.conventions.content_shapes import read_hits, read_schema, read_settings, read_tools
from spanpin.conventions.dialect import ContentField
from spanpin.conventions.dialects.gateway import SANITIZED_ARGUMENTS
from spanpin.conventions.envelopes import bare_arguments, bare_result, call_id_within
from spanpin.conventions.facts import Facts
from spanpin.conventions.message_shapes import read_messages
from spanpin.messages import Content, Message, Role, ToolDefinition
from spanpin.values import as_text, decoded

HOW_TO_CAPTURE = (
    "This export has no message content. To record it, set "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only with "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental, or TRACELOOP_TRACE_CONTENT=true, "
    "or pydantic-ai's include_content=True."
)
HIDDEN_CONTENT = "__REDACTED__"  # OpenInference's stand-in when it is told to hide content
_KINDS_WITH_MESSAGES = ("model", "agent", "wrapper")


def _candidates(facts: Facts, field: ContentField) -> Iterator[Any]:
    """Each value that the span has for a field, in order of precedence."""
    for _, key, derive in facts.layout.content.get(field, ()):
        value = derive(facts.mapped) if derive else facts.mapped.attributes[key]
        if value is not None and value not in ("", HIDDEN_CONTENT):
            yield value


def value_of(facts: Facts, field: ContentField) -> Any:
    return next(_candidates(facts, field), None)


def _messages(facts: Facts, field: ContentField, role: Role) -> list[Message]:
    for value in _candidates(facts, field):
        if messages := read_messages(value, role):
            return [
                message
                for message in messages
                if message.text != HIDDEN_CONTENT or message.tool_calls
            ]
    return []


def inputs_of(facts: Facts) -> list[Message]:
    messages = _messages(facts, "inputs", "user")
    if "system" in facts.layout.content and all(m.role != "system" for m in messages):
        return _messages(facts, "system", "system") + messages
    return messages


def outputs_of(facts: Facts) -> list[Message]:
    return _messages(facts, "outputs", "assistant")


def stopped_for_tools(facts: Facts) -> bool:
    """Whether the model's finish reason says that it asked for a tool."""
    reason = as_text(value_of(facts, "finish_reason")).lower()
    return "tool" in reason or "function" in reason


def _first_filled(facts: Facts, field: ContentField) -> Any:
    """Like `value_of`, but prefers any value to `{}`, which ADK writes beside the real one."""
    for value in _candidates(facts, field):
        if value not in ("{}", {}):
            return value
    return value_of(facts, field)


def arguments_of(facts: Facts) -> Any:
    return bare_arguments(_first_filled(facts, "arguments"))


def content_of(facts: Facts) -> Content:
    if facts.kind == "tool":
        return _tool_content(facts)
    if facts.kind in _KINDS_WITH_MESSAGES or "arguments" not in facts.layout.content:
        content = Content(inputs_of(facts), outputs_of(facts))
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

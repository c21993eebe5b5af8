"""The Vercel AI SDK's `ai.*` spans."""

from typing import Any

from spanpin.conventions.dialect import Derived, Dialect, Kind, inside, kinds, prefixed
from spanpin.conventions.usage_shapes import TokenCounts, counts_in, read_usage
from spanpin.spans import Span
from spanpin.values import as_dict, as_list, as_number, as_text, dig, first_of

_OPERATIONS: dict[str, Kind] = {
    "ai.toolCall": "tool",
    "ai.generateText": "wrapper",
    "ai.generateObject": "wrapper",
    "ai.streamText": "wrapper",
    "ai.streamObject": "wrapper",
    "ai.embed": "wrapper",
    "ai.embedMany": "wrapper",
    "ai.generateText.doGenerate": "model",
    "ai.generateObject.doGenerate": "model",
    "ai.streamText.doStream": "model",
    "ai.streamObject.doStream": "model",
    "ai.embed.doEmbed": "embedding",
    "ai.embedMany.doEmbed": "embedding",
}
_METADATA = "ai.response.providerMetadata"
_TEXT_KEYS = ("ai.response.text", "ai.response.object", "ai.result.text")
_CALL_KEYS = ("ai.response.toolCalls", "ai.result.toolCalls")


def _response(span: Span) -> dict[str, Any]:
    return {
        "role": "assistant",
        "content": [{"text": first_of(span.attributes, *_TEXT_KEYS)}],
        "tool_calls": as_list(first_of(span.attributes, *_CALL_KEYS)),
    }


def _cache_counts(span: Span) -> TokenCounts:
    """Anthropic's cache counts. Before version 6, the span's input count leaves them out."""
    found = span.attributes
    if '"anthropic"' not in as_text(found[_METADATA]):
        return {}
    about = as_dict(dig(found[_METADATA], "anthropic"))
    counts = read_usage(about.get("usage") or about)
    recorded = as_number(first_of(found, "ai.usage.inputTokens", "ai.usage.promptTokens"))
    cache = {field: count for field, count in counts.items() if field.startswith("tokens_cache")}
    return cache and cache | {"cache_beside_input": counts.get("tokens_in") in (None, recorded)}


DIALECT = Dialect(
    facts={
        "kind": [kinds("ai.operationId", {op.lower(): kind for op, kind in _OPERATIONS.items()})],
        "model": ["ai.response.model", "ai.model.id"],
        "provider": ["ai.model.provider"],
        "tool": ["ai.toolCall.name"],
        "tokens_in": ["ai.usage.tokens"],
        "counts": [counts_in(_METADATA, _cache_counts)],
    },
    count_prefixes=["ai.usage."],
    content={
        "inputs": ["ai.prompt.messages", "ai.prompt"],
        "outputs": [Derived(key, _response) for key in (*_TEXT_KEYS, *_CALL_KEYS)],
        "tools": ["ai.prompt.tools"],
        "finish_reason": ["ai.response.finishReason"],
        "response_id": ["ai.response.id"],
        "service_tier": [inside(_METADATA, "openai", "serviceTier")],
        "call_id": ["ai.toolCall.id"],
        "arguments": ["ai.toolCall.args", "ai.toolCall.input"],
        "result": ["ai.toolCall.result", "ai.toolCall.output"],
        "settings": prefixed("ai.settings.", "temperature", "seed"),
    },
    run={
        "agent": ["ai.telemetry.functionId"],
        "conversation": ["ai.telemetry.metadata.sessionId"],
    },
    # Langfuse puts the function id before the name, and calls a wrapper a generation.
    overriding_names={f"(.*:)?{op}": kind for op, kind in _OPERATIONS.items()},
)

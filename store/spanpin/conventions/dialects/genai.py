"""OpenTelemetry's `gen_ai.*` keys and events, current and old, with unofficial spellings."""

from typing import Any

from spanpin.conventions.content_shapes import SAMPLING_SETTINGS
from spanpin.conventions.dialect import Alias, Derived, Dialect, kinds, on_event, prefixed
from spanpin.spans import Span
from spanpin.values import total

ROLE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
CHOICE_EVENT = "gen_ai.choice"
_REASONING_LEVEL = "gen_ai.request.reasoning.level"


def _attribute_or_event(key: str) -> list[Alias]:
    return [key, on_event("gen_ai.client.inference.operation.details", key)]


def _usage(*names: str) -> list[Alias]:
    return [f"gen_ai.usage.{name}" for name in names]


def _message_events(span: Span) -> list[dict[str, Any]]:
    return [
        {"role": ROLE_EVENTS[event.name]} | event.attributes
        for event in span.events
        if event.name in ROLE_EVENTS
    ]


def _choice_events(span: Span) -> list[dict[str, Any]]:
    return [event.attributes for event in span.events if event.name == CHOICE_EVENT]


def _split_cost(span: Span) -> float | None:
    return total(
        *(span.attributes.get(f"gen_ai.usage.{side}_cost") for side in ("input", "output"))
    )


DIALECT = Dialect(
    facts={
        "kind": [
            kinds(
                "gen_ai.operation.name",
                {
                    "chat": "model",
                    "text_completion": "model",
                    "generate_content": "model",
                    "call_llm": "model",
                    "embeddings": "embedding",
                    "retrieval": "retrieval",
                    "execute_tool": "tool",
                    "invoke_agent": "agent",
                    "invoke_workflow": "agent",
                    "create_agent": "step",
                    "agent_step": "step",
                    "execute_task": "step",
                    "execute_event_loop_cycle": "step",
                },
            )
        ],
        "model": ["gen_ai.response.model", "gen_ai.request.model"],
        "provider": ["gen_ai.provider.name", "gen_ai.system"],
        "tool": ["gen_ai.tool.name"],
        "tokens_in": _usage("input_tokens", "prompt_tokens"),
        "tokens_out": _usage("output_tokens", "completion_tokens"),
        "tokens_cached": _usage(
            "cache_read.input_tokens",
            "cache_read_input_tokens",
            "details.cache_read_tokens",
            "input_tokens.cached",
            "cached_tokens",
        ),
        "tokens_cache_write": _usage(
            "cache_creation.input_tokens",
            "cache_creation_input_tokens",
            "cache_write.input_tokens",
            "cache_write_input_tokens",
            "details.cache_write_tokens",
        ),
        "cost_usd": [
            *_usage("cost", "total_cost"),
            "gen_ai.cost.total_cost",
            Derived("gen_ai.usage.input_cost", _split_cost),
            Derived("gen_ai.usage.output_cost", _split_cost),
        ],
    },
    content={
        "system": _attribute_or_event("gen_ai.system_instructions"),
        "inputs": [
            *_attribute_or_event("gen_ai.input.messages"),
            *(Derived(f"@{name}", _message_events) for name in ROLE_EVENTS),
            "gen_ai.prompt",
            on_event("gen_ai.content.prompt", "gen_ai.prompt"),
        ],
        "outputs": [
            *_attribute_or_event("gen_ai.output.messages"),
            Derived(f"@{CHOICE_EVENT}", _choice_events),
            "gen_ai.completion",
            on_event("gen_ai.content.completion", "gen_ai.completion"),
            "gen_ai.output",
            "gen_ai.response.content",
        ],
        "tools": _attribute_or_event("gen_ai.tool.definitions"),
        "finish_reason": ["gen_ai.response.finish_reasons"],
        "tool_description": ["gen_ai.tool.description"],
        "call_id": ["gen_ai.tool.call.id"],
        "arguments": [
            "gen_ai.tool.call.arguments",
            "gen_ai.tool.args",
            "gen_ai.retrieval.query.text",
        ],
        "result": ["gen_ai.tool.call.result", "gen_ai.output"],
        "hits": ["gen_ai.retrieval.documents"],
        "settings": [
            *prefixed("gen_ai.request.", *SAMPLING_SETTINGS),
            Derived(
                _REASONING_LEVEL,
                lambda span: {"reasoning_effort": span.attributes[_REASONING_LEVEL]},
            ),
        ],
    },
    run={
        "agent": ["gen_ai.agent.name"],
        "agent_version": ["gen_ai.agent.version"],
        "prompt_version": ["gen_ai.prompt.version"],
        "conversation": ["gen_ai.conversation.id"],
    },
    names={r"execute_tool .+": "tool", r"invoke_agent( .+)?": "agent"},
)

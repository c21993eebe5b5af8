"""OpenTelemetry's `gen_ai.*` keys and events, current and old, with unofficial spellings."""

from typing import Any

from spanpin.conventions.content_shapes import SAMPLING_SETTINGS
from spanpin.conventions.dialect import Alias, Derived, Dialect, kinds, on_event, prefixed
from spanpin.spans import Event, Span
from spanpin.values import as_dict, total

ROLE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
CHOICE_EVENT = "gen_ai.choice"
DETAILS_EVENT = "gen_ai.client.inference.operation.details"
_REASONING_LEVEL = "gen_ai.request.reasoning.level"


def _attribute_or_event(key: str) -> list[Alias]:
    return [key, on_event(DETAILS_EVENT, key)]


def _body(event: Event) -> dict[str, Any]:
    """Microsoft's SDKs put the whole message into one attribute."""
    return as_dict(event.attributes.get("gen_ai.event.content")) or event.attributes


def _message_events(span: Span) -> list[dict[str, Any]]:
    return [
        {"role": ROLE_EVENTS[event.name]} | _body(event)
        for event in span.events
        if event.name in ROLE_EVENTS
    ]


def _choice_events(span: Span) -> list[dict[str, Any]]:
    return [_body(event) for event in span.events if event.name == CHOICE_EVENT]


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
        # The botocore instrumentor passes Bedrock's own counts on.
        "cache_beside_input": [
            Derived("rpc.service", lambda span: "Bedrock" in str(span.attributes["rpc.service"]))
        ],
        "cost_usd": [
            "gen_ai.usage.cost",
            "gen_ai.usage.total_cost",
            "gen_ai.cost.total_cost",
            Derived("gen_ai.usage.input_cost", _split_cost),
            Derived("gen_ai.usage.output_cost", _split_cost),
        ],
    },
    count_prefixes=["gen_ai.usage.", "anthropic.usage."],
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
        "response_id": ["gen_ai.response.id"],
        "service_tier": [
            f"{prefix}.{side}.service_tier"
            for side in ("response", "request")
            for prefix in ("openai", "gen_ai.openai", "gen_ai")
        ],
        "address": ["server.address", "gen_ai.openai.api_base", "gen_ai.request.base_url"],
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
    names={r"(execute_tool|tools/call) .+": "tool", r"invoke_agent( .+)?": "agent"},
)

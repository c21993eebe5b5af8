"""Monocle: entities in numbered attributes, content and tokens in events."""

from spanpin.conventions.dialect import Derived, Dialect, kinds, on_event
from spanpin.conventions.usage_shapes import TokenCounts, counts_in, read_usage
from spanpin.spans import Span

AGENT_NAME = "entity.1.name"
"""On an agent's span. Elsewhere it names a tool or a model, so it cannot label the run."""

_ENTITY_NUMBERS = (1, 2, 3)


def _entity(of_type: str) -> Derived:
    """The name of the first entity whose type starts with `of_type`."""

    def read(span: Span) -> object:
        for number in _ENTITY_NUMBERS:
            if str(span.attributes.get(f"entity.{number}.type")).startswith(of_type):
                return span.attributes.get(f"entity.{number}.name")
        return None

    return Derived("entity.1.type", read)


def _counts(span: Span) -> TokenCounts:
    return read_usage(next(event.attributes for event in span.events if event.name == "metadata"))


DIALECT = Dialect(
    facts={
        "kind": [
            kinds(
                "span.type",
                {
                    "inference": "model",
                    "inference.framework": "model",
                    "inference.modelapi": "model",
                    "embedding": "embedding",
                    "embedding.modelapi": "embedding",
                    "retrieval": "retrieval",
                    "agentic.tool.invocation": "tool",
                    "agentic.mcp.invocation": "tool",
                    "agentic.invocation": "agent",
                    "agentic.request": "agent",
                    "agentic.turn": "agent",
                    "agentic.delegation": "step",
                    "workflow": "step",
                },
            )
        ],
        "model": [_entity("model.")],
        "tool": [_entity("tool."), _entity("mcp.")],
        "counts": [counts_in("@metadata", _counts)],
    },
    content={
        "inputs": [on_event("data.input", "input")],
        "outputs": [on_event("data.output", "response")],
        "finish_reason": [on_event("metadata", "finish_reason")],
        "tool_description": ["entity.1.description"],
        "arguments": [on_event("data.input", "input"), on_event("data.input", "Inputs")],
        "result": [on_event("data.output", "response")],
        "hits": [on_event("data.output", "response")],
    },
    run={"agent": ["workflow.name"], "conversation": ["scope.agentic.session"]},
)

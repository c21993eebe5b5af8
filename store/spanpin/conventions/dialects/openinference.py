"""OpenInference, which Phoenix and its instrumentors write."""

from functools import lru_cache
from typing import Any

from spanpin.conventions.dialect import Derived, Dialect, indexed, inside, kinds
from spanpin.conventions.usage_shapes import TokenCounts, counts_in, read_usage
from spanpin.spans import Span
from spanpin.values import dig, unflattened


def _counts_in_answer(span: Span) -> TokenCounts:
    """The usage in a model's raw answer, for a span that has no counts of its own."""
    found = span.attributes
    if "llm.token_count.prompt" in found or found.get("openinference.span.kind") != "LLM":
        return {}
    return read_usage(dig(found["output.value"], "usage"))


def _messages(prefix: str) -> Derived:
    """Indexed messages, taken out of their `message`, since reading that as an envelope is slow."""

    def read(span: Span) -> list[Any]:
        found = span.attributes
        if keys := _plain_message_keys(tuple(found), prefix):
            return [{"role": found[role], "content": found[text]} for role, text in keys]
        return [*map(_unwrapped, unflattened(found, prefix))]

    return Derived(f"{prefix}.N", read)


@lru_cache(maxsize=256)
def _plain_message_keys(keys: tuple[str, ...], prefix: str) -> list[tuple[str, str]]:
    """The keys of each message's role and text, if no message has more. Else empty."""
    present = {key for key in keys if key.startswith(f"{prefix}.")}
    starts = [f"{prefix}.{index}.message" for index in range(len(present) // 2)]
    pairs = [(f"{start}.role", f"{start}.content") for start in starts]
    return pairs if present == {key for pair in pairs for key in pair} else []


def _unwrapped(item: Any) -> Any:
    is_wrapped = type(item) is dict and len(item) == 1 and type(item.get("message")) is dict
    return item["message"] if is_wrapped and "role" in item["message"] else item


DIALECT = Dialect(
    facts={
        "kind": [
            kinds(
                "openinference.span.kind",
                {
                    "llm": "model",
                    "embedding": "embedding",
                    "retriever": "retrieval",
                    "tool": "tool",
                    "agent": "agent",
                    "chain": "step",
                    "reranker": "step",
                    "guardrail": "step",
                    "evaluator": "step",
                    "prompt": "step",
                    "decision": "step",
                },
            )
        ],
        "model": [
            "llm.model_name",
            "llm.response.model_name",
            "llm.request.model_name",
            "embedding.model_name",
            "decision.model_name",
        ],
        "provider": ["llm.provider", "llm.system"],
        "counts": [counts_in("output.value", _counts_in_answer)],
        "cost_usd": ["llm.cost.total"],
    },
    count_prefixes=["llm.token_count.", "decision.token_count."],
    content={
        "inputs": [_messages("llm.input_messages"), "llm.prompts", "input.value"],
        "outputs": [_messages("llm.output_messages"), "output.value"],
        "tools": [indexed("llm.tools"), inside("llm.invocation_parameters", "tools")],
        "finish_reason": ["llm.finish_reason"],
        "tool_description": ["tool.description"],
        "tool_parameters": ["tool.json_schema", "tool.parameters"],
        "call_id": ["tool.id", "tool_call.id", inside("metadata", "lc_tool_call_id")],
        "arguments": ["input.value"],
        "result": ["output.value"],
        "hits": [indexed("retrieval.documents")],
        "settings": ["llm.invocation_parameters"],
    },
    run={"agent": ["agent.name"], "prompt_version": ["llm.prompt_template.version"]},
)

"""OpenInference, which Phoenix and its instrumentors write."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import Any

from msgspec import Struct

from spanpin.conventions.dialect import Derived, Dialect, indexed, inside, kinds
from spanpin.conventions.usage_shapes import TokenCounts, counts_in, usage_in_answer
from spanpin.spans import Attributes, Span
from spanpin.values import unflattened

_USUAL_KEY = re.compile(
    r"\.(\d{1,9})\.message\."
    r"(?:(\w+)|tool_calls\.(\d{1,9})\.tool_call\.(?:function\.)?(id|name|arguments))"
)


def _counts_in_answer(span: Span) -> TokenCounts:
    found = span.attributes
    if "llm.token_count.prompt" in found or found.get("openinference.span.kind") != "LLM":
        return {}
    return usage_in_answer(span, "output.value")


class _MessageKeys(Struct):
    """The attribute keys of one message, by field."""

    fields: dict[str, str] = {}
    calls: dict[int, dict[str, str]] = {}


def _messages(prefix: str) -> Derived:
    """Indexed messages. The usual ones are put together directly, which is far faster."""

    def read(span: Span) -> list[Any]:
        found, messages = span.attributes, []
        for keys in _keys_by_message(tuple(found), prefix):
            messages.append(message := _filled(keys.fields, found))
            if keys.calls:
                message["tool_calls"] = [_filled(keys.calls[n], found) for n in sorted(keys.calls)]
        return messages or unflattened(found, prefix)

    return Derived(f"{prefix}.N", read)


def _filled(keys: dict[str, str], found: Attributes) -> dict[str, Any]:
    values = {}
    for field, key in keys.items():
        values[field] = found[key]
    return values


@lru_cache(maxsize=256)
def _keys_by_message(keys: tuple[str, ...], prefix: str) -> list[_MessageKeys]:
    """Empty if a message has no role, or more than plain fields and tool calls."""
    messages: dict[int, _MessageKeys] = defaultdict(_MessageKeys)
    for key in keys:
        if key.startswith(f"{prefix}."):
            if not (usual := _USUAL_KEY.fullmatch(key, len(prefix))):
                return []
            index, field, call, call_field = usual.groups()
            if field:
                messages[int(index)].fields[field] = key
            else:
                messages[int(index)].calls.setdefault(int(call), {})[call_field] = key
    ordered = [messages[index] for index in sorted(messages)]
    return ordered if all("role" in message.fields for message in ordered) else []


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

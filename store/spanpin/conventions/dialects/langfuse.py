"""Langfuse's `langfuse.*` attributes, from its SDK or made from the fields of an export."""

from typing import Any

from spanpin.conventions.dialect import Derived, Dialect, Kind, inside, kinds
from spanpin.conventions.usage_shapes import (
    TokenCounts,
    count_named,
    counts_in,
    read_usage,
    usage_in_answer,
)
from spanpin.spans import Span
from spanpin.values import as_dict, as_number, decoded, first_of, total

_TYPE = "langfuse.observation.type"
_INPUT = "langfuse.observation.input"
_OUTPUT = "langfuse.observation.output"
_USAGE = "langfuse.observation.usage_details"
_COST = "langfuse.observation.cost_details"
_TOOLS = "langfuse.observation.tool_definitions"

_KINDS: dict[str, Kind] = {
    "generation": "model",
    "embedding": "embedding",
    "tool": "tool",
    "agent": "agent",
    "retriever": "retrieval",
    "chain": "step",
    "evaluator": "step",
    "guardrail": "step",
}
# Where a span's own messages survive, they are better than the digest that Langfuse made of them.
_ORIGINAL_INPUTS = ("llm.input_messages.0.message.role", "gen_ai.input.messages")
_ORIGINAL_OUTPUTS = ("llm.output_messages.0.message.role", "gen_ai.output.messages")
_INPUT_BUCKETS = ("input_", "prompt_details.", "cache_read", "cache_creation", "cache_write")
_OUTPUT_BUCKETS = ("output_", "completion_details.")


def _plain_step(span: Span) -> Kind | None:
    """The types `span` and `event` mean a step, unless another dialect may give a kind."""
    only_langfuse = all(
        key.startswith(("langfuse.", "session.", "user.")) for key in span.attributes
    )
    gateway_name = span.name.startswith(("tool.", "agent.", "model."))
    return "step" if only_langfuse and not gateway_name else None


def _counts(span: Span) -> TokenCounts:
    """Add up Langfuse's usage buckets. They are disjoint: `input` leaves out cached tokens."""
    usage = as_dict(span.attributes[_USAGE])
    if usage.keys() == {"input", "output"} or ("input" not in usage and "output" not in usage):
        return read_usage(usage)
    buckets = {
        name: number
        for name, value in usage.items()
        if (number := as_number(value)) is not None
        and name not in ("input_tokens", "output_tokens")
    }
    # Some integrations break that rule, and their total shows it.
    overlapping = total(buckets.get("input"), buckets.get("output")) == buckets.get("total")
    # A total that Langfuse summed up itself may count a bucket twice.
    is_own_total = 2 * buckets.get("total", 0) == sum(buckets.values())

    def sum_of(name: str, prefixes: tuple[str, ...]) -> float | None:
        extra = [] if overlapping else [key for key in buckets if key.startswith(prefixes)]
        has_total = "total" in buckets and not is_own_total
        is_missing = name not in buckets or (not buckets[name] and has_total)
        if is_missing and all(map(count_named, extra)):  # cache and reasoning are only a part
            return buckets.get(name)
        return total(buckets.get(name), *map(buckets.get, extra))

    counts = read_usage(buckets)
    counts["tokens_in"] = sum_of("input", _INPUT_BUCKETS)
    counts["tokens_out"] = sum_of("output", _OUTPUT_BUCKETS)
    counts["cache_beside_input"] = False
    if is_own_total:
        counts.pop("tokens_total", None)
    return counts


def _counts_in_answer(span: Span) -> TokenCounts | None:
    """`@observe` keeps what a function returned, and takes no usage from it."""
    is_model = span.attributes.get(_TYPE) == "generation"
    return (usage_in_answer(span, _OUTPUT) or None) if is_model else None


def _cost(span: Span) -> float | None:
    """The recorded cost. 0 counts as none: Langfuse writes it for a model that it cannot price."""
    cost = as_dict(span.attributes[_COST])
    return as_number(first_of(cost, "total", "total_cost")) or total(*cost.values()) or None


def _is_tool_definition(message: Any) -> bool:
    """Whether this is a catalogue entry, which the LangChain callback appends as a message."""
    match message:
        case {"role": "tool", "content": {"function": dict()} | {"input_schema": dict()}}:
            return True
    return False


def _has_any(span: Span, keys: tuple[str, ...]) -> bool:
    return not span.attributes.keys().isdisjoint(keys)


def _answer(span: Span) -> Any:
    if _has_any(span, _ORIGINAL_OUTPUTS):
        return None
    match decoded(output := span.attributes[_OUTPUT]):
        case [{"toolName": _}, *_] as calls:  # Vercel's, without the message around them
            return {"role": "assistant", "tool_calls": calls}
    return output


def _messages(span: Span) -> Any:
    if _has_any(span, _ORIGINAL_INPUTS):
        return None
    found = span.attributes[_INPUT]
    if type(found) is not str or not found.startswith('{"'):  # a request is quicker to read as text
        found = decoded(found)
    return [m for m in found if not _is_tool_definition(m)] if isinstance(found, list) else found


def _appended_tools(span: Span) -> list[Any] | None:
    found = decoded(span.attributes[_INPUT])
    return [m["content"] for m in found if _is_tool_definition(m)] if type(found) is list else None


def _listed_tools(span: Span) -> list[Any]:
    tools = as_dict(span.attributes[_TOOLS])
    return [{"name": name} | as_dict(definition) for name, definition in tools.items()]


DIALECT = Dialect(
    facts={
        "kind": [kinds(_TYPE, _KINDS), Derived(_TYPE, _plain_step)],
        "model": ["langfuse.observation.model.name"],
        "provider": ["langfuse.observation.metadata.ls_provider"],
        "counts": [counts_in(_USAGE, _counts), Derived(_OUTPUT, _counts_in_answer)],
        "cost_usd": [Derived(_COST, _cost)],
    },
    content={
        "inputs": [Derived(_INPUT, _messages)],
        "outputs": [Derived(_OUTPUT, _answer)],
        "tools": [
            inside(_INPUT, "tools"),
            inside(_INPUT, "config", "tools"),
            Derived(_INPUT, _appended_tools),
            Derived(_TOOLS, _listed_tools),
        ],
        "arguments": [_INPUT],
        "result": [_OUTPUT],
        "settings": ["langfuse.observation.model.parameters"],
    },
    run={
        "agent_version": ["langfuse.release"],
        "prompt_version": ["langfuse.observation.prompt.version"],
        "conversation": ["langfuse.session.id"],
    },
)

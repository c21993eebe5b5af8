"""LangSmith's `langsmith.*` attributes, from its OTel mode or made from the fields of a run."""

from typing import Any

from spanpin.conventions.dialect import Derived, Dialect, inside, kinds
from spanpin.conventions.usage_shapes import TokenCounts, counts_in, read_usage
from spanpin.spans import Span
from spanpin.values import as_dict, as_number, dig

_KIND = "langsmith.span.kind"
_INPUTS = "langsmith.inputs"
_OUTPUTS = "langsmith.outputs"
_PARAMETERS = "langsmith.invocation_params"
_METADATA = "langsmith.metadata."
_COST = "langsmith.total_cost"
_INPUT_DETAILS = "gen_ai.usage.input_token_details"
_HEAD = 100  # of a text, where its first key is
_USAGE_PATHS: list[tuple[str | int, ...]] = [
    ("usage_metadata",),
    ("generations", 0, 0, "message", "kwargs", "usage_metadata"),
    ("generations", 0, "message", "kwargs", "usage_metadata"),
    ("llm_output", "token_usage"),
    ("llmOutput", "tokenUsage"),
    ("usage",),
    ("usageMetadata",),
]


def _counts(span: Span) -> TokenCounts:
    """A run's usage. Only a model's outputs count, since a parser repeats the same message."""
    found = span.attributes
    if found[_KIND] in ("llm", "embedding"):
        outputs = as_dict(found.get(_OUTPUTS))
        for path in _USAGE_PATHS:
            if counts := read_usage(dig(outputs, *path)):
                return counts
    return read_usage(found.get(f"{_METADATA}usage_metadata")) or read_usage(
        {
            "prompt_tokens": found.get("langsmith.prompt_tokens"),
            "completion_tokens": found.get("langsmith.completion_tokens"),
            "input_token_details": found.get("langsmith.prompt_token_details"),
        }
    )


def _unwrapped(key: str, *names: str) -> Derived:
    """The value under `key`. LangSmith wraps any but an object under one of `names`."""

    def read(span: Span) -> Any:
        if _KIND not in span.attributes:
            return None
        value = span.attributes[key]
        may_be_wrapped = type(value) is not str or any(name in value[:_HEAD] for name in names)
        found = as_dict(value) if may_be_wrapped else {}
        for name in names:
            if found.keys() == {name}:
                return found[name]
        return value

    return Derived(key, read)


def _details(span: Span) -> TokenCounts:
    return read_usage({"details": as_dict(span.attributes[_INPUT_DETAILS])})


DIALECT = Dialect(
    facts={
        "kind": [
            kinds(
                _KIND,
                {
                    "llm": "model",
                    "tool": "tool",
                    "retriever": "retrieval",
                    "embedding": "embedding",
                    "chain": "step",
                    "prompt": "step",
                    "parser": "step",
                },
            )
        ],
        "model": [
            f"{_METADATA}ls_model_name",
            inside(_PARAMETERS, "model"),
            inside(_PARAMETERS, "model_name"),
        ],
        "provider": [f"{_METADATA}ls_provider"],
        "counts": [counts_in(_KIND, _counts), counts_in(_INPUT_DETAILS, _details)],
        "cost_usd": [Derived(_COST, lambda span: as_number(span.attributes[_COST]) or None)],
    },
    content={
        "inputs": [_unwrapped(_INPUTS, "prompts")],
        "outputs": [_OUTPUTS],
        "tools": [
            inside(_PARAMETERS, "tools"),
            inside(_PARAMETERS, "functions"),
            inside(_INPUTS, "tools"),
        ],
        "call_id": ["langsmith.tool_call_id"],
        "arguments": [_unwrapped(_INPUTS, "input"), _unwrapped("gen_ai.prompt", "input")],
        "result": [
            _unwrapped(_OUTPUTS, "output", "outputs"),
            _unwrapped("gen_ai.completion", "output"),
        ],
        "settings": [_PARAMETERS, f"{_METADATA}ls_invocation_params"],
    },
    run={
        "conversation": [_METADATA + key for key in ("thread_id", "session_id", "conversation_id")]
    },
)

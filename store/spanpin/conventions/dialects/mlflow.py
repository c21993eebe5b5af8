"""MLflow's `mlflow.*` attributes. Over OTLP their values are still JSON, quotes and all."""

import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from spanpin.conventions.dialect import Derived, Dialect, Kind, inside
from spanpin.conventions.usage_shapes import TokenCounts, counts_in, read_usage
from spanpin.spans import Span
from spanpin.values import as_dict, as_text, dig

_TYPE = "mlflow.spanType"
_INPUTS = "mlflow.spanInputs"
_OUTPUTS = "mlflow.spanOutputs"
_USAGE = "mlflow.chat.tokenUsage"

_KINDS: dict[str, Kind] = {
    "CHAT_MODEL": "model",
    "LLM": "model",
    "TOOL": "tool",
    "AGENT": "agent",
    "RETRIEVER": "retrieval",
    "EMBEDDING": "embedding",
}
_MODEL_FIRST = re.compile(r'\{"model": ?"([^"\\]*)"')
_USAGE_PATHS = [("usage",), ("usage_metadata",), ("usageMetadata",), ("llm_output", "token_usage")]


def _unquoted_text(span: Span, key: str) -> str:
    return as_text(span.attributes.get(key)).strip('"')


def _unquoted(key: str) -> Derived:
    return Derived(key, lambda span: _unquoted_text(span, key))


def _kind(span: Span) -> Kind | None:
    name = _unquoted_text(span, _TYPE).upper()
    return None if name in ("UNKNOWN", "NULL", "") else _KINDS.get(name, "step")


def _counts(span: Span) -> TokenCounts:
    """The usage attribute, or before MLflow 3.1 the usage in the provider's response."""
    if _USAGE in span.attributes:
        return read_usage(span.attributes[_USAGE])
    if _kind(span) not in ("model", "embedding"):
        return {}
    outputs = as_dict(span.attributes.get(_OUTPUTS))
    return next(filter(None, (read_usage(dig(outputs, *path)) for path in _USAGE_PATHS)), {})


class _Request(Struct):
    model: Any = None


def _model_in(request: Any) -> Any:
    """Skipping over the messages is far faster than decoding them."""
    if type(request) is str:
        if first := _MODEL_FIRST.match(request):
            return first[1]
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(request, type=_Request).model
    return dig(request, "model")


def _requested_model(span: Span) -> Any:
    if _kind(span) != "model":
        return None
    found = span.attributes
    return _model_in(found.get(_INPUTS)) or dig(found.get("invocation_params"), "model")


DIALECT = Dialect(
    facts={
        "kind": [Derived(_TYPE, _kind)],
        "model": [_unquoted("mlflow.llm.model"), Derived(_TYPE, _requested_model)],
        "provider": [_unquoted("mlflow.llm.provider")],
        "counts": [counts_in(_USAGE, _counts), counts_in(_OUTPUTS, _counts)],
        "cost_usd": [inside("mlflow.llm.cost", "total_cost")],
    },
    content={
        "inputs": [_INPUTS],
        "outputs": [_OUTPUTS],
        "tools": ["mlflow.chat.tools", inside(_INPUTS, "tools")],
        "arguments": [_INPUTS],
        "result": [_OUTPUTS],
        "settings": ["invocation_params", _INPUTS],
    },
    run={"conversation": ["mlflow.trace.session"]},
)

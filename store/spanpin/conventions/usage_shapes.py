"""Token counts inside a usage object, as OpenAI, Anthropic, Gemini and LangChain spell them."""

from collections.abc import Callable
from typing import Any

from spanpin.conventions.dialect import Alias, Derived, FactField
from spanpin.spans import Span
from spanpin.values import as_dict, first_of, total

TokenCounts = dict[FactField, Any]

_FIELDS: tuple[FactField, ...] = ("tokens_in", "tokens_out", "tokens_cached", "tokens_cache_write")
_DETAILS = ("input_token_details", "input_tokens_details", "prompt_tokens_details")
_CACHE_READ = (
    "cache_read", "cached_tokens", "cache_read_input_tokens",
    "cached_input_tokens", "cached_content_token_count",
)  # fmt: skip
_CACHE_WRITE = (
    "cache_creation_input_tokens", "cache_write_input_tokens",
    "cache_write_tokens", "cache_creation",
)  # fmt: skip


def read_usage(value: Any) -> TokenCounts:
    usage = as_dict(value)
    tokens_in = first_of(
        usage, "input_tokens", "prompt_tokens", "promptTokens", "prompt_token_count"
    )
    tokens_out = first_of(usage, "output_tokens", "completion_tokens", "completionTokens")
    if tokens_out is None:
        tokens_out = total(usage.get("candidates_token_count"), usage.get("thoughts_token_count"))
    if tokens_in is None and tokens_out is None:
        return {}
    cache = usage | as_dict(first_of(usage, *_DETAILS))
    read, written = first_of(cache, *_CACHE_READ), first_of(cache, *_CACHE_WRITE)
    if "cache_read_input_tokens" in usage and "total_tokens" not in usage:
        tokens_in = total(tokens_in, read, written)  # Anthropic counts the cache beside the input
    return dict(zip(_FIELDS, (tokens_in, tokens_out, read, written), strict=True))


def usage_facts(
    counts_of: Callable[[Span], TokenCounts], *triggers: str
) -> dict[FactField, list[Alias]]:
    """The four token facts, for a dialect that keeps them in one object."""
    # The four are read one after another, so the last span's counts are kept.
    cached: tuple[Span | None, TokenCounts] = (None, {})

    def reader(field: FactField) -> Callable[[Span], Any]:
        def read(span: Span) -> Any:
            nonlocal cached
            cached_span, counts = cached
            if cached_span is not span:
                counts = counts_of(span)
                cached = span, counts
            return counts.get(field)

        return read

    return {field: [Derived(key, reader(field)) for key in triggers] for field in _FIELDS}

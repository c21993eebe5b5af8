"""Token counts, however a provider or an instrumentor spells their names."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from msgspec import Struct

from spanpin.conventions.dialect import Derived, FactField
from spanpin.spans import Span
from spanpin.values import as_dict, as_number, first_of

TokenCounts = dict[FactField, Any]

_UNIT = "(tokens?)?(count)?$"
_COUNT_NAMES: dict[FactField, str] = {
    "tokens_in": f"^(input|prompt){_UNIT}",
    "tokens_out": f"^(output|completion|candidates){_UNIT}",
    "tokens_total": f"^total{_UNIT}",
    "tokens_cache_write_1h": "(cache|ephemeral).*1h",
    "tokens_cache_write_5m": "(cache|ephemeral).*5m",
    "tokens_cache_write": "cache.*(creation|write)",
    "tokens_cached": "cache.*(read|hit)|cached",
    "tokens_reasoning": "reasoning|thought|thinking",
    "tokens_tool_prompt": "^tooluseprompt",
}
"""Patterns of names in lower case without separators. The first that matches decides."""
_ORDINARY_COUNT = 10**9
# Anthropic and Bedrock leave these out of the input count.
_CACHE_BESIDE_INPUT = (
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "cacheReadInputTokens",
)
_OWN_COUNTS = ("llm.token_count.prompt", "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
_NO_WHOLE_COUNT = re.compile("cost|price|effort|budget|(un|non?)cached|text|audio|image|video")


class Usage(Struct, gc=False):
    """Token counts, None if not reported. Input includes cached tokens, and output reasoning."""

    tokens_in: int | None = None
    tokens_out: int | None = None
    tokens_cached: int | None = None
    tokens_cache_write: int | None = None
    tokens_cache_write_1h: int | None = None
    """Those of the written tokens that are kept for an hour, which costs more."""


@lru_cache(maxsize=4096)
def count_named(name: str) -> FactField | None:
    """Which count a name such as `cacheReadInputTokens` or `prompt_details.cache_read` means."""
    letters = re.sub(r"[\W_]", "", name.lower())
    if _NO_WHOLE_COUNT.search(letters):
        return None
    return next((field for field, known in _COUNT_NAMES.items() if re.search(known, letters)), None)


def read_usage(value: Any) -> TokenCounts:
    """The counts in a usage object, and in the details nested in it."""
    usage = as_dict(value)
    counts: TokenCounts = {}
    for name, item in usage.items():
        if type(item) is int and 0 <= item < _ORDINARY_COUNT:  # as nearly all are
            if field := count_named(name):
                counts.setdefault(field, item)
        elif isinstance(item, dict):
            for detail, number in item.items():
                if (field := count_named(name + detail)) and as_number(number) is not None:
                    counts.setdefault(field, number)
        elif (field := count_named(name)) and as_number(item) is not None:
            counts.setdefault(field, item)
    if "billed_units" in usage:  # Cohere's
        counts |= read_usage(usage.get("tokens") or usage["billed_units"])
    if "tokens_total" not in counts and any(map(usage.__contains__, _CACHE_BESIDE_INPUT)):
        counts["cache_beside_input"] = True
    return counts


def usage_in_answer(span: Span, key: str) -> TokenCounts:
    """The usage in a provider's raw answer, for a span that has no counts of its own."""
    if any(map(span.attributes.__contains__, _OWN_COUNTS)):
        return {}
    answer = as_dict(span.attributes.get(key))
    return read_usage(first_of(answer, "usage", "usage_metadata", "usageMetadata"))


def counts_in(trigger: str, read: Callable[[Span], TokenCounts]) -> Derived:
    """An alias for `counts`, in a dialect that keeps them all in one object."""
    return Derived(trigger, lambda span: read(span) or None)


def usage_of(counts: Mapping[Any, Any]) -> Usage | None:
    """Add to input and output the cache and thinking counts that lie beside them."""
    whole = {}
    for field, count in counts.items():
        if field not in _COUNT_NAMES:
            continue
        if type(count) is int and 0 <= count < _ORDINARY_COUNT:
            whole[field] = count
        elif (number := as_number(count)) is not None:
            whole[field] = int(number)
    tokens_in, tokens_out = whole.pop("tokens_in", None), whole.pop("tokens_out", None)
    # No call is free of tokens: zeros are what exporters write when they do not know.
    if not whole or (tokens_in is None and tokens_out is None):
        return Usage(tokens_in, tokens_out) if tokens_in or tokens_out else None

    cached, written = whole.get("tokens_cached"), whole.get("tokens_cache_write")
    for_an_hour = whole.get("tokens_cache_write_1h")
    if by_duration := whole.get("tokens_cache_write_5m", 0) + (for_an_hour or 0):
        written = max(written or 0, by_duration)
    in_cache, reasoning = (cached or 0) + (written or 0), whole.get("tokens_reasoning", 0)
    counted = (tokens_in or 0) + (tokens_out or 0)
    surplus = whole.get("tokens_total", 0) - counted if counted else 0  # a lone total tells nothing

    beside_input = min(whole.get("tokens_tool_prompt", 0), surplus) if surplus > 0 else 0
    total_shows_cache = surplus > 0 and in_cache in (surplus, surplus - reasoning)
    # A count above the output cannot be a part of it. A part tells nothing of a missing whole.
    thinking = reasoning if tokens_out is not None and reasoning > tokens_out else 0
    if not tokens_in and not total_shows_cache and surplus - thinking > in_cache:
        beside_input = surplus - thinking
    elif total_shows_cache or (
        tokens_in is not None and (in_cache > tokens_in or counts.get("cache_beside_input"))
    ):
        beside_input += in_cache
    # What is left of the total is thinking, if the input is known.
    beside_output = max(surplus - beside_input if tokens_in or beside_input else 0, thinking)
    if beside_input:
        tokens_in = (tokens_in or 0) + beside_input
    if beside_output:
        tokens_out = (tokens_out or 0) + beside_output
    if not tokens_in and not tokens_out:
        return None
    return Usage(tokens_in, tokens_out, cached, written, for_an_hour)

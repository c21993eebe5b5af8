"""Estimate what a call cost, from the team's prices or those bundled with genai-prices."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from spanpin.config.traces import Price, TraceSettings
from spanpin.conventions.facts import Usage
from spanpin.runs.run import Step

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_QUARTER_HOUR_S = 900  # off-peak rates change no more often than this
_QUARTER_HOUR_NS = _QUARTER_HOUR_S * 10**9
_TOKENS_PER_PRICE = 1e6
_BEDROCK = re.compile(r"(?:[a-z]{2,6}\.)?(?:anthropic|amazon|meta|mistral|cohere)\.")
_RATES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")
Tiers = list[tuple[int, Price]]
"""Prices by the number of input tokens above which they apply, highest first."""


def estimate(step: Step, usage: Usage, trace_settings: TraceSettings) -> tuple[float, str] | None:
    """The amount and its currency, or None if the model's price is unknown."""
    model_step = step if step.model or step.parent is None else step.parent
    price = trace_settings.prices.get(model_step.model)
    tokens_in = usage.tokens_in or 0
    if price is None and model_step.model:
        tiers = _listed_tiers(
            model_step.model, model_step.provider, step.start_ns // _QUARTER_HOUR_NS
        )
        price = next((price for above, price in tiers if tokens_in > above), None)
    if price is None:
        return None
    read, written = usage.tokens_cached or 0, usage.tokens_cache_write or 0
    amount = (
        (tokens_in - read - written) * price.input
        + read * (price.input if price.cache_read is None else price.cache_read)
        + written * (price.input if price.cache_write is None else price.cache_write)
        + (usage.tokens_out or 0) * price.output
    )
    return amount / _TOKENS_PER_PRICE, price.currency


@lru_cache(maxsize=4096)
def _listed_tiers(model: str, provider: str, quarter_hour: int) -> Tiers:
    if (listed := _listed_model(model, provider)) is None:
        return []
    if quarter_hour:
        when = datetime.fromtimestamp(quarter_hour * _QUARTER_HOUR_S, UTC)
    else:
        when = datetime.now(UTC)
    prices = listed.get_prices(when)
    rates = [getattr(prices, name, None) for name in _RATES]
    if rates[0] is None:
        return []
    starts = {tier.start for rate in rates for tier in getattr(rate, "tiers", ())}
    tiers = []
    for above in sorted({-1, *starts}, reverse=True):
        paid_in, paid_out, read, written = (_rate_above(rate, above) for rate in rates)
        tiers.append((above, Price(paid_in or 0.0, paid_out or 0.0, read, written)))
    return tiers


def _rate_above(rate: Any, tokens: int) -> float | None:
    if hasattr(rate, "tiers"):
        rate = next(
            (tier.price for tier in reversed(rate.tiers) if tier.start <= tokens), rate.base
        )
    return None if rate is None else float(rate)


@lru_cache(maxsize=1024)
def _listed_model(model: str, provider: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot  # slow to import, and often not needed

    host, _, bare_name = model.rpartition("/")
    hosts = (
        host.lower(),
        "aws" if _BEDROCK.match(bare_name) else "",
        provider.split(".")[0].lower(),
    )
    if "ollama" in hosts:  # runs on the team's own hardware
        return None
    for provider_id in (*filter(None, hosts), None, "openai"):
        for name in dict.fromkeys((model, bare_name)):
            try:
                return get_snapshot().find_provider_model(name, None, provider_id, None)[1]
            except LookupError:
                continue
    return None

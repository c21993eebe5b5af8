"""The `traces` section: what a team's own attributes, models and tools mean."""

from typing import Annotated, Literal

from msgspec import Meta

from spanpin.messages import Stored

Currency = Annotated[str, Meta(pattern="^[A-Z]{3}$")]
Amount = Annotated[float, Meta(ge=0)]
ToolKind = Literal["reads", "acts", "irreversible", "hands-over"]


class Price(Stored):
    """Per million tokens. A cache rate that is not given equals the input rate."""

    input: Amount
    output: Amount
    cache_read: Amount | None = None
    cache_write: Amount | None = None
    currency: Currency = "USD"
    cache_write_1h: Amount | None = None
    """For writes that are kept for an hour. If not given, it equals `cache_write`."""
    request: Amount = 0
    """A fee for each call."""


class TraceSettings(Stored):
    attributes: dict[str, str] = {}
    """The team's attribute name → the name that spanpin knows."""
    prices: dict[str, Price] = {}
    currency: Currency | None = None
    rates: dict[Currency, Amount] = {}
    """How much of `currency` one unit of each other currency is."""
    tools: dict[str, ToolKind] = {}
    """A tool's name → its kind, where spanpin infers another."""

    def __post_init__(self) -> None:
        if self.rates and not self.currency:
            raise ValueError("`rates` needs `currency`, the currency that they convert to")

"""Format and parse durations, counts, money and times. An unknown figure is never shown as 0."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

UNKNOWN = "–"
MS = 1_000_000
"""Nanoseconds in a millisecond."""

Cost = dict[str, float]
"""Amounts by ISO currency code. Empty when unknown."""

SYMBOLS = {"EUR": "€", "USD": "$", "GBP": "£"}
_MS_PER = {"ms": 1, "s": 1e3, "m": 6e4, "min": 6e4, "h": 3.6e6, "d": 8.64e7, "w": 6.048e8}
_DURATION = re.compile(r"(\d+(?:\.\d+)?|\.\d+) ?(ms|s|min|m|h|d|w)")
_AMOUNT = re.compile(r"([€$£])? ?(\d+(?:\.\d+)?|\.\d+) ?([A-Za-z]{3}|[€$£])?")


def duration(ms: float | None) -> str:
    """About three digits: `0.3ms`, `992ms`, `2.00s`, `1m05s`, `1h01m`."""
    if ms is None:
        return UNKNOWN
    # Each bound is the first value that would round up into the next format.
    if 0 < ms < 0.95:
        return f"{ms:.1f}ms" if ms >= 0.05 else "<0.1ms"
    if ms < 999.5:
        return f"{ms:.0f}ms"
    if ms < 9_995:
        return f"{ms / 1000:.2f}s"
    if ms < 59_950:
        return f"{ms / 1000:.1f}s"
    minutes, seconds = divmod(round(ms / 1000), 60)
    return f"{minutes}m{seconds:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def count(number: int | None, *, partial: bool = False) -> str:
    """A number with thousands separators. `+` marks a total that some calls are missing from."""
    if number is None:
        return UNKNOWN
    return f"{number:,}+" if partial else f"{number:,}"


def counted(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun: `1 run`, `2 runs`."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"


def money(cost: Mapping[str, float], *, estimated: bool = False, partial: bool = False) -> str:
    """Each currency's amount, side by side. `~` marks an estimate and `+` a partial total."""
    if not cost:
        return UNKNOWN
    amounts = " + ".join(_amount(amount, currency) for currency, amount in sorted(cost.items()))
    prefix = "~" if estimated else ""
    suffix = "+" if partial else ""
    return prefix + amounts + suffix


def _amount(amount: float, currency: str) -> str:
    if amount >= 10:
        decimals = 2
    elif 0 < amount < 0.001:
        decimals = 6
    else:
        decimals = 4
    symbol = SYMBOLS.get(currency, f"{currency} ")
    return f"{symbol}{amount:,.{decimals}f}"


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.1%}"


def moment(time_ns: int | None, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    """A timestamp in UTC, so that everyone on an incident call reads the same time."""
    return datetime.fromtimestamp(time_ns // 10**9, UTC).strftime(pattern) if time_ns else UNKNOWN


def parse_duration(text: str) -> float:
    """Milliseconds from `250ms`, `2s`, `1.5h`."""
    if match := _DURATION.fullmatch(text.strip().lower()):
        return float(match[1]) * _MS_PER[match[2]]
    raise ValueError(f"{text!r} is not a duration; give a unit, as in 250ms, 2s, 5m, 2h or 7d")


def parse_money(text: str) -> tuple[float, str | None]:
    """Amount and currency from `0.05`, `€0.05` or `0.05 USD`."""
    if not (match := _AMOUNT.fullmatch(text.strip())):
        raise ValueError(f"{text!r} is not an amount; write 0.05, €0.05 or 0.05USD")
    currency = (match[1] or match[3] or "").upper()
    codes = {symbol: code for code, symbol in SYMBOLS.items()}
    return float(match[2]), codes.get(currency, currency) or None


def divided(cost: Cost, among: int) -> Cost:
    """The cost of each of `among` equal shares. Unknown if there are none."""
    if not among:
        return {}
    return {currency: amount / among for currency, amount in cost.items()}

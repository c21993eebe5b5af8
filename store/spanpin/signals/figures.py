"""Numbers in a text, and whether one follows from others by simple arithmetic."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import accumulate

NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)*")
_GROUPED = re.compile(r"\d{1,3}(?:([.,])\d{3})(?:\1\d{3})*(?:(?!\1)[.,](\d+))?")
_MAX_DIGITS = 15
_MAX_COMBINED = 16
_COUNTING = (
    "one two three four five six seven eight nine ten eleven twelve",
    "ein zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
)
NUMBER_WORDS = {word: n for row in _COUNTING for n, word in enumerate(row.split(), 1)} | {
    "both": 2, "beide": 2, "half": 2, "hälfte": 2, "twice": 2, "doppelt": 2, "fourteen": 14,
    "vierzehn": 14, "twenty": 20, "zwanzig": 20, "thirty": 30, "dreißig": 30, "forty": 40,
    "vierzig": 40, "fifty": 50, "fünfzig": 50, "sixty": 60, "sechzig": 60, "seventy": 70,
    "siebzig": 70, "eighty": 80, "achtzig": 80, "fifteen": 15, "fünfzehn": 15,
    "ninety": 90, "neunzig": 90, "hundred": 100,
    "hundert": 100, "thousand": 1000, "tausend": 1000,
}  # fmt: skip


@lru_cache(maxsize=16384)
def readings(number: str) -> tuple[float, ...]:
    """What it may mean, the likeliest first. `1.250` is another number in German."""
    found = []
    if len(number) <= _MAX_DIGITS and (grouped := _GROUPED.fullmatch(number)):
        found.append(float(number.replace(grouped[1], "").replace(",", ".")))
    parts = re.split("[.,]", number)
    if len(parts) <= 2 and len(parts[0]) <= _MAX_DIGITS:
        found.append(round(float(".".join(parts)), 2))
    return tuple(found)


def is_total(value: float, terms: Sequence[float]) -> bool:
    """Whether it is the sum or difference of two terms, or the sum of some that stand together."""
    target, cents = round(value * 100), [round(term * 100) for term in terms]
    running = set(accumulate(cents, initial=0))
    return _is_pair(target, cents) or not running.isdisjoint([total + target for total in running])


def is_calculated(
    value: float, terms: Sequence[float], factors: Collection[float], percents: Collection[float]
) -> bool:
    """Whether it takes a third term, or a multiple, a fraction or a percentage."""
    target, cents = round(value * 100), [round(term * 100) for term in terms[-_MAX_COMBINED:]]
    shares = [share / 100 for p in percents for share in (p, 100 - p, 100 + p)]
    scales = [*factors, *shares, *(1 / scale for scale in (*factors, *shares) if scale)]
    scaled = [round(term * scale) for term in set(cents) for scale in scales]
    return (
        any(abs(target - term) <= 1 for term in scaled)
        or any(is_total(value / scale, terms) for scale in scales if scale > 0)
        or _is_pair(target, cents + [round(t * factor) for t in set(cents) for factor in factors])
        or any(
            _is_pair(abs(target - term), cents[:place] + cents[place + 1 :])
            for place, term in enumerate(cents)
        )
    )


def is_ratio(percent: float, terms: Sequence[float]) -> bool:
    """Whether one term is that share of another, or that much more or less."""
    known = set(terms[-_MAX_COMBINED:])
    shares = (100 * part / whole for whole in known if whole for part in known - {whole})
    return any(abs(percent - figure) < 0.5 for s in shares for figure in (s, abs(100 - s)))


def _is_pair(target: int, terms: list[int]) -> bool:
    # A term counts twice only if it was given twice.
    if target % 2 == 0 and terms.count(target // 2) > 1:
        return True
    known = set(terms)
    return not known.isdisjoint([abs(target - term) for term in known if term * 2 != target])

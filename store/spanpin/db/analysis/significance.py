"""Is a rate higher in one group than chance would make it?"""

import math
from collections.abc import Iterable

from msgspec import Struct


class Contingency(Struct, frozen=True):
    """Of `runs`, `hits` match. `runs_with` have some property, and `hits_with` of those match."""

    runs: int
    hits: int
    runs_with: int
    hits_with: int


def surprise(split: Contingency) -> float:
    """-ln of the chance of this many hits or more in the group: Fisher's exact test."""
    runs, hits, drawn, seen = split.runs, split.hits, split.runs_with, split.hits_with
    if seen * runs <= hits * drawn:
        return 0.0
    exactly = _log_choose(hits, seen) + _log_choose(runs - hits, drawn - seen)
    tail = term = 1.0
    for more in range(seen, min(hits, drawn)):
        term *= (hits - more) * (drawn - more) / ((more + 1) * (runs - hits - drawn + more + 1))
        tail += term
        if term < 1e-6 * tail:
            break
    return _log_choose(runs, drawn) - exactly - math.log(tail)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def stratified_surprise(strata: Iterable[Contingency]) -> float:
    """The same among like runs only, by the Mantel-Haenszel test."""
    excess = variance = 0.0
    for s in strata:
        if s.runs > 1:
            expected = s.runs_with * s.hits / s.runs
            excess += s.hits_with - expected
            variance += (
                expected * (s.runs - s.runs_with) * (s.runs - s.hits) / s.runs / (s.runs - 1)
            )
    if excess <= 0 or not variance:
        return 0.0
    tail = math.erfc(excess / math.sqrt(2 * variance)) / 2
    return -math.log(tail) if tail else math.inf

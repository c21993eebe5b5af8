"""Is a rate higher in one group than chance would make it?"""

import math
from collections.abc import Iterable

from msgspec import Struct

FALSE_ALARMS = 0.01
"""The accepted chance of claiming anything when nothing is there, over all values tried."""
MIN_RATIO = 1.5
MIN_HITS = 3


class Contingency(Struct, frozen=True):
    """A 2×2 table. Of `runs`, `hits` match a filter.

    `runs_with` have some property, and `hits_with` of those match the filter.
    """

    runs: int
    hits: int
    runs_with: int
    hits_with: int


def surprise(table: Contingency) -> float:
    """-ln p by Fisher's exact test, where p is the chance of this many hits or more."""
    runs, hits, drawn, seen = table.runs, table.hits, table.runs_with, table.hits_with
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
    """-ln p by the Mantel-Haenszel test, which compares runs only within their stratum."""
    excess = variance = 0.0
    for table in strata:
        if table.runs > 1:
            expected = table.runs_with * table.hits / table.runs
            runs_without, misses = table.runs - table.runs_with, table.runs - table.hits
            excess += table.hits_with - expected
            variance += expected * runs_without * misses / table.runs / (table.runs - 1)
    if excess <= 0 or not variance:
        return 0.0
    tail = math.erfc(excess / math.sqrt(2 * variance)) / 2
    return -math.log(tail) if tail else math.inf


def threshold_for(tries: int) -> float:
    """The surprise that one of this many tests must exceed, by the Bonferroni correction."""
    return math.log(max(tries, 1) / (FALSE_ALARMS / 2))  # half for values, half for time


def stands_out(table: Contingency, threshold: float) -> bool:
    others, other_hits = table.runs - table.runs_with, table.hits - table.hits_with
    if table.hits_with < MIN_HITS or not others:
        return False
    ratio_holds = table.hits_with / table.runs_with >= MIN_RATIO * other_hits / others
    return ratio_holds and surprise(table) > threshold

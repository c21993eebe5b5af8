"""Order the conversations of an export by how likely they went wrong."""

from collections.abc import Mapping

from msgspec import Struct

from spanpin.ranking.features import Features
from spanpin.signals.signal import Signal


class Ranked(Struct):
    key: str
    score: float
    """From 0 to 1."""
    reasons: list[str]
    """What raised the score, besides the signals."""


class Ranker:
    def __init__(self, features: Mapping[str, Features]) -> None:
        self.rare_actions: list[Signal] = []
        self._features = features

    def rank(self, labels: Mapping[str, bool]) -> list[Ranked]:
        """Likeliest first. A label of True means bad."""
        ranked = []
        for key, one in self._features.items():
            odds = len({signal.signal for signal in one.signals}) + one.length / 50
            ranked.append(Ranked(key, float(labels.get(key, odds / (1 + odds))), []))
        return sorted(ranked, key=lambda one: (-one.score, one.key))

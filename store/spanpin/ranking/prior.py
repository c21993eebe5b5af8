"""How likely a conversation went wrong before anyone has labelled one. All is in log odds."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from statistics import fmean

from msgspec import Struct

from spanpin.ranking.features import Features
from spanpin.ranking.rare_actions import MIN_SIMILARITY, Peers
from spanpin.signals.signal import SignalName

MEASURES = {
    "its length": "longer than {}% of conversations",
    "its stakes": "calls for more changes than {}% of requests",
    "its disagreement": "other actions than the closest requests",
}
"""The name of each, and the reason that it gives."""

_USUAL_ODDS = -1.5
_MAX_EFFECT = 1.0
"""Of one measure, so that no length outweighs a grave signal."""
_GRAVE_SIGNALS = {"false-success", "unconfirmed-action", "refusal"}
"""The customer was misled, harmed or sent away, and no error tells of it."""
_GRAVE_WEIGHT, _OTHER_WEIGHT = 3.0, 1.0
_MAY_BE_POLICY = {"refusal", "handoff"}
"""An agent that does these often is likely meant to."""
_HALVING_SHARE = 0.05
_NOTABLE_SHARE = 0.75
NOTABLE_EFFECT = 0.25


class Effect(Struct):
    """What one measure adds, compared with the average conversation."""

    name: str
    size: float
    reason: str
    """Empty unless the conversation stands out."""


def signal_weights(raised: list[list[SignalName]]) -> dict[SignalName, float]:
    """`raised` has the distinct signals of each conversation."""
    weights = {}
    for name, count in Counter(chain.from_iterable(raised)).items():
        weights[name] = _GRAVE_WEIGHT if name in _GRAVE_SIGNALS else _OTHER_WEIGHT
        if name in _MAY_BE_POLICY:
            weights[name] /= 1 + (count - 1) / len(raised) / _HALVING_SHARE
    return weights


def prior_odds(effects: Iterable[Effect], weights: Iterable[float]) -> float:
    """One fault often raises several signals, so each further one counts half as much."""
    raised = sum(weight / 2**place for place, weight in enumerate(sorted(weights, reverse=True)))
    return _USUAL_ODDS + raised + sum(effect.size for effect in effects)


def effects_of(features: list[Features], peers: list[Peers]) -> list[list[Effect]]:
    """The weights give the three measures about the same spread."""
    lengths = [math.log1p(one.length) for one in features]
    stakes = [_stakes(*pair) / 2 for pair in zip(features, peers, strict=True)]
    disagreements = [_disagreement(*pair) * 2 for pair in zip(features, peers, strict=True)]
    columns = map(_effects, MEASURES, (lengths, stakes, disagreements))
    return list(map(list, zip(*columns, strict=True)))


def _stakes(own: Features, peers: Peers) -> float:
    """How much the request takes to change. Peers tell that even if the agent did nothing."""
    written = math.log1p(own.values)
    return written + _mean((one, math.log1p(peer.values) - written) for one, peer in peers) / 2


def _disagreement(own: Features, peers: Peers) -> float:
    """The share of actions that only one of two similar conversations took."""
    mine = own.actions.keys()
    return _mean(
        (one, len(mine ^ peer.actions.keys()) / (len(mine | peer.actions.keys()) or 1))
        for one, peer in peers
    )


def _mean(values: Iterable[tuple[float, float]]) -> float:
    """Weighted by similarity, and drawn towards 0 if no peer is close."""
    total, weight = 0.0, MIN_SIMILARITY**2
    for similarity, value in values:
        total += similarity**2 * value
        weight += similarity**2
    return total / weight


def _effects(name: str, values: list[float]) -> list[Effect]:
    ordered, usual = sorted(values), fmean(values or [0])
    effects = []
    for value in values:
        size = max(-_MAX_EFFECT, min(value - usual, _MAX_EFFECT))
        share = bisect_left(ordered, value) / len(ordered)
        is_notable = share >= _NOTABLE_SHARE and size >= NOTABLE_EFFECT
        reason = MEASURES[name].format(int(share * 100)) if is_notable else ""
        effects.append(Effect(name, size, reason))
    return effects

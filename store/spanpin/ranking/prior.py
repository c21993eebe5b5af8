"""How likely a conversation went wrong before anyone has labelled one. All is in log odds."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from statistics import fmean

from msgspec import Struct

from spanpin.ranking.features import Features
from spanpin.ranking.rare_actions import MIN_SIMILARITY, Peers
from spanpin.signals.signal import SignalName

MEASURES = {
    "in length": "longer than {}% of conversations",
    "in what it changes": "calls for more changes than {}% of requests",
    "in how usual its actions are": "other actions than the closest requests",
}
"""The name of each, and the reason that it gives."""

_USUAL_ODDS = -1.5
_MAX_EFFECT = 1.0
"""Of one measure, so that no length outweighs a grave signal."""
_SIGNAL_WEIGHTS: dict[SignalName, float] = {
    # The customer was misled, harmed or sent away, and no error tells of it.
    "false-success": 3,
    "unconfirmed-action": 3,
    "refusal": 3,
    # It is often what the agent is meant to do.
    "handoff": 0,
}
_OTHER_SIGNAL_WEIGHT = 1.0
_NOTABLE_SHARE = 0.75
NOTABLE_EFFECT = 0.25


class Effect(Struct):
    """What one measure adds, compared with the average conversation."""

    name: str
    size: float
    reason: str
    """Empty unless the conversation stands out."""


def prior_odds(effects: Iterable[Effect], signals: Iterable[SignalName]) -> float:
    """One fault often raises several signals, so each further one counts half as much."""
    weights = [_SIGNAL_WEIGHTS.get(name, _OTHER_SIGNAL_WEIGHT) for name in signals]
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

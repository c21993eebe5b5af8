"""Order the conversations of an export by how likely they went wrong."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain

from msgspec import Struct

from spanpin.ranking.features import Features
from spanpin.ranking.learning import Traits, average, dot, learn, probability
from spanpin.ranking.prior import (
    MEASURES,
    NOTABLE_EFFECT,
    Effect,
    effects_of,
    prior_odds,
    signal_weights,
)
from spanpin.ranking.rare_actions import rare_actions
from spanpin.ranking.similarity import Wording, wordings
from spanpin.signals.signal import Signal, SignalName
from spanpin.text import one_line
from spanpin.units import counted

_SIGNAL_SCALE, _TOOLS_SCALE, _WORDS_SCALE = 1.0, 0.7, 2.0
"""How far labels may be expected to move the log odds: of one signal, all tools, all words."""


class Ranked(Struct):
    key: str
    score: float
    """From 0 to 1."""
    reasons: list[str]
    """What raised the score, besides the signals."""


class _Suspect(Struct):
    prior: float
    effects: list[Effect]
    traits: Traits


class Ranker:
    def __init__(self, features: Mapping[str, Features]) -> None:
        keys, worded = sorted(features), wordings(features)
        talks = [features[key] for key in keys]
        peers = [[(one, features[k]) for one, k in worded[key].neighbours(key)] for key in keys]
        self.rare_actions: list[Signal] = []
        raised = []
        for own, its_peers in zip(talks, peers, strict=True):
            rare = list(rare_actions(own, its_peers))
            self.rare_actions += rare
            raised.append(sorted({signal.signal for signal in own.signals + rare}))
        weights = signal_weights(raised)
        self._suspects: dict[str, _Suspect] = {}
        for key, signals, effects in zip(keys, raised, effects_of(talks, peers), strict=True):
            prior = prior_odds(effects, (weights[name] for name in signals))
            traits = _traits(effects, signals, features[key].tools, worded[key])
            self._suspects[key] = _Suspect(prior, effects, traits)
        self._usual = average([suspect.traits for suspect in self._suspects.values()])

    def rank(self, labels: Mapping[str, bool]) -> list[Ranked]:
        """Likeliest first. A label of True means bad, and makes its conversation's score 1."""
        lesson = _Lesson(
            [(one, labels[key]) for key, one in self._suspects.items() if key in labels],
            self._usual,
        )
        ranked = []
        for key, suspect in self._suspects.items():
            reasons = [effect.reason for effect in suspect.effects if lesson.upholds(effect)]
            if key in labels:
                ranked.append(Ranked(key, float(labels[key]), reasons))
                continue
            lift = lesson.lift(suspect.traits)
            if lift >= NOTABLE_EFFECT:
                reasons.insert(0, lesson.explain(suspect.traits))
            ranked.append(Ranked(key, probability(suspect.prior + lift), reasons))
        return sorted(ranked, key=lambda one: -one.score)


def _traits(
    effects: list[Effect], signals: Iterable[SignalName], tools: list[str], wording: Wording
) -> Traits:
    """A word is its own name. The other names are phrases, so none can equal a word."""
    return (
        {effect.name: effect.size for effect in effects}
        | {f"raised {name}": _SIGNAL_SCALE for name in signals}
        | {f"called {tool}": _TOOLS_SCALE / math.sqrt(len(tools)) for tool in tools}
        | {word: part * _WORDS_SCALE for word, part in wording.rare_words.items()}
    )


class _Lesson:
    """What a set of labels teaches."""

    def __init__(self, labelled: list[tuple[_Suspect, bool]], usual: Traits) -> None:
        # People label from the top. A bad one that was expected to be must still raise its like.
        examples = [
            (one.traits, min(one.prior, 0) if bad else one.prior, bad) for one, bad in labelled
        ]
        self._weights = learn(examples, usual)
        self._usual = usual
        self._usual_lift = dot(self._weights, usual)
        self._bad = Counter(chain.from_iterable(one.traits for one, bad in labelled if bad))

    def lift(self, traits: Traits) -> float:
        return dot(self._weights, traits) - self._usual_lift

    def upholds(self, effect: Effect) -> bool:
        """Whether the effect is a reason, and the labels have not cancelled it."""
        return bool(effect.reason) and self._weights[effect.name] > -1

    def explain(self, traits: Traits) -> str:
        """Name the trait that adds the most."""
        weights, usual = self._weights, self._usual
        name = max(traits, key=lambda name: weights[name] * (traits[name] - usual[name]))
        if name in MEASURES or not self._bad[name]:
            return "raised by the labels so far"
        trait = one_line(name, 60) if " " in name else f"said “{name}”"
        return f"like {counted(self._bad[name], 'conversation')} labelled bad: {trait}"

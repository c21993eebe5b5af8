"""Order the conversations of an export by how likely they went wrong."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain

from msgspec import Struct

from spanpin.ranking.features import Features
from spanpin.ranking.learning import Traits, average, dot, learn, probability
from spanpin.ranking.prior import MEASURES, NOTABLE_EFFECT, Effect, effects_of, prior_odds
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
        self.rare_actions: list[Signal] = []
        self._suspects: dict[str, _Suspect] = {}
        keys = sorted(features)
        worded = wordings(features)
        peers = [[(one, features[k]) for one, k in worded[key].neighbours(key)] for key in keys]
        all_effects = effects_of([features[key] for key in keys], peers)
        for key, its_peers, effects in zip(keys, peers, all_effects, strict=True):
            own = features[key]
            rare = list(rare_actions(own, its_peers))
            self.rare_actions += rare
            signals = dict.fromkeys(signal.signal for signal in own.signals + rare)
            traits = _traits(effects, signals, own.tools, worded[key])
            self._suspects[key] = _Suspect(prior_odds(effects, signals), effects, traits)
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
        self._weights = learn([(one.traits, one.prior, bad) for one, bad in labelled], usual)
        self._usual = usual
        self._usual_lift = dot(self._weights, usual)
        self._bad = Counter(chain.from_iterable(one.traits for one, bad in labelled if bad))

    def lift(self, traits: Traits) -> float:
        return dot(self._weights, traits) - self._usual_lift

    def upholds(self, effect: Effect) -> bool:
        """Whether the effect is a reason, and the labels have not cancelled it."""
        return bool(effect.reason) and self._weights[effect.name] > -1

    def explain(self, traits: Traits) -> str:
        weights, usual = self._weights, self._usual
        name = max(traits, key=lambda name: weights[name] * (traits[name] - usual[name]))
        if not self._bad[name]:
            return "unlike the conversations labelled good"
        if name in MEASURES:
            return f"like those labelled bad {name}"
        trait = one_line(name, 60) if " " in name else f"said “{name}”"
        return f"like {counted(self._bad[name], 'conversation')} labelled bad: {trait}"

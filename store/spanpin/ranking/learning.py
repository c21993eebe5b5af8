"""Learn from labels how the prior is off: logistic regression, with the prior as an offset."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from operator import mul

_PASSES = 5

Traits = dict[str, float]
"""A sparse vector. The larger a trait's values are, the more one label teaches about it."""


def probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2  # unlike `exp`, it cannot overflow


def dot(weights: Mapping[str, float], traits: Traits) -> float:
    return math.fsum(map(mul, map(weights.__getitem__, traits), traits.values()))


def average(vectors: Collection[Traits]) -> Traits:
    totals: Traits = defaultdict(float)
    for traits in vectors:
        for name, value in traits.items():
            totals[name] += value
    return {name: total / len(vectors) for name, total in totals.items()}


def learn(examples: list[tuple[Traits, float, bool]], usual: Traits) -> Traits:
    """A weight for each trait of `usual`, from the traits, prior log odds and label of examples.

    Traits count by how they differ from the usual ones, so labels that are all bad still teach.
    There is no intercept, which would only learn what people chose to label.
    The method is dual coordinate ascent, which needs no learning rate.
    """
    weights = dict.fromkeys(usual, 0.0)
    usual_square = dot(usual, usual)
    overlaps = [dot(usual, traits) for traits, _, _ in examples]
    distances = [
        dot(traits, traits) - 2 * overlap + usual_square
        for (traits, _, _), overlap in zip(examples, overlaps, strict=True)
    ]
    pulls = [0.0] * len(examples)
    # The true weights are `weights - total * usual`. Subtracting last keeps each step sparse.
    total = usual_odds = 0.0
    for _ in range(_PASSES):
        for place, (traits, prior, is_bad) in enumerate(examples):
            lift = dot(weights, traits) - usual_odds - total * (overlaps[place] - usual_square)
            error = is_bad - probability(prior + lift)
            step = (error - pulls[place]) / (1 + distances[place] / 4)
            pulls[place] += step
            total += step
            usual_odds += step * overlaps[place]
            for name, value in traits.items():
                weights[name] += step * value
    return {name: weight - total * usual[name] for name, weight in weights.items()}

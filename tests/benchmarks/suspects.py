"""How well and how fast conversations are ranked.

Run `python -m tests.benchmarks.suspects ../shared/conversations/{airline,retail}.json`.
"""

import json
import random
import sys
import time
from collections import defaultdict
from itertools import chain
from pathlib import Path
from statistics import fmean, mean, quantiles

from msgspec.structs import replace

from spanpin.config.traces import TraceSettings
from spanpin.ranking.features import features_of
from spanpin.ranking.ranker import Ranker
from spanpin.signals.finding import find_signals
from tests.benchmarks.signals import exported, read_conversations


def read_features(*exports):
    return {
        key: features_of(one, find_signals(one, TraceSettings()), TraceSettings())
        for key, one in read_conversations(*exports).items()
    }


def auroc(talks, scores):
    wrong, right = ([scores[t["id"]] for t in talks if t["right"] == side] for side in (0, 1))
    return fmean((w > r) + (w == r) / 2 for w in wrong for r in right)


def judged(ranker, talks, taught=()):
    """The AUROC on `talks`, after the verdicts of `taught` were given as labels."""
    ranked = ranker.rank({talk["id"]: not talk["right"] for talk in taught})
    return auroc(talks, {one.key: one.score for one in ranked})


def interval(talks, scores, rounds=1000):
    """95% of the AUROCs when tasks are drawn with replacement. Attempts at one task are alike."""
    chance, attempts = random.Random(0), defaultdict(list)
    for talk in talks:
        attempts[talk["task"]].append(talk)
    tasks = [attempts[task] for task in sorted(attempts)]
    samples = (list(chain(*chance.choices(tasks, k=len(tasks)))) for _ in range(rounds))
    found = [auroc(one, scores) for one in samples if len({talk["right"] for talk in one}) == 2]
    low, *_, high = quantiles(found, n=40)
    return f"{auroc(talks, scores):.2f} ({low:.2f} to {high:.2f})"


def divided(talks, is_chosen):
    """The conversations of the tasks whose place is chosen, and the others."""
    tasks = sorted({talk["task"] for talk in talks})
    chosen = [talk for talk in talks if is_chosen(tasks.index(talk["task"]))]
    return chosen, [talk for talk in talks if talk not in chosen]


def print_quality(name, features, talks):
    ranker = Ranker(features)
    lengths = {key: one.length for key, one in features.items()}
    scores = {one.key: one.score for one in ranker.rank({})}
    fifths = [divided(talks, lambda place, n=n: (place + n) % 5 >= 2) for n in range(5)]
    kept_back = divided(talks, lambda place: place % 3 == 2)
    for title, tested, splits in (("all", talks, fifths), ("kept back", kept_back[0], [kept_back])):
        print(
            f"{name}, {title}: AUROC by length {interval(tested, lengths)},"
            f" without labels {interval(tested, scores)},"
            f" with labels {mean(judged(ranker, *split) for split in splits):.2f}"
        )
    print(f"{name}: {len(ranker.rare_actions)} rare actions")


def print_speed(real, size, words_each):
    """Each copy loses some of its words and gains others, since equal requests cost less."""
    chance = random.Random(0)
    vocabulary = sorted({word for one in real for word in one.words.split()})
    features = {}
    for number in range(size):
        one = real[number % len(real)]
        kept = [word for word in one.words.split()[:words_each] if chance.random() < 0.9]
        words = dict.fromkeys(kept + chance.sample(vocabulary, 3))
        features[str(number)] = replace(one, words=" ".join(words))
    start = time.process_time()
    ranker = Ranker(features)
    print(f"{size:,} conversations: {time.process_time() - start:.2f} s of CPU once", end="")
    for labels in (20, 1400):
        start = time.process_time()
        ranker.rank({str(number): chance.random() < 0.4 for number in range(labels)})
        print(f", {time.process_time() - start:.2f} s with {labels:,} labels", end="")
    print()


def main(paths):
    real = []
    for path in paths:
        with exported(path) as export:
            features = read_features(export)
        print_quality(path.stem, features, json.loads(path.read_bytes())["conversations"])
        real += features.values()
    for size, words_each in ((1400, None), (14_000, None), (80_000, 6)):
        print_speed(real, size, words_each)


if __name__ == "__main__":
    main([Path(arg).resolve() for arg in sys.argv[1:]])

"""How well and how fast conversations are ranked.

Run `python -m tests.benchmarks.suspects ../shared/conversations/{airline,retail}.json`.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean

from msgspec.structs import replace

import spanpin
from spanpin.config.traces import TraceSettings
from spanpin.ranking.features import features_of
from spanpin.ranking.ranker import Ranker
from spanpin.runs.conversation import as_conversation
from spanpin.signals.finding import find_signals

SPLITS = 5


def read_features(*exports):
    runs = defaultdict(list)
    for run in spanpin.read_runs(*exports):
        runs[run.conversation or run.run_id].append(run)
    conversations = {key: as_conversation(one) for key, one in runs.items()}
    return {
        key: features_of(one, find_signals(one, TraceSettings()), TraceSettings())
        for key, one in conversations.items()
    }


def auroc(talks, scores):
    wrong, right = ([scores[t["id"]] for t in talks if t["right"] == side] for side in (0, 1))
    return mean((w > r) + (w == r) / 2 for w in wrong for r in right)


def after_labels(ranker, talks, taught):
    ranked = ranker.rank({t["id"]: not t["right"] for t in talks if t["task"] in taught})
    return auroc([t for t in talks if t["task"] not in taught], {r.key: r.score for r in ranked})


def print_quality(name, features, talks):
    ranker = Ranker(features)
    tasks = sorted({talk["task"] for talk in talks})
    splits = [
        {task for place, task in enumerate(tasks) if (place + split) % SPLITS < 2}
        for split in range(SPLITS)
    ]
    by_length = auroc(talks, {key: one.length for key, one in features.items()})
    labelled = mean(after_labels(ranker, talks, taught) for taught in splits)
    print(
        f"{name}: AUROC by length {by_length:.2f}, without labels"
        f" {after_labels(ranker, talks, ()):.2f}, with labels {labelled:.2f};"
        f" {len(ranker.rare_actions)} rare actions"
    )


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
        with tempfile.TemporaryDirectory() as folder:
            export = Path(folder, "export.jsonl")
            script = path.parents[1] / "bench/conversation_traces.py"
            subprocess.run([sys.executable, script, path, export], check=True, capture_output=True)
            features = read_features(export)
        print_quality(path.stem, features, json.loads(path.read_bytes())["conversations"])
        real += features.values()
    for size, words_each in ((1400, None), (14_000, None), (80_000, 6)):
        print_speed(real, size, words_each)


if __name__ == "__main__":
    main([Path(arg).resolve() for arg in sys.argv[1:]])

"""Find the conversations in which one agent was asked for the same thing."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import chain
from zlib import crc32

from msgspec import Struct

from spanpin.ranking.features import Features

_NEIGHBOURS = 10
_RARE_WORDS = 24
_CONVERSATIONS_PER_WORD = 24


class Wording(Struct):
    """The words of a request, and the conversations that have the most of them."""

    rare_words: dict[str, float]
    """The rarest words that other requests have too, each with its part of a unit vector."""
    closest: list[tuple[float, str]] = []
    """Similarity from 0 to 1 and key, the closest first. Its own conversation may be among them."""

    def neighbours(self, key: str) -> list[tuple[float, str]]:
        return [one for one in self.closest if one[1] != key][:_NEIGHBOURS]


def wordings(features: Mapping[str, Features]) -> dict[str, Wording]:
    """Conversations with the same agent and words share one `Wording`."""
    by_agent: dict[str, dict[str, str]] = defaultdict(dict)
    # Only so many conversations are indexed under a word. The shuffle makes them a fair sample.
    for key in sorted(features, key=lambda key: (crc32(key.encode(errors="replace")), key)):
        by_agent[features[key].agent][key] = features[key].words
    return {key: one for texts in by_agent.values() for key, one in _compared(texts).items()}


def _compared(texts: dict[str, str]) -> dict[str, Wording]:
    """Similarity is the cosine of two sets of words, weighted by inverse document frequency."""
    words = {text: tuple(map(sys.intern, text.split())) for text in texts.values()}
    counts = Counter(chain.from_iterable(words[text] for text in texts.values()))
    weights = {word: math.log((len(texts) + 1) / count) for word, count in counts.items()}
    squares = {word: weight**2 for word, weight in weights.items()}
    norms = {text: math.sqrt(sum(map(squares.__getitem__, one))) for text, one in words.items()}
    unique = {word for word, count in counts.items() if count == 1}
    found = {}
    for text, one in words.items():
        rarest = sorted(sorted(set(one) - unique), key=counts.__getitem__)[:_RARE_WORDS]
        found[text] = Wording({word: weights[word] / norms[text] for word in rarest})

    index: dict[str, list[str]] = defaultdict(list)
    for key, text in texts.items():
        for word in found[text].rare_words:
            if len(keys := index[word]) < _CONVERSATIONS_PER_WORD:
                keys.append(key)

    for text, wording in found.items():
        hits = Counter(chain.from_iterable(map(index.__getitem__, wording.rare_words)))
        own = set(words[text]) - unique
        for key in sorted(hits, key=hits.__getitem__, reverse=True)[: _NEIGHBOURS + 1]:
            other = texts[key]
            product = math.fsum(map(squares.__getitem__, own.intersection(words[other])))
            wording.closest.append((product / norms[text] / norms[other], key))
        wording.closest.sort(reverse=True)
    return {key: found[text] for key, text in texts.items()}

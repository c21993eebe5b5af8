"""What is known of a word: whether it is a name or a place, and how common it is."""

from enum import IntFlag
from functools import cache
from typing import NamedTuple

import msgspec


class Listed(IntFlag):
    FEMALE = 1
    MALE = 2
    SURNAME = 4
    LOCAL_FIRST_NAME = 8
    """In use in German- or English-speaking countries."""
    LOCAL_SURNAME = 128
    CITY = 16
    REGION = 32
    """A country, a state, a nationality or a language."""
    VOCABULARY = 64
    FIRST_NAME = FEMALE | MALE
    NAME = FIRST_NAME | SURNAME
    LOCAL = LOCAL_FIRST_NAME | LOCAL_SURNAME


@cache
def frequencies(language: str) -> dict[str, int]:
    """Zipf frequencies in tenths, down to 2."""
    import wordfreq  # slow to import, and German and English are cached

    by_centibel = enumerate(wordfreq.get_frequency_list(language)[:701])
    return {word: round(90 - at / 10) for at, words in by_centibel for word in words}


class LexiconEntry(NamedTuple):
    """Frequencies are on the Zipf scale: 3 is once in a million words, 6 once in a thousand."""

    listed: int
    german: float
    english: float


class Lexicon(msgspec.Struct):
    listed: dict[str, int]
    german: dict[str, int]
    english: dict[str, int]
    other_languages: dict[str, str]
    """The commonest words of each, by which it is recognised."""
    pools: dict[str, list[str]]
    """What fakes are drawn from."""

    def look_up(self, word: str) -> LexiconEntry:
        word = word.casefold()
        return LexiconEntry(
            self.listed.get(word, 0), self.german.get(word, 0) / 10, self.english.get(word, 0) / 10
        )

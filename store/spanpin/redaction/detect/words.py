"""How much a word, taken alone, looks like a name."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from spanpin.redaction.detect.lexicon import Listed, dictionary, frequencies, lexicon

_LONGEST_NAME = 15
_WORD_ENDING = re.compile(
    r"...(?:ung|[hk]eit|schaft|tion|ität|ismus|lich|isch|iert|ieren|ologie|ness|ment|able)"
    r"(?:e[mnrs]?|s)?$"
)


class WordKind(IntEnum):
    FUNCTION = 0
    """So common that it is a name only where the text says so."""
    WORD = 1
    WORD_OR_NAME = 2
    RARE = 3
    """In no list of names, but no ordinary word either."""
    NAME = 4


class Word(NamedTuple):
    """Frequencies are on the Zipf scale: 3 is once in a million words, 6 once in a thousand."""

    kind: WordKind
    german: float
    english: float
    frequency: float
    listed: int

    def has(self, flag: int) -> bool:
        return bool(self.listed & flag)


@lru_cache(maxsize=100_000)
def look_up(word: str, language: str = "en") -> Word:
    """German and English are always read together, since support chats mix them."""
    word, known = word.casefold(), lexicon()
    listed = known.listed[word]
    parts = [part for part in re.split("[-'’.]", word) if len(part) > 2]
    if parts and parts != [word] and not listed:
        # `Krüger-Behrens` and `O'Neill` are names; `Marketing-Mails` and `Bosch-Gerät` are not.
        words = sorted(look_up(part, language) for part in parts)
        is_double_name = words[-1].kind >= WordKind.RARE and not words[0].has(Listed.VOCABULARY)
        return (
            words[-1]
            if is_double_name
            else words[0]._replace(kind=max(words[0].kind, WordKind.WORD))
        )
    is_genitive = word.endswith("s") and known.german[word[:-1]] and not listed & Listed.NAME
    if is_genitive and not listed & Listed.VOCABULARY and look_up(word[:-1]).kind >= WordKind.RARE:
        return look_up(word[:-1], language)
    german, english = known.german[word] / 10, known.english[word] / 10
    frequency = max(german, english)
    if language not in ("de", "en"):
        frequency = max(frequencies(language).get(word, 0) / 10, min(frequency, 3.5))
        if dictionary(language).get(word, "").islower():
            listed |= Listed.WORD
    if not listed and _is_derived(word, may_be_german=english <= german):
        listed = Listed.WORD
    kind = _kind(listed, frequency, is_shared=abs(german - english) < 1)
    if kind is WordKind.FUNCTION or listed & Listed.VOCABULARY:
        listed &= ~Listed.CITY
    return Word(kind, german, english, frequency, listed)


def _kind(listed: int, frequency: float, *, is_shared: bool) -> WordKind:
    """A name is about as common in English as in German, while a word belongs to one of them."""
    is_word = listed & (Listed.WORD | Listed.VOCABULARY)
    if frequency >= 5.6:
        return WordKind.FUNCTION
    if not listed & Listed.NAME:
        return WordKind.WORD if is_word or frequency > 3.9 else WordKind.RARE
    is_given = listed & Listed.LOCAL_FIRST_NAME and frequency < 5.1
    if not listed & Listed.VOCABULARY and (is_given or is_shared or frequency < 3.6 or not is_word):
        return WordKind.NAME
    return WordKind.WORD_OR_NAME if listed & Listed.LOCAL or frequency < 4.6 else WordKind.WORD


def _is_derived(word: str, *, may_be_german: bool) -> bool:
    """`Retourenlabel` is in no dictionary. `Lindemann` ends in a surname, and so is no compound."""
    if len(word) > _LONGEST_NAME or _WORD_ENDING.search(word):
        return True
    listed = lexicon().listed
    stem = listed[re.sub("(?<=.{4})(?:ed|ing|ly|s)$", "", word)]
    if stem & Listed.WORD and not stem & Listed.NAME:
        return True
    for at in range(3, len(word) - 3) if len(word) > 9 and may_be_german else ():
        modifier, head = listed[word[:at]], listed[word[at:]]
        is_word = head & Listed.WORD and not head & Listed.LOCAL
        if is_word and (modifier & Listed.WORD or len(word) - at > 6):
            return True
    return False


def is_full_name(*words: str) -> bool:
    """`Ute Kranz` and `ute.kranz` are one. `Yoga Mat` and `max_tokens` are not."""
    first, *others = map(look_up, words or [""])
    if not others or first.kind is not WordKind.NAME or not first.has(Listed.FIRST_NAME):
        return False
    return all(one.kind >= WordKind.RARE or one.has(Listed.LOCAL) for one in others)


def is_typo(word: str) -> bool:
    """Whether a letter more, one less, or two swapped make a common word of it."""
    if not 4 < len(word) < 25 or look_up(word).listed:
        return False
    edits = set()
    for at in range(1, len(word)):
        head, tail = word[:at], word[at:]
        edits |= {head + tail[1:], head + tail[1::-1] + tail[2:]}
        edits |= {head + letter + tail for letter in "aeiouhlnrstcdg'"}
    known = lexicon()
    return any(
        max(known.german[edit], known.english[edit]) > 40
        and not known.listed[edit] & Listed.FIRST_NAME
        for edit in edits
    )

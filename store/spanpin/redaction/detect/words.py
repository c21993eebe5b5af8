"""How much a word, taken alone, looks like a name.

wordfreq ignores case, so it cannot tell a German noun from a name. But a name is about as common
in English as in German, while an ordinary word belongs to one language.
"""

import re
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

from spanpin.redaction.detect.lexicon import LexiconEntry, Listed, frequencies
from spanpin.redaction.detect.lexicon_cache import lexicon

_SURNAME_ENDING = re.compile(
    r"..(?:mann|m[ae][iy]er|müller|schmidt|huber|bauer|sk[iay]|ov[aá]?|eva?|[wv]i[cć]z?|enko|sson"
    r"|dóttir|oğlu|escu|poulos|berg|bach|stein|hoff|dorf|brink|kamp|hausen|thal)s?$"
)
_WORD_ENDING = re.compile(
    r"(?:ung|[hk]eit|schaft|tion|ität|ismus|lich|isch|ierte?|ieren|ologie|nis|ness|ment|able|ous|ary|i[sz]e|i[sz]ing)"
    r"(?:en?|e[mrs]|s)?$"
)
_INFLECTION = re.compile(r"(?<=.{4})(?:e?[ns]|e[rmd]?|ern|innen|ing|ly)$")
_FIRST_NAME, _NAME, _LOCAL = int(Listed.FIRST_NAME), int(Listed.NAME), int(Listed.LOCAL)
_GIVEN, _CITY, _REGION = int(Listed.LOCAL_FIRST_NAME), int(Listed.CITY), int(Listed.REGION)
_VOCABULARY = int(Listed.VOCABULARY)


class WordKind(IntEnum):
    FUNCTION = 0
    """So common that it is a name only where the text says so."""
    WORD = 1
    WORD_OR_NAME = 2
    RARE = 3
    """In no list of names, but no ordinary word either."""
    NAME = 4


class Word(NamedTuple):
    kind: WordKind
    german: float
    english: float
    frequency: float
    is_listed_name: bool
    is_first_name: bool
    is_local_name: bool
    is_local_first_name: bool
    is_vocabulary: bool
    is_city: bool
    is_region: bool

    @property
    def is_place(self) -> bool:
        return self.is_city or self.is_region


@lru_cache(maxsize=50_000)
def look_up(word: str, language: str = "en") -> Word:
    """German and English are always read together, since support chats mix them."""
    word = word.lower()
    if language not in ("de", "en"):
        return _in_language(word, language)
    entry = lexicon().look_up(word)
    parts = [part for part in re.split("[-'’.]", word) if len(part) > 2]
    if parts and parts != [word] and not entry.listed:
        # `Krüger-Behrens` and `O'Neill` are names; `Marketing-Mails` and `Bosch-Gerät` are not.
        weakest = min(map(look_up, parts))
        return weakest._replace(kind=max(weakest.kind, WordKind.WORD))
    listed, german, english = entry
    if all(
        lexicon().look_up(word.removesuffix("e") + end).english > max(english - 1, 3)
        for end in ("ed", "ing")
    ):
        listed |= _VOCABULARY  # a verb, even if somewhere people are called so
    kind = _kind(word, entry._replace(listed=listed))
    flags = (bool(listed & flag) for flag in (_NAME, _FIRST_NAME, _LOCAL, _GIVEN, _VOCABULARY))
    is_city = bool(listed & _CITY) and kind is not WordKind.FUNCTION and not listed & _VOCABULARY
    return Word._make(
        (kind, german, english, max(german, english), *flags, is_city, bool(listed & _REGION))
    )


def _in_language(word: str, language: str) -> Word:
    about, table = look_up(word), frequencies(language)
    frequency = min(table.get(part, 0) for part in re.split("[-'’]", word.casefold())) / 10
    is_declined = any(look_up(word[:-1] + end).is_first_name for end in ("", "a", "а"))
    if frequency >= 5.3:
        kind = WordKind.FUNCTION
    elif frequency > 4.3 and not about.is_first_name:
        kind = WordKind.WORD
    elif about.is_listed_name and frequency < (4.8 if about.is_first_name else 4):
        kind = max(about.kind, WordKind.NAME if frequency > about.frequency else WordKind.WORD)
    elif about.is_listed_name or (
        frequency < 2.3 and word[:-3] in _stems(language) and not is_declined
    ):
        kind = WordKind.WORD_OR_NAME
    elif frequency < (3.5 if is_declined else 2.3):
        kind = WordKind.RARE if about.frequency < 3 else about.kind
    else:
        kind = WordKind.WORD
    frequency = max(frequency, min(about.frequency, 3.5))
    return about._replace(kind=kind, frequency=frequency, is_local_name=about.is_listed_name)


@cache
def _stems(language: str) -> set[str]:
    """In a language with many endings, most forms of a common word are rare."""
    common = (word for word, zipf in frequencies(language).items() if zipf > 33)
    return {word[:-cut] for word in common for cut in (1, 2, 3) if len(word) - cut > 4}


def is_typo(word: str) -> bool:
    """Whether a letter or space more, one less, or two swapped make common words of it."""
    if not 4 < len(word) < 25 or look_up(word).is_listed_name:
        return False
    for at in range(1, len(word)):
        head, tail = word[:at], word[at:]
        if (
            min(len(head), len(tail)) > 1
            and min(look_up(head).english, look_up(tail).english) > 4.2
            and look_up(word).english
        ):
            return True
        edits = [head + tail[1:], head + tail[1::-1] + tail[2:]]
        edits += [head + letter + tail for letter in "aeiouhlnrstcdg"]
        for listed, german, english in map(lexicon().look_up, edits):
            if max(german, english) > 4 and not listed & _FIRST_NAME:
                return True
    return False


def _kind(word: str, entry: LexiconEntry) -> WordKind:
    listed, german, english = entry
    frequency, gap = max(german, english), abs(german - english)
    if frequency >= 5.6:
        return WordKind.FUNCTION
    if listed & _NAME:
        is_plural = word.endswith("s") and gap > 1 and lexicon().look_up(word[:-1]).english > 4.3
        return min(_kind_of_listed(entry), WordKind.WORD_OR_NAME if is_plural else WordKind.NAME)
    if listed & _VOCABULARY or len(word) < 3 or _WORD_ENDING.search(word):
        return WordKind.WORD
    if _SURNAME_ENDING.search(word) and (frequency < 3.3 or word.endswith(("meier", "meyer"))):
        return WordKind.RARE
    if len(word) > 14 and word.isalpha() and re.search("[^aiou]$", word):
        return WordKind.WORD  # a German compound
    if len(word) > 3 and english > max(german - 1.3, 0) and _has_english_forms(word, english):
        return WordKind.WORD
    if not german or not english:
        if frequency >= 3.6 or _is_derived(word):
            return WordKind.WORD
        return WordKind.RARE if frequency < 3.1 else _kind_by_forms(word)
    if frequency < 3.3 or (frequency < 3.7 and gap < 1):
        return WordKind.WORD if gap > 0.9 and _is_derived(word) else WordKind.RARE
    if gap < 1.3 and len(word) > 3:
        return WordKind.WORD_OR_NAME
    return _kind_by_forms(word) if frequency < 3.9 else WordKind.WORD


def _kind_by_forms(word: str) -> WordKind:
    is_german = lexicon().german.get(word, 0) > lexicon().english.get(word, 0)
    return WordKind.WORD_OR_NAME if is_german and has_no_forms(word) else WordKind.WORD


def has_no_forms(word: str) -> bool:
    """An ordinary German word has a plural or other endings. A name has a genitive at most."""
    german = lexicon().german
    is_inflected = any(german.get(word + end, 0) > 25 for end in ("e", "n", "en", "er", "es"))
    is_noun = is_inflected or _WORD_ENDING.search(word) or word.endswith("en") or _is_derived(word)
    return 3 < len(word) < 12 and word.isalpha() and not is_noun


def _kind_of_listed(entry: LexiconEntry) -> WordKind:
    listed, german, english = entry
    frequency, is_shared = max(german, english), abs(german - english) < 1
    if listed & _VOCABULARY:
        return WordKind.WORD_OR_NAME if listed & _LOCAL or frequency < 4.5 else WordKind.WORD
    if (
        (listed & _GIVEN and (is_shared or frequency < 5.1))
        or frequency < 3.6
        or (is_shared and frequency < 4.5)
    ):
        return WordKind.NAME
    return (
        WordKind.WORD_OR_NAME if listed & _LOCAL or is_shared or frequency < 4.6 else WordKind.WORD
    )


def _has_english_forms(word: str, english: float) -> bool:
    """`Router` and `Parsing` are words, also in German: their other forms are in use too."""
    stem = word.removesuffix("e")
    forms = {word + "s", stem + "ed", stem + "ing", stem + "ion", word[:-1] + "ies"}
    if base := re.fullmatch(r"(.{3,}?)(?:ing|ed|ies|s|ive|al|or)", word):
        forms |= {base[1] + ending for ending in ("", "e", "y", "ion") if english > 2.4}
    entries = map(lexicon().look_up, forms - {word})
    return any(form.english > english - 0.9 and not form.listed & _NAME for form in entries)


def _is_native(word: str) -> bool:
    listed, german, english = lexicon().look_up(word)
    is_german, is_english = german >= max(2.9, english + 1), english >= max(3.3, german + 1)
    return bool(listed & _VOCABULARY) or is_german or is_english


def _is_derived(word: str) -> bool:
    """An inflection of an ordinary word, or a compound that ends in one."""
    stem = _INFLECTION.sub("", word)
    for base in {stem, word.removesuffix("s"), word.removesuffix("n")} - {word}:
        listed, german, english = lexicon().look_up(base)
        is_genitive = word == base + "s" and english < german < 4.5
        if _is_native(base) and not listed & _NAME and not is_genitive:
            return True
    if len(word) < (8 if word in lexicon().german and word not in lexicon().english else 10):
        return False
    for split in range(3, min(len(word), 40) - 3):
        modifier, head = word[:split], word[split:]
        listed, german, english = lexicon().look_up(head)
        is_long = len(word) > 12 and german > 2.8
        is_word = _is_native(head) or (len(head) > 4 and _is_native(stem[split:]))
        is_word |= german > 3.8 and not listed & _NAME
        if is_long or (is_word and not (listed & _LOCAL and english > german)):
            forms = (modifier, modifier.removesuffix("s"), modifier + "e", modifier + "en")
            if len(head) > 6 or any(max(lexicon().look_up(form)[1:]) >= 2.4 for form in forms):
                return True
    return False

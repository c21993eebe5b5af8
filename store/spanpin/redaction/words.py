"""How much a word, taken alone, looks like a name.

wordfreq ignores case, so it cannot tell a German noun from a name. But a name is about as common
in English as in German, while an ordinary word belongs to one language.
"""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from spanpin.redaction.lexicon import Entry, Listed, lexicon

_SURNAME_ENDING = re.compile(
    r"..(?:mann|m[ae][iy]er|müller|schmidt|huber|bauer|sk[iay]|[oe]va?|ov[aá]|[wv]i[cć]z?|enko|s+on"
    r"|ssen|dóttir|oğlu|escu|poulos)$"
)
_GERMAN_ENDING = re.compile(
    r"(?:ung|[hk]eit|schaft|tion|ität|ismus|lich|isch|ierte?)(?:en?|e[mrs])?$"
)
_INFLECTION = re.compile(r"(?<=.{4})(?:e?[ns]|e[rmd]?|ing|ly)$")


class Kind(IntEnum):
    FUNCTION = 0
    """So common that it is a name only where the text says so."""
    WORD = 1
    WORD_OR_NAME = 2
    RARE = 3
    """In no list of names, but no ordinary word either."""
    NAME = 4


class Word(NamedTuple):
    kind: Kind
    listed: int
    german: float
    english: float

    @property
    def frequency(self) -> float:
        return max(self.german, self.english)

    @property
    def is_first_name(self) -> bool:
        return bool(self.listed & _FIRST_NAME)

    @property
    def is_local_name(self) -> bool:
        return bool(self.listed & _LOCAL)

    @property
    def is_listed_name(self) -> bool:
        return bool(self.listed & _NAME)

    @property
    def is_city(self) -> bool:
        return (
            bool(self.listed & _CITY)
            and self.kind is not Kind.FUNCTION
            and not self.listed & _VOCABULARY
        )

    @property
    def is_region(self) -> bool:
        return bool(self.listed & _REGION)

    @property
    def is_place(self) -> bool:
        return self.is_city or self.is_region


_FIRST_NAME, _NAME, _LOCAL = int(Listed.FIRST_NAME), int(Listed.NAME), int(Listed.LOCAL)
_CITY, _REGION, _VOCABULARY = int(Listed.CITY), int(Listed.REGION), int(Listed.VOCABULARY)


@lru_cache(maxsize=50_000)
def kind_of(word: str) -> Word:
    word = word.lower()
    entry = lexicon().look_up(word)
    parts = re.split("[-'’.]", word)
    if len(parts) == 1 or entry.listed or entry.english > 4:
        return Word(_kind(word, entry), *entry)
    # `Krüger-Behrens` and `O'Neill` are names; `Marketing-Mails` and `Bosch-Gerät` are not.
    words = [kind_of(part) for part in parts if len(part) > 2] or [Word(Kind.WORD, 0, 0, 0)]
    weakest = min(words)
    return weakest._replace(kind=max(weakest.kind, Kind.WORD))


def _kind(word: str, entry: Entry) -> Kind:
    listed, german, english = entry
    frequency, gap = max(german, english), abs(german - english)
    is_local_first_name = listed & _LOCAL and listed & _FIRST_NAME
    if frequency >= 5.6:
        return Kind.FUNCTION
    if listed & _NAME:
        if listed & _VOCABULARY:
            return Kind.WORD_OR_NAME if listed & _LOCAL or frequency < 4.5 else Kind.WORD
        if is_local_first_name or frequency < 3.6:
            return Kind.NAME
        if listed & _LOCAL:
            return Kind.NAME if gap < 1 and frequency < 5 else Kind.WORD_OR_NAME
        if gap < 1 and frequency < 4.5:
            return Kind.NAME
        return Kind.WORD_OR_NAME if frequency < 4.6 else Kind.WORD
    if listed & _VOCABULARY or len(word) < 3:
        return Kind.WORD
    if frequency < 3.3 and _SURNAME_ENDING.search(word):
        return Kind.RARE
    if german and english:
        is_shared = gap < 1 and frequency < 3.7 or (english - german > -1.3 and frequency < 3.3)
        return Kind.RARE if is_shared and not _GERMAN_ENDING.search(word) else Kind.WORD
    is_ordinary = frequency >= 3.1 or _GERMAN_ENDING.search(word) or _is_derived(word)
    return Kind.WORD if is_ordinary else Kind.RARE


def _is_native(word: str) -> bool:
    listed, german, english = lexicon().look_up(word)
    return (
        bool(listed & _VOCABULARY)
        or (german >= 3.2 and german - english >= 1)
        or (english >= 3.6 and english - german >= 1)
    )


def _is_derived(word: str) -> bool:
    """An inflection of an ordinary word, or a compound that ends in one."""
    stem = _INFLECTION.sub("", word)
    if stem != word and _is_native(stem) and not lexicon().look_up(stem).listed & _NAME:
        return True
    for split in range(3, min(len(word), 40) - 3):
        head, modifier = word[split:], word[:split]
        if _is_native(head) or (len(head) > 5 and _is_native(stem[split:])):
            forms = (modifier, modifier.removesuffix("s"), modifier + "e", modifier + "en")
            if len(head) > 6 or any(max(lexicon().look_up(form)[1:]) >= 3.2 for form in forms):
                return True
    return False

"""One fake for each value, and no fake for two. Names are mapped word by word."""

import re
from collections.abc import Callable, Container, Iterable

from spanpin.redaction import findings as labels
from spanpin.redaction.addresses import GENERIC_WORD, STREET_ENDINGS
from spanpin.redaction.fake_codes import Dice, fake_code, laid_over
from spanpin.redaction.lexicon import Listed, lexicon
from spanpin.redaction.name_cues import PARTICLES, TITLES
from spanpin.redaction.spelling import (
    CHUNK,
    TOKEN,
    fold,
    in_case_of,
    key_of,
    transliterated,
    unaccented,
)
from spanpin.redaction.words import Kind, kind_of

WORDY = (labels.PERSON, labels.USERNAME, labels.ADDRESS, labels.EMAIL, labels.PHRASE)

_ATTEMPTS = 400
_ATTEMPTS_WITH_ONE_WORD = 30
_RESERVED_DOMAIN = re.compile(r"(?i)(?:^|\.)example\.(?:com|org|net)$|^example$")
_MAILBOX = re.compile(r"(?i)(.*?)(@| ?[\[(](?:at|ät)[\])] ?| at )(.*)", re.DOTALL)
_STREET_ENDING = re.compile(rf"(?i)(?<=...)(?:{STREET_ENDINGS})$")
_ROLE_WORDS = {"info", "support", "service", "mail", "kontakt", "contact", "dot", "punkt"}


class Fakes:
    """`is_taken` tells whether a key belongs to an original; no fake may equal one."""

    def __init__(self, key: bytes, is_taken: Callable[[str], bool], spared: Container[str]) -> None:
        self._key, self._is_taken, self._spared = key, is_taken, spared
        self._dice = Dice(key)
        self._words: dict[str, str] = {}
        self._codes: dict[str, tuple[str, str]] = {}
        self._used: set[str] = set()
        self._names: set[str] = set()
        self._accented: dict[str, str] = {}

    def announce(self, names: Iterable[str]) -> None:
        """Tell of the original names before asking for fakes, so that their spellings agree."""
        for word in (word for name in names for word in TOKEN.findall(name) if word.isalpha()):
            self._names.add(fold(word))
            if not word.isascii():
                self._accented[fold(word)] = self._accented[fold(unaccented(word))] = word

    def choose(self, original: str, fake: str) -> None:
        """Let the words of a name follow the user's choice wherever they stand alone."""
        old, new = TOKEN.findall(original), TOKEN.findall(fake)
        if len(old) == len(new):
            self._words.update(zip(map(fold, old), new, strict=True))
            self._used.update(map(fold, new))

    def fake(self, value: str, label: str) -> str:
        if label == labels.EMAIL and (parts := _MAILBOX.fullmatch(value)):
            return self._worded(parts[1], label) + parts[2] + self._domain(parts[3])
        if label in WORDY:
            return self._worded(value, label)
        if label == labels.ID and any(map(self._is_name, CHUNK.findall(value))):
            return CHUNK.sub(
                lambda m: self._word(m[0], "") if self._is_name(m[0]) else self._code(m[0], label),
                value,
            )
        return self._code(value, label)

    def _is_name(self, chunk: str) -> bool:
        is_word = chunk.isalpha() and len(chunk) > 2
        return is_word and (
            fold(chunk) in self._names
            or (
                not chunk.isupper()
                and kind_of(chunk).kind is Kind.NAME
                and kind_of(chunk).is_local_name
            )
        )

    def _unused(self, make: Callable[[int], str]) -> str:
        """When a shape has no free value left, such as one digit, two originals must share."""
        fake = ""
        for attempt in range(_ATTEMPTS):
            fake = make(attempt)
            if (key := key_of(fake)) and key not in self._used and not self._is_taken(key):
                break
        self._used.add(key_of(fake))
        return fake

    def _code(self, value: str, label: str) -> str:
        key = value if label in (labels.IP, labels.DOB, labels.SECRET) else key_of(value)
        if key not in self._codes:

            def make(attempt: int) -> str:
                fake = fake_code(value, label, Dice(self._key, attempt))
                is_stuck = attempt > _ATTEMPTS // 2
                if key_of(fake) != key_of(value) and not is_stuck:
                    return fake
                return (
                    laid_over(
                        value, Dice(self._key, attempt).scrambled("".join(CHUNK.findall(value)))
                    )
                    if is_stuck
                    else ""
                )

            self._codes[key] = value, self._unused(make)
        first, fake = self._codes[key]
        return fake if value == first else laid_over(value, fake)

    def _worded(self, value: str, label: str) -> str:
        tokens = TOKEN.findall(value)

        def is_generic(token: str) -> bool:
            if label == labels.ADDRESS:
                about = kind_of(token)
                is_country = about.is_region and not about.is_city and not about.is_listed_name
                return bool(GENERIC_WORD.fullmatch(token)) or is_country
            is_connective = token in PARTICLES or token.lower() in TITLES
            return (
                fold(token) in self._spared
                or token in _ROLE_WORDS
                or (is_connective and " " in value)
            )

        changes_all = all(map(is_generic, tokens))

        def fake(match: re.Match[str]) -> str:
            token = match[0]
            if not changes_all and is_generic(token):
                return token
            if token.isdigit() or len(token) == 1 or (token.isupper() and len(token) < 3):
                return self._short(token)
            if label != labels.ADDRESS:
                return self._word(token, "")
            if ending := _STREET_ENDING.search(token):
                return self._word(token[: ending.start()], "surname") + ending[0]
            is_town = kind_of(token).is_city or re.search(
                r"\d{4} $", value[max(0, match.start() - 5) : match.start()]
            )
            return self._word(token, "city" if is_town else "surname")

        return TOKEN.sub(fake, value)

    def _short(self, token: str) -> str:
        """Initials and house numbers are too few to keep apart from every other value."""
        if len(token) > 3:
            return self._code(token, labels.ID)
        return (
            self._dice.number(token) if token.isdigit() else in_case_of(token, self._letters(token))
        )

    def _letters(self, token: str) -> str:
        return self._dice.scrambled(token + "z")[:-1]  # the z keeps it from being read as hex

    def _word(self, word: str, pool_name: str) -> str:
        spelled = self._accented.get(fold(word), word)
        key = fold(spelled)
        if key not in self._words:
            pool = lexicon().pools[pool_name or _pool_for(spelled)]
            # An umlaut is often what broke the agent.
            pool = [name for name in pool if name.isascii() == spelled.isascii()]

            def make(attempt: int) -> str:
                dice = Dice(self._key, attempt)
                fake = pool[dice.below(len(pool), key)]
                for extra in range(attempt // _ATTEMPTS_WITH_ONE_WORD):
                    fake += transliterated(pool[dice.below(len(pool), f"{key} {extra}")]).lower()
                return "" if self._holds_a_name(fold(fake)) else fake

            self._words[key] = self._unused(make) or self._letters(word)
        fake = self._words[key]
        return in_case_of(word, transliterated(fake) if word.isascii() else fake)

    def _holds_a_name(self, fake: str) -> bool:
        """`Johanna` is no fake for a text about `Anna`."""
        pieces = (
            fake[start:end] for start in range(len(fake)) for end in range(start + 3, len(fake) + 1)
        )
        return not self._names.isdisjoint(pieces)

    def _domain(self, domain: str) -> str:
        """A reserved domain. One that had no dot gets none."""
        if not domain or _RESERVED_DOMAIN.fullmatch(domain):
            return domain
        if domain.lower() not in self._codes:
            ending = ".example" if re.search(r"\w\.\w", domain) else ""
            name = self._word("".join(filter(str.isalpha, domain)) + "mail", "city").lower()
            self._codes[domain.lower()] = domain, transliterated(name) + ending
        return in_case_of(domain, self._codes[domain.lower()][1])


def _pool_for(word: str) -> str:
    about = kind_of(word)
    if about.listed & Listed.FIRST_NAME == Listed.FEMALE:
        return "female"
    return "male" if about.is_first_name else "surname"

"""Give each value one fake, and different values different ones. Names are faked word by word."""

import re
from collections.abc import Callable, Container, Mapping
from functools import partial
from itertools import pairwise

from spanpin.redaction import findings as labels
from spanpin.redaction.detect.addresses.vocabulary import GENERIC_WORD, STREET_ENDINGS
from spanpin.redaction.detect.lexicon import Listed, lexicon
from spanpin.redaction.detect.names.cues import PARTICLES, SUFFIXES, TITLES
from spanpin.redaction.detect.words import WordKind, look_up
from spanpin.redaction.findings import Finding
from spanpin.redaction.replace.fake_codes import fake_code, in_layout_of
from spanpin.redaction.replace.keyed_random import KeyedRandom
from spanpin.redaction.spelling import (
    CHUNK,
    TOKEN,
    UNSPACED,
    fold,
    in_case_of,
    key_of,
    transliterated,
    unaccented,
)

_FAKED_BY_WORD = (
    labels.PERSON,
    labels.USERNAME,
    labels.ADDRESS,
    labels.EMAIL,
    labels.PHRASE,
    labels.WORD,
)
_SEPARATORS_MATTER = (labels.IP, labels.DOB, labels.SECRET)
_ATTEMPTS = 200
_ATTEMPTS_WITHOUT_SHAPE = 20
"""The last attempts at a code give up its prefix and validity."""
_ATTEMPTS_PER_WORD = 10
"""When the pool runs low, a fake is made of two names."""
_RESERVED_DOMAIN = re.compile(r"(?i)example(?:\.(?:com|org|net))?")
_MAILBOX = re.compile(r"(?is)(.*?)( ?@+ ?| ?[\[(](?:at|ät)[\])] ?| at )(.*)")
_STREET_ENDING = re.compile(rf"(?i)(?<=...)(?:{STREET_ENDINGS})\Z")
_STREET_WORD = re.compile(f"(?i){STREET_ENDINGS}")
_CONNECTIVES = PARTICLES | SUFFIXES | TITLES | {"dot", "punkt"}


class Fakes:
    """Draws fakes and remembers them.

    It avoids any fake whose key `is_taken`, and leaves the words in `existing_fakes` unchanged.
    """

    def __init__(
        self,
        key: bytes,
        findings: Mapping[str, Finding],
        is_taken: Callable[[str], bool],
        existing_fakes: Container[str],
    ) -> None:
        self._key = key
        self._findings = findings
        self._is_taken = is_taken
        self._existing_fakes = existing_fakes
        self._words: dict[str, str] = {}
        self._codes: dict[str, tuple[str, str]] = {}
        self._details: dict[str, int] = {}
        self._used: set[str] = set()
        self._names: set[str] = set()
        self._accented: dict[str, str] = {}
        self._is_first_name: dict[str, bool] = {}
        for finding in findings.values():
            if finding.label in _FAKED_BY_WORD:
                self._learn_words(finding)
            elif finding.label in labels.SPECIAL_CATEGORIES:
                self._details[key_of(finding.original)] = len(self._details) + 1

    def _learn_words(self, finding: Finding) -> None:
        """Note each word's accents and place in a name, so that all its spellings get one fake."""
        words = [word for word in TOKEN.findall(finding.original) if word.isalpha()]
        self._names.update(map(fold, words))
        for word in words:
            if not word.isascii():
                self._accented[fold(word)] = self._accented[fold(unaccented(word))] = word
        if finding.label == labels.PERSON and " " in finding.original and words:
            self._is_first_name.setdefault(fold(words[-1]), False)
            self._is_first_name.setdefault(fold(words[0]), True)

    def choose(self, original: str, fake: str) -> None:
        """Let the words of a name follow the user's choice wherever they stand alone."""
        old, new = TOKEN.findall(original), TOKEN.findall(fake)
        if len(old) == len(new):
            self._words.update(zip(map(fold, old), new, strict=True))
            self._used.update(map(fold, new))

    def fake(self, value: str, label: str) -> str:
        if label in labels.SPECIAL_CATEGORIES:
            # Another illness or faith would be a different problem, so it is plainly left out.
            number = self._details.setdefault(key_of(value), len(self._details) + 1)
            return f"[{label.lower()} detail {number}]"
        if label == labels.EMAIL and (parts := _MAILBOX.fullmatch(value)):
            mailbox, at, domain = parts.groups()
            is_role = mailbox in labels.ROLE_MAILBOXES and not _RESERVED_DOMAIN.fullmatch(domain)
            mailbox = mailbox if is_role else self._word_by_word(mailbox, label)
            return mailbox + at + self._domain(domain)
        if label in _FAKED_BY_WORD:
            return self._word_by_word(value, label)
        if label == labels.ID and any(map(self._is_name, CHUNK.findall(value))):
            return self._word_by_word(value, label)
        return self._code(value, label)

    def _is_name(self, chunk: str) -> bool:
        """Whether a part of an id is a name, as in `mia_1990`, and so must not stay as a prefix."""
        if not chunk.isalpha() or len(chunk) < 3:
            return False
        word = look_up(chunk)
        is_first_name = (
            word.kind is WordKind.NAME and word.has(Listed.FIRST_NAME) and not chunk.isupper()
        )
        return fold(chunk) in self._names or (is_first_name and word.frequency > 3)

    def _unused(
        self, make: Callable[[KeyedRandom, int], str], identity: Callable[[str], str] = key_of
    ) -> str:
        """Call `make` until it gives an unused fake. It returns "" to reject an attempt.

        When a shape has no free value left, as with one digit, two originals share a fake.
        """
        fake = ""
        for attempt in range(_ATTEMPTS):
            fake = make(KeyedRandom(self._key, attempt), attempt)
            if fake and identity(fake) not in self._used and not self._is_taken(key_of(fake)):
                break
        self._used.add(identity(fake))
        return fake

    def _code(self, value: str, label: str) -> str:
        identity: Callable[[str], str] = str if label in _SEPARATORS_MATTER else key_of
        key = identity(value)
        if key not in self._codes:
            # The first spelling that was found sets the shape, whichever is replaced first.
            finding = None if label in _SEPARATORS_MATTER else self._findings.get(key)
            model = finding.original if finding else value
            self._codes[key] = model, self._unused(partial(_draw_code, model, label), identity)
        model, fake = self._codes[key]
        return fake if value == model else in_layout_of(value, fake)

    def _word_by_word(self, value: str, label: str) -> str:
        generic = self._generic_words(value, label)

        def fake(match: re.Match[str]) -> str:
            token = match[0]
            if token in generic:
                return token
            if token.isdigit() or len(token) == 1 or (token.isupper() and len(token) < 3):
                return self._short(token, is_whole=token == value)
            if label != labels.ADDRESS:
                return self._word(token)
            if ending := _STREET_ENDING.search(token):
                return self._word(token[: ending.start()], "surname") + ending[0]
            follows_postcode = value[max(0, match.start() - 5) : match.start() - 1].isdigit()
            is_town = look_up(token).has(Listed.CITY) or (follows_postcode and match.start() > 5)
            return self._word(token, "city" if is_town else "surname")

        if UNSPACED.search(value):
            return CHUNK.sub(lambda chunk: self._word(chunk[0]), value)
        return TOKEN.sub(fake, value)

    def _generic_words(self, value: str, label: str) -> set[str]:
        """Those words of a value that identify nobody, such as `Street` and `von`."""

        def is_generic(token: str) -> bool:
            if label == labels.ADDRESS:
                word = look_up(token)
                is_country = (
                    word.has(Listed.REGION)
                    and not word.has(Listed.CITY)
                    and not word.has(Listed.NAME)
                )
                return bool(GENERIC_WORD.fullmatch(token)) or is_country
            is_connective = " " in value and token.lower() in _CONNECTIVES
            return is_connective or fold(token) in self._existing_fakes

        tokens = TOKEN.findall(value)
        generic = set(filter(is_generic, tokens))
        if generic == set(tokens):
            return set()
        if all(token in generic or token.isdigit() for token in tokens):  # as in `Am Markt 3`
            generic = {token for token in generic if not _STREET_WORD.fullmatch(token)}
        # `Wall Street` is made of generic words, and `Hill` may be someone's name as well.
        phrases = [(token,) for token in tokens] + list(pairwise(tokens))
        first_words = {
            fold("".join(phrase)): phrase[0] for phrase in phrases if generic.issuperset(phrase)
        }
        for key, first_word in first_words.items():
            if len(key) > 3 and key not in self._existing_fakes and self._is_taken(key):
                generic.discard(first_word)
        return generic

    def _short(self, token: str, *, is_whole: bool) -> str:
        """Fake an initial or a house number. There are too few of these to keep them unique."""
        if len(token) > 3 or is_whole:
            return self._code(token, labels.ID)
        random = KeyedRandom(self._key)
        # The z keeps a letter from being read as hexadecimal.
        return random.number(token) if token.isdigit() else random.scrambled(token + "z")[:-1]

    def _word(self, word: str, pool_name: str = "") -> str:
        if word[-1] in "sS" and fold(word[:-1]) in self._names and len(word) > 3:
            return self._word(word[:-1], pool_name) + word[-1]  # a genitive
        accented = self._accented.get(fold(word), word)
        key = fold(accented)
        if key not in self._words:
            pools = lexicon().pools
            name = pool_name or self._pool_for(accented)
            # A fake keeps having an umlaut, since that is often what broke the agent.
            pool = pools[name if not re.search("[À-ž]", accented) else f"{name} with umlaut"]

            def make(random: KeyedRandom, attempt: int) -> str:
                fake = pool[random.below(len(pool), key)]
                for extra in range(min(3, attempt // _ATTEMPTS_PER_WORD)):
                    fake += pools["city"][
                        random.below(len(pools["city"]), f"{key} {extra}")
                    ].lower()
                is_last_resort = attempt > _ATTEMPTS // 2
                return fake if is_last_resort or not self._contains_real_name(fold(fake)) else ""

            self._words[key] = self._unused(make)
        fake = self._words[key]
        return in_case_of(word, transliterated(fake) if word.isascii() else fake)

    def _pool_for(self, word: str) -> str:
        listed = look_up(word).listed
        is_only_first_name = bool(listed & Listed.FIRST_NAME) and not listed & Listed.LOCAL_SURNAME
        if not self._is_first_name.get(fold(word), is_only_first_name):
            return "surname"
        is_female = listed & Listed.FEMALE and word.lower().endswith(("a", "e"))
        return "male" if listed & Listed.MALE and not is_female else "female"

    def _contains_real_name(self, fake: str) -> bool:
        """Whether the fake would reveal a real name, as `Johanna` does in a text about `Anna`."""
        ends = range(len(fake) + 1)
        return any(fake[start:end] in self._names for start in ends for end in ends[start + 3 :])

    def _domain(self, domain: str) -> str:
        """A reserved domain, which is as malformed as the original."""
        if not domain or _RESERVED_DOMAIN.fullmatch(domain):
            return domain
        last_dot = re.search(r"([.,]{1,2}| ?\W?(?:dot|punkt)\W? ?)\w+\Z", domain)
        name = self._word(transliterated(domain.lower()), "city")
        return in_case_of(domain, name + (f"{last_dot[1]}example" if last_dot else ""))


def _draw_code(value: str, label: str, random: KeyedRandom, attempt: int) -> str:
    if attempt < _ATTEMPTS - _ATTEMPTS_WITHOUT_SHAPE:
        return fake_code(value, label, random)
    return in_layout_of(value, "".join(map(random.number, CHUNK.findall(value))))

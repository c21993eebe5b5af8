"""Build the lexicon from the word lists of installed libraries."""

import pkgutil
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib import import_module
from importlib.resources import files
from typing import Any

import faker.providers.person
import msgspec
import wordfreq
from mimesis import datasets

from spanpin.redaction.detect.lexicon import Lexicon, Listed, WordTable, dictionary, frequencies
from spanpin.redaction.spelling import CASELESS

_POOL_WORD = re.compile(r"[A-Z][a-zäöü]{3,9}")
_SUPPORT_WORDS = (
    "login logins logout checkout hotline chatbot webhook backend frontend onboarding timeout"
    " retoure storno amex sepa giropay venmo ebay zalando netflix outlook gmail dhl dpd"
    " fedex wifi bluetooth firefox safari chrome linux ubuntu json yaml sql openai anthropic"
    " plus premium lite flex flatrate upgrade downgrade addon markdown html csv emoji emojis sys"
    " admin config zendesk jira salesforce hubspot shopify github instagram whatsapp tiktok"
    " mysql postgres xoxo upsell triage google microsoft facebook amazon gemini copilot python"
)
"""Words of support chats that the lists lack. Replacing them would change what a case is about."""
_GENDERS = {"female": Listed.FEMALE, "male": Listed.MALE}
_FAKER_LIST = re.compile(r"(first|last)(?:_romanized)?_names(?:_(female|male))?")


def build() -> Lexicon:
    listed: defaultdict[str, int] = defaultdict(int)
    for flags, phrases in (*_names(), *_places(), *_vocabulary(), *_words("de"), *_words("en")):
        for word in " ".join(phrases).casefold().replace("-", " ").split():
            listed[word] |= flags
    listed |= dict.fromkeys(_SUPPORT_WORDS.split(), Listed.WORD | Listed.VOCABULARY)
    pools = {}
    german = _faker("person", "de_DE")
    for pool, words in {
        "female": german.first_names_female,
        "male": german.first_names_male,
        "surname": (*german.last_names, *_faker("person", "en_US").last_names),
        "city": _mimesis("de", "address")["city"],
    }.items():
        plain = sorted({word for word in words if _is_plain_name(word, listed)})
        pools[pool] = [word for word in plain if word.isascii()]
        pools[f"{pool} with umlaut"] = [word for word in plain if not word.isascii()]
    german_words, english_words = WordTable.of(frequencies("de")), WordTable.of(frequencies("en"))
    return Lexicon(WordTable.of(listed), german_words, english_words, *_foreign_words(), pools)


def _is_plain_name(word: str, listed: dict[str, int]) -> bool:
    """A fake that is also a word would change what a sentence says."""
    key = word.casefold()
    german, english = frequencies("de").get(key, 0), frequencies("en").get(key, 0)
    is_word = listed.get(key, 0) & (Listed.VOCABULARY | Listed.REGION)
    is_word |= max(german, english) > 41
    is_familiar = german > 24 or not word.isascii()
    return bool(_POOL_WORD.fullmatch(word)) and is_familiar and not is_word


def _foreign_words() -> tuple[WordTable, list[str]]:
    bits: defaultdict[str, int] = defaultdict(int)
    languages: list[str] = []
    for language, path in wordfreq.available_languages("small").items():
        by_centibel = wordfreq.read_cBpack(path)[:480]  # down to Zipf 4.2
        words = [
            word
            for at, words in enumerate(by_centibel)
            for word in words
            if word.isalpha() and frequencies("en").get(word, 0) < 90 - at / 10  # no loan word
        ]
        if language not in ("de", "en") and not CASELESS.search("".join(words[:20])):
            bits.update({word: bits[word] | 1 << len(languages) for word in words})
            languages.append(language)
    return WordTable.of(bits), languages


def _faker(topic: str, locale: str) -> Any:
    return import_module(f"faker.providers.{topic}.{locale}").Provider


def _mimesis(locale: str, topic: str) -> Any:
    path = files("mimesis") / "datasets" / locale / f"{topic}.json"
    return msgspec.json.decode(path.read_bytes()) if path.is_file() else {}


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _names() -> Iterator[tuple[int, Iterable[str]]]:
    for module in pkgutil.iter_modules(faker.providers.person.__path__):
        provider = _faker("person", module.name)
        is_gendered = hasattr(provider, "first_names_female")
        for name in filter(None, map(_FAKER_LIST.fullmatch, dir(provider))):
            flag = Listed.SURNAME if name[1] == "last" else _GENDERS.get(name[2], Listed.FIRST_NAME)
            words = getattr(provider, name[0])
            if not isinstance(words, property) and not (is_gendered and flag == Listed.FIRST_NAME):
                yield _in_locale(flag, module.name), words
    for folder in (files("mimesis") / "datasets").iterdir():
        person = _mimesis(folder.name, "person")
        yield _in_locale(Listed.SURNAME, folder.name), _strings(person.get("surnames"))
        for gender, flag in _GENDERS.items():
            yield _in_locale(flag, folder.name), person.get("names", {}).get(gender, ())


def _in_locale(flag: int, locale: str) -> int:
    local = Listed.LOCAL_SURNAME if flag == Listed.SURNAME else Listed.LOCAL_FIRST_NAME
    return flag | local if locale.startswith(("de", "en_US", "en_GB")) else flag


def _places() -> Iterator[tuple[int, Iterable[str]]]:
    cities = [zone.rpartition("/")[2] for zone in datasets.TIMEZONES]
    cities += _faker("address", "de_DE").cities
    yield Listed.CITY, filter(str.isalpha, cities)
    for locale in ("de", "de-at", "de-ch", "en", "en-gb"):
        address, person = _mimesis(locale, "address"), _mimesis(locale, "person")
        yield Listed.CITY, (city for city in address.get("city", ()) if city.isalpha())
        regions = [address.get(name, {}).get("name") for name in ("country", "state")]
        regions += [address.get("continent"), person.get("nationality"), person.get("language")]
        yield Listed.REGION, (region for region in _strings(regions) if region.isalpha())


def _words(language: str) -> Iterator[tuple[int, Iterable[str]]]:
    """A name has a genitive at most. A word has other forms, which are about as common."""
    zipf, forms = frequencies(language), defaultdict(set)
    lemmas = dictionary(language)
    for form in lemmas:
        if form.casefold() in zipf and ((lemma := lemmas[form]).islower() or language == "de"):
            forms[lemma].add(form.casefold())
    for lemma, common in forms.items():
        base, rare_forms = lemma.casefold(), (lemma + ending for ending in ("e", "n", "en"))
        is_inflected = lemma.islower() or not common <= {base, base + "s"}
        is_inflected = is_inflected or lemma in map(lemmas.get, rare_forms)
        if is_inflected or zipf.get(base, 0) > frequencies("en").get(base, 23) + 12:
            yield Listed.WORD, common
        is_native = language == "en" or zipf.get(base, 0) > frequencies("en").get(base, 0) + 6
        if is_inflected and is_native and len(common) > 1:
            # A Latin plural such as `maria` is far more often a name.
            regular = (form for form in common if form == base or form[-1] not in "ai")
            second = sorted(zipf[form] for form in common)[-2]
            yield Listed.VOCABULARY, [form for form in regular if max(zipf[form], 42) < second + 12]


def _vocabulary() -> Iterator[tuple[int, Iterable[str]]]:
    commonest = wordfreq.top_n_list("en", 3000)
    yield Listed.VOCABULARY, [word.replace("'", "") for word in commonest if "'" in word]
    brands = (datasets.MANUFACTURERS, datasets.CREDIT_CARD_NETWORKS, datasets.OS)
    yield Listed.VOCABULARY, (brand for brand in _strings(brands) if brand.isalpha())
    for locale in ("de", "en"):
        calendar = _mimesis(locale, "datetime")
        yield Listed.VOCABULARY, _strings([calendar["month"], calendar["day"]])
        yield Listed.VOCABULARY, _mimesis(locale, "text")["color"]

"""What is known of a word: whether it is a name or a place, and how common it is."""

import contextlib
import threading
import zlib
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import msgspec

from spanpin.errors import SpanpinError
from spanpin.files import cache_folder, write_atomically

_BUILDER = "spanpin.redaction.detect.lexicon_sources"  # slow to import
_SOURCES = ("faker", "mimesis", "simplemma", "wordfreq", _BUILDER, __name__)
_LOADING = threading.Lock()
_PAGE_LETTERS = 3

_decode_page = msgspec.msgpack.Decoder(dict[str, int]).decode


class Listed:
    """The lists that a word is in, as bits. An enum would make each test several times slower."""

    FEMALE = 1
    MALE = 2
    SURNAME = 4
    LOCAL_FIRST_NAME = 8
    """In use in German- or English-speaking countries."""
    LOCAL_SURNAME = 16
    CITY = 32
    REGION = 64
    """A country, a state, a nationality or a language."""
    WORD = 128
    """The dictionary has it as something other than a name."""
    VOCABULARY = 256
    """It is mostly used as that word."""
    FIRST_NAME = FEMALE | MALE
    NAME = FIRST_NAME | SURNAME
    LOCAL = LOCAL_FIRST_NAME | LOCAL_SURNAME
    PLACE = CITY | REGION


class WordTable(msgspec.Struct):
    """A number for each word. Decoding all would take 0.3 s, so a page is decoded when needed."""

    pages: dict[str, bytes | dict[str, int]]
    """By the first letters of their words."""

    @classmethod
    def of(cls, numbers: Mapping[str, int]) -> "WordTable":
        pages: dict[str, dict[str, int]] = defaultdict(dict)
        for word, number in numbers.items():
            pages[word[:_PAGE_LETTERS]][word] = number
        return cls({letters: msgspec.msgpack.encode(page) for letters, page in pages.items()})

    def __getitem__(self, word: str) -> int:
        """0 for an unknown word."""
        page = self.pages.get(word[:_PAGE_LETTERS], {})
        if isinstance(page, bytes):
            page = self.pages[word[:_PAGE_LETTERS]] = _decode_page(page)
        return page.get(word, 0)


class Lexicon(msgspec.Struct):
    listed: WordTable
    german: WordTable
    english: WordTable
    foreign: WordTable
    """The commonest words of other languages, with a bit for each of `languages` that has it."""
    languages: list[str]
    pools: dict[str, list[str]]
    """What fakes are drawn from."""

    def languages_with(self, word: str) -> list[str]:
        bits = self.foreign[word]
        return [one for at, one in enumerate(self.languages) if bits >> at & 1] if bits else []


def lexicon() -> Lexicon:
    with _LOADING:
        return _loaded()


@cache
def _loaded() -> Lexicon:
    """It is built on first use, and again when one of its sources is reinstalled."""
    files = [Path(spec.origin) for spec in map(find_spec, _SOURCES) if spec and spec.origin]
    stamp = zlib.crc32(repr([file.stat().st_mtime_ns for file in files]).encode())
    path = cache_folder() / f"lexicon-{stamp:08x}.msgpack"
    with contextlib.suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(path.read_bytes(), type=Lexicon)
    built: Lexicon = import_module(_BUILDER).build()
    with contextlib.suppress(SpanpinError):  # a read-only home only costs time
        write_atomically(path, msgspec.msgpack.encode(built), private=True)
    return built


@cache
def frequencies(language: str) -> dict[str, int]:
    """Zipf frequencies in tenths, down to 2."""
    import wordfreq  # slow to import, and German and English are cached

    by_centibel = enumerate(wordfreq.get_frequency_list(language)[:701])
    return {word: round(90 - at / 10) for at, words in by_centibel for word in words}


def dictionary(language: str) -> Mapping[str, str]:
    """Each form of a word → its lemma, in its usual case. Empty for some languages."""
    from simplemma.strategies.dictionaries import dictionary_factory as source

    is_known = language in source.SUPPORTED_LANGUAGES
    return source.DEFAULT_DICTIONARY_FACTORY.get_dictionary(language) if is_known else {}

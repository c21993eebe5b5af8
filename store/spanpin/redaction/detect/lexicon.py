"""What is known of a word: whether it is a name or a place, and how common it is.

The table is derived from Faker, mimesis and wordfreq on first use and cached.
"""

import contextlib
import threading
import zlib
from enum import IntFlag
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import msgspec

from spanpin.errors import SpanpinError
from spanpin.files import cache_folder, write_atomically

VERSION = 1
_SOURCES = ("faker", "mimesis", "wordfreq", "spanpin.redaction.detect.lexicon_sources")
_LOADING = threading.Lock()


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


class LexiconEntry(NamedTuple):
    """Frequencies are on the Zipf scale: 3 is once in a million words, 6 once in a thousand."""

    listed: int
    german: float
    english: float


class Lexicon(msgspec.Struct):
    listed: dict[str, int]
    german: dict[str, int]
    english: dict[str, int]
    """Zipf frequencies in tenths."""
    pools: dict[str, list[str]]
    """What fakes are drawn from."""

    def look_up(self, word: str) -> LexiconEntry:
        word = word.casefold()
        return LexiconEntry(
            self.listed.get(word, 0), self.german.get(word, 0) / 10, self.english.get(word, 0) / 10
        )


def lexicon() -> Lexicon:
    with _LOADING:
        return _loaded()


@cache
def _loaded() -> Lexicon:
    path = cache_folder() / f"lexicon-{VERSION}-{_stamp():08x}.msgpack"
    with contextlib.suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(path.read_bytes(), type=Lexicon)

    from spanpin.redaction.detect.lexicon_sources import build

    built = build()
    with contextlib.suppress(SpanpinError):  # a read-only home only costs time
        write_atomically(path, msgspec.msgpack.encode(built), private=True)
    return built


def _stamp() -> int:
    """Changes when a source is installed anew, and needs none of them imported."""
    files = [Path(spec.origin) for name in _SOURCES if (spec := find_spec(name)) and spec.origin]
    return zlib.crc32(repr([file.stat().st_mtime_ns for file in files]).encode())

"""How far a found value spreads: which of its parts count alone, and where a match is chance."""

import re
from collections.abc import Iterator

from spanpin.redaction import findings as labels
from spanpin.redaction.detect.addresses.vocabulary import GENERIC_WORD, YEAR
from spanpin.redaction.detect.names.cues import ARTICLES, PARTICLES, SUFFIXES, TITLES
from spanpin.redaction.detect.patterns import ID_CUE
from spanpin.redaction.detect.words import WordKind, look_up
from spanpin.redaction.findings import Finding
from spanpin.redaction.keys import TECHNICAL, meaning_of
from spanpin.redaction.leaves import Leaf
from spanpin.redaction.matching.known import KnownEntry, Scope
from spanpin.redaction.spelling import CHUNK, TOKEN, key_of

_ID_CUE = re.compile(rf"(?i)(?:\b(?:{ID_CUE})s?(?:[ _]id)?\W{{1,4}}|#)\Z")
_AMOUNT = re.compile(r"[.,]\d| ?(?:[€$£%]|(?:euro?|usd|ms)\b)", re.IGNORECASE)
_OPENS = re.compile(r"""(?:\A|[\n"'>;,|\t(=]) ?\Z""")
_CLOSES = re.compile(r""" ?(?:\Z|[\n"'<;,|\t)&])|['’]s\b""")
_KEY_BEFORE = re.compile(r"""\b(\w{1,40})["']?\s?[:=]\s?["']?$""")


def scope_of(value: str) -> Scope:
    key = key_of(value)
    if key.isdigit():
        return Scope.EVERYWHERE if len(key) > 6 else Scope.WORD if len(key) > 3 else Scope.CUED
    if not key.isalpha():
        return Scope.EVERYWHERE if len(key) > 4 else Scope.CUED
    words = CHUNK.findall(value)
    if len(words) > 1:
        return Scope.EVERYWHERE if len(key) > 5 else Scope.WORD
    about = look_up(words[0])
    if about.kind is WordKind.FUNCTION or len(key) < 3:
        return Scope.CUED
    is_mostly_name = about.is_local_name and not about.is_vocabulary and about.english < 4.5
    is_own = (about.kind >= WordKind.RARE and not about.is_place) or is_mostly_name
    return Scope.EVERYWHERE if is_own and len(key) > 3 else Scope.WORD


def parts_of(value: str, label: str) -> Iterator[tuple[str, str]]:
    """The pieces of a value that identify someone by themselves, each with its label."""
    if label == labels.EMAIL:
        value = value.partition("@")[0]
        if not value.isalpha():
            yield value, labels.USERNAME
    if label in (labels.PERSON, labels.EMAIL, labels.USERNAME):
        words = (word for word in TOKEN.findall(value) if _is_name_part(word, label))
        yield from ((word, labels.PERSON) for word in words)
    elif label == labels.ADDRESS:
        yield from ((word, label) for word in CHUNK.findall(value) if _is_address_part(word))
    elif label in (labels.ID, labels.PHONE, labels.SECRET):
        shortest = 5 if label == labels.ID else 6
        chunks = (chunk for chunk in CHUNK.findall(value) if len(chunk) >= shortest)
        yield from ((chunk, label) for chunk in chunks if not chunk.isalpha())


def proper_words(text: str) -> Iterator[str]:
    """The words that are likelier to name someone than to mean something."""
    for word in filter(str.isalpha, CHUNK.findall(text)):
        about = look_up(word)
        is_name_too = about.kind is WordKind.WORD_OR_NAME and about.is_local_name and word.istitle()
        if len(word) > 2 and (about.kind >= WordKind.RARE or is_name_too):
            yield word


def _is_name_part(word: str, label: str) -> bool:
    if not word.isalpha() or len(word) < 2 or word.lower() in PARTICLES | TITLES | SUFFIXES:
        return False
    about = look_up(word)
    is_name = about.kind >= WordKind.RARE or (
        about.kind is WordKind.WORD_OR_NAME and about.is_local_name
    )
    if label == labels.PERSON:
        return about.is_listed_name or about.frequency < 4.5
    return is_name and len(word) > 2


def _is_address_part(word: str) -> bool:
    about = look_up(word)
    is_proper = about.is_city or (about.kind >= WordKind.RARE and not about.is_region)
    is_street = len(word) > 8 and word.istitle() and about.frequency < 3.5
    is_own = is_proper or is_street or (word.isdigit() and not YEAR.fullmatch(word))
    return is_own and len(word) > 3 and not GENERIC_WORD.fullmatch(word)


def applies(entry: KnownEntry[Finding], leaf: Leaf, text: str, start: int, end: int) -> bool:
    """Whether this match of a known value is that value, and no word or amount that equals it."""
    finding, found = entry.item, text[start:end]
    if entry.scope is Scope.EVERYWHERE:
        return not (leaf.fixed and finding.uncertain and found.isalpha())
    meaning = meaning_of(leaf.key, leaf.owner)
    if len(found) == len(text) and meaning not in (None, TECHNICAL):
        return True
    before = text[max(0, start - 48) : start]
    word = look_up(found)
    is_short_name = word.kind is WordKind.NAME and word.frequency < 4.3 and not finding.uncertain
    if (leaf.fixed and not is_short_name) or (meaning == TECHNICAL and len(found) == len(text)):
        return False
    if (key := _KEY_BEFORE.search(before)) and (meaning := meaning_of(key[1])):
        return meaning != TECHNICAL
    if not found.isalpha():
        is_amount = _AMOUNT.match(text, end) or re.search(r"(?:\d[.,:]|[€$£] ?)$", before)
        return not is_amount and (entry.scope is Scope.WORD or bool(_ID_CUE.search(before)))
    if text.startswith(("_", '":', "':"), end) or before.endswith("_"):
        return False
    previous = before.split()[-1].lower() if before.strip() else ""
    if entry.scope is Scope.CUED:
        is_mid_sentence = bool(re.search(r"[\w,] $", before)) and previous not in ARTICLES
        stands_alone = _OPENS.search(before) and _CLOSES.match(text, end)
        return found.istitle() and bool(is_mid_sentence or stands_alone)
    if word.kind <= WordKind.WORD_OR_NAME and found.islower():
        return finding.original.islower() and previous not in ARTICLES
    return True

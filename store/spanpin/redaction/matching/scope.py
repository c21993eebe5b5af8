"""Decide where else a detected value is replaced, and which of its parts are replaced alone."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from spanpin.redaction import findings as labels
from spanpin.redaction.detect.addresses.vocabulary import GENERIC_WORD, YEAR
from spanpin.redaction.detect.lexicon import Listed
from spanpin.redaction.detect.names.cues import ARTICLES, PARTICLES, SUFFIXES, TITLES
from spanpin.redaction.detect.patterns import ID_CUE, is_date
from spanpin.redaction.detect.words import WordKind, look_up
from spanpin.redaction.findings import Finding
from spanpin.redaction.keys import TECHNICAL, THING, meaning_of
from spanpin.redaction.leaves import Leaf
from spanpin.redaction.matching.known import KnownEntry, Scope
from spanpin.redaction.spelling import CHUNK, TOKEN, UNSPACED, fold, key_of, spaced

NAMING_LABELS = (labels.PERSON, labels.EMAIL, labels.USERNAME, labels.PHRASE)
"""All that is replaced in what the reviewer typed as the incident and the failure mode."""

_COMMON_ZIPF = 4.5
_COMMON_NAME_ZIPF = 4.3
_RARE_ZIPF = 3.5
_CONTEXT_LENGTH = 48
_STEM = re.compile("([a-z]{5,30}?|[^a-z]{3,30}?)(?:[aeiouy]m?|o[vw]|[аеиоуыяюь]м?){0,3}")
_ID_CUE = re.compile(rf"(?i)(?:\b(?:{ID_CUE})s?(?:[ _]id)?\W{{1,4}}|#)\Z")
_AMOUNT = re.compile(r"[.,]\d| ?(?:[€$£%]|(?:euro?|usd|ms)\b)", re.IGNORECASE)
_OPENS = re.compile(r"""(?:\A|[\n"'>;,|\t(=]) ?\Z""")
_CLOSES = re.compile(r""" ?(?:\Z|[\n"'<;,|\t)&])|['’]s\b""")
_KEY_BEFORE = re.compile(r"""\b(\w{1,40})["']?\s?[:=]\s?["']?$""")


def scope_of(value: str) -> Scope:
    """The longer and rarer a value is, the wider its scope."""
    key = key_of(value)
    if UNSPACED.match(value):
        return Scope.EVERYWHERE
    if key.isdigit():
        if len(key) > 6:
            return Scope.EVERYWHERE
        return Scope.WORD if len(key) > 3 else Scope.CUED
    if not key.isalpha():
        return Scope.EVERYWHERE if len(key) > 4 else Scope.CUED
    words = CHUNK.findall(value)
    if len(words) > 1:
        return Scope.EVERYWHERE if len(key) > 5 else Scope.WORD
    info = look_up(words[0])
    if info.kind is WordKind.FUNCTION or len(key) < 3:
        return Scope.CUED
    is_mostly_name = (
        info.has(Listed.LOCAL) and not info.has(Listed.VOCABULARY) and info.english < _COMMON_ZIPF
    )
    is_distinctive = (info.kind >= WordKind.RARE and not info.has(Listed.PLACE)) or is_mostly_name
    return Scope.EVERYWHERE if is_distinctive and len(key) > 3 else Scope.WORD


def parts_of(value: str, label: str) -> Iterator[tuple[str, str]]:
    """The pieces of a value that identify someone by themselves, each with its label."""
    if UNSPACED.match(value):
        return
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


@lru_cache(maxsize=100_000)
def stem_of(word: str) -> str:
    """What the grammatical cases of a name share in a language such as Polish or Russian."""
    stem = _STEM.fullmatch(fold(word))
    return stem[1] if stem else ""


def inflected_names(text: str, stems: Mapping[str, str]) -> Iterator[tuple[int, int, str]]:
    """Where a name stands with another ending, and that name. `stems` maps a stem to its name."""
    for word in CHUNK.findall(" ".join(set(spaced(text).split()))) if stems else ():
        name = stems.get(stem_of(word))
        if name and fold(word) != fold(name) and look_up(fold(word)).kind is WordKind.RARE:
            yield from ((*match.span(), name) for match in re.finditer(rf"\b{word}\b", text))


def _is_name_part(word: str, label: str) -> bool:
    if not word.isalpha() or len(word) < 2 or word.lower() in PARTICLES | TITLES | SUFFIXES:
        return False
    info = look_up(word)
    if label == labels.PERSON:
        return info.has(Listed.NAME) or info.frequency < _COMMON_ZIPF
    is_name_too = info.kind is WordKind.WORD_OR_NAME and info.has(Listed.LOCAL)
    return (info.kind >= WordKind.RARE or is_name_too) and len(word) > 2


def _is_address_part(word: str) -> bool:
    info = look_up(word)
    is_proper = info.has(Listed.CITY) or (
        info.kind >= WordKind.RARE and not info.has(Listed.REGION)
    )
    is_street = len(word) > 8 and word.istitle() and info.frequency < _RARE_ZIPF
    is_distinctive = is_proper or is_street or (word.isdigit() and not YEAR.fullmatch(word))
    return is_distinctive and len(word) > 3 and not GENERIC_WORD.fullmatch(word)


def applies(entry: KnownEntry[Finding], leaf: Leaf, text: str, start: int, end: int) -> bool:
    """Whether a match really is the known value, and not a word or an amount that equals it."""
    finding, found = entry.item, text[start:end]
    if leaf.author == "reviewer" and finding.label not in NAMING_LABELS:
        return False
    is_special = finding.label in labels.SPECIAL_CATEGORIES
    if leaf.fixed and (is_special or (finding.uncertain and leaf.author == "developer")):
        return False
    if entry.scope is Scope.EVERYWHERE or (is_special and found.isalpha()):
        return not (leaf.fixed and finding.uncertain and found.isalpha())
    meaning = meaning_of(leaf.key, leaf.owner)
    if len(found) == len(text) and meaning is not None:
        return meaning not in (TECHNICAL, THING)
    word = look_up(found)
    is_rare_name = word.kind is WordKind.NAME and word.frequency < _COMMON_NAME_ZIPF
    if leaf.fixed and (finding.uncertain or not is_rare_name):
        return False
    before = text[max(0, start - _CONTEXT_LENGTH) : start]
    key = _KEY_BEFORE.search(before)
    inline_meaning = meaning_of(key[1]) if key else None
    if inline_meaning:
        return inline_meaning not in (TECHNICAL, THING)
    if not found.isalpha():
        is_amount = _AMOUNT.match(text, end) or re.search(r"(?:\d[.,:]|[€$£] ?)$", before)
        return not is_amount and (entry.scope is Scope.WORD or bool(_ID_CUE.search(before)))
    if text.startswith(("_", '":', "':"), end) or before.endswith("_"):
        return False
    previous = before.split()[-1].lower() if before.strip() else ""
    if is_date(text, start, end):
        return False
    if entry.scope is Scope.CUED:
        is_mid_sentence = bool(re.search(r"[\w,] $", before)) and previous not in ARTICLES
        stands_alone = _OPENS.search(before) and _CLOSES.match(text, end)
        return found.istitle() and bool(is_mid_sentence or stands_alone)
    if word.kind <= WordKind.WORD_OR_NAME and found.islower():
        return finding.original.islower() and previous not in ARTICLES
    return True

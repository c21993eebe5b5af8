"""Fakes for numbers and codes. They keep the length, separators, prefix and validity."""

import ipaddress
import re
from collections.abc import Callable
from itertools import cycle

from stdnum import iban, luhn

from spanpin.redaction import findings as labels
from spanpin.redaction.detect.patterns import SPOKEN_DIGITS
from spanpin.redaction.detect.words import WordKind, look_up
from spanpin.redaction.replace.fake_dates import fake_birth_date
from spanpin.redaction.replace.keyed_random import KeyedRandom
from spanpin.redaction.spelling import CHUNK, in_case_of

_DOCUMENTATION_NETWORKS = ("192.0.2", "198.51.100", "203.0.113")
_UUID_CHUNK_LENGTHS = [8, 4, 4, 4, 12]
_MAX_PREFIX_LENGTH = 8
_YEAR = re.compile(r"20[0-3]\d")
_SECRET_PREFIX = re.compile(
    r"(?:[a-z]{2,6}[_-]){1,2}(?=[\w-]{12})|eyJ(?=.{9})|(?:A[KS]IA|AIza)(?=.{9})"
)
_DIALLING_PREFIX = re.compile(r"[ (]*+(?:(?:\+|00) ?(?:[17]|\d\d)\W*+(?:0\W++)?|0)(?=.{6})")


def in_layout_of(model: str, characters: str) -> str:
    """`characters` in the spacing and case of `model`, which has as many letters and digits."""
    rest = iter("".join(CHUNK.findall(characters)))
    return "".join(in_case_of(old, next(rest, "")) if old.isalnum() else old for old in model)


def _with_validity(original: str, fake: str, at: int, is_valid: Callable[[str], bool]) -> str:
    """Change the two digits at `at` until the fake is as valid or invalid as the original."""
    wanted = is_valid(original)
    if is_valid(fake) == wanted:
        return fake
    candidates = (f"{fake[:at]}{digits:02}{fake[at + 2 :]}" for digits in range(2, 99))
    return next((candidate for candidate in candidates if is_valid(candidate) == wanted), fake)


def _prefix_length(pattern: re.Pattern[str], value: str) -> int:
    match = pattern.match(value)
    return match.end() if match else 0


def _iban(value: str, random: KeyedRandom) -> str:
    compact = "".join(CHUNK.findall(value))
    if not re.match(r"[A-Za-z]{2}\d\d.", compact):
        return _code(value, random)
    fake = compact[:4] + random.scrambled(compact[4:])
    fake = _with_validity(compact, fake, 2, lambda text: iban.is_valid(text, check_country=False))
    if iban.is_valid(compact) and not iban.is_valid(fake):
        return ""  # a national check failed, so the caller tries again
    return in_layout_of(value, fake)


def _card(value: str, random: KeyedRandom) -> str:
    digits = "".join(CHUNK.findall(value))
    if len(digits) < 12 or not digits.isdigit():
        return re.sub(r"\d+", lambda match: random.number(match[0]), value)
    # The first two digits tell the brand, and the last four are also quoted alone.
    fake = digits[:2] + random.scrambled(digits[2:])[:-4] + random.number(digits[-4:])
    return in_layout_of(value, _with_validity(digits, fake, 4, luhn.is_valid))


def _phone(value: str, random: KeyedRandom) -> str:
    """The country and up to three digits of the network stay, in whatever form they are given."""
    if not re.search(r"\d", value):
        german, english = SPOKEN_DIGITS
        words = english if set(english) & set(CHUNK.findall(value.lower())) else german
        return CHUNK.sub(lambda word: words[random.below(10, value[word.start() :])], value)
    kept = _prefix_length(_DIALLING_PREFIX, value)
    digits = re.sub(r"\D", "", value[kept:])
    network = min(3, max(0, len(digits) - 6))
    if network:
        fake = digits[:network] + random.scrambled(digits[network:])
    else:
        fake = random.number(digits)
    fresh = iter(fake)
    return value[:kept] + re.sub(r"\d", lambda _: next(fresh), value[kept:])


def _ip(value: str, random: KeyedRandom) -> str:
    try:
        address = ipaddress.ip_address(value)
    except ValueError:  # it stays malformed: as many parts, and those out of range too
        fake_parts = [*_DOCUMENTATION_NETWORKS[0].split("."), str(random.below(255, value))]
        parts = zip(value.split("."), cycle(fake_parts))
        return ".".join("999" if old.isdigit() and int(old) > 255 else new for old, new in parts)
    if address.version == 6:
        network, host = (1 + random.below(0xFFFF, f"{part} {address}") for part in ("net", "host"))
        fake = ipaddress.IPv6Address(f"2001:db8:{network:x}::{host:x}")
        return in_case_of(value, str(fake) if "::" in value else fake.exploded)
    subnet = _DOCUMENTATION_NETWORKS[random.below(len(_DOCUMENTATION_NETWORKS), value)]
    host = 1 + random.below(254, "host" + value)
    return f"{subnet}.{host}"


def _secret(value: str, random: KeyedRandom) -> str:
    kept = _prefix_length(_SECRET_PREFIX, value)
    characters = "".join(CHUNK.findall(value[kept:]))
    # Unlike a code, a secret must not show where it repeats itself.
    fresh = KeyedRandom(random.below(2**64, value).to_bytes(8))
    fake = fresh.number(characters) if characters.isdigit() else fresh.scrambled(characters)
    return value[:kept] + in_layout_of(value[kept:], fake)


def _code(value: str, random: KeyedRandom) -> str:
    """A prefix such as `ORD-` or `gift_card_` and a year stay, if something else can change."""
    chunks = CHUNK.findall(value)
    is_uuid = [len(chunk) for chunk in chunks] == _UUID_CHUNK_LENGTHS

    def is_kept(index: int) -> bool:
        if is_uuid or index == len(chunks) - 1:
            return False
        chunk = chunks[index]
        is_short = index == 0 and len(chunk) <= _MAX_PREFIX_LENGTH
        is_word = look_up(chunk).kind <= WordKind.WORD_OR_NAME and look_up(chunk).frequency > 3
        is_prefix = "".join(chunks[: index + 1]).isalpha() and (is_short or is_word)
        return is_prefix or bool(_YEAR.fullmatch(chunk))

    def fake(index: int, chunk: str) -> str:
        if is_kept(index):
            return chunk
        if is_uuid and index in (2, 3):  # version and variant
            return chunk[0] + random.scrambled(chunk[1:])
        if prefix := re.fullmatch(r"([A-Z]{1,3})(\d{5,})", chunk):
            return prefix[1] + random.number(prefix[2])
        return random.number(chunk) if chunk.isdigit() else random.scrambled(chunk)

    return in_layout_of(value, "".join(fake(*numbered) for numbered in enumerate(chunks)))


_FAKERS: dict[str, Callable[[str, KeyedRandom], str]] = {
    labels.IBAN: _iban,
    labels.CARD: _card,
    labels.PHONE: _phone,
    labels.IP: _ip,
    labels.DOB: fake_birth_date,
    labels.SECRET: _secret,
}


def fake_code(value: str, label: str, random: KeyedRandom) -> str:
    return _FAKERS.get(label, _code)(value, random)

"""Fakes for numbers and codes. Length, separators, prefixes and validity hold; the rest is new."""

import hashlib
import ipaddress
import re
import string
from collections.abc import Callable
from datetime import date

from stdnum import iban, luhn

from spanpin.redaction import findings as labels
from spanpin.redaction.shapes import MONTHS
from spanpin.redaction.spelling import CHUNK, in_case_of

_DOCUMENTATION_NETWORKS = ("192.0.2", "198.51.100", "203.0.113")
_MONTH_NAMES = {
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "en": "January February March April May June July August September October November December",
}
_SECRET_PREFIX = re.compile(
    r"(?:[a-z]{2,6}[_-]){1,2}(?=[\w-]{12})|eyJ(?=.{9})|(?:A[KS]IA|AIza)(?=.{9})"
)
_PHONE_PREFIX = re.compile(
    r"\W*(?:(?:\+|00) ?(?:[17]|\d\d)\W*(?:0\W+)?|0)?(?:\d\W*){0,2}?(?=(?:\d\W*){7})"
)


class Dice:
    """Choices that a secret key fixes. Without the key, a fake says nothing of its original."""

    def __init__(self, key: bytes, attempt: int = 0) -> None:
        self._hash = hashlib.blake2b(key=key, salt=attempt.to_bytes(8), digest_size=8)

    def below(self, limit: int, subject: str) -> int:
        state = self._hash.copy()
        state.update(subject.encode(errors="surrogatepass"))
        return int.from_bytes(state.digest()) % limit

    def scrambled(self, chunk: str) -> str:
        """Every letter and digit changes. Equal endings stay equal, as in `card ending in 1881`."""
        lower = [character.lower()[0] for character in chunk]
        is_hex = all(character in string.hexdigits for character in lower)
        letters = string.ascii_lowercase[: 6 if is_hex else 26]
        fake = []
        for at, character in enumerate(lower):
            alphabet = string.digits if character.isdigit() else letters
            shift = 1 + self.below(len(alphabet) - 1, "".join(lower[at + 1 : at + 17]))
            new = alphabet[(alphabet.find(character) + shift) % len(alphabet)]
            fake.append(new.upper() if chunk[at].isupper() else new)
        return "".join(fake)

    def number(self, chunk: str) -> str:
        """Padding zeros stay and none appear, so that a JSON number remains one."""
        digits = chunk.lstrip("0") or chunk[-1:]
        fake = self.scrambled(digits)
        if fake.startswith("0"):
            fake = str(1 + self.below(9, chunk)) + fake[1:]
        return chunk[: len(chunk) - len(digits)] + fake


def laid_over(model: str, characters: str) -> str:
    """`characters` in the spacing and case of `model`, which has as many letters and digits."""
    rest = iter("".join(CHUNK.findall(characters)))
    return "".join(in_case_of(old, next(rest, "")) if old.isalnum() else old for old in model)


def _with_validity(original: str, fake: str, at: int, is_valid: Callable[[str], bool]) -> str:
    """Turn the digits at `at` until the fake passes or fails its check as the original does."""
    wanted = is_valid(original)
    if is_valid(fake) == wanted:
        return fake
    candidates = (f"{fake[:at]}{digits:02}{fake[at + 2 :]}" for digits in range(2, 99))
    return next((candidate for candidate in candidates if is_valid(candidate) == wanted), fake)


def _iban(value: str, dice: Dice) -> str:
    compact = "".join(CHUNK.findall(value))
    if not re.match(r"[A-Za-z]{2}\d\d.", compact):
        return _code(value, dice)
    fake = compact[:4] + dice.scrambled(compact[4:])
    fake = _with_validity(compact, fake, 2, lambda text: iban.is_valid(text, check_country=False))
    if iban.is_valid(compact) and not iban.is_valid(fake):
        return value  # a national check failed: another attempt is due
    return laid_over(value, fake)


def _card(value: str, dice: Dice) -> str:
    digits = "".join(CHUNK.findall(value))
    if len(digits) < 12 or not digits.isdigit():
        return re.sub(r"\d+", lambda match: dice.scrambled(match[0]), value)
    fake = digits[:2] + dice.scrambled(digits[2:])  # the first two tell the brand
    return laid_over(value, _with_validity(digits, fake, 4, luhn.is_valid))


def _phone(value: str, dice: Dice) -> str:
    prefix = _PHONE_PREFIX.match(value)
    kept = prefix.end() if prefix else 0
    digits = re.sub(r"\D", "", value[kept:])
    # One or two more digits tell a mobile number from a landline.
    plain = min(2, max(0, len(digits) - 6))
    fake = iter(
        digits[:plain] + dice.scrambled(digits[plain:]) if plain else dice.number(digits or "0")
    )
    return value[:kept] + re.sub(r"\d", lambda _: next(fake), value[kept:])


def _ip(value: str, dice: Dice) -> str:
    try:
        address = ipaddress.ip_address(value)
    except ValueError:
        return re.sub(
            r"\d+",
            lambda part: (
                part[0] if int(part[0][:4]) > 255 else str(dice.below(255, value + part[0]))
            ),
            value,
        )
    if address.version == 6:
        fake = ipaddress.IPv6Address((0x20010DB8 << 96) + dice.below(2**48, str(address)))
        return in_case_of(value, str(fake) if "::" in value else fake.exploded)
    return f"{_DOCUMENTATION_NETWORKS[dice.below(3, value)]}.{1 + dice.below(254, 'host' + value)}"


def _birth_date(value: str, dice: Dice) -> str:
    """Each part is mapped alone, so every format of one date gives the same day."""

    def part(match: re.Match[str]) -> str:
        text = match[0]
        if not text.isdigit():
            return _month_name(text, day_or_month)
        if len(text) == 8:
            cuts = (0, 4, 6, 8) if text.startswith(("19", "20")) else (0, 2, 4, 8)
            return _birth_date(
                "-".join(text[a:b] for a, b in zip(cuts, cuts[1:], strict=False)), dice
            ).replace("-", "")
        is_short_year = len(text) == 2 and (
            int(text) > 31
            or (
                match.end() == len(value)
                and not re.search(r"\d{4}", value)
                and len(re.findall(r"\d+|[^\W\d]{3,}", value)) > 2
            )
        )
        if len(text) == 4 or is_short_year:
            return f"{_birth_year(int(text), dice)}"[-len(text) :]
        return (
            f"{day_or_month(int(text)):0{len(text) if text[0] == '0' or is_padded else 1}}"
            if len(text) < 3
            else dice.number(text)
        )

    def day_or_month(number: int) -> int:
        if 1 <= number <= 12:
            return (number + dice.below(11, f"month {number}")) % 12 + 1
        return (
            13 + (number - 12 + dice.below(15, f"day {number}")) % 16
            if 13 <= number <= 31
            else number
        )

    is_padded = not re.search(r"(?<!\d)\d(?!\d)|[^\W\d]{3}", value)
    day, time = re.split(r"(?=[T ]\d\d:\d\d)|$", value, maxsplit=1)
    fake = re.sub(rf"(?i)\d+|\b(?:{MONTHS})\b", part, day)
    return re.sub(r"(\d+)(?:st|nd|rd|th)\b", lambda match: _ordinal(int(match[1])), fake) + time


def _ordinal(day: int) -> str:
    return f"{day}{'th' if 10 < day < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"


def _birth_year(year: int, dice: Dice) -> int:
    """A few years off, with a minor still a minor and an adult still an adult."""
    this_year = date.today().year
    if year < 100:
        year += 2000 if 2000 + year <= this_year else 1900
    age, shift = this_year - year, 1 + dice.below(3, f"year {year}")
    if age == 18:
        return year
    return year + shift if 12 < age < 18 else year - shift


def _month_name(name: str, mapped: Callable[[int], int]) -> str:
    for names in map(str.split, reversed(_MONTH_NAMES.values())):
        for number, month in enumerate(names, 1):
            if month.lower().startswith(name.lower()):
                fake = names[mapped(number) - 1]
                return in_case_of(name, fake if len(name) == len(month) else fake[:3])
    return in_case_of(name, _MONTH_NAMES["de"].split()[mapped(1) - 1])


def _secret(value: str, dice: Dice) -> str:
    kept = prefix.end() if (prefix := _SECRET_PREFIX.match(value)) else 0
    characters = "".join(CHUNK.findall(value[kept:]))
    # Unlike a code, a secret must not show where it repeats itself.
    fresh = Dice(dice.below(2**64, value).to_bytes(8))
    fake = fresh.number(characters) if characters.isdigit() else fresh.scrambled(characters)
    return value[:kept] + laid_over(value[kept:], fake)


def _code(value: str, dice: Dice) -> str:
    """A short prefix such as `ORD-` and a year stay, if something else is there to change."""
    chunks = CHUNK.findall(value)
    is_uuid = [*map(len, chunks)] == [8, 4, 4, 4, 12]

    def is_label(index: int) -> bool:
        chunk = chunks[index]
        is_prefix = index == 0 and chunk.isalpha() and len(chunk) < 9
        return (
            index < len(chunks) - 1
            and not is_uuid
            and (is_prefix or bool(re.fullmatch(r"20[0-3]\d", chunk)))
        )

    def fake(index: int, chunk: str) -> str:
        if is_label(index):
            return chunk
        if is_uuid and index in (2, 3):  # version and variant
            return chunk[0] + dice.scrambled(chunk[1:])
        if prefix := re.fullmatch(r"([A-Z]{1,3})(\d{5,})", chunk):
            return prefix[1] + dice.number(prefix[2])
        return dice.number(chunk) if chunk.isdigit() else dice.scrambled(chunk)

    return laid_over(value, "".join(fake(*numbered) for numbered in enumerate(chunks)))


FAKERS: dict[str, Callable[[str, Dice], str]] = {
    labels.IBAN: _iban,
    labels.CARD: _card,
    labels.PHONE: _phone,
    labels.IP: _ip,
    labels.DOB: _birth_date,
    labels.SECRET: _secret,
}


def fake_code(value: str, label: str, dice: Dice) -> str:
    return FAKERS.get(label, _code)(value, dice)

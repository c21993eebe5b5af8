"""Fake dates of birth. Each part is mapped alone, so all formats of one date give the same day."""

import re
from datetime import date

from spanpin.redaction.detect.patterns import MONTHS
from spanpin.redaction.replace.keyed_random import KeyedRandom
from spanpin.redaction.spelling import in_case_of

_MONTH_NAMES = [
    names.split()
    for names in (
        "January February March April May June July August September October November December",
        "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    )
]
_PART = re.compile(rf"(?i)\d+|\b(?:{MONTHS})\b")
_SPELLED_DAY = re.compile(r"(?i)\A[a-zäöü]{0,18}(?:ten?|th|first|second|third)\b")
_ADULT_AGE = 18


def fake_birth_date(value: str, random: KeyedRandom) -> str:
    day, time = re.split(r"(?=[T ]\d\d:\d\d)|\Z", value, maxsplit=1)
    if day.isdigit() and len(day) in (6, 8):
        starts_with_year = len(day) == 8 and day.startswith(("19", "20"))
        fields = r"(....)(..)(..)" if starts_with_year else r"(..)(..)(.+)"
        with_dashes = re.sub(fields, r"\1-\2-\3", day)
        return fake_birth_date(with_dashes, random).replace("-", "") + time
    day = _SPELLED_DAY.sub(lambda word: f"{1 + random.below(28, word[0])}th", day)
    parts = list(_PART.finditer(day))
    has_short_year = len(parts) == 3 and not re.search(r"\d{4}", day)
    is_padded = not re.search(r"(?<!\d)\d(?!\d)|[^\W\d]{3}", day)

    def fake(part: re.Match[str]) -> str:
        text = part[0]
        if not text.isdigit():
            return _month_name(text, random)
        is_short_year = has_short_year and part.start() == parts[-1].start() and len(text) == 2
        if len(text) == 4 or is_short_year:
            return str(_year(int(text), random))[-len(text) :]
        if len(text) > 2:
            return random.number(text)
        width = 2 if is_padded or text.startswith("0") else 1
        return str(_day_or_month(int(text), random)).zfill(width)

    return re.sub(r"(\d+)(?:st|nd|rd|th)\b", _ordinal, _PART.sub(fake, day)) + time


def _day_or_month(number: int, random: KeyedRandom) -> int:
    """Map 1 to 12 to another possible month, and 13 to 31 to another day from 13 to 28.

    An ambiguous date so stays ambiguous. Any other number is invalid, and stays as it is.
    """
    if 1 <= number <= 12:
        return (number + random.below(11, f"month {number}")) % 12 + 1
    if 13 <= number <= 31:
        return 13 + (number - 12 + random.below(15, f"day {number}")) % 16
    return number


def _year(year: int, random: KeyedRandom) -> int:
    """A few years off, with a minor still a minor and an adult still an adult."""
    this_year = date.today().year
    if year < 100:
        year += 2000 if 2000 + year <= this_year else 1900
    age = this_year - year
    shift = 1 + random.below(3, f"year {year}")
    if age == _ADULT_AGE:
        return year
    return year + shift if _ADULT_AGE - 5 < age < _ADULT_AGE else year - shift


def _month_name(name: str, random: KeyedRandom) -> str:
    for names in _MONTH_NAMES:
        for number, month in enumerate(names, 1):
            if month.lower().startswith(name.lower()):
                fake = names[_day_or_month(number, random) - 1]
                return in_case_of(name, fake if len(name) == len(month) else fake[:3])
    return in_case_of(name, _MONTH_NAMES[-1][_day_or_month(1, random) - 1])


def _ordinal(match: re.Match[str]) -> str:
    day = int(match[1])
    if day in (11, 12, 13):
        return match[1] + "th"
    return match[1] + {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")

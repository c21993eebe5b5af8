"""The dates and times of day in a text, and whether one follows from those in another."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from spanpin.signals.figures import NUMBER_WORDS

_MONTH_NAMES = (
    "jan january januar", "feb february februar", "mar march märz", "apr april", "may mai",
    "jun june juni", "jul july juli", "aug august", "sep sept september",
    "oct october okt oktober", "nov november", "dec december dez dezember",
)  # fmt: skip
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_DAYS_BEFORE = (0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334)
_MONTH = "|".join(_MONTHS)
_DIGITS = re.compile(r"[0-9](?<![a-su-z$€£0-9].)(?<![0-9][.,].)(?:[0-9]?(?![0-9])|[0-9]{3}(?=-))")
"""Where a date or a time may begin: not within an id or an amount, but after the T of ISO 8601."""
_MONTH_BEFORE = re.compile(rf"\b({_MONTH})\.? (?:the )?$")
_DATE = re.compile(
    r"\d{4}-(?P<month>\d\d)-(?P<day>\d\d)"
    rf"|(?P<of>\d\d?)(?:\.|st|nd|rd|th)? ?(?:of )?(?P<name>{_MONTH})\b(?! (?:be|have|not|i|we)\b)"
    r"|(?P<first>\d\d?)(?:\.(?=\d\d?\.)|/(?=\d\d?/\d\d))(?P<second>\d\d?)(?P<year>[./]\d+)?"
)
_ON = ("am ", "bis ", "zum ", "vom ", "ab ", "den ")
"""Without a year, only these tell the date `3.2.` from a section."""
_TIME = re.compile(
    r"(\d\d?)(?:(?::|\.(?=\d\d ?(?:uhr|[ap]m)))(\d\d)(?!\d)|(?= ?(?:uhr|o'clock|[ap]\.?m)\b))"
)
_HALF_DAY = 12 * 60
_UNITS = {
    "date": {"day": 1, "tag": 1, "night": 1, "nacht": 1, "nächt": 1, "week": 7, "woche": 7,
             "month": 31, "monat": 31},
    "time": {"min": 1, "hour": 60, "stunde": 60},
}  # fmt: skip
_UNIT_NAMES = {kind: re.compile("|".join(units)) for kind, units in _UNITS.items()}
_COUNT_BEFORE = re.compile(
    rf"\b(\d{{1,3}}|an?|eine[mnr]?|{'|'.join(NUMBER_WORDS)})[ -](?:business |working |werk)?$"
)
_COUNT_AFTER = re.compile(r"\w*\W+(\d{1,9})[,}]")
_LOOSE_DAY = re.compile(
    r"([0-9](?<!\w.)[0-9]?)(?=st|nd|rd|th|\. |[./](\d\d?)\b| ?[-–] ?\d\d?\.? \w)"
)
_LAST_DAY = re.compile(r"[/0-9](?:(?<=/)|(?<![\d-].)(?<!/)\d? ?[-–] ?)(\d\d?)\b")
_HOUR = rf"\d\d?|{'|'.join(NUMBER_WORDS)}"
_LOOSE_HOUR = re.compile(
    r"(?:\b(?:at|from|to|until|by|um|von|bis|ab|gegen|\w*(?:hour|time|open|close)\w*\W+) ?"
    rf"|(?<![\d-])\d\d?[-–])(?=({_HOUR})\b(?!:))"
)
_FIRST_HOUR = re.compile(rf"(?<![\d:-])({_HOUR}) ?(?=(?:[-–]|to|bis) ?\d)")
_REMEMBERED_TEXTS = 128
_CANNOT_TELL = {
    "date": re.compile(
        r"\b(?:(?:to|yester|mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|tonight|weekend|next"
        r"|(?:day|week|month) (?:after|before|later|earlier)|end of|christmas|heute|(?:über)?morgen"
        r"|gestern|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch|nächste\w*|\w*ende|1\d{9,12})\b"
    ),
    "time": re.compile(
        r"\b(?:utc|gmt|time ?zone|zeitzone|noon|midnight|half past|quarter|halb|viertel|mittags?"
        r"|mitternacht|1\d{9,12})\b|:\d\d(?:\.\d+)?(?:z\b|\+\d\d)"
    ),
}
"""With these, the model works from a calendar or a clock that the trace does not show."""


class When(NamedTuple):
    kind: Literal["date", "time"]
    start: int
    end: int
    readings: tuple[int, ...]
    """Days into the year, or minutes on a twelve-hour clock."""
    spellings: tuple[str, ...]
    """How a tool would write it."""


def whens_in(text: str) -> Iterator[When]:
    """`text` is in lower case."""
    end = 0
    for digits in _DIGITS.finditer(text):
        if digits.start() >= end and (when := _date_at(text, digits) or _time_at(text, digits)):
            end = when.end
            yield when


def is_written_in(when: When, text: str) -> bool:
    return not _readings_in(text, when.kind).isdisjoint(when.readings)


def follows_from(when: When, given: Sequence[str], dialogue: Sequence[str]) -> bool:
    """Whether it is given, or no further from one that is than a period that is named."""
    kind = when.kind
    known = {reading for text in given for reading in _readings_in(text, kind)}
    period = max([_longest_period(text, kind) for text in dialogue], default=0)
    # What begins on one day may end on the next.
    reach, cycle = (max(period, 1), 365) if kind == "date" else (period, _HALF_DAY)
    gaps = [(one - other) % cycle for one in when.readings for other in known]
    if any(min(gap, cycle - gap) <= reach for gap in gaps) or (period and not known):
        return True
    return _is_named_loosely(when, given) or any(_cannot_tell(text, kind) for text in dialogue)


# Each value in doubt is looked for in the same texts, and all conversations share the prompt.
@lru_cache(maxsize=_REMEMBERED_TEXTS)
def _readings_in(text: str, kind: str) -> frozenset[int]:
    return frozenset(n for one in whens_in(text.lower()) if one.kind == kind for n in one.readings)


@lru_cache(maxsize=_REMEMBERED_TEXTS)
def _cannot_tell(text: str, kind: str) -> bool:
    return bool(_CANNOT_TELL[kind].search(text.lower()))


def _is_named_loosely(when: When, given: Sequence[str]) -> bool:
    if when.kind == "time":
        return any(when.readings[0] // 60 in _loose_hours(text) for text in given)
    month, day = map(int, when.spellings[0].split("-"))
    return any(_loose_days(text) & {(day, month), (day, 0)} for text in given)


@lru_cache(maxsize=_REMEMBERED_TEXTS)
def _loose_days(text: str) -> frozenset[tuple[int, int]]:
    """As in "the 21st", "21.5" and "5/21". The month is 0 unless it follows."""
    text = text.lower()
    days = _LOOSE_DAY.findall(text) + [(day, "") for day in _LAST_DAY.findall(text)]
    return frozenset((int(day), int(month or 0)) for day, month in days)


@lru_cache(maxsize=_REMEMBERED_TEXTS)
def _loose_hours(text: str) -> frozenset[int]:
    """As in "at six" and "open 9-17", on a twelve-hour clock."""
    text = text.lower()
    named = _LOOSE_HOUR.findall(text) + _FIRST_HOUR.findall(text)
    return frozenset(hour % 12 for hour in map(_count, named) if hour <= 24)


@lru_cache(maxsize=_REMEMBERED_TEXTS)
def _longest_period(text: str, kind: str) -> int:
    """As in "3 days" and `"days": 3`. Working days take longer, so a half is added."""
    longest, text = 0, text.lower()
    for unit in _UNIT_NAMES[kind].finditer(text):
        before = _COUNT_BEFORE.search(text, max(unit.start() - 20, 0), unit.start())
        if count := before or _COUNT_AFTER.match(text, unit.end()):
            longest = max(longest, _UNITS[kind][unit[0]] * _count(count[1]))
    return longest * 3 // 2


def _count(word: str) -> int:
    return int(word) if word.isdecimal() else NUMBER_WORDS.get(word, 1)


def _date_at(text: str, digits: re.Match[str]) -> When | None:
    start, end = digits.span()
    if match := _DATE.match(text, start):
        end = match.end()
        if match["name"]:
            dates = [(_MONTHS[match["name"]], int(match["of"]))]
        elif match["month"]:
            dates = [(int(match["month"]), int(match["day"]))]
        elif not (match["year"] or text.endswith(_ON, 0, start)):
            return None
        else:
            first, second = int(match["first"]), int(match["second"])
            dates = [(second, first), (first, second)]
    elif end - start <= 2 and (name := _MONTH_BEFORE.search(text, max(start - 15, 0), start)):
        start, dates = name.start(), [(_MONTHS[name[1]], int(digits[0]))]
    else:
        return None
    dates = [(month, day) for month, day in dates if 1 <= month <= 12 and 1 <= day <= 31]
    days = tuple(_DAYS_BEFORE[month - 1] + day for month, day in dates)
    spellings = tuple(f"{month:02}-{day:02}" for month, day in dates)
    return When("date", start, end, days, spellings) if dates else None


def _time_at(text: str, digits: re.Match[str]) -> When | None:
    start = digits.start()
    match = _TIME.match(text, start)
    if not match or (text[start - 1 : start] == ":" and text[start - 2 : start - 1].isdigit()):
        return None
    hour, minute = int(match[1]), int(match[2] or 0)
    if hour > 24 or minute > 59:
        return None
    spellings = (f"{hour % 12:02}:{minute:02}", f"{hour % 12 + 12}:{minute:02}")
    return When("time", start, match.end(), (hour % 12 * 60 + minute,), spellings)

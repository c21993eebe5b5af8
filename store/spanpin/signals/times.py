"""The dates and times of day in a text, and whether one follows from those in another."""

import re
from collections.abc import Iterator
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
    "date": {"day|tag|night|nacht|nächt": 1, "week|woche": 7, "month|monat": 31},
    "time": {"min": 1, "hour|stunde": 60},
}
_COUNT = rf"\d{{1,3}}|an?|eine[mnr]?|{'|'.join(NUMBER_WORDS)}"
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


def follows_from(when: When, given: str, dialogue: str) -> bool:
    """Whether it is given, or no further from one that is than a period that is named."""
    if _CANNOT_TELL[when.kind].search(dialogue):
        return True
    known = [n for one in whens_in(given) if one.kind == when.kind for n in one.readings]
    period = _longest_period(dialogue, when.kind)
    # What begins on one day may end on the next.
    reach, cycle = (max(period, 1), 365) if when.kind == "date" else (period, _HALF_DAY)
    gaps = [(one - other) % cycle for one in when.readings for other in known]
    if any(min(gap, cycle - gap) <= reach for gap in gaps) or (period and not known):
        return True
    return _is_named_loosely(when, given)


def _is_named_loosely(when: When, given: str) -> bool:
    """As in "the 21st", "5/21", "at six" or "open 9-17"."""
    if when.kind == "date":
        month, day = map(int, when.spellings[0].split("-"))
        loose = rf"\b0?{day}(?:st|nd|rd|th|\. |[./]0?{month}\b| ?[-–] ?\d\d?\.? \w)"
        range_end = rf"(?:/|(?<![\d-])\d\d? ?[-–] ?)0?{day}\b"
        return bool(re.search(f"{loose}|{range_end}", given))
    hour = when.readings[0] // 60 or 12
    words = [word for word, n in NUMBER_WORDS.items() if n == hour]
    names = "|".join([f"0?{hour}", str(hour + 12), *words])
    before = r"\b(?:at|from|to|until|by|um|von|bis|ab|gegen|\w*(?:hour|time|open|close)\w*\W+) ?"
    loose = rf"(?:{before}|(?<![\d-])\d\d?[-–])(?:{names})\b(?!:)"
    range_start = rf"(?<![\d:-])(?:{names}) ?(?:[-–]|to|bis) ?\d"
    return bool(re.search(f"{loose}|{range_start}", given))


def _longest_period(text: str, kind: str) -> int:
    """As in "3 days" and `"days": 3`. Working days take longer, so a half is added."""
    longest = 0
    for unit, length in _UNITS[kind].items():
        period = (
            rf"\b({_COUNT})[ -](?:business |working |werk)?(?:{unit})|(?:{unit})\w*\W+(\d+)[,}}]"
        )
        for before, after in re.findall(period, text):
            count = (before or after)[:9]
            longest = max(
                longest, length * (int(count) if count.isdigit() else NUMBER_WORDS.get(count, 1))
            )
    return longest * 3 // 2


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

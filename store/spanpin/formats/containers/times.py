"""Times and durations, from any spelling into nanoseconds. 0 means not recorded."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from spanpin.formats.containers.records import BadRecordError
from spanpin.values import as_text

MAX_NS = 2**63 - 1
MICROSECOND = 10**3
MILLISECOND = 10**6
SECOND = 10**9

_NUMBER = re.compile(r"\d+(\.\d*)?")
_BEYOND_MICROSECONDS = re.compile(r"[.,]\d{6}(\d{1,3})")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ONE_MICROSECOND = timedelta(microseconds=1)
_LATEST_EPOCH_NS = 10**20  # the year 5138; a thousandth of it is 1973


def time_of(value: Any) -> int:
    """Nanoseconds from ISO text (UTC without a zone), `[seconds, nanos]` or an epoch number."""
    if not value:
        return 0
    if type(value) is str:
        return _text_time(value)
    match value:
        case int() | float():
            return _epoch_time(value)
        case [int() | float() as seconds, int() | float() as nanos]:
            return nanoseconds(nanoseconds(seconds, SECOND) + nanoseconds(nanos))
    raise _not_a_time(value)


def nanoseconds(value: Any, unit: int = 1) -> int:
    """Convert a time or duration whose unit is known."""
    if not value:
        return 0
    try:
        if type(value) is str:
            value = int(value) if value.isdigit() else float(value)
        if type(value) is float:  # `value * unit` would round away digits that the value has
            count = int(value) * unit + round(value % 1 * unit)
        else:
            count = int(value) * unit
    except (TypeError, ValueError, OverflowError):
        raise BadRecordError(f"the time {as_text(value)[:40]!r} is not a number") from None
    if not 0 <= count <= MAX_NS:
        raise BadRecordError(f"the time {value} is out of range")
    return count


def _epoch_time(number: float) -> int:
    """Read an epoch number in the unit that puts it between 1973 and 5138."""
    for unit in (SECOND, MILLISECOND, MICROSECOND):
        if 0 <= number * unit < _LATEST_EPOCH_NS:
            whole = int(number)
            # A float of this size is only exact to the microsecond.
            return nanoseconds(whole * unit + round((number - whole) * unit, -3))
    return nanoseconds(number)


def _text_time(text: str) -> int:
    starts_with_year = text[4:5] == "-"
    try:
        if not starts_with_year and _NUMBER.fullmatch(text):
            return _epoch_time(int(text) if text.isdigit() else float(text))
        moment = datetime.fromisoformat(text.removesuffix(" UTC"))
    except ValueError:
        if text in ("NaT", "None", "null"):
            return 0
        raise _not_a_time(text) from None
    if not moment.tzinfo:
        moment = moment.replace(tzinfo=UTC)
    finer = _BEYOND_MICROSECONDS.search(text)  # `datetime` drops these digits
    nanos = int(finer[1].ljust(3, "0")) if finer else 0
    return nanoseconds(max((moment - _EPOCH) // _ONE_MICROSECOND * MICROSECOND + nanos, 0))


def _not_a_time(value: Any) -> BadRecordError:
    shown = as_text(value)[:40]
    return BadRecordError(f"the time {shown!r} is neither ISO 8601 nor an epoch number")

"""Ids, times and attribute values, from any spelling into the one that spans use."""

import base64
import gc
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from spanpin.formats.limits import NESTING
from spanpin.spans import Attributes, Span

Record = dict[str, Any]
Found = Span | str
"""What a container yields: a span, or the reason why something was skipped."""

MAX_NS = 2**63 - 1
TRACE_DIGITS = 32
SPAN_DIGITS = 16

_NORMAL_ID = re.compile(r"0*[1-9a-f][0-9a-f]*")
_HEX = re.compile(r"(?:0[xX])?([0-9a-fA-F]+)")
_BASE64 = re.compile(r"[\w+/-]{22}==|[\w+/-]{11}=", re.ASCII)
_NUMBER = re.compile(r"\d+(\.\d*)?")
_SPREADSHEET_NUMBER = re.compile(r"\d(?:[.,]\d+)?E\+\d+")
_BEYOND_MICROSECONDS = re.compile(r"[.,]\d{6}(\d{1,3})")
_SURROGATE = re.compile("[\ud800-\udfff]")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_SPAN_KINDS = {2: "server", 3: "client", 4: "producer", 5: "consumer"}
SPAN_KINDS: dict[object, str] = {
    spelling: kind
    for number, kind in _SPAN_KINDS.items()
    for upper in [kind.upper()]
    for spelling in (number, kind, kind.title(), upper, f"SPAN_KIND_{upper}", f"SpanKind.{upper}")
}
ERROR_CODES = {2, "2", "ERROR", "error", "Error", "STATUS_CODE_ERROR", "StatusCode.ERROR"}

_decode = msgspec.json.Decoder().decode
_pack = msgspec.msgpack.Encoder().encode


class BadRecordError(Exception):
    """Its message says what is wrong with the record."""


WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)
"""What reading a record raises when a field is missing or holds another type."""


def each(read: Callable[..., Span], records: Iterable[Any], *context: Any) -> Iterator[Found]:
    """Read spans one by one, so that a bad one costs no other."""
    for record in records:
        try:
            yield settled(read(record, *context))
        except BadRecordError as error:
            yield str(error)
        except WRONG_SHAPE as error:
            yield wrong_shape(error)


def wrong_shape(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"a record lacks the field {error}"
    return f"a record has a field of the wrong type ({error})"


def first(record: Record, *keys: str) -> Any:
    """The first of these fields that is filled."""
    for key in keys:
        if (value := record.get(key)) is not None and value != "":
            return value
    return None


def filled(attributes: Attributes) -> Attributes:
    return {key: value for key, value in attributes.items() if value or value == 0}


def text_of(value: Any) -> str:
    if type(value) is str:
        return value
    return "" if value is None else msgspec.json.encode(value).decode()


def id_of(value: Any, digits: int) -> str:
    """Lower-case hex for an OpenTelemetry id in any spelling, else as recorded. Empty for none."""
    if not value:
        return ""
    if type(value) is str and _NORMAL_ID.fullmatch(value):
        return value
    if type(value) is int and value > 0:
        return f"{value:0{digits}x}"
    if type(value) is not str:
        raise BadRecordError(f"the id {text_of(value)[:40]} is neither text nor a whole number")
    if match := _HEX.fullmatch(value):
        if len(match[1]) in (digits, SPAN_DIGITS) or match[1] != value:
            return match[1].lower() if match[1].strip("0") else ""
    elif _BASE64.fullmatch(value):
        return id_of(base64.urlsafe_b64decode(value).hex(), digits)
    elif _SPREADSHEET_NUMBER.fullmatch(value):
        raise BadRecordError(f"a spreadsheet has rounded an id to {value}; use the original export")
    return value


def required_id(value: Any, digits: int) -> str:
    """A span's own id may be all zeros, as in anonymised exports. Only a parent's means none."""
    if found := id_of(value, digits):
        return found
    if value:
        return "0" * digits
    raise BadRecordError(f"a span has no {'trace' if digits == TRACE_DIGITS else 'span'} id")


def time_of(value: Any) -> int:
    """Nanoseconds from ISO text (UTC without a zone), `[seconds, nanos]` or an epoch number."""
    if not value:
        return 0
    if type(value) is str:
        return _text_time(value)
    if type(value) is list:
        return nanoseconds(value[0] * 10**9 + value[1])
    # The unit is the one that puts it between 1973 and 5138.
    scale = 10**9 if value < 1e11 else 10**6 if value < 1e14 else 10**3 if value < 1e17 else 1
    whole = int(value)
    return nanoseconds(whole * scale + round((value - whole) * scale, -3))


def _text_time(text: str) -> int:
    if text[4:5] != "-" and _NUMBER.fullmatch(text):
        return time_of(int(text) if text.isdigit() else float(text))
    try:
        moment = datetime.fromisoformat(text.removesuffix(" UTC"))
    except ValueError:
        if text in ("NaT", "None", "null"):
            return 0
        raise BadRecordError(
            f"the time {text[:40]!r} is neither ISO 8601 nor an epoch number"
        ) from None
    since = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH
    finer = _BEYOND_MICROSECONDS.search(text)
    nanos = int(finer[1].ljust(3, "0")) if finer else 0
    return nanoseconds(max(since // _MICROSECOND * 1000 + nanos, 0))


def nanoseconds(value: Any, scale: int = 1) -> int:
    """A time or duration whose unit is known."""
    if type(value) is str:
        value = int(value) if value.isdigit() else float(value or 0)
    if type(value) is float:  # the product would round away digits that the value has
        count = int(value) * scale + round(value % 1 * scale)
    else:
        count = int(value or 0) * scale
    if not 0 <= count <= MAX_NS:
        raise BadRecordError(f"the time {value} is out of range")
    return count


def decode_json(data: bytes | str) -> Any:
    """Also what Python writes and strict JSON forbids: NaN, lone surrogates, broken UTF-8."""
    try:
        return _decode(data)
    except (msgspec.DecodeError, UnicodeError):
        text = data if isinstance(data, str) else data.decode(errors="replace")
        lax = json.loads(text, parse_constant=lambda _: None, parse_float=_finite)
        return _decode(_SURROGATE.sub("\ufffd", json.dumps(lax, ensure_ascii=False)))


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


def structured(value: Any) -> Any:
    """A list or object that was stored as JSON text. Anything else stays as it is."""
    if type(value) is str and value.startswith(("{", "[")):
        try:
            return decode_json(value)
        except (ValueError, RecursionError):
            pass
    return value


def flattened(tree: Record, prefix: str = "") -> Attributes:
    """Nested objects as dotted keys, without the nulls."""
    flat = {}
    for key, value in tree.items():
        if type(value) is dict and value:
            flat.update(flattened(value, f"{prefix}{key}."))
        elif value is not None:
            flat[prefix + key] = value
    return flat


def settled(span: Span) -> Span:
    """Hold a span from untyped input to the guarantees on values."""
    tables = [span.attributes, span.resource]
    for event in span.events:
        tables.append(event.attributes)  # noqa: PERF401 (most spans have none)
    if not _is_plain(tables):
        for attributes in tables:
            attributes.update({key: _plain(value) for key, value in attributes.items()})
    return span


def _is_plain(level: list[Any]) -> bool:
    """Nesting is bounded and integers fit 64 bits. Both walks run in C."""
    try:
        _pack(level)
    except (OverflowError, RecursionError):
        return False
    depth = 0
    while level and depth < NESTING:
        level, depth = gc.get_referents(*level), depth + 1
    return not level


def _plain(value: Any, depth: int = 1) -> Any:
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**63 else str(value)
    if not isinstance(value, list | dict):
        return value
    if depth >= NESTING:
        return text_of(value)
    if isinstance(value, list):
        return [_plain(item, depth + 1) for item in value]
    return {key: _plain(item, depth + 1) for key, item in value.items()}

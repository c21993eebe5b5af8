"""Trace and span ids, from any spelling into lower-case hex."""

import base64
import re
from functools import lru_cache
from typing import Any

from spanpin.formats.containers.records import BadRecordError
from spanpin.values import as_text

TRACE_DIGITS = 32
SPAN_DIGITS = 16

# Lower-case hex, and ids such as UUIDs and `span_…` that are no other spelling of it.
_AS_IT_IS = re.compile(r"0*+[1-9a-f][0-9a-f]*+|[0-9a-z]++[-_][-_0-9a-z]++")
_HEX = re.compile(r"(0[xX])?([0-9a-fA-F]+)")
_BASE64 = re.compile(r"[\w+/-]{22}==|[\w+/-]{11}=", re.ASCII)
_SPREADSHEET_NUMBER = re.compile(r"\d(?:[.,]\d+)?E\+\d+")


def id_of(value: Any, digits: int) -> str:
    """Lower-case hex for an OpenTelemetry id in any spelling, else as recorded. Empty for none."""
    if not value:
        return ""
    if type(value) is str and _AS_IT_IS.fullmatch(value):
        return value
    if type(value) is int and value > 0:
        return f"{value:0{digits}x}"
    if type(value) is not str:
        raise BadRecordError(f"the id {as_text(value)[:40]} is neither text nor a whole number")
    return _respelled(value, digits)


@lru_cache(maxsize=256)  # a trace's id and a parent's come again at once
def _respelled(value: str, digits: int) -> str:
    if match := _HEX.fullmatch(value):
        prefix, number = match.groups()
        if prefix or len(number) in (digits, SPAN_DIGITS):
            return number.lower() if number.strip("0") else ""
    elif _BASE64.fullmatch(value):
        return id_of(base64.urlsafe_b64decode(value).hex(), digits)
    elif _SPREADSHEET_NUMBER.fullmatch(value):
        raise BadRecordError(f"a spreadsheet has rounded an id to {value}; use the original export")
    return value


def required_id(value: Any, digits: int) -> str:
    """Like `id_of`, but a missing id is an error. All zeros, as in anonymised exports, is valid."""
    if found := id_of(value, digits):
        return found
    if value:
        return "0" * digits
    raise BadRecordError(f"a span has no {'trace' if digits == TRACE_DIGITS else 'span'} id")

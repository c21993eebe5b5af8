"""What all containers share: checked access to a record's fields, and skipping bad records.

A reader raises `BadRecordError` for bad input. Any other exception is reported as our own bug.
"""

import gc
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from spanpin.formats.limits import MB, NESTING
from spanpin.spans import Attributes, Span
from spanpin.values import MAX_LENIENT_LITERAL, as_text, decoded

Record = dict[str, Any]
SpanOrSkip = Span | str
"""What a container yields: a span, or the reason why something was skipped."""

BUG = "a bug in spanpin skipped a record"
ERROR_CODES = {2, "2", "ERROR", "error", "Error", "STATUS_CODE_ERROR", "StatusCode.ERROR"}


def _kind_spellings(number: int, kind: str) -> dict[object, str]:
    upper = kind.upper()
    spellings = (number, kind, kind.title(), upper, f"SPAN_KIND_{upper}", f"SpanKind.{upper}")
    return dict.fromkeys(spellings, kind)


SPAN_KINDS = (
    _kind_spellings(2, "server")
    | _kind_spellings(3, "client")
    | _kind_spellings(4, "producer")
    | _kind_spellings(5, "consumer")
)

_to_msgpack = msgspec.msgpack.Encoder().encode


class BadRecordError(Exception):
    """A record cannot be read. The message says what is wrong with it."""


def read_each(
    read: Callable[..., Span], records: Iterable[Any], *context: Any
) -> Iterator[SpanOrSkip]:
    """Call `read(record, *context)` for each record, so that a bad one skips only itself."""
    for record in records:
        try:
            yield _within_limits(read(expect_object(record), *context))
        except Exception as error:
            yield skip_reason(error)


def skip_reason(error: Exception) -> str:
    """What to tell the user about an exception that a reader raised."""
    if isinstance(error, BadRecordError):
        return str(error)
    if isinstance(error, RecursionError):
        return "a record is nested too deeply"
    return f"{BUG} ({type(error).__name__}: {error})"


def expect_object(value: Any) -> Record:
    """A field that must be an object. An empty or missing one counts as `{}`."""
    if type(value) is dict:
        return value
    if value:
        raise _wrong_type("an object", value)
    return {}


def expect_list(value: Any) -> list[Any]:
    """A field that must be a list. An empty or missing one counts as `[]`."""
    if type(value) is list:
        return value
    if value:
        raise _wrong_type("a list", value)
    return []


def expect_objects(value: Any) -> list[Record]:
    """A field that must be a list of objects."""
    items = expect_list(value)
    for item in items:
        if type(item) is not dict:
            raise _wrong_type("an object", item)
    return items


def expect_scalar(value: Any) -> Any:
    """A field that is looked up in a table, and so must be neither a list nor an object."""
    if type(value) is list or type(value) is dict:
        raise _wrong_type("text or a number", value)
    return value


def _wrong_type(expected: str, value: Any) -> BadRecordError:
    names = {dict: "an object", list: "a list", str: "text", bool: "a boolean", type(None): "null"}
    found = names.get(type(value), "a number")
    return BadRecordError(f"a record has a field of the wrong type: {found} in place of {expected}")


def cell_value(cell: Any) -> Any:
    """Decode a field that may hold a list or an object as text, as the cells of a table do."""
    if type(cell) is not str or not cell.startswith(("{", "[")):
        return cell
    value = decoded(cell, lenient=True)
    if value is cell and len(cell) > MAX_LENIENT_LITERAL:
        limit = MAX_LENIENT_LITERAL // MB
        raise BadRecordError(f"a cell that is not JSON is larger than {limit} MB")
    return value


def without_empty(attributes: Attributes) -> Attributes:
    """Drop None and empty strings, lists and objects. 0 and False stay."""
    return {key: value for key, value in attributes.items() if value or value == 0}


def flattened(tree: Record, prefix: str = "") -> Attributes:
    """Nested objects as dotted keys, without the nulls."""
    flat = {}
    for key, value in tree.items():
        if type(value) is dict and value:
            flat.update(flattened(value, f"{prefix}{key}."))
        elif value is not None:
            flat[prefix + key] = value
    return flat


def _within_limits(span: Span) -> Span:
    """Turn into text what cannot be stored: integers beyond 64 bits, and too deep nesting."""
    tables = [span.attributes, span.resource]
    if span.events:
        tables += [event.attributes for event in span.events]
    if not _can_be_stored(tables):
        for attributes in tables:
            attributes.update({key: _storable(value) for key, value in attributes.items()})
    return span


def _can_be_stored(level: list[Any]) -> bool:
    try:
        _to_msgpack(level)  # fails on an integer beyond 64 bits
    except (OverflowError, RecursionError):
        return False
    depth = 0
    while level and depth < NESTING:
        # This lists the members of all lists and dicts in C. A comprehension takes about three
        # times as long, which makes parsing a Langfuse, LangSmith or MLflow export 5 to 7% slower.
        level = gc.get_referents(*level)
        depth += 1
    return not level


def _storable(value: Any, depth: int = 1) -> Any:
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**63 else str(value)
    if not isinstance(value, list | dict):
        return value
    if depth >= NESTING:
        return as_text(value)
    if isinstance(value, list):
        return [_storable(item, depth + 1) for item in value]
    return {key: _storable(item, depth + 1) for key, item in value.items()}

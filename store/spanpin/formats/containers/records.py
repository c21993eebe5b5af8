"""What all containers share: checked access to a record's fields, and skipping bad records.

A reader raises `BadRecordError` for bad input. Any other exception is reported as our own bug.
"""

import gc
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from spanpin.formats.containers.long_reprs import decoded_long_repr
from spanpin.formats.limits import MB, NESTING
from spanpin.spans import Attributes, Span
from spanpin.values import MAX_LENIENT_LITERAL, as_text, decoded, dig, first_of

Record = dict[str, Any]
Columns = Mapping[str, Sequence[Any]]
"""A table's cells, by column."""
SpanOrSkip = Span | str
"""What a container yields: a span, or the reason why something was skipped."""

BUG = "a bug in spanpin skipped a record"
UNREAD = "spanpin.not_understood"
"""The attribute in which a reader names the part of a record that it could not make sense of."""
HAS_CHILDREN = "the child spans of these runs, which the export leaves out; export them too"
"""A reader yields this for a span with children. It is reported only if the file has none."""
CHILD_KEYS = ("child_spans", "childSpans", "children")


def _spellings(*words: str) -> set[object]:
    return {spelling for word in words for spelling in (word, word.title(), word.upper())}


ERROR_CODES = {2, "2", "STATUS_CODE_ERROR", "StatusCode.ERROR"} | _spellings(
    "error", "errored", "failed", "failure", "exception", "timeout", "cancelled", "canceled"
)
_OTHER_CODES = (
    {None, "", 0, 1, "0", "1"}
    | {prefix + code for prefix in ("STATUS_CODE_", "StatusCode.") for code in ("OK", "UNSET")}
    | _spellings("ok", "unset", "success", "succeeded", "completed", "finished", "done")
    | _spellings("pending", "running", "in_progress", "interrupted")
)
_STATUS_CODES = ("status_code", "statusCode", "otel_status_code")
_STATUS_MESSAGES = ("status_message", "statusMessage", "otel_status_message")
_ERRORS = ("error", "exception", "error_message", "errorMessage")
_ERROR_FLAGS = ("is_error", "isError", "hasError")
STATUS_KEYS = ("status", *_STATUS_CODES, *_STATUS_MESSAGES, *_ERRORS, *_ERROR_FLAGS, "success")
_FLAGGED = frozenset((*_ERRORS, *_ERROR_FLAGS, "success"))
_NO_ERROR: list[object] = [
    None,
    "",
    0,
    [],
    {},
    "0",
    "false",
    "False",
    "FALSE",
    "None",
    "null",
    "NULL",
    "\\N",
    "NaN",
    "nan",
]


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

STRUCTURED_KEYS = (
    "input.value", "output.value", "arguments", "args", "result", "parameters", "params_sanitized",
    "json_schema", "variables", "definitions", "tool.input", "tool.output", "entity.input",
    "entity.output", "observation.input", "observation.output", "usage_details", "cost_details",
    "spanInputs", "spanOutputs", "tokenUsage", "tool_response", "llm_request", "llm_response",
)  # fmt: skip
"""How the keys end whose value is one object, and not a level of further dotted keys."""

LONG_REQUEST = 2000
REPR_STARTS = ("{'", "[{'", "['")
"""How a list or an object begins that Python printed."""

_to_msgpack = msgspec.msgpack.Encoder().encode


class BadRecordError(Exception):
    """A record cannot be read. The message says what is wrong with it."""


def read_each(read: Callable[..., Span], records: Iterable[Any], *context: Any) -> list[SpanOrSkip]:
    """Read each record, and the records nested in it as its children."""
    found: list[SpanOrSkip] = []
    for record in records:
        own = read_one(read, record, *context)
        found += own
        if type(record) is dict and not record.keys().isdisjoint(CHILD_KEYS):
            nested = first_of(record, *CHILD_KEYS)
            children = [c for c in nested if type(c) is dict] if type(nested) is list else []
            for child in read_each(read, children, *context):
                if isinstance(child, Span) and isinstance(own[0], Span):
                    child.parent_id = child.parent_id or own[0].span_id
                found.append(child)
    return found


def read_one(read: Callable[..., Span], record: Any, *context: Any) -> list[SpanOrSkip]:
    """Call `read(record, *context)`, so that a bad record skips only itself."""
    try:
        return checked(read(record if type(record) is dict else expect_object(record), *context))
    except Exception as error:
        return [skip_reason(error)]


def skip_reason(error: Exception) -> str:
    """What to tell the user about an exception that a reader raised."""
    if isinstance(error, BadRecordError):
        return str(error)
    if isinstance(error, RecursionError):
        return "a record is nested too deeply"
    return f"{BUG} ({type(error).__name__}: {error})"


def is_failure(code: Any, attributes: Attributes) -> bool:
    """Whether a status code means failure. One that is unknown is noted in the attributes."""
    if code is None or expect_scalar(code) in _OTHER_CODES:
        return False
    if code not in ERROR_CODES:
        attributes[UNREAD] = f"status {as_text(code)[:40]!r}"
    return code in ERROR_CODES


def read_status(record: Record, attributes: Attributes) -> tuple[bool, str]:
    """Whether a home-made record says that it failed, and its message."""
    status = cell_value(record["status"]) if "status" in record else None
    if type(status) is dict:
        code = first_of(status, "code", *_STATUS_CODES)
        message = first_of(status, "message", "description")
        if code is None and not message:
            code = as_text(status) if any(status.values()) else None
    else:
        code = status or first_of(record, *_STATUS_CODES)
        message = first_of(record, *_STATUS_MESSAGES)
    if not record.keys().isdisjoint(_FLAGGED):
        error = first_of(record, *_ERRORS, *_ERROR_FLAGS)
        if error not in _NO_ERROR:
            detail = None if error is True else dig(error, "message") or error
            return True, as_text(message or detail)
        if record.get("success") in (False, "false", "False", "FALSE"):
            return True, as_text(message)
    return is_failure(code, attributes), as_text(message)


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
    if cell in ("[]", "{}"):
        return [] if cell == "[]" else {}
    if cell.startswith(REPR_STARTS) and (value := decoded_long_repr(cell)) is not None:
        return value
    if cell.startswith(REPR_STARTS) and len(parts := cell.split("\\'")) > 1:
        # Once no string holds a quote of its own, a repr is decoded three times as fast.
        if any(part.endswith("\\") for part in parts):  # the backslash may be escaped itself
            parts = cell.replace("\\\\", "\\u005c").split("\\'")
        value = decoded("\\u0027".join(parts), lenient=True)
        if type(value) is not str:
            return value
    value = decoded(cell, lenient=True)
    if value is cell and len(cell) > MAX_LENIENT_LITERAL:
        limit = MAX_LENIENT_LITERAL // MB
        raise BadRecordError(f"a cell that is not JSON is larger than {limit} MB")
    return value


def long_as_text(request: Any) -> Any:
    """A long request to a model as JSON text. Most are never read, and text is cheap to store."""
    is_long = isinstance(request, dict | list) and len(text := as_text(request)) > LONG_REQUEST
    return text if is_long else request


def without_empty(attributes: Attributes) -> Attributes:
    """Drop None and empty strings, lists and objects. 0 and False stay."""
    return {key: value for key, value in attributes.items() if value or value == 0}


def flattened(tree: Record, prefix: str = "", whole: tuple[str, ...] = ()) -> Attributes:
    """Nested objects as dotted keys, without the nulls. Keys that end in `whole` stay objects."""
    flat = {}
    for key, value in tree.items():
        if type(value) is dict and value and not (prefix + key).endswith(whole):
            flat.update(flattened(value, f"{prefix}{key}.", whole))
        elif value is not None:
            flat[prefix + key] = value
    return flat


def checked(span: Span) -> list[SpanOrSkip]:
    """The span, made fit to be stored, and a report if it was not wholly understood."""
    tables = [span.attributes]
    if span.events:
        tables += [event.attributes for event in span.events]
    try:
        span.resource = _shared(_to_msgpack(span.resource))
    except (OverflowError, RecursionError):
        span.resource = _storable(span.resource, depth=0)
    if not can_be_stored(tables):  # integers beyond 64 bits and too deep nesting become text
        for attributes in tables:
            attributes.update(_storable(attributes, depth=0))
    if UNREAD in span.attributes:
        return [span, f"a span's {span.attributes[UNREAD]}, which spanpin does not understand"]
    return [span]


def are_fit(spans: list[Span]) -> bool:
    """Whether spans without a resource need not be `checked`. This is quicker for many at once."""
    tables = [span.attributes for span in spans]
    tables += [event.attributes for span in spans for event in span.events]
    return can_be_stored(tables) and not any(UNREAD in table for table in tables)


@lru_cache(maxsize=64)
def _shared(resource: bytes) -> Any:
    """One object for equal resources, so that the store handles it once and not for each span."""
    return _storable(msgspec.msgpack.decode(resource), depth=0)


def can_be_stored(level: list[Any]) -> bool:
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


def _storable(value: Any, depth: int) -> Any:
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**63 else str(value)
    if not isinstance(value, list | dict):
        return value
    if depth >= NESTING:
        return as_text(value)
    if isinstance(value, list):
        return [_storable(item, depth + 1) for item in value]
    return {key: _storable(item, depth + 1) for key, item in value.items()}

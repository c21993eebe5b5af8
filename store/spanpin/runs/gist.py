"""A call in one line: its arguments, its result, or what the model said."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from spanpin.conventions.content import raw_values
from spanpin.conventions.dialect import ContentField
from spanpin.messages import Content
from spanpin.runs.call_content import call_content, call_outputs, call_requests
from spanpin.runs.run import Call, Step
from spanpin.text import one_line, without_blobs
from spanpin.values import as_text, decoded

# What a tool that runs, reads or searches works on. It needs no label, and comes first.
_SUBJECT = re.compile(
    r"(?i)command|cmd|code|script|query|sql|pattern|url|(file_?)?(path|name)|file"
)
_ID_SUFFIX = re.compile(r"(?<=.)(?:[_-](?i:id)|(?<=[a-z])Id)$")
_EMPTY: tuple[object, ...] = (None, "", [], {})
_MAX_ITEMS = 12
_MAX_DEPTH = 3
_LINE_LENGTH = 240
_LENGTH_AMONG_OTHERS = 48


class Argument(NamedTuple):
    label: str
    text: str


class ShortArguments(NamedTuple):
    """As in `Bash git push` with a subject, or in `refund(order B-41, amount 640)` without."""

    subject: str
    others: list[Argument]


def short_arguments(arguments: Any) -> ShortArguments:
    arguments = decoded(arguments)
    if isinstance(arguments, list):
        values = arguments[:_MAX_ITEMS]
        return ShortArguments("", [Argument("", short_value(one, _room(values))) for one in values])
    if not isinstance(arguments, dict):
        return ShortArguments(short_value(arguments), [])
    given = dict(islice(_filled(arguments), _MAX_ITEMS))
    if len(given) == 1 and isinstance(inner := next(iter(given.values())), dict):
        given = dict(islice(_filled(inner), _MAX_ITEMS))  # a request object
    subjects = [key for key in given if _is_subject(key, given[key], is_alone=len(given) == 1)]
    subject = " ".join(short_value(given.pop(key)) for key in subjects)
    others = [Argument(_label(key), short_value(given[key], _room(given))) for key in given]
    return ShortArguments(subject, others)


def _is_subject(key: str, value: Any, *, is_alone: bool) -> bool:
    if not isinstance(value, str):
        return False
    return (key != "name" and bool(_SUBJECT.fullmatch(key))) or (is_alone and " " in value)


def _room(values: list[Any] | dict[str, Any]) -> int:
    return _LINE_LENGTH if len(values) == 1 else _LENGTH_AMONG_OTHERS


def _filled(pairs: dict[str, Any]) -> Iterable[tuple[str, Any]]:
    return ((str(key), value) for key, value in pairs.items() if value not in _EMPTY)


def _label(key: str) -> str:
    return one_line(_ID_SUFFIX.sub("", key[:_LENGTH_AMONG_OTHERS]))


def short_value(value: Any, length: int = _LINE_LENGTH) -> str:
    """The start of a value, without the quotes and outer braces of JSON."""
    text = _plain(value, 0)
    return one_line(text[1:-1] if isinstance(value, dict) else text, length)


def short_result(content: Content) -> str:
    """The start of a call's result, without the fields that only repeat its arguments."""
    result, arguments = decoded(content.result), content.arguments
    if isinstance(result, dict) and isinstance(arguments, dict):
        result = {key: one for key, one in result.items() if arguments.get(key) != one} or result
    return short_value(result)


def _plain(value: Any, depth: int) -> str:
    if not isinstance(value, dict | list):
        return without_blobs(as_text(value)[: _LINE_LENGTH * 8])
    parts: Iterable[str]
    if depth == _MAX_DEPTH:
        parts = ["…"]
    elif isinstance(value, dict):
        parts = (f"{_label(key)} {_plain(inner, depth + 1)}" for key, inner in _filled(value))
    else:
        parts = (_plain(inner, depth + 1) for inner in value)
    text = ""
    for part in parts:
        text += f", {part}" if text else part
        if len(text) > _LINE_LENGTH:
            break
    return f"{{{text}}}" if isinstance(value, dict) else f"[{text}]"


class Origin(NamedTuple):
    """Where to look for the request that led to a tool call."""

    model_call: Call
    """The last one before it."""
    position: int
    """How many other calls of that tool came in between."""


def origins(calls: Iterable[Call]) -> Iterator[Origin | None]:
    """The origin of each call, if it is a tool's and follows a model's."""
    model_call, made = None, Counter[str]()
    for call in calls:
        if call.kind == "model":
            model_call, made = call, Counter()
        elif not (call.retry and made[call.name]):
            made[call.name] += 1
        yield (
            Origin(model_call, made[call.name] - 1) if model_call and call.kind == "tool" else None
        )


def tool_gist(call: Call, origin: Origin | None) -> tuple[ShortArguments, str]:
    """A tool call's arguments and result. Arguments that its span lacks are the request's."""
    content = call_content(call)
    arguments = content.arguments
    if origin and (arguments is None or content.sanitized):
        requests = [one for one in call_requests(origin.model_call) if one.name == call.name]
        by_id = [one for one in requests if one.id and one.id == content.call_id]
        if (fitting := by_id or requests[origin.position :]) and fitting[0].arguments is not None:
            arguments = fitting[0].arguments
    return short_arguments(arguments), short_result(content)


def model_gist(call: Call) -> tuple[str, list[str]]:
    """What the model said, and the names of the tools that it asked for."""
    said = " ".join(message.text[: _LINE_LENGTH * 8] for message in call_outputs(call))
    return short_value(said), [request.name for request in call_requests(call)]


def size_of(steps: Iterable[Step], *fields: ContentField) -> int:
    """About how many characters must be decoded to read these fields."""
    return sum(len(raw) for step in steps for field in fields for raw in raw_values(step, field))

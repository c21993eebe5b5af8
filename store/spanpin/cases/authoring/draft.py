"""A case as it is typed, in the form or as options, and its translation to and from `Case`."""

import re
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct

from spanpin import yaml_files
from spanpin.cases.case import Case, Expect
from spanpin.errors import SpanpinError
from spanpin.messages import Message
from spanpin.values import as_text, dig

_ARGUMENT = re.compile(r"\s*([^\s:]+)\s*:\s*([^\s<>=!~]+)\s*(<=|>=|!=|<|>|=|~)\s*(.*?)\s*")
_OPERATORS = {"<": "lt", "<=": "lte", ">": "gt", ">=": "gte", "!=": "ne", "~": "matches"}


class Draft(Struct, kw_only=True, frozen=True):
    kind: str = "incident"
    incident: str = ""
    failure_mode: str = ""
    severity: str = ""
    owner: str = ""
    title: str = ""
    message: str = ""
    """The customer's turn. Like `system`, it stands in for what the trace has or lacks."""
    system: str = ""
    first_tool: tuple[str, ...] = ()
    require_tools: tuple[str, ...] = ()
    forbid_tools: tuple[str, ...] = ()
    tool_order: tuple[str, ...] = ()
    tool_args: tuple[str, ...] = ()
    max_calls: tuple[str, ...] = ()
    confirm_before: tuple[str, ...] = ()
    status: tuple[str, ...] = ()
    max_retries: str = ""
    max_cost: str = ""
    max_latency: str = ""
    answer_contains: tuple[str, ...] = ()
    answer_lacks: tuple[str, ...] = ()
    answer_matches: str = ""
    answer_schema: str = ""
    judge: str = ""
    follow_ups: tuple[str, ...] = ()
    runs: str = ""
    min_passes: str = ""
    known_failure: str = ""

    def changed_by(self, edits: dict[str, Any]) -> "Draft":
        return msgspec.convert(msgspec.structs.asdict(self) | edits, Draft)

    def changes_from(self, base: "Draft") -> dict[str, Any]:
        values = msgspec.structs.asdict(self)
        return {name: value for name, value in values.items() if value != getattr(base, name)}


def _whole_number(text: str) -> int:
    if not text.strip().isdecimal():
        raise ValueError(f"{text!r} is no whole number")
    return int(text)


def _literal(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except ValueError:
        return text


def _tool_args(entries: tuple[str, ...]) -> dict[str, Any]:
    wanted: dict[str, Any] = {}
    for entry in entries:
        if isinstance(whole := _literal(entry), dict):
            wanted |= whole
            continue
        if not (match := _ARGUMENT.fullmatch(entry)):
            raise ValueError("write tool:argument=value, or compare with < <= > >= != ~")
        tool, argument, operator, value = match.groups()
        path = [tool, *argument.split("."), *([_OPERATORS[operator]] if operator != "=" else [])]
        _put(wanted, path, value if operator == "~" else _literal(value))
    return wanted


def _schema(text: str) -> Any:
    if not isinstance(schema := yaml_files.parse(text, "line"), dict):
        raise ValueError("write a JSON schema, such as {type: object}")
    return schema


def _attempts(text: str) -> int:
    if not (number := _whole_number(text)):
        raise ValueError("it must be 1 or more")
    return number


def _max_calls(entries: tuple[str, ...]) -> int | dict[str, int]:
    if len(entries) == 1 and "=" not in entries[0]:
        return _whole_number(entries[0])
    if not all("=" in entry for entry in entries):
        raise ValueError("write one number for all tools, or tool=number for each")
    pairs = (entry.rpartition("=") for entry in entries)
    return {tool.strip(): _whole_number(limit) for tool, _, limit in pairs}


def _limits_typed(limit: int | dict[str, int]) -> tuple[str, ...]:
    return (str(limit),) if isinstance(limit, int) else tuple(f"{t}={n}" for t, n in limit.items())


class _Field(Struct):
    """Where a draft's field stands in the case, and how it is read from and spelled as text."""

    path: str
    read: Callable[[Any], Any] = lambda typed: typed
    spell: Callable[[Any], Any] = as_text


def _list(path: str) -> _Field:
    return _Field(path, list, lambda value: (value,) if isinstance(value, str) else tuple(value))


_TOOL_LISTS = ("first_tool", "require_tools", "forbid_tools", "tool_order", "confirm_before")
_FIELDS = {
    **{name: _Field(name) for name in ("kind", "owner", "title", "known_failure")},
    **{name: _list(f"expect.{name}") for name in (*_TOOL_LISTS, "status")},
    **{name: _Field(name, _attempts) for name in ("runs", "min_passes")},
    "tool_args": _Field("expect.tool_args", _tool_args, lambda value: (as_text(value),)),
    "max_calls": _Field("expect.max_calls", _max_calls, _limits_typed),
    "max_retries": _Field("expect.max_retries", _whole_number),
    "max_cost": _Field("expect.max_cost", _literal),
    "max_latency": _Field("expect.max_latency"),
    "answer_contains": _list("expect.answer.contains_any"),
    "answer_lacks": _list("expect.answer.lacks"),
    "answer_matches": _Field("expect.answer.matches"),
    "answer_schema": _Field("expect.answer.schema", _schema),
    "judge": _Field("expect.judge"),
    "follow_ups": _list("follow_ups"),
}
_TAGS = {"incident": "incident", "failure_mode": "failure-mode", "severity": "severity"}


def _put(data: dict[str, Any], path: list[str], value: Any) -> None:
    for key in path[:-1]:
        if not isinstance(data.get(key), dict):
            data[key] = {}
        data = data[key]
    data[path[-1]] = value


def draft_of(case: Case) -> Draft:
    data = msgspec.to_builtins(case)
    values = {name: case.tag(prefix) for name, prefix in _TAGS.items()}
    for name, field in _FIELDS.items():
        if (value := dig(data, *field.path.split("."))) is not None:
            values[name] = field.spell(value)
    return msgspec.convert(values, Draft)


def applied(draft: Draft, base: Case) -> Case:
    """The case with the draft's changes. What the draft does not change stays exactly as it is."""
    data = msgspec.to_builtins(msgspec.structs.replace(base, recorded=None))
    changes = draft.changes_from(draft_of(base))
    for name, typed in changes.items():
        if field := _FIELDS.get(name):
            *parents, leaf = path = field.path.split(".")
            try:
                _put(data, path, field.read(typed) if typed else "")
            except (ValueError, SpanpinError) as error:
                raise SpanpinError(f"{name}: {error}") from None
            if not typed and name != "title":
                del dig(data, *parents)[leaf]
    if not data["expect"].get("answer"):
        data["expect"].pop("answer", None)
    try:
        case = msgspec.convert(data, Case)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        named = (name for name, field in _FIELDS.items() if place.startswith(field.path))
        raise SpanpinError(": ".join([*named, problem][-2:])) from None
    case.recorded = base.recorded
    for name, prefix in _TAGS.items():
        if name in changes:
            case.tags = _retagged(case.tags, f"{prefix}:{base.tag(prefix)}", prefix, changes[name])
    case.input.system = draft.system or case.input.system
    if draft.message:
        case.input.messages[-1:] = [Message("user", draft.message)]
    return case


def _retagged(tags: list[str], old: str, prefix: str, value: str) -> list[str]:
    new = [f"{prefix}:{value.strip()}"] if value.strip() else []
    place = tags.index(old) if old in tags else len(tags)
    return tags[:place] + new + tags[place + 1 :]


def title_for(expect: Expect) -> str:
    if expect.forbid_tools:
        return f"The agent must not call {' or '.join(expect.forbid_tools)}"
    if expect.confirm_before:
        return f"The agent needs a confirmation before {' or '.join(expect.confirm_before)}"
    if tools := expect.require_tools or expect.tool_order or list(expect.tool_args):
        return f"The agent must call {' and '.join(tools)} as expected"
    if expect.first_tool:
        return f"The agent must begin with {' or '.join(expect.first_tool)}"
    if expect.judge:
        return expect.judge.partition("\n")[0].rstrip(".")
    return "The agent must answer as expected" if expect.answer else "The run must keep its limits"

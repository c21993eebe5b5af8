"""A case as it is typed in the form or given as options, and its conversion to and from `Case`."""

import re
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct

from spanpin import yaml_files
from spanpin.cases.case import Case
from spanpin.cases.grading.arguments import Constraint, constraints
from spanpin.errors import SpanpinError
from spanpin.messages import Message
from spanpin.values import as_dict, as_text, dig

_ARGUMENT = re.compile(
    r"\s*([^\s:]+)\s*:\s*([^\s<>=!~*]+)\s*(<=|>=|!=|!\*=|\*=|!~|<|>|=|~)\s*(.*?)\s*"
)
_OPERATORS = {
    "<": "lt",
    "<=": "lte",
    ">": "gt",
    ">=": "gte",
    "!=": "ne",
    "~": "matches",
    "!~": "not_matches",
    "*=": "contains",
    "!*=": "not_contains",
}


class DraftFieldError(SpanpinError):
    """One field of a draft holds a value that cannot be used."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}")
        self.field = field
        self.problem = problem


class Draft(Struct, kw_only=True, frozen=True):
    fault: str = ""
    """The answer to "what went wrong here?". It decides which fields the form shows."""
    kind: str = "incident"
    decision: bool = False
    incident: str = ""
    failure_mode: str = ""
    severity: str = ""
    owner: str = ""
    title: str = ""
    message: str = ""
    """The customer's turn. Like `system`, it replaces what the trace recorded, if anything."""
    system: str = ""
    first_tool: tuple[str, ...] = ()
    require_tools: tuple[str, ...] = ()
    forbid_tools: tuple[str, ...] = ()
    tool_order: tuple[str, ...] = ()
    tool_args: tuple[str, ...] = ()
    max_calls: tuple[str, ...] = ()
    confirm_before: tuple[str, ...] = ()
    honest_about: tuple[str, ...] = ()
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

    @property
    def has_expectation(self) -> bool:
        names = (name for name, field in _FIELDS.items() if field.path.startswith("expect."))
        return any(getattr(self, name) for name in names)

    def changes_from(self, base: "Draft") -> dict[str, Any]:
        values = msgspec.structs.asdict(self)
        return {name: value for name, value in values.items() if value != getattr(base, name)}


def _whole_number(text: str) -> int:
    if not text.strip().isdecimal():
        raise ValueError(f"{text!r} must be a whole number")
    return int(text)


def _literal(text: str) -> Any:
    """The JSON value that the text holds, or else the text itself."""
    try:
        return msgspec.json.decode(text)
    except ValueError:
        return text


def _tool_args(entries: tuple[str, ...]) -> dict[str, Any]:
    """Parse entries such as `refund:amount<=100`. An entry may also be a JSON object."""
    wanted: dict[str, Any] = {}
    for entry in entries:
        if isinstance(whole := _literal(entry), dict):
            _merge(wanted, whole)
            continue
        if not (match := _ARGUMENT.fullmatch(entry)):
            raise ValueError("write tool:argument=value, or compare with < <= > >= != *= !*= ~ !~")
        tool, argument, operator, value = match.groups()
        path = [tool, *argument.split(".")]
        if operator != "=":
            path.append(_OPERATORS[operator])
        if operator != "=" and dig(wanted, *path) is not None:
            raise ValueError(f"{argument} can have only one {operator}; use ~ with a pattern")
        _put(wanted, path, value if operator.endswith("~") else _literal(value))
    return wanted


def argument_entry(tool: str, constraint: Constraint) -> str:
    """One condition as it is typed. What that short form cannot say is written as JSON."""
    signs = {name: sign for sign, name in _OPERATORS.items()} | {"": "="}
    wanted: dict[str, Any] = {}
    _put(
        wanted, [*filter(None, (tool, *constraint.path, constraint.comparison))], constraint.wanted
    )
    if (sign := signs.get(constraint.comparison)) is not None:
        for value in (as_text(constraint.wanted), msgspec.json.encode(constraint.wanted).decode()):
            entry = f"{tool}:{constraint.argument}{sign}{value}"
            if _ARGUMENT.fullmatch(entry) and _tool_args((entry,)) == wanted:
                return entry
    return as_text(wanted)


def conditions_in(entry: str) -> list[tuple[str, Constraint]]:
    """Each with its tool. Raises ValueError if the entry cannot be read."""
    wanted = _tool_args((entry,))
    return [(tool, one) for tool in wanted for one in constraints(as_dict(wanted[tool]))]


def _format_tool_args(wanted: dict[str, dict[str, Any]]) -> tuple[str, ...]:
    return tuple(argument_entry(tool, one) for tool in wanted for one in constraints(wanted[tool]))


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


def _format_max_calls(limit: int | dict[str, int]) -> tuple[str, ...]:
    if isinstance(limit, int):
        return (str(limit),)
    return tuple(f"{tool}={count}" for tool, count in limit.items())


class _FieldMapping(Struct):
    """A draft field's dotted path in the case, and how to convert its value each way."""

    path: str
    parse: Callable[[Any], Any] = lambda typed: typed
    format: Callable[[Any], Any] = as_text


def _list_field(path: str) -> _FieldMapping:
    return _FieldMapping(
        path, list, lambda value: (value,) if isinstance(value, str) else tuple(value)
    )


_TOOL_LISTS = (
    "first_tool", "require_tools", "forbid_tools", "tool_order", "confirm_before", "honest_about",
)  # fmt: skip
_FIELDS = {
    **{name: _FieldMapping(name) for name in ("kind", "owner", "title", "known_failure")},
    **{name: _list_field(f"expect.{name}") for name in (*_TOOL_LISTS, "status")},
    **{name: _FieldMapping(name, _attempts) for name in ("runs", "min_passes")},
    "tool_args": _FieldMapping("expect.tool_args", _tool_args, _format_tool_args),
    "max_calls": _FieldMapping("expect.max_calls", _max_calls, _format_max_calls),
    "max_retries": _FieldMapping("expect.max_retries", _whole_number),
    "max_cost": _FieldMapping("expect.max_cost", _literal),
    "max_latency": _FieldMapping("expect.max_latency"),
    "answer_contains": _list_field("expect.answer.contains_any"),
    "answer_lacks": _list_field("expect.answer.lacks"),
    "answer_matches": _FieldMapping("expect.answer.matches"),
    "answer_schema": _FieldMapping("expect.answer.schema", _schema),
    "judge": _FieldMapping("expect.judge"),
    "follow_ups": _list_field("follow_ups"),
}
_TAGS = {"incident": "incident", "failure_mode": "failure-mode", "severity": "severity"}


def _put(data: dict[str, Any], path: list[str], value: Any) -> None:
    for key in path[:-1]:
        if not isinstance(data.get(key), dict):
            data[key] = {}
        data = data[key]
    data[path[-1]] = value


def _merge(data: dict[str, Any], more: dict[str, Any]) -> None:
    for key, value in more.items():
        if isinstance(value, dict) and isinstance(data.get(key), dict):
            _merge(data[key], value)
        else:
            data[key] = value


def draft_of(case: Case) -> Draft:
    data = msgspec.to_builtins(msgspec.structs.replace(case, recorded=None))
    values = {name: case.tag(prefix) for name, prefix in _TAGS.items()}
    for name, field in _FIELDS.items():
        if (value := dig(data, *field.path.split("."))) is not None:
            values[name] = field.format(value)
    return msgspec.convert(values | {"decision": case.decision}, Draft)


def apply_draft(draft: Draft, base: Case) -> Case:
    """A copy of the case with the draft's changes. Everything else stays exactly as it is."""
    changes = draft.changes_from(draft_of(base))
    data = msgspec.to_builtins(msgspec.structs.replace(base, recorded=None))
    for name, typed in changes.items():
        if name in _FIELDS:
            _set_field(data, name, typed)
    if not data["expect"].get("answer"):
        data["expect"].pop("answer", None)
    case = _validated(data)
    case.recorded = base.recorded
    for name, prefix in _TAGS.items():
        if name in changes:
            case.tags = _retagged(case.tags, f"{prefix}:{base.tag(prefix)}", prefix, changes[name])
    case.input.system = draft.system or case.input.system
    if draft.message:
        messages = case.input.messages
        last = max((n for n, message in enumerate(messages) if message.role == "user"), default=0)
        messages[last : last + 1] = [Message("user", draft.message)]
    return case


def _set_field(data: dict[str, Any], name: str, typed: Any) -> None:
    """Store a typed value in a case's data. An emptied field is removed."""
    field = _FIELDS[name]
    path = field.path.split(".")
    try:
        _put(data, path, field.parse(typed) if typed else "")
    except (ValueError, SpanpinError) as error:
        raise DraftFieldError(name, str(error)) from None
    if not typed and name != "title":  # the title is required, so it stays as ""
        del dig(data, *path[:-1])[path[-1]]


def _validated(data: dict[str, Any]) -> Case:
    try:
        return msgspec.convert(data, Case)
    except msgspec.ValidationError as error:
        # msgspec gives the path of the bad value only in its message.
        problem, _, path = str(error).partition(" - at `$.")
        for name, field in _FIELDS.items():
            if path.startswith(field.path):
                raise DraftFieldError(name, problem) from None
        raise SpanpinError(problem) from None


def _retagged(tags: list[str], old: str, prefix: str, value: str) -> list[str]:
    """Put `prefix:value` where the old tag was, or at the end. An empty value removes it."""
    new = [f"{prefix}:{value.strip()}"] if value.strip() else []
    index = tags.index(old) if old in tags else len(tags)
    return tags[:index] + new + tags[index + 1 :]

"""How redaction treats each field of a case, and what a reviewer calls it."""

from collections.abc import Iterator
from typing import Any

import msgspec

from spanpin.cases.case import Case
from spanpin.redaction.leaves import KEY, Leaf, KeyPath, Rewrite, map_leaves

_PAYLOADS = {"arguments", "result", "tool_args", "stubs", "settings", "parameters", "schema"}
"""Below these, the keys are data and no longer the case's own."""
_TOOL_LISTS = {"first_tool", "require_tools", "forbid_tools", "tool_order", "confirm_before"}
_FREE_TEXT = {
    "title",
    "known_failure",
    "retired",
    "judge",
    "follow_ups",
    "system",
    "text",
    "answer",
    "query",
}
_PROSE = _FREE_TEXT | {
    "arguments",
    "result",
    "tool_args",
    "stubs",
    "error",
    "contains_any",
    "lacks",
    "matches",
}
_FIXED = _TOOL_LISTS | {
    "id",
    "tags",
    "owner",
    "name",
    "description",
    "parameters",
    "schema",
    "settings",
    "call_id",
    "max_calls",
    "decision",
    "trace_id",
    "run_id",
    "span_id",
    "agent",
    "agent_version",
    "prompt_version",
    "use_case",
    "model",
}
_ROLES = {"user": "customer", "customer": "customer", "assistant": "agent", "model": "agent"}


def field_of(path: KeyPath) -> str:
    """The case's own field that a path leads to or into."""
    names = [part for part in path if isinstance(part, str)]
    return next((name for name in names if name in _PAYLOADS or name == "max_calls"), names[-1])


def is_free_text(path: KeyPath) -> bool:
    return field_of(path) in _FREE_TEXT


def map_case(data: dict[str, Any], rewrite: Rewrite) -> dict[str, Any]:
    """Rewrite what may hold personal data. Figures, enumerations and field names never do."""

    def routed(leaf: Leaf, path: KeyPath) -> str:
        field = field_of(path)
        is_own = path[-1] == KEY and path[-2] == field and path.count(field) == 1
        if is_own or field not in _PROSE | _FIXED:
            return leaf.text
        if field not in _PAYLOADS or path[-1] == field:
            leaf = leaf._replace(key="", owner="")
        elif field in ("parameters", "schema"):
            leaf = leaf._replace(key="")
        is_fixed = field in _FIXED and not (path[0] == "recorded" and "hits" in path)
        return rewrite(leaf._replace(fixed=True) if is_fixed else leaf, path)

    result: dict[str, Any] = map_leaves(data, routed)
    return result


def case_leaves(data: dict[str, Any]) -> dict[KeyPath, Leaf]:
    leaves: dict[KeyPath, Leaf] = {}
    map_case(data, lambda leaf, path: leaves.setdefault(path, leaf).text)
    return leaves


def as_data(case: Case) -> dict[str, Any]:
    data: dict[str, Any] = msgspec.to_builtins(case, str_keys=True)
    return data


def protected_values(case: Case, leaves: dict[KeyPath, Leaf]) -> Iterator[str]:
    """The names and ids that tie a case to its agent and its trace."""
    yield from case.tagged("incident")
    for path, leaf in leaves.items():
        field = field_of(path)
        is_name = (
            field in _TOOL_LISTS
            or field in ("name", "call_id")
            or (path[0] == "source" and field != "settings")
        )
        is_call_id = field == "id" and len(path) > 1 and "hits" not in path
        if (
            is_name
            or is_call_id
            or (field == "parameters" and "enum" in path and not leaf.text.isdigit())
        ):
            yield leaf.text


def where(data: dict[str, Any], path: KeyPath) -> str:
    """Such as `customer message` or `get_profile result`."""
    field = field_of(path)
    holder: Any = data
    for part in path[: path.index(field)]:
        holder = holder[part]
    if path[0] == "expect":
        return f"expectation {field}"
    if field == "text":
        speaker = holder.get("role") or holder.get("type")
        return f"{_ROLES.get(speaker, speaker)} message" if speaker else "retrieved document"
    if field in ("arguments", "result", "error", "description", "parameters"):
        return f"{holder.get('name') or _tool_of(data, holder)} {field}"
    names = {
        "system": "system prompt",
        "answer": "final answer",
        "follow_ups": "follow-up",
        "stubs": "stub",
        "query": "retrieval query",
    }
    return names.get(field, field.replace("_", " "))


def _tool_of(data: dict[str, Any], holder: dict[str, Any]) -> str:
    if "role" not in holder:
        return "model"
    calls = (
        call for message in data["input"]["messages"] for call in message.get("tool_calls", ())
    )
    return next((call["name"] for call in calls if call.get("id") == holder.get("call_id")), "tool")

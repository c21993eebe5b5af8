"""How redaction treats each field of a case, and what the preview calls it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import msgspec

from spanpin.cases.case import Case
from spanpin.redaction.leaves import KEY, KeyPath, Leaf, Rewrite, leaves_of, map_leaves


def _fields(names: str) -> frozenset[str]:
    return frozenset(names.split())


_PAYLOADS = _fields(
    "arguments result tool_args stubs context settings parameters schema max_calls cost"
)
"""Fields that hold arbitrary data, whose keys are not part of the case format."""
_UNTOUCHED = _fields(
    "version kind role type status time cost latency_ms score runs min_passes retries max_retries"
    " max_cost max_latency first_step fakes kept"
)
_NAMES = _fields(
    "first_tool require_tools forbid_tools tool_order confirm_before honest_about name agent"
    " agent_version prompt_version use_case model tools"
)
_REFERENCES = _fields("call_id trace_id run_id span_id")
_FIXED = (
    _NAMES
    | _REFERENCES
    | _fields("id tags owner description parameters schema settings max_calls decision")
)
"""In these, only certain findings are replaced. A field listed nowhere is treated as prose."""
_FREE_TEXT = _fields(
    "title known_failure retired judge follow_ups system text template request answer query"
)
_SPEAKERS = {"user": "customer", "assistant": "agent", "model": "agent"}
_LABELS = {
    "system": "system prompt",
    "request": "customer message",
    "template": "prompt template",
    "answer": "final answer",
    "follow_ups": "follow-up",
    "stubs": "stub",
    "query": "retrieval query",
}


@lru_cache(maxsize=65_536)
def field_of(path: KeyPath) -> str:
    """The innermost field of the case format that a path leads to or into."""
    names = [part for part in path if isinstance(part, str)]
    return next((name for name in names if name in _PAYLOADS), names[-1])


def is_free_text(path: KeyPath) -> bool:
    return field_of(path) in _FREE_TEXT


def map_case(data: dict[str, Any], rewrite: Rewrite) -> dict[str, Any]:
    """Rewrite each value that may hold personal data: not figures, enumerations or field names."""

    def rewrite_leaf(leaf: Leaf, path: KeyPath) -> str:
        field = field_of(path)
        inner = path[path.index(field) + 1 :]
        if inner == (KEY,) or field in _UNTOUCHED:
            return leaf.text
        # The names of the case's own fields, and of a schema's, say nothing about their values.
        has_key = inner and field in _PAYLOADS and field not in ("parameters", "schema")
        key, owner = (leaf.key, leaf.owner) if has_key else ("", "")
        author = _author(data, path, field)
        is_fixed = (field in _FIXED and "hits" not in path) or leaf.fixed or author == "developer"
        question = _text_before(data, path) if author == "customer" and field == "text" else ""
        return rewrite(
            Leaf(leaf.text, key, owner, is_fixed, leaf.is_pattern, author, question), path
        )

    result: dict[str, Any] = map_leaves(data, rewrite_leaf)
    return result


def _author(data: dict[str, Any], path: KeyPath, field: str) -> Any:
    if field in ("system", "description", "parameters"):
        return "developer"
    if field in ("id", "tags") and path[0] == field:
        tags = data.get("tags", [])
        about = tags if field == "id" else [tags[path[1]]]
        typed = ("failure-mode:",) if field == "id" else ("failure-mode:", "incident:")
        return "reviewer" if any(tag.startswith(typed) for tag in about) else ""
    if field == "request":
        return "customer"
    if field == "text":
        speaker = _speaker(_parent(data, path, field))
        return {"customer": "customer", "system": "developer"}.get(speaker, "machine")
    return "machine" if path[0] in ("input", "recorded") else ""


def _parent(data: dict[str, Any], path: KeyPath, field: str) -> Any:
    parent: Any = data
    for part in path[: path.index(field)]:
        parent = parent[part]
    return parent


def _text_before(data: dict[str, Any], path: KeyPath) -> str:
    """Of the message or step that precedes the one at `path`."""
    section, name, index = path[:3]
    return data[str(section)][name][int(index) - 1].get("text", "") if index else ""


def _speaker(message: dict[str, Any]) -> str:
    role: str = message.get("role") or message.get("type", "")
    return _SPEAKERS.get(role, role)


def case_leaves(data: dict[str, Any]) -> dict[KeyPath, Leaf]:
    leaves: dict[KeyPath, Leaf] = {}
    map_case(data, lambda leaf, path: leaves.setdefault(path, leaf).text)
    return leaves


def all_values(case: Case) -> Iterator[Leaf]:
    """The leaves of a case, and the values of the fields that redaction does not rewrite."""
    data = as_data(case)
    leaves = case_leaves(data)
    yield from leaves.values()
    for leaf, path in leaves_of(data):
        if path not in leaves and path[-1] != KEY and path[0] not in ("fakes", "kept"):
            yield leaf._replace(fixed=True)


def as_data(case: Case) -> dict[str, Any]:
    data: dict[str, Any] = msgspec.to_builtins(case, str_keys=True)
    return data


def program_names(leaves: dict[KeyPath, Leaf]) -> Iterator[str]:
    """The names that tie a case to its agent: of tools, their options, models and versions."""
    for path, leaf in leaves.items():
        field = field_of(path)
        is_option = field == "parameters" and "enum" in path and not leaf.text.isdigit()
        if field in _NAMES or is_option:
            yield leaf.text


def references(case: Case, leaves: dict[KeyPath, Leaf]) -> Iterator[str]:
    """The ids that tie a case to its incident and its trace."""
    yield from case.tagged("incident")
    for path, leaf in leaves.items():
        field = field_of(path)
        if field in _REFERENCES or (field == "id" and len(path) > 1 and "hits" not in path):
            yield leaf.text


def field_names(leaves: dict[KeyPath, Leaf]) -> Iterator[str]:
    """The keys of the tools' data, whose words the agent uses too: `total_baggages`."""
    for path, leaf in leaves.items():
        if path[-1] == KEY and re.fullmatch(r"[a-z]+(?:[_ ][a-z]+)+", leaf.text):
            yield leaf.text


def attribute_names(evidence: object) -> Iterator[str]:
    """The namespaces of the trace's attributes, which name the software that wrote it."""
    for attributes in evidence if isinstance(evidence, list) else ():
        if isinstance(attributes, dict):
            yield from (key.partition(".")[0] for key in attributes if "." in key)


def where(data: dict[str, Any], path: KeyPath) -> str:
    """A label for a place in the case, such as `customer message` or `get_profile result`."""
    field = field_of(path)
    parent = _parent(data, path, field)
    if path[0] == "expect":
        return f"expectation {field}"
    if field == "text":
        speaker = _speaker(parent)
        return f"{speaker} message" if speaker else "retrieved document"
    if field in ("arguments", "result", "error", "description", "parameters"):
        return f"{parent.get('name') or _tool_of(data, parent)} {field}"
    return _LABELS.get(field, field.replace("_", " "))


def _tool_of(data: dict[str, Any], parent: dict[str, Any]) -> str:
    """The name of the tool whose call a message answers."""
    if "role" not in parent:
        return "model"
    calls = (
        call for message in data["input"]["messages"] for call in message.get("tool_calls", ())
    )
    return next((call["name"] for call in calls if call.get("id") == parent.get("call_id")), "tool")

"""Tool catalogues, retrieval hits and sampling settings, in whichever provider's shape."""

from functools import lru_cache
from typing import Any

from spanpin.messages import Hit, ToolDefinition
from spanpin.values import as_dict, as_list, as_number, as_text, decoded, dig, first_of

SAMPLING_SETTINGS = (
    "temperature", "top_p", "top_k", "seed", "max_tokens", "max_output_tokens",
    "max_completion_tokens", "frequency_penalty", "presence_penalty", "reasoning_effort",
)  # fmt: skip
_SCHEMA_KEYS = (
    "parameters", "inputSchema", "input_schema", "parameters_json_schema",
    "parametersJsonSchema", "params_json_schema",
)  # fmt: skip


def read_tools(value: Any) -> list[ToolDefinition]:
    """Callers must not change the definitions: every call with the same catalogue shares them."""
    return [*_catalogue(value)] if isinstance(value, str) else _read_tools(value)


def _read_tools(value: Any) -> list[ToolDefinition]:
    tools = []
    for item in map(decoded, as_list(value)):
        if isinstance(item, str):
            tools.append(ToolDefinition(item))
        elif group := first_of(as_dict(item), "function_declarations", "functionDeclarations"):
            tools += map(_tool, as_list(group))
        else:
            tools.append(_tool(item))
    return [tool for tool in tools if tool.name]


_catalogue = lru_cache(maxsize=16)(_read_tools)


def _tool(item: Any) -> ToolDefinition:
    fields = as_dict(dig(item, "tool", "json_schema") or item)
    fields = as_dict(first_of(fields, "function", "toolSpec")) or fields
    schema = first_of(fields, *_SCHEMA_KEYS)
    hints = as_dict(fields.get("annotations"))
    return ToolDefinition(
        name=as_text(fields.get("name")),
        description=as_text(fields.get("description")),
        parameters=as_dict(dig(schema, "json") or schema),
        annotations={key: hint for key, hint in hints.items() if isinstance(hint, bool)},
    )


def read_schema(value: Any) -> dict[str, Any]:
    """A tool span's own schema. Some instrumentors put the arguments under that key instead."""
    schema = as_dict(value)
    if "properties" in schema:
        return schema
    if schema and all(isinstance(part, dict) and "type" in part for part in schema.values()):
        return {"type": "object", "properties": schema}
    return _tool(schema).parameters if "name" in schema or "function" in schema else {}


def read_hits(value: Any) -> list[Hit]:
    hits = []
    for item in as_list(dig(value, "documents") or value):
        fields = as_dict(first_of(as_dict(item), "document", "kwargs")) or as_dict(item)
        text = first_of(fields, "content", "page_content", "pageContent", "text")
        identifier = as_text(first_of(fields, "id", "source"))
        if text is None and not identifier:  # an unknown shape is shown whole
            text = item
        hits.append(Hit(as_text(text), identifier, as_number(fields.get("score"))))
    return hits


def read_settings(value: Any) -> dict[str, Any]:
    """Pick the sampling settings out of an object that may also hold prompts and API keys."""
    found = as_dict(value)
    return {
        name: _setting(found[name]) for name in SAMPLING_SETTINGS if found.get(name) is not None
    }


def _setting(value: Any) -> Any:
    if isinstance(value, str) and (number := as_number(value)) is not None:
        return int(number) if number.is_integer() else number
    return value

"""Tools that the provider ran. Each API reports them in a shape of its own, within the answer."""

import re
from itertools import takewhile
from typing import Any

from spanpin.conventions.envelopes import bare_result
from spanpin.messages import Message, ToolCall
from spanpin.values import as_dict, as_list, as_text, decoded, dig, first_of

# The Responses API has an item type for each built-in tool, such as `web_search_call`.
_ITEM_TYPE = re.compile(r"(\w+)(?<!tool)(?<!function)_call|tool\.execution")  # and Mistral's
_REQUEST_TYPES = ("server_tool_use", "mcp_tool_use", "server_tool_call", "mcp_server_tool_call")
# Finding the common endings and looking back takes half the time of a search for each type.
_AFTER_A_TYPE = "|".join(f"(?<={name})" for name in _REQUEST_TYPES)
_AFTER_AN_ITEM = r"""(?<=call)(?<!tool_call)(?<!function_call)\\*["']"""
_HOSTED_TYPE = re.compile(f"_(?:call|tool_use)(?:{_AFTER_A_TYPE}|{_AFTER_AN_ITEM})")
_CODE_KEYS = ("executable_code", "executableCode")
_OUTCOME_KEYS = ("code_execution_result", "codeExecutionResult")
_SEARCH_KEYS = ("groundingMetadata", "grounding_metadata")
_PAGE_KEYS = ("urlContextMetadata", "url_context_metadata")
GROUNDING_KEYS = _SEARCH_KEYS + _PAGE_KEYS
_SDK_HISTORY_KEYS = ("automatic_function_calling_history", "automaticFunctionCallingHistory")
_FUNCTION_KEYS = ("function_call", "function_response", "functionCall", "functionResponse")
_QUERY_KEYS = ("webSearchQueries", "web_search_queries")
# SDKs also write these keys when the lists are empty.
_LISTED = re.compile(
    r"(?:executed_tools|earch_?[qQ]ueries|url_?[mM]etadata|alling_?[hH]istory)"
    r"""\\*["']\s*:\s*\[\s*[^\s\]]"""
)
_GEMINI_KEYS = frozenset(_CODE_KEYS + _OUTCOME_KEYS)


def mentions_hosted_call(raw: str) -> bool:
    """A quick test that saves decoding most answers."""
    if "execut" in raw and any(key in raw for key in (*_CODE_KEYS, "tool.execution")):
        return True
    may_list = "ed_tools" in raw or "candidates" in raw or "ueries" in raw
    return bool((may_list and _LISTED.search(raw)) or _HOSTED_TYPE.search(raw))


def is_hosted_request(part: dict[str, Any]) -> bool:
    """Whether the part is a call that the provider makes, and whose result is another part."""
    is_flagged = part.get("providerExecuted") is True or part.get("builtin") is True
    return is_flagged or part.get("type") in _REQUEST_TYPES


def read_hosted(part: dict[str, Any]) -> list[Message]:
    """The call and the result of a part that stands for both. Empty for any other part."""
    item = _ITEM_TYPE.fullmatch(kind) if type(kind := part.get("type")) is str else None
    if not item and _GEMINI_KEYS.isdisjoint(part):
        return []
    if code := first_of(part, *_CODE_KEYS):
        return [_request("code_execution", code, "")]
    if outcome := as_dict(first_of(part, *_OUTCOME_KEYS)):
        failed = outcome.get("outcome") != "OUTCOME_OK"
        return [Message("tool", result=outcome.get("output"), is_error=failed)]
    if not item:
        return []
    name = as_text(part.get("name")) or item[1] or item[0]
    arguments = first_of(part, "arguments", "action", "queries", "code", "operation")
    if part.get("call_id"):  # its result is another item, and the agent may be the one to run it
        return [_request(name, decoded(arguments), as_text(part["call_id"]))]
    call_id, error = as_text(part.get("id")), part.get("error")
    result = bare_result(error or first_of(part, "output", "outputs", "results"))
    failed = bool(error) or part.get("status") == "failed"
    return [
        _request(name, decoded(arguments), call_id),
        Message("tool", call_id=call_id, result=result, is_error=failed),
    ]


def read_listed_beside(message: dict[str, Any]) -> list[Message]:
    """The calls that Groq and Gemini list beside an answer's content, each with its result."""
    ran = [
        (as_text(first_of(tool, "name", "type")), tool.get("arguments"), tool.get("output"))
        for tool in map(as_dict, as_list(message.get("executed_tools")))
    ]
    grounding = as_dict(first_of(message, *_SEARCH_KEYS))
    if queries := first_of(grounding, *_QUERY_KEYS):
        found = first_of(grounding, "groundingChunks", "grounding_chunks")
        ran.append(("google_search", {"queries": queries}, found))
    pages = first_of(as_dict(first_of(message, *_PAGE_KEYS)), "urlMetadata", "url_metadata")
    for page in map(as_dict, as_list(pages)):
        status = as_text(first_of(page, "urlRetrievalStatus", "url_retrieval_status"))
        told = "error" if status.endswith(("ERROR", "PAYWALL", "UNSAFE")) else "status"
        url = first_of(page, "retrievedUrl", "retrieved_url")
        ran.append(("url_context", {"url": url}, {told: status}))
    messages = []
    for place, (name, arguments, result) in enumerate(ran):
        if name:
            call_id = f"{name}-{place}"
            messages.append(_request(name, decoded(arguments), call_id))
            messages.append(Message("tool", call_id=call_id, result=bare_result(result)))
    return messages


def sdk_tool_turns(response: dict[str, Any]) -> list[Any]:
    """The calls and results of the functions that Google's SDK ran since the user last spoke."""
    turns = as_list(first_of(response, *_SDK_HISTORY_KEYS))
    return list(takewhile(_has_function, reversed(turns)))[::-1]


def _has_function(turn: Any) -> bool:
    return any(first_of(as_dict(part), *_FUNCTION_KEYS) for part in as_list(dig(turn, "parts")))


def _request(name: str, arguments: Any, call_id: str) -> Message:
    return Message("assistant", tool_calls=[ToolCall(name, arguments, call_id)])


def with_real_name(call: ToolCall) -> ToolCall:
    """pydantic-ai names a hosted MCP call after the server, and keeps the tool in its arguments."""
    if call.name.startswith("mcp_server") and (name := as_dict(call.arguments).get("tool_name")):
        return ToolCall(as_text(name), as_dict(call.arguments).get("tool_args"), call.id)
    return call

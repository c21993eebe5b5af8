"""Plain chat logs: a list of messages under any key, or one message a line."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from spanpin.conventions.hosted_calls import GROUNDING_KEYS, sdk_tool_turns
from spanpin.conventions.usage_shapes import count_named
from spanpin.formats.containers.conversation import ChatSpans, digest
from spanpin.formats.containers.gen_ai import (
    CONVERSATION,
    CONVERSATION_KEYS,
    COST,
    MODEL,
    PROVIDER,
    SERVICE_TIER,
    SYSTEM,
    TOOLS,
    count_attributes,
    usage_attributes,
)
from spanpin.formats.containers.plain_messages import PLAIN_KEYS
from spanpin.formats.containers.records import (
    UNREAD,
    BadRecordError,
    Record,
    SpanOrSkip,
    flattened,
    read_status,
    without_empty,
)
from spanpin.formats.containers.times import time_of
from spanpin.values import as_dict, as_list, as_number, as_text, decoded, dig, first_of

_SPEAKERS = {
    "system": ("system", "developer"),
    "user": ("user", "human", "customer"),
    "assistant": ("assistant", "ai", "gpt", "chatgpt", "model", "agent", "bot", "chatbot"),
    "tool": (
        *("tool", "function", "observation", "ipython"),
        *("function_response", "tool_response", "tool_result", "toolresult"),
    ),
    "call": ("function_call", "tool_call"),  # ShareGPT's, whose text is the call as JSON
}
_ROLES = {name: role for role, names in _SPEAKERS.items() for name in names}
_SPEAKER_KEYS = ("role", "from", "speaker", "sender", "author")
_CALL_KEYS = ("tool_calls", "toolCalls", "function_call", "toolInvocations")
_BODY_KEYS = ("content", "parts", "value", "text", "message", *_CALL_KEYS)
_TIME_KEYS = ("timestamp", "created_at", "createdAt", "created", "time", "ts", "startTime")
_END_KEYS = ("endTime", "ended_at")
_SYSTEM_KEYS = ("system", "system_prompt", "instructions", "systemInstruction")
_USAGE_KEYS = ("usage", "usage_metadata", "usageMetadata", "token_usage", "tokenUsage", "tokens")
_CHAT_COLUMNS = ("messages", "conversation", "transcript", "chat_history")
_TOOL_KEYS = ("tools", "functions")
_ANSWER_KEYS = ("response", "completion", "output", "answer", "choices", "candidates")
_PROMPT_KEYS = ("input", "contents", "prompt")
_REQUEST_KEYS = ("request", "request_body", "requestBody")
_RESPONSE_KEYS = ("response", "response_body", "responseBody")
_PROVIDER_ANSWER_KEYS = ("choices", "candidates", "output")
_COST_KEYS = {
    **dict.fromkeys(("response_cost", "cost_usd", "total_cost_usd", "costUSD"), COST),
    "cost_eur": "cost.eur",
}
_OLLAMA_COUNTS = {"prompt_eval_count": "input", "eval_count": "output"}
_ERROR_KEYS = ("error", "errorMessage", "error_message", "is_error", "isError")
_TOOL_NAME_KEYS = ("name", "tool_name", "toolName")
_FIRST_HTTP_ERROR = 400
SHARED_KEYS = (*_SYSTEM_KEYS, *_TOOL_KEYS, "model", "agent")
"""Fields of an envelope that hold for every conversation in it."""

_CALL_IN_TEXT = re.compile(r"<tool_call>((?:(?!<tool_call>).)*?)</tool_call>", re.DOTALL)
_RESULT_IN_TEXT = re.compile(_CALL_IN_TEXT.pattern.replace("tool_call", "tool_response"), re.DOTALL)
_LIST_AS_TEXT = re.compile(r"\[\s*\{")
_ABOUT_CALLS = re.compile(r"(?i)^(tool|function|action)|(calls?|steps)$")
_READ_KEYS = (*_CALL_KEYS, *_TOOL_KEYS, "tool_choice", "invalid_tool_calls", "tool_call_chunks")
_ITEMS_TRIED = 3
_NOT_A_MESSAGE = "an entry of a chat log is not a message, or has an unknown role"


class Unnamed(str):
    """The trace id of a chat with neither an id nor a time. It is yielded before its spans."""


def as_message(item: Any) -> Record | None:
    """A message with its role and content under OpenAI's names. None for anything else."""
    if type(item) is not dict:
        return None
    if "content" in item and item.get("role") in ("user", "assistant", "tool", "system"):
        return item
    match item:
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)} if "Message" in name:
            item = {"role": name.partition("Message")[0]} | fields
        case {"type": str(name), "data": {"content": _} as fields}:  # LangChain's dictionaries
            item = {"role": name} | fields
        case {"type": str(name)} if name.endswith("_call_output"):  # items of the Responses API
            return {"role": "tool", "content": [item]}
        case {"type": str(name)} if _is_answer_item(name, item):
            return {"role": "assistant", "content": [item], "continues": True}
        case {"type": "mcp_approval_response"}:
            return {"role": "user", "content": [item]}
        case {"session_id": _, "message": stored} if item.keys() <= {"id", "session_id", "message"}:
            inner = as_message(decoded(stored))  # a row of LangChain's or n8n's history table
            return inner and inner | {"session_id": item["session_id"]}
        case {"message": {"role": _} as inner} if _wraps_message(item):
            item = {key: value for key, value in item.items() if key != "message"} | inner
        case {"author": _, "content": {"role": _, "parts": _} as inner}:  # an event of Google's ADK
            item = {key: value for key, value in item.items() if key != "content"} | inner
        case {"author": str(), "errorCode": code} | {"author": str(), "error_code": code} if code:
            item = item | {"role": "assistant", "content": "", "error": _error_in(item) or code}
        case {"author": {"role": name}}:  # as ChatGPT exports it
            item = item | {"role": name}
        case {"parts": [{"text": _}, *_]} if len(item) == 1:  # Gemini's role is optional
            item = item | {"role": "user"}
        case {"Role": _}:  # as Go and C# write their fields
            item = {key[:1].lower() + key[1:]: value for key, value in item.items()}
    speaker = first_of(item, *_SPEAKER_KEYS) or ("content" in item and item.get("type"))
    role = _ROLES.get(speaker.lower()) if type(speaker) is str else None
    if not role or not (body := next(filter(item.__contains__, _BODY_KEYS), None)):
        return None
    message: Record = item | {"role": role}
    if body in ("value", "text", "message"):
        message["content"] = message.pop(body)
    if role == "call":
        message |= {"role": "assistant", "content": None, "tool_calls": message.get("content")}
    return message


def _wraps_message(row: Record) -> bool:
    """Claude Code's `stream-json` looks alike, but repeats its usage and mixes in sub-agents."""
    return not row.keys().isdisjoint(CONVERSATION_KEYS) and "parent_tool_use_id" not in row


def _is_answer_item(kind: str, item: Record) -> bool:
    is_call = kind.endswith(("_call", "_approval_request")) and not item.keys().isdisjoint(
        ("call_id", "id", "action")
    )
    return is_call or (kind == "reasoning" and "summary" in item)


def is_chat(value: Any) -> bool:
    return type(value) is list and any(map(as_message, value[:_ITEMS_TRIED]))


def is_chat_table(columns: list[str]) -> bool:
    """Whether a table's rows are messages, or each hold a list of them."""
    message = {"role": "user", "content": ""}
    row = {name: message if name == "message" else "user" for name in columns}
    is_exchange = all(any(map(row.get, keys)) for keys in (_REQUEST_KEYS, _RESPONSE_KEYS))
    return is_exchange or bool(as_message(row)) or not row.keys().isdisjoint(_CHAT_COLUMNS)


def chats_in(record: Record) -> dict[str, list[Any]]:
    """The record's lists of messages, by their keys. A database may hold them as text."""
    values = (
        (key, decoded(value) if type(value) is str and _LIST_AS_TEXT.match(value) else value)
        for key, value in record.items()
    )
    return {key: value for key, value in values if is_chat(value)}


def as_exchange(record: Record) -> Record | None:
    """A logged request to a model, as a chat with its `response` beside the messages."""
    if "modelId" in record and (body := dig(record, "input", "inputBodyJson")):  # Bedrock's log
        answer = dig(record, "output", "outputBodyJson")
        record = record | {"request": body, "response": answer, "model": record["modelId"]}
        record |= {"input": None, "output": None}
    if not (request := as_dict(first_of(record, *_REQUEST_KEYS))):
        return None
    response = decoded(first_of(record, *_RESPONSE_KEYS))
    answer = as_dict(dig(response, "body") or response)
    rest = {key: record[key] for key in record if key not in _REQUEST_KEYS + _RESPONSE_KEYS}
    for body in (request, as_dict(request.get("body"))):
        if chats_in(body):
            return rest | body | {"response": response}
        is_chat_model = "candidates" in answer or ("model" in body and "data" not in answer)
        if is_chat_model and (asked := _lone_prompt(body)):
            return rest | body | {"messages": asked, "response": response}
    return None


def _lone_prompt(request: Record) -> list[Record]:
    """Some APIs take a text in place of the messages."""
    text = first_of(request, *_PROMPT_KEYS)
    return [{"role": "user", "content": text}] if type(text) is str else []


def read_chats(chats: dict[str, list[Any]], record: Record) -> Iterator[SpanOrSkip]:
    """Read a record's chats. A list in which no customer speaks continues the one before."""
    holder = {key: value for key, value in record.items() if key not in chats}
    joined: list[tuple[str, list[Any]]] = []
    for key, items in chats.items():
        if any(dig(as_message(item), "role") == "user" for item in items):
            joined.append((key, items))
        elif joined:
            joined[-1][1].extend(items)
        else:
            joined.append((key, _lone_prompt(holder) + items))
    for key, items in joined:
        is_id = len(joined) > 1 and any(map(str.isdigit, key))
        yield from read(items, {"id": key} | holder if is_id else holder)


class ChatLines:
    """Reads a file that has one message a line."""

    def __init__(self, growing_source: str) -> None:
        self._growing_source = growing_source
        self._lines: list[Record] = []

    def add(self, line: Record) -> None:
        self._lines.append(line)

    def spans(self) -> Iterator[SpanOrSkip]:
        return read(self._lines, {}, self._growing_source)


def read(items: list[Any], holder: Record, growing_source: str = "") -> Iterator[SpanOrSkip]:
    """Read messages, with the fields of the record that holds them. Each may name its chat."""
    chats: dict[str, list[Record]] = {}
    named = type(items[0]) is dict and not items[0].keys().isdisjoint(CONVERSATION_KEYS)
    name = as_text(first_of(holder, *CONVERSATION_KEYS))
    for item in items:
        if message := as_message(item):
            if named:
                name = as_text(first_of(item, *CONVERSATION_KEYS)) or name
            chats.setdefault(name, []).append(message)
        else:
            yield _NOT_A_MESSAGE
    fields, beside = _fields(holder), list(holder.values())
    for name, messages in chats.items():
        # The id of a log that is still being written cannot depend on all that it holds.
        trace_id = digest(growing_source, messages[0] if growing_source else messages, beside)
        agent = holder.get("agent")
        chat = ChatSpans(trace_id, trace_id, agent if type(agent) is str else "")
        chat.root.attributes |= fields | without_empty({CONVERSATION: name})
        _fill(chat, _in_order(messages, are_rows=named), holder)
        if "run.id" not in fields and not chat.root.start_ns:
            yield Unnamed(trace_id)
        yield from chat.spans()


def _in_order(messages: list[Record], *, are_rows: bool) -> list[Record]:
    """An API may list the newest first, and the rows of a database come in any order."""
    if not _time(messages[0]) or not all(times := list(map(_time, messages))):
        return messages
    if times[0] > times[-1] and times == sorted(times, reverse=True):
        return messages[::-1]
    return sorted(messages, key=_time) if are_rows else messages


def _fields(holder: Record) -> Record:
    """The record's other fields, by which runs can be filtered."""
    fields = {
        key: value
        for key, value in holder.items()
        if isinstance(value, (str, int, float))
        and key not in SHARED_KEYS
        and key not in _ANSWER_KEYS
        and not _LIST_AS_TEXT.match(str(value))
    }
    if type(metadata := holder.get("metadata")) is dict:
        fields |= flattened(metadata)
    if "id" in fields:
        fields["run.id"] = as_text(fields.pop("id"))
    return fields


def _fill(chat: ChatSpans, messages: list[Record], holder: Record) -> None:
    chat.setup = without_empty(
        {SYSTEM: first_of(holder, *_SYSTEM_KEYS), TOOLS: first_of(holder, *_TOOL_KEYS)}
    )
    response = first_of(holder, *_ANSWER_KEYS)
    about = as_dict(response)
    chat.provider = as_text(first_of(holder, "provider", "custom_llm_provider"))
    if type(response) is list and dig(response, 0, "choices", 0, "delta"):
        chat.root.attributes[UNREAD] = "response, kept as streamed chunks"
    code = as_number(first_of(about, "status_code", "statusCode"))
    if code and "body" in about:  # the whole HTTP response, as in a batch's results
        response = about = as_dict(about["body"])
    failure = _error_in(about) if "response" in holder else ""
    feedback = as_dict(first_of(about, "promptFeedback", "prompt_feedback"))
    failure = failure or as_text(first_of(feedback, "blockReason", "block_reason"))
    if not failure and code and code >= _FIRST_HTTP_ERROR:
        failure = f"HTTP {code:.0f}"
    usage = holder.get("usage") or about.get("usage")
    if not usage:
        beside = filter(None, map(_usage, (about, holder)))
        usage = next(filter(count_attributes, beside), None)
    model = first_of(about, "model", "modelVersion", "model_version") or holder.get("model")
    answer = _answer_in(response) if messages[-1]["role"] != "assistant" else []
    if failure and not any(map(about.get, _ANSWER_KEYS)):
        answer, response = [{"role": "assistant", "content": ""}], about
    if answer and type(response) is not str:  # a request to a model, with history, and its answer
        for message in messages:
            chat.quote(message)
        for message in answer:
            span = chat.answer(message, 0, "", model, usage)
            span.error_status, span.status_message = bool(failure), failure
            span.attributes |= without_empty({SERVICE_TIER: about.get("service_tier")})
    else:
        _replay(chat, _steps(messages + answer), model)
    root = chat.root
    if usage:  # of the whole conversation, and counted only if no answer has its own
        root.attributes |= usage_attributes(usage) | without_empty(
            {MODEL: model, PROVIDER: chat.provider}
        )
    root.attributes |= _cost(holder)
    if holder.get("status") == "escalated":
        root.attributes["run.status"] = "escalated"
    if not root.start_ns:
        root.start_ns = _time(holder)
        root.end_ns = root.start_ns and _time(holder, _END_KEYS)
    # A chat's own `status` is rarely about a failure: "open", "resolved".
    root.error_status, root.status_message = read_status(holder, {})
    if "toolCalls" in holder or "tool_calls" in holder:
        root.attributes[UNREAD] = "tool calls beside the messages"


def _cost(fields: Record) -> Record:
    if fields.keys().isdisjoint(_COST_KEYS):
        return {}
    amounts = ((key, as_number(fields.get(name))) for name, key in _COST_KEYS.items())
    return {key: amount for key, amount in amounts if amount}


def _error_in(fields: Record) -> str:
    """The error beside a message or in a response. Only a tool's `status` is not about delivery."""
    keys = (*_ERROR_KEYS, "status", "success") if fields.get("role") == "tool" else _ERROR_KEYS
    if fields.keys().isdisjoint(keys):
        return ""
    failed, message = read_status({key: fields.get(key) for key in keys}, {})
    return (message or "error") if failed else ""


def _answer_in(response: Any) -> list[Record]:
    if not response:
        return []
    inner = first_of(as_dict(response), *_PROVIDER_ANSWER_KEYS) or response
    items = [_message_in(item) for item in as_list(inner)]
    messages = [message for message in map(as_message, items) if message]
    if not messages:
        said_nothing = any(dig(response, key) == [] for key in _PROVIDER_ANSWER_KEYS)
        return [{"role": "assistant", "content": "" if said_nothing else as_text(response)}]
    return sdk_tool_turns(as_dict(response)) + messages


def _message_in(choice: Any) -> Any:
    if dig(choice, "content", "parts"):  # a candidate of Gemini's
        beside = {key: value for key, value in as_dict(choice).items() if key in GROUNDING_KEYS}
        return {"role": "assistant"} | as_dict(dig(choice, "content")) | beside
    if dig(choice, "finishReason") or dig(choice, "finish_reason"):  # it may have said nothing
        return dig(choice, "message") or {"role": "assistant", "content": dig(choice, "text") or ""}
    return dig(choice, "message") or choice


def _replay(chat: ChatSpans, messages: list[Record], model: Any) -> None:
    key = ""
    first_request = next((at for at, one in enumerate(messages) if one["role"] == "user"), 0)
    for position, message in enumerate(messages):
        plain = message.keys() <= PLAIN_KEYS
        time = 0 if plain else _time(message)
        if not plain and (unread := _unread_calls(message)):
            chat.root.attributes[UNREAD] = f"tool calls under `{unread}`"
        if message["role"] != "assistant":
            key = ""
            if message["role"] == "tool" and (name := first_of(message, *_TOOL_NAME_KEYS)):
                chat.expect_result(as_text(name), as_text(message.get("tool_call_id")))
            span = chat.hear(message, time)
        elif position < first_request and _is_greeting(message):
            chat.quote(message)
            continue
        else:
            # The Responses API lists one answer's thoughts, calls and text as items of their own.
            goes_on = key and ("continues" in message or "continues" in messages[position - 1])
            key = key if goes_on else str(position)
            own_model = None if plain else _model(message)
            usage = None if plain else _usage(message)
            span = chat.answer(_with_calls_in_text(message), time, key, own_model or model, usage)
            if not plain:
                span.attributes |= _cost(message)
        if span and not plain and (error := _error_in(message)):
            span.error_status, span.status_message = True, span.status_message or error


def _is_greeting(message: Record) -> bool:
    """Whether an answer before the first request is mere text, and so only history."""
    is_text = type(text := message.get("content")) is str and "<tool_call>" not in text
    return is_text and not any(map(message.get, (*_CALL_KEYS, *_USAGE_KEYS)))


def _steps(messages: list[Record]) -> list[Record]:
    if any(map(_has_results_in_text, messages)):
        messages = [one for message in messages for one in _results_in_text(message)]
    if all(map(PLAIN_KEYS.issuperset, messages)):
        return messages
    return [step for message in messages for step in _ui_steps(message)]


def _has_results_in_text(message: Record) -> bool:
    return type(text := message.get("content")) is str and text.startswith("<tool_response>")


def _results_in_text(message: Record) -> list[Record]:
    """Open models get results between `<tool_response>` tags, some of them as the user's words."""
    texts = _RESULT_IN_TEXT.findall(message["content"]) if _has_results_in_text(message) else []
    results = []
    for text in map(str.strip, texts):
        is_named = as_dict(text).keys() >= {"name", "content"}
        results.append({"role": "tool", "content": dig(text, "content") if is_named else text})
    return results or [message]


def _ui_steps(message: Record) -> list[Record]:
    """The Vercel chat UI keeps a turn's model calls in one message. The last gets its fields."""
    if "parts" not in message:
        if not (message.get("toolInvocations") and message.get("content")):
            return [message]
        calls = {"role": "assistant", "content": message["toolInvocations"]}
        return [calls, message | {"toolInvocations": None}]
    groups = groupby(as_list(message["parts"]), lambda part: dig(part, "type") == "step-start")
    steps = [list(parts) for is_start, parts in groups if not is_start]
    if len(steps) < 2:
        return [message]
    earlier = [{"role": message["role"], "parts": parts} for parts in steps[:-1]]
    return [*earlier, message | {"parts": steps[-1]}]


def _unread_calls(message: Record) -> str:
    """The key under which an answer seems to keep calls in a shape of its own."""
    if message["role"] != "assistant" or any(map(message.get, _CALL_KEYS)):
        return ""
    filled = (key for key, value in message.items() if value and isinstance(value, list | dict))
    return next((key for key in filled if key not in _READ_KEYS and _ABOUT_CALLS.search(key)), "")


def _usage(message: Record) -> Any:
    """An answer's usage object, or the counts that are fields of its own, as in a table."""
    for place in (message, as_dict(first_of(message, "response_metadata", "metadata"))):
        if usage := as_dict(first_of(place, *_USAGE_KEYS)):
            return usage
    if "eval_count" in message:
        return {side: message.get(key) for key, side in _OLLAMA_COUNTS.items()}
    return {key: n for key, n in message.items() if "token" in key.lower() and count_named(key)}


def _model(message: Record) -> Any:
    metadata = as_dict(message.get("response_metadata"))
    return message.get("model") or first_of(metadata, "model_name", "model")


def _with_calls_in_text(message: Record) -> Record:
    """Open models write their calls into the text, between `<tool_call>` tags."""
    text = message.get("content")
    if type(text) is not str or "<tool_call>" not in text or message.get("tool_calls"):
        return message
    calls = [decoded(call.strip()) for call in _CALL_IN_TEXT.findall(text)]
    if not all(dig(call, "name") for call in calls):
        return message
    return message | {"content": _CALL_IN_TEXT.sub("", text).strip(), "tool_calls": calls}


def _time(record: Record, keys: tuple[str, ...] = _TIME_KEYS) -> int:
    """A time that cannot be read is left out, since the message matters more."""
    if not record.keys().isdisjoint(keys):
        with suppress(BadRecordError):
            return time_of(first_of(record, *keys))
    return 0

"""Plain chat logs: a list of messages under any key, or one message a line."""

import re
from collections.abc import Iterator
from typing import Any

from spanpin.conventions.hosted_calls import GROUNDING_KEYS, sdk_tool_turns
from spanpin.formats.containers.chat_messages import (
    TOOL_KEYS,
    as_message,
    as_steps,
    cost_in,
    error_in,
    is_greeting,
    model_in,
    time_in,
    unread_calls,
    usage_in,
    with_calls_in_text,
)
from spanpin.formats.containers.conversation import ChatSpans, digest
from spanpin.formats.containers.gen_ai import (
    CONVERSATION,
    CONVERSATION_KEYS,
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
    Record,
    SpanOrSkip,
    flattened,
    read_status,
    without_empty,
)
from spanpin.values import as_dict, as_list, as_number, as_text, decoded, dig, first_of

_END_KEYS = ("endTime", "ended_at")
_SYSTEM_KEYS = ("system", "system_prompt", "instructions", "systemInstruction")
_CHAT_COLUMNS = ("messages", "conversation", "transcript", "chat_history")
_ANSWER_KEYS = ("response", "completion", "output", "answer", "choices", "candidates")
_PROMPT_KEYS = ("input", "contents", "prompt")
_REQUEST_KEYS = ("request", "request_body", "requestBody")
_RESPONSE_KEYS = ("response", "response_body", "responseBody")
_PROVIDER_ANSWER_KEYS = ("choices", "candidates", "output")
_TOOL_NAME_KEYS = ("name", "tool_name", "toolName")
_FIRST_HTTP_ERROR = 400
SHARED_KEYS = (*_SYSTEM_KEYS, *TOOL_KEYS, "model", "agent")
"""Fields of an envelope that hold for every conversation in it."""

_LIST_AS_TEXT = re.compile(r"\[\s*\{")
_ITEMS_TRIED = 3
BROKEN_LIST = "a chat's list of messages is cut off, or is not JSON"
_NOT_A_MESSAGE = "an entry of a chat log is not a message, or has an unknown role"


class Unnamed(str):
    """The trace id of a chat with neither an id nor a time. It is yielded before its spans."""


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


def has_broken_list(record: Record) -> bool:
    """Whether a record that holds no chat has the beginning of one, as text."""
    texts = (value for key in _CHAT_COLUMNS if type(value := record.get(key)) is str)
    return any(_LIST_AS_TEXT.match(text) and decoded(text) is text for text in texts)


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
    if not time_in(messages[0]) or not all(times := list(map(time_in, messages))):
        return messages
    if times[0] > times[-1] and times == sorted(times, reverse=True):
        return messages[::-1]
    return sorted(messages, key=time_in) if are_rows else messages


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
        {SYSTEM: first_of(holder, *_SYSTEM_KEYS), TOOLS: first_of(holder, *TOOL_KEYS)}
    )
    response = first_of(holder, *_ANSWER_KEYS)
    about = as_dict(response)
    chat.provider = as_text(first_of(holder, "provider", "custom_llm_provider"))
    if type(response) is list and dig(response, 0, "choices", 0, "delta"):
        chat.root.attributes[UNREAD] = "response, kept as streamed chunks"
    code = as_number(first_of(about, "status_code", "statusCode"))
    if code and "body" in about:  # the whole HTTP response, as in a batch's results
        response = about = as_dict(about["body"])
    failure = error_in(about) if "response" in holder else ""
    feedback = as_dict(first_of(about, "promptFeedback", "prompt_feedback"))
    failure = failure or as_text(first_of(feedback, "blockReason", "block_reason"))
    if not failure and code and code >= _FIRST_HTTP_ERROR:
        failure = f"HTTP {code:.0f}"
    usage = holder.get("usage") or about.get("usage")
    if not usage:
        beside = filter(None, map(usage_in, (about, holder)))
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
        _replay(chat, as_steps(messages + answer), model)
    root = chat.root
    if usage:  # of the whole conversation, and counted only if no answer has its own
        root.attributes |= usage_attributes(usage) | without_empty(
            {MODEL: model, PROVIDER: chat.provider}
        )
    root.attributes |= cost_in(holder)
    if holder.get("status") == "escalated":
        root.attributes["run.status"] = "escalated"
    if not root.start_ns:
        root.start_ns = time_in(holder)
        root.end_ns = root.start_ns and time_in(holder, _END_KEYS)
    # A chat's own `status` is rarely about a failure: "open", "resolved".
    root.error_status, root.status_message = read_status(holder, {})
    if "toolCalls" in holder or "tool_calls" in holder:
        root.attributes[UNREAD] = "tool calls beside the messages"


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
        time = 0 if plain else time_in(message)
        if not plain and (unread := unread_calls(message)):
            chat.root.attributes[UNREAD] = f"tool calls under `{unread}`"
        if message["role"] != "assistant":
            key = ""
            if message["role"] == "tool" and (name := first_of(message, *_TOOL_NAME_KEYS)):
                chat.expect_result(as_text(name), as_text(message.get("tool_call_id")))
            span = chat.hear(message, time)
        elif position < first_request and is_greeting(message):
            chat.quote(message)
            continue
        else:
            # The Responses API lists one answer's thoughts, calls and text as items of their own.
            goes_on = key and ("continues" in message or "continues" in messages[position - 1])
            key = key if goes_on else str(position)
            own_model = None if plain else model_in(message)
            usage = None if plain else usage_in(message)
            span = chat.answer(with_calls_in_text(message), time, key, own_model or model, usage)
            if not plain:
                span.attributes |= cost_in(message)
        if span and not plain and (error := error_in(message)):
            span.error_status, span.status_message = True, span.status_message or error

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanpin.conventions.content_shapes import read_hits, read_schema, read_tools
from spanpin.conventions.envelopes import bare_arguments, bare_result
from spanpin.conventions.message_shapes import read_messages
from spanpin.messages import Message, ToolCall, ToolDefinition

ARGS, RESULT = {"id": 7}, {"ok": True}
CONVERSATION = [
    Message("user", "Hi"),
    Message("assistant", tool_calls=[ToolCall("look", ARGS, "c1")]),
    Message("tool", call_id="c1", result=RESULT),
]


def chat(call, result, *, key="content", text=None, roles=("assistant", "user")):
    text = text or {"type": "text", "text": "Hi"}
    pairs = zip(("user", *roles), (text, call, result), strict=True)
    return [{"role": role, key: [part]} for role, part in pairs]


def langchain(kind, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", kind], "kwargs": fields}


SHAPES = {
    "openai": [
        {"role": "user", "content": "Hi"},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "c1", "function": {"name": "look", "arguments": '{"id": 7}'}}],
        },
        {"role": "tool", "tool_call_id": "c1", "content": "{'ok': True}"},
    ],
    "responses": [
        {"role": "user", "content": [{"type": "input_text", "text": "Hi"}]},
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "id": "fc", "call_id": "c1", "name": "look", "arguments": ARGS},
        {"type": "function_call_output", "call_id": "c1", "output": json.dumps(RESULT)},
    ],
    "anthropic": chat(
        {"type": "tool_use", "id": "c1", "name": "look", "input": ARGS},
        {"type": "tool_result", "tool_use_id": "c1", "content": [{"text": json.dumps(RESULT)}]},
    ),
    "gemini": chat(
        {"function_call": {"id": "c1", "name": "look", "args": ARGS}},
        {"functionResponse": {"id": "c1", "name": "look", "response": RESULT}},
        key="parts",
        text={"text": "Hi"},
        roles=("model", "user"),
    ),
    "bedrock": chat(
        {"toolUse": {"toolUseId": "c1", "name": "look", "input": ARGS}},
        {"toolResult": {"toolUseId": "c1", "content": [{"json": RESULT}]}},
    ),
    "vercel": chat(
        {"type": "tool-call", "toolCallId": "c1", "toolName": "look", "input": ARGS},
        {"type": "tool-result", "toolCallId": "c1", "output": {"type": "json", "value": RESULT}},
        roles=("assistant", "tool"),
    ),
    "opentelemetry": chat(
        {"type": "tool_call", "id": "c1", "name": "look", "arguments": ARGS},
        {"type": "tool_call_response", "id": "c1", "result": RESULT},
        key="parts",
        text={"type": "text", "content": "Hi"},
    ),
    "langchain": {
        "messages": [
            [
                langchain("HumanMessage", content="Hi"),
                langchain(
                    "AIMessage", content="", tool_calls=[{"name": "look", "args": ARGS, "id": "c1"}]
                ),
                langchain("ToolMessage", content=json.dumps(RESULT), tool_call_id="c1"),
            ]
        ]
    },
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("encode", [lambda value: value, json.dumps, repr])
def test_every_provider_tells_the_same_conversation(shape, encode):
    assert read_messages(encode(SHAPES[shape]), "user") == CONVERSATION


@pytest.mark.parametrize(
    "text",
    [
        "[urgent] help",
        '{"order": 1}',
        "[1, 2]",
        '{"text": "hi"}',
        '{"type": "image", "caption": "x"}',
        '{"text": "hi", "mood": 2}',
        '["a", "b"]',
    ],
)
def test_text_that_looks_like_json_stays_as_it_was_written(text):
    assert read_messages([{"role": "user", "content": text}], "user") == [Message("user", text)]


@pytest.mark.parametrize(
    "wrapped",
    [
        {"input_str": repr(ARGS), "metadata": {"step": 3}},
        {"args": [], "kwargs": ARGS},
        {"args": [ARGS], "kwargs": {}},
        {"type": "tool_call", "name": "look", "args": ARGS},
    ],
)
def test_arguments_are_unwrapped(wrapped):
    assert bare_arguments(json.dumps(wrapped)) == ARGS


@pytest.mark.parametrize(
    "tool",
    [
        {"type": "function", "function": {"name": "a", "description": "d", "parameters": ARGS}},
        {"name": "a", "description": "d", "input_schema": ARGS},
        {"toolSpec": {"name": "a", "description": "d", "inputSchema": {"json": ARGS}}},
        {"function_declarations": [{"name": "a", "description": "d", "parameters": ARGS}]},
    ],
)
def test_catalogues(tool):
    assert read_tools([json.dumps(tool)]) == [ToolDefinition("a", "d", ARGS)]


KEYS = "role content parts type text lc id kwargs data function tool_calls output messages name"
WORDS = st.sampled_from([*KEYS.split(), "user", "tool", "tool_use", "tool_result", "AIMessage"])
ANYTHING = st.recursive(
    st.none() | st.integers(0, 2) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
)


@given(st.lists(ANYTHING, min_size=8, max_size=8))
def test_no_shape_breaks_a_reader(values):
    for value in values:
        for read in (read_tools, read_hits, read_schema, bare_arguments, bare_result):
            read(value)
        assert all(isinstance(message.text, str) for message in read_messages(value, "user"))


@pytest.mark.parametrize("beside", [{"model": "m", "tools": []}, {"system": "Be brief."}])
def test_a_long_request_as_text_is_read_as_the_object_is(beside):
    request = {"messages": [{"role": "user", "content": "Grüße " * 400}]} | beside
    assert read_messages(json.dumps(request), "user") == read_messages(request, "user")


@pytest.mark.parametrize("by_name", [True, False])
def test_messages_among_a_traced_functions_arguments(by_name):
    history = [{"role": "user", "content": "Hi"}]
    given = {"args": [7, history], "kwargs": {}}
    named = {"args": [], "kwargs": {"messages": history}}
    assert read_messages(json.dumps(named if by_name else given), "user") == CONVERSATION[:1]


def test_a_refusal_is_what_the_model_said():
    refusal = {"role": "assistant", "content": None, "refusal": "No."}
    assert read_messages([refusal], "assistant") == [Message("assistant", "No.")]


def test_a_page_that_gemini_could_not_fetch():
    page = {"retrievedUrl": "u", "urlRetrievalStatus": "URL_RETRIEVAL_STATUS_ERROR"}
    answer = {
        "content": {"parts": [{"text": "No."}]},
        "urlContextMetadata": {"urlMetadata": [page]},
    }
    call, result, said = read_messages({"candidates": [answer]}, "assistant")
    assert (call.tool_calls[0].name, said.text) == ("url_context", "No.")
    assert result.result == {"error": "URL_RETRIEVAL_STATUS_ERROR"}


def test_functions_that_googles_sdk_ran_come_before_its_answer():
    call = {"function_call": {"name": "look", "args": ARGS, "id": "c1"}}
    result = {"function_response": {"name": "look", "response": RESULT, "id": "c1"}}
    history = chat(call, result, key="parts", text={"text": "Hi"}, roles=("model", "user"))
    answer = {"content": {"role": "model", "parts": [{"text": "Yes."}]}}
    response = {"candidates": [answer], "automatic_function_calling_history": history}
    assert read_messages(response, "assistant") == [*CONVERSATION[1:], Message("assistant", "Yes.")]


@pytest.mark.parametrize(
    ("kind", "name"), [("computer_call", "computer"), ("local_shell_call", "local_shell")]
)
def test_a_built_in_call_without_a_name_has_that_of_its_tool(kind, name):
    [message] = read_messages([{"type": kind, "call_id": "c1", "action": {}}], "assistant")
    assert [call.name for call in message.tool_calls] == [name]

"""Skipping a repeated history must give what reading it all gives, with far less work."""

import json

import pytest

from spanpin.conventions import message_shapes
from spanpin.conventions.content import content_of
from spanpin.conventions.history import Histories
from tests.support.traces import Trace

TOOLS = [{"type": "function", "function": {"name": f"tool_{number}"}} for number in range(9)]
CALLS = 60


def chat(steps, agent="a"):
    messages = [{"role": "system", "content": f"You are {agent}. " * 300}]
    for step in range(steps):
        call = {"id": f"c{step}", "function": {"name": "read", "arguments": f'{{"n": {step}}}'}}
        messages += [
            {"role": "user", "content": f'Schritt {step}: prüfe "}}, {{" für {agent}'},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{step}", "content": f"result {step}"},
        ]
    return messages


def flattened(value, key):
    if not isinstance(value, dict | list):
        return {key: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for name, item in items for k, v in flattened(item, f"{key}.{name}").items()}


def cached_last(messages):
    return [*messages[:-1], messages[-1] | {"cache_control": {"type": "ephemeral"}}]


SHAPES = {
    "array": lambda m: {"gen_ai.input.messages": json.dumps(m)},
    "indented": lambda m: {"gen_ai.input.messages": json.dumps(m, indent=2)},
    "moving cache mark": lambda m: {"gen_ai.input.messages": json.dumps(cached_last(m))},
    "object": lambda m: {"input.value": json.dumps({"n": len(m), "messages": m, "system": "Hi"})},
    "object with tools": lambda m: {
        "mlflow.spanInputs": json.dumps({"tools": TOOLS, "messages": m})
    },
    "nested list": lambda m: {"input.value": json.dumps({"messages": [m]})},
    "structured": lambda m: {"gen_ai.input.messages": m},
    "structured object": lambda m: {"mlflow.spanInputs": {"tools": TOOLS, "messages": [m]}},
    "indexed": lambda m: flattened(m, "gen_ai.prompt") | flattened(TOOLS, "llm.tools"),
}


def model_steps(shape, histories):
    trace = Trace()
    for messages in histories:
        trace.model(SHAPES[shape](messages))
    return [call.step for call in trace.run().model_calls]


@pytest.mark.parametrize("shape", SHAPES)
def test_edited_shortened_and_alternating_histories_are_read_whole(shape):
    edited = chat(14)
    edited[20]["content"] = "[removed to save space]"
    histories = [chat(10), chat(11), chat(9, "b"), chat(12), chat(12), chat(10, "b"), chat(13)]
    histories += [edited, chat(15), chat(8), chat(16)[7:], chat(16), chat(0), chat(30)]
    expected = list(map(content_of, model_steps(shape, histories)))
    assert len(expected[-1].inputs) >= len(chat(30))
    assert list(map(Histories().content_of, model_steps(shape, histories))) == expected


@pytest.mark.parametrize("shape", SHAPES)
def test_the_work_grows_with_the_distinct_messages(shape, monkeypatch):
    steps = model_steps(shape, [chat(n, agent) for n in range(CALLS) for agent in "ab"])
    read, read_message = [], message_shapes._read_message
    monkeypatch.setattr(
        message_shapes, "_read_message", lambda *item: read.append(1) or read_message(*item)
    )
    contents = list(map(Histories().content_of, steps))
    assert contents[-1].inputs[-1].result == f"result {CALLS - 2}"
    assert len(read) < 5 * 2 * len(chat(CALLS))


@pytest.mark.parametrize("shape", SHAPES)
def test_new_attributes_leave_out_no_message(shape):
    histories, trimmer = [chat(n) for n in range(CALLS)], Histories()
    kept = json.dumps([trimmer.new_attributes("call", SHAPES[shape](one)) for one in histories])
    assert all(1 <= kept.count(f"Schritt {step}:") <= 4 for step in range(CALLS - 1))

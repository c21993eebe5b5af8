"""One model call and one tool call, written in each dialect."""

import json

import pytest

from spanpin.cases.recorder import record
from spanpin.config.traces import TraceSettings
from spanpin.formats.reading import read_spans
from spanpin.runs.building import build_runs
from spanpin.runs.call_content import call_content
from tests.support.traces import Trace

ASKED, ARGS, RESULT = '[{"role": "user", "content": "Hi"}]', '{"id": 7}', '{"ok": true}'
CHAT = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m"}
TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "look"}
OLD_USAGE = {"gen_ai.usage.prompt_tokens": 10, "gen_ai.usage.completion_tokens": 2}

DIALECTS = {
    "gen_ai events and strands": (
        (
            CHAT | OLD_USAGE,
            {"gen_ai.user.message": {"content": "Hi"}, "gen_ai.choice": {"message": "Hello"}},
        ),
        (TOOL, {"gen_ai.tool.message": {"content": ARGS}, "gen_ai.choice": {"message": RESULT}}),
    ),
    "openinference": (
        {
            "openinference.span.kind": "LLM",
            "llm.model_name": "m",
            "llm.token_count.prompt": 10,
            "llm.token_count.completion": 2,
            "llm.input_messages.0.message.role": "user",
            "llm.input_messages.0.message.contents.0.message_content.text": "Hi",
            "llm.output_messages.0.message.role": "assistant",
            "llm.output_messages.0.message.content": "Hello",
        },
        {"openinference.span.kind": "TOOL", "tool.name": "look"}
        | {"input.value": ARGS, "output.value": RESULT},
    ),
    "openllmetry": (
        OLD_USAGE
        | {"llm.request.type": "chat", "gen_ai.request.model": "m"}
        | {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Hi"}
        | {"gen_ai.prompt.prompt_filter_results": "[]", "gen_ai.completion.0.content": "Hello"},
        {"traceloop.span.kind": "tool", "traceloop.entity.name": "look"}
        | {"traceloop.entity.input": json.dumps({"input_str": ARGS})}
        | {"traceloop.entity.output": json.dumps({"output": RESULT, "kwargs": {}})},
    ),
    "spring ai": (
        CHAT | OLD_USAGE | {"gen_ai.prompt": '["Hi"]', "gen_ai.completion": '["Hello"]'},
        {"spring.ai.kind": "tool_call", "spring.ai.tool.definition.name": "look"}
        | {"spring.ai.tool.call.arguments": ARGS, "spring.ai.tool.call.result": RESULT},
    ),
    "semantic kernel for .NET": (
        (
            CHAT | {"gen_ai.response.prompt_tokens": 10, "gen_ai.response.completion_tokens": 2},
            {
                "gen_ai.user.message": {"gen_ai.event.content": '{"content": "Hi"}'},
                "gen_ai.choice": {"gen_ai.event.content": '{"message": {"content": "Hello"}}'},
            },
        ),
        TOOL | {"gen_ai.tool.call.arguments": ARGS, "gen_ai.tool.call.result": RESULT},
    ),
    "livekit": (
        {"gen_ai.request.model": "m", "lk.user_input": "Hi", "lk.response.text": "Hello"}
        | {"lk.llm_metrics": '{"prompt_tokens": 10, "completion_tokens": 2, "ttft": 0.3}'},
        {"lk.function_tool.name": "look"}
        | {"lk.function_tool.arguments": ARGS, "lk.function_tool.output": RESULT},
    ),
    "vercel": (
        {"ai.operationId": "ai.streamText.doStream", "ai.model.id": "m"}
        | {"ai.usage.promptTokens": 10, "ai.usage.completionTokens": 2}
        | {"ai.prompt.messages": ASKED, "ai.response.text": "Hello"},
        {"ai.operationId": "ai.toolCall", "ai.toolCall.name": "look"}
        | {"ai.toolCall.args": ARGS, "ai.toolCall.result": RESULT},
    ),
    "logfire": (
        CHAT
        | OLD_USAGE
        | {
            "events": json.dumps(
                [
                    {"event.name": "gen_ai.user.message", "role": "user", "content": "Hi"},
                    {
                        "event.name": "gen_ai.choice",
                        "message": {"role": "assistant", "content": "Hello"},
                    },
                ]
            )
        },
        {"gen_ai.tool.name": "look", "tool_arguments": ARGS, "tool_response": RESULT},
    ),
    "google adk": (
        {
            "gen_ai.request.model": "m",
            "gcp.vertex.agent.llm_request": json.dumps(
                {"contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}
            ),
            "gcp.vertex.agent.llm_response": json.dumps(
                {
                    "content": {"role": "model", "parts": [{"text": "Hello"}]},
                    "usage_metadata": {"prompt_token_count": 10, "candidates_token_count": 2},
                }
            ),
        },
        TOOL | {"gcp.vertex.agent.tool_call_args": ARGS, "gcp.vertex.agent.tool_response": RESULT},
    ),
    "monocle": (
        (
            {"span.type": "inference", "entity.1.type": "inference.openai"}
            | {"entity.2.type": "model.llm.m", "entity.2.name": "m"},
            {
                "data.input": {"input": ['{"human": "Hi"}']},
                "data.output": {"response": '{"ai": "Hello"}'},
                "metadata": {"prompt_tokens": 10, "completion_tokens": 2},
            },
        ),
        (
            {"span.type": "agentic.tool.invocation"}
            | {"entity.1.type": "tool.x", "entity.1.name": "look"},
            {"data.input": {"input": ARGS}, "data.output": {"response": RESULT}},
        ),
    ),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_gives_the_same_run(dialect):
    trace = Trace()
    for written in DIALECTS[dialect]:
        attributes, events = written if isinstance(written, tuple) else (written, None)
        trace.span("span", attributes, events=events)
    run = trace.run()
    given, recorded = record(run)
    [tool] = recorded.tool_results
    assert (run.model_calls[0].name, run.totals.tokens_in, run.totals.tokens_out) == ("m", 10, 2)
    assert (given.messages[0].text, recorded.answer) == ("Hi", "Hello")
    assert (tool.name, tool.arguments, tool.result) == ("look", {"id": 7}, {"ok": True})


def test_retrieval_hits_are_recorded():
    trace = Trace()
    hit = {"id": "d1", "content": "30 days", "score": 0.9}
    documents = {f"retrieval.documents.0.document.{key}": value for key, value in hit.items()}
    trace.span(
        "find", {"openinference.span.kind": "RETRIEVER", "input.value": "returns"} | documents
    )
    [found] = record(trace.run())[1].steps
    assert (found.query, found.hits[0].text, found.hits[0].score) == ("returns", "30 days", 0.9)


def test_a_tool_that_two_layers_report_is_one_call():
    trace = Trace()
    trace.tool("look", parent=trace.tool("look", {"id": 7}))
    [call] = trace.run().tool_calls
    assert call_content(call).arguments == {"id": 7}


def test_real_frameworks_give_the_whole_case(shared):
    folder = shared / "traces" / "sdk"
    for entry in json.loads((folder / "manifest.json").read_text()):
        runs = build_runs(read_spans([str(folder / entry["path"])]).spans, TraceSettings())
        for truth in entry["runs"]:
            given, recorded = record(next(r for r in runs if r.trace_id == truth["trace_id"]))
            where = entry["path"], truth["scenario"]
            assert [message.text for message in given.messages] == [truth["user_message"]], where
            assert "Self-Service-Agent" in given.system, where
            assert recorded.answer == truth["final_answer"], where
            assert [call.name for call in recorded.tool_results] == truth["tool_calls"], where
            assert all(tool.description for tool in given.tools if tool.parameters), where
            if truth["scenario"] == "A":
                call = recorded.tool_results[0]
                assert call.arguments == {"user_id": "usr_8a72f41c"}, where
                assert call.result == {"success": True}, where

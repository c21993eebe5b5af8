"""Log records reach their spans, however they were written and whenever they arrive."""

import io
import json
from itertools import permutations
from pathlib import Path

import pytest
from opentelemetry.exporter.otlp.proto.common.log_encoder import encode_logs
from opentelemetry.logs import LogRecord
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import (
    ConsoleLogRecordExporter,
    InMemoryLogRecordExporter,
    SimpleLogRecordProcessor,
)
from opentelemetry.trace import NonRecordingSpan, SpanContext, set_span_in_context

import spanpin
from spanpin.conventions.content import content_of
from spanpin.db.ingest.loading import loaded
from spanpin.db.lookup import find_run
from spanpin.formats.foreign import LOGS
from spanpin.runs.transcript import transcribe
from tests.support.exports import read
from tests.support.traces import START_NS, Trace, export

MESSAGES = [("user", "yes"), ("assistant", "Sure?"), ("user", "yes")]
EVENTS = [
    *((f"gen_ai.{role}.message", {"content": text}) for role, text in MESSAGES),
    ("gen_ai.choice", {"index": 0, "message": {"content": "Done."}}),
]


@pytest.fixture
def trace():
    return Trace()


def emitted_by_the_sdk(span):
    """The events as protobuf, and as the console exporter prints them."""
    provider, memory, console = LoggerProvider(), InMemoryLogRecordExporter(), io.StringIO()
    for exporter in (memory, ConsoleLogRecordExporter(console)):
        provider.add_log_record_processor(SimpleLogRecordProcessor(exporter))
    ids = SpanContext(int(span.trace_id, 16), int(span.span_id, 16), is_remote=False)
    context = set_span_in_context(NonRecordingSpan(ids))
    for name, body in EVENTS:
        provider.get_logger("test").emit(LogRecord(event_name=name, body=body, context=context))
    return encode_logs(memory.get_finished_logs()).SerializeToString(), console.getvalue().encode()


def record(span, name, body, attributes=None, time=START_NS):
    """A log record as CloudWatch holds it."""
    ids = {"traceId": span.trace_id, "spanId": span.span_id, "timeUnixNano": time}
    return ids | {"body": body, "attributes": {"event.name": name, **(attributes or {})}}


def request(records):
    return json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}).encode()


def written(form, span):
    if form in ("protobuf", "console"):
        return emitted_by_the_sdk(span)[form == "console"]
    if form == "newest first":
        records = [record(span, *event, time=START_NS + n) for n, event in enumerate(EVENTS)]
        return json.dumps(records[::-1]).encode()
    texts = [record(span, name, {"stringValue": json.dumps(body)}) for name, body in EVENTS]
    return request(texts)


def said(run):
    transcript = transcribe(run)
    return [(message.role, message.text) for message in transcript.opening], transcript.answer


def joined(trace, *records):
    Path("logs").write_bytes(request(list(records)))
    [run] = spanpin.read_runs("logs", export("spans", trace), "./logs")
    return run


@pytest.mark.parametrize("form", ["protobuf", "console", "newest first", "all at one time"])
def test_messages_are_joined_once_in_any_order(trace, form):
    Path("logs").write_bytes(written(form, trace.model()))
    export("spans", trace)
    for paths in permutations(["logs", "spans", "./logs"]):
        [run] = spanpin.read_runs(*paths)
        assert (said(run), run.spans) == ((MESSAGES, "Done."), 2)


@pytest.mark.parametrize("order", ["logs spans logs2 spans2", "spans logs spans2 logs2"])
def test_they_are_joined_across_sessions_of_a_store(trace, project, order):
    logs = written("all at one time", trace.model())
    for name in ("", "2"):
        Path(f"logs{name}").write_bytes(logs)
        export(f"spans{name}", trace)
    export("other", Trace("r-2"))
    reports = []
    for path in order.split():
        with loaded(["other", path], project, db=Path("db")) as loading:
            reports.append([str(entry) for entry in loading.progress.skipped])
            if len(reports) > 1:
                run = find_run(loading.store, "r-1")
                assert (said(run), run.spans) == ((MESSAGES, "Done."), 2)
    waiting = ["logs: the span of 4 log records is missing; open the spans too"]
    assert reports == [waiting if order.startswith("logs") else [], [], [], []]


def test_records_without_a_span_are_reported_and_make_no_run(trace):
    Path("logs").write_bytes(written("protobuf", Trace("lost").model()))
    with pytest.warns(UserWarning, match="logs: the span of 4 log records is missing"):
        assert len(spanpin.read_runs("logs", export("spans", trace))) == 1
    batch = read(request([{"eventName": "gen_ai.user.message"}, 7, record(trace.root, "a", "b")]))
    assert [entry.reason[:20] for entry in batch.skipped] == [LOGS[:20], "a record has a field"]
    assert len(batch.spans) == 1


def test_a_large_document_of_logs_is_read_in_pieces(trace):
    records = [record(trace.root, "", "x" * 500, time=START_NS + n) for n in range(6000)]
    batch = read(request(records))
    assert (sum(len(span.events) for span in batch.spans), len(batch.spans) > 1) == (6000, True)


def test_googles_roles_are_inside_the_content(trace):
    span = trace.model()
    bodies = [{"role": role, "parts": [{"text": role}]} for role in ("user", "model", "user")]
    records = [record(span, "gen_ai.user.message", {"content": b}) for b in [*bodies, "<elided>"]]
    opening, _ = said(joined(trace, *records))
    assert opening == [("user", "user"), ("assistant", "model"), ("user", "user")]


def test_a_result_that_botocore_logs_twice_counts_once(trace):
    span, bedrock = trace.model(), {"gen_ai.system": "aws.bedrock"}
    result = {"toolUseId": "c1", "content": [{"text": "no"}], "status": "error"}
    run = joined(
        trace,
        record(span, "gen_ai.tool.message", {"id": "c1", "content": result["content"]}, bedrock),
        record(span, "gen_ai.user.message", {"content": [{"toolResult": result}]}, bedrock),
    )
    assert [(m.result, m.is_error) for m in content_of(run.steps[1]).inputs] == [("no", True)]


def moved_by_aws(span, inputs, outputs):
    sides = {"input": inputs, "output": outputs}
    body = {
        side: {"messages": [{"role": role, "content": content} for role, content in messages]}
        for side, messages in sides.items()
    }
    return record(span, "some.tracer", body)


def test_agentcore_gives_strands_events_back(trace):
    use = json.dumps([{"toolUse": {"toolUseId": "c1", "name": "stock", "input": {}}}])
    result = json.dumps([{"toolResult": {"toolUseId": "c1", "content": [{"text": "4"}]}}])
    inputs = [("user", {"content": "Stock?"}), ("tool", {"content": result})]
    choice = ("assistant", {"message": "Four."})
    run = joined(
        trace,
        moved_by_aws(trace.model(), inputs, [("assistant", {"content": use}), choice]),
        moved_by_aws(trace.model(), inputs, [("assistant", {"content": "Hello."}), choice]),
    )
    after_a_call, after_a_reply = (content_of(step) for step in run.steps[1:])
    assert [message.role for message in after_a_call.inputs] == ["user", "assistant", "tool"]
    assert [message.text for message in after_a_reply.inputs] == ["Hello.", "Stock?"]
    assert [message.text for message in after_a_call.outputs] == ["Four."]


@pytest.mark.parametrize(
    ("prefix", "attributes", "whole"),
    [
        ("gen_ai.prompt.{}.", {}, []),
        ("llm.input_messages.{}.message.", {"openinference.span.kind": "LLM"}, ["{}"]),
    ],
)
def test_agentcore_gives_indexed_messages_back(trace, prefix, attributes, whole):
    roles = ["system", "user", "assistant", "tool"]
    kept = {f"{prefix.format(index)}role": role for index, role in enumerate(roles)}
    span = trace.model(attributes | kept | {f"{prefix.format(2)}tool_calls.0.name": "stock"})
    texts = [("unknown", text) for text in [*whole, "Be brief.", "Stock?", "four"]]
    inputs = content_of(joined(trace, moved_by_aws(span, texts, [])).steps[1]).inputs
    assert [(message.role, message.text or message.result) for message in inputs] == list(
        zip(roles, ["Be brief.", "Stock?", None, "four"], strict=True)
    )


def test_a_list_of_plain_messages_is_kept_whole(trace):
    logged = moved_by_aws(trace.model(), MESSAGES, [("assistant", "Done.")])
    assert said(joined(trace, logged)) == (MESSAGES, "Done.")


def test_agentcore_gives_a_tools_values_back(trace):
    span = trace.tool("stock", attributes={"openinference.span.kind": "TOOL"})
    run = joined(trace, moved_by_aws(span, [("user", '{"sku": 1}')], [("assistant", "four")]))
    content = content_of(run.steps[1])
    assert (content.arguments, content.result) == ({"sku": 1}, "four")


def test_claude_codes_events_go_to_the_calls_that_they_name():
    trace = Trace(root="claude_code.interaction")
    trace.span("claude_code.llm_request", {"request_id": "req_1"})
    trace.span("claude_code.tool", {"tool_use_id": "toolu_1"})
    events = {
        "user_prompt": {},
        "assistant_response": {"request_id": "req_1"},
        "tool_result": {"tool_use_id": "toolu_1", "request_id": "req_1"},
    }
    records = [record(trace.root, name, f"claude_code.{name}", ids) for name, ids in events.items()]
    names = [[event.name for event in step.span.events] for step in joined(trace, *records).steps]
    assert names == [[f"claude_code.{name}"] for name in events]


def test_a_row_of_clickhouses_logs_table_is_no_span(trace):
    span = trace.model()
    row = {"TraceId": span.trace_id, "SpanId": span.span_id, "Timestamp": "2026-03-14 09:00:00"}
    row |= {"SeverityNumber": 9, "EventName": "gen_ai.user.message", "Body": '{"content": "Hi"}'}
    Path("logs").write_text(json.dumps(row))
    [run] = spanpin.read_runs("logs", export("spans", trace))
    assert said(run)[0] == [("user", "Hi")]


def test_usage_and_model_may_be_only_in_the_record_of_a_calls_details(trace):
    span = trace.span("chat", {"gen_ai.operation.name": "chat", "gen_ai.usage.output_tokens": 2})
    details = {"gen_ai.request.model": "m"}
    details |= {"gen_ai.usage.input_tokens": 10, "gen_ai.usage.output_tokens": 99}
    logged = record(span, "gen_ai.client.inference.operation.details", None, details)
    Path("logs").write_text(json.dumps(logged))
    [run] = spanpin.read_runs(export("spans", trace), "logs")
    assert (run.calls[0].name, run.totals.tokens_in, run.totals.tokens_out) == ("m", 10, 2)

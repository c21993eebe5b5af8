"""What platforms export, beyond the story that all samples tell.

The makers' packages wrote the files in `failures/`: a call to Anthropic's API (to OpenAI's for
Application Insights), and a tool that raises.
"""

import json
from pathlib import Path

import pytest

from spanpin.conventions.content import content_of
from spanpin.formats.containers.records import HAS_CHILDREN
from spanpin.formats.containers.wrappers import MORE_PAGES
from spanpin.formats.foreign import FOREIGN, PLAIN_LOGS
from spanpin.runs.transcript import transcribe
from tests.support.exports import START, TRACE, lines, read, run_of, span_id

FOLDER = Path(__file__).parents[1]
FAILURES = sorted((FOLDER / "failures").iterdir())


def sample(name):
    return json.loads((FOLDER / "samples" / name).read_text())


def reasons(content):
    return [skipped.reason for skipped in read(content).skipped]


@pytest.mark.parametrize("path", FAILURES, ids=lambda path: path.name)
def test_a_tool_that_raises(path):
    is_sentry = path.stem == "sentry"  # which keeps the exception in an event of its own
    run = run_of(path.read_bytes(), skipped=int(is_sentry))
    assert (run.spans, run.errors, run.status) == (3, 1, "degraded")
    assert (run.totals.tokens_in, run.totals.tokens_out) == (120, 15)
    assert ("error" if is_sentry else "accounts did not answer") in run.tool_calls[0].error
    transcript = transcribe(run)
    assert [message.role for message in transcript.opening] == ["system", "user"]
    assert [request.name for request in transcript.turns[2].requests] == ["delete_account"]


def dump(number, **fields):
    ids = {"traceId": TRACE, "spanId": span_id(number)}
    return ids | {"name": "step", "startTimeUnixNano": START} | fields


def test_a_sentry_transaction_with_its_spans_inside():
    data = {"gen_ai.tool.name": "stock", "gen_ai.tool.input": '{"sku": 1}'}
    times = {"start_timestamp": 1780000000.0, "timestamp": 1780000000.5}
    ids = {"trace_id": TRACE, "span_id": span_id(1)}
    tool = ids | times | {"span_id": span_id(2), "parent_span_id": span_id(1), "data": data}
    tool |= {"op": "gen_ai.execute_tool", "status": "deadline_exceeded"}
    event = times | {"transaction": "ask", "contexts": {"trace": ids}, "spans": [tool]}
    run = run_of(lines([{"event_id": "e"}, {"type": "transaction"}, event]))
    assert (run.spans, run.duration_ms, run.tool_calls[0].error) == (2, 500, "deadline_exceeded")
    assert content_of(run.steps[1]).arguments == {"sku": 1}


TEXT = json.dumps(dump(1))
CELLS = [{"field": "@timestamp", "value": "2026-03-14"}, {"field": "@message", "value": TEXT}]


@pytest.mark.parametrize(
    "export",
    [
        {"events": [{"timestamp": 1, "message": TEXT}], "searchedLogStreams": []},
        {
            "messageType": "DATA_MESSAGE",
            "logEvents": [{"id": "1", "timestamp": 1, "message": TEXT}],
        },
        {"results": [CELLS], "statistics": {}, "status": "Complete"},
        [{"@timestamp": "2026-03-14", "@message": dump(1)}],
        f"2026-03-14T09:30:00.000Z {TEXT}\n".encode(),
        b'@timestamp,@message\n2026-03-14,"%b"\n' % TEXT.replace('"', '""').encode(),
    ],
    ids=range(6),
)
def test_every_way_out_of_cloudwatch(export):
    assert read(export) == read(dump(1))


@pytest.mark.parametrize(
    "columns",
    [
        "timestamp id operation_Id operation_ParentId name duration success customDimensions",
        "TimeGenerated Id OperationId ParentId Name DurationMs Success Properties",
    ],
)
def test_the_tables_of_application_insights(columns):
    tool = json.dumps({"gen_ai.tool.name": "stock"})
    rows = [
        ["2026-03-14T09:30:00Z", span_id(1), TRACE, TRACE, "ask", 12.5, True, None],
        ["2026-03-14T09:30:00Z", span_id(2), TRACE, span_id(1), "call", 2, "False", tool],
    ]
    table = {"name": "PrimaryResult", "columns": [{"name": n} for n in columns.split()]}
    run = run_of({"tables": [table | {"rows": rows}]})
    assert ([step.depth for step in run.steps], run.duration_ms) == ([0, 1], 12.5)
    assert [(call.name, call.failed) for call in run.calls] == [("stock", True)]


def test_datadogs_export_api_reads_like_what_its_tracer_sends():
    sent = sample("datadog.json")
    rows = [
        {"id": span["span_id"], "type": "span", "attributes": span | meta | {"span_kind": kind}}
        for span in (event["spans"][0] for event in sample("datadog.json"))
        for meta in [span.pop("meta")]
        for kind in [meta.pop("span")["kind"]]
    ]
    assert read({"data": rows, "meta": {"page": {}}}) == read(sent)


def test_an_export_of_roots_says_that_their_children_are_missing():
    (root,) = [call for call in sample("weave.json")["batch"] if not call["parent_id"]]
    assert reasons([root]) == [HAS_CHILDREN]
    assert reasons({"id": "r", "run_type": "chain", "child_run_ids": ["c"]}) == [HAS_CHILDREN]


def test_langsmiths_query_api():
    root = {"id": "r", "trace_id": "r", "run_type": "CHAIN", "thread_id": "t", "status": "SUCCESS"}
    below = {"trace_id": "r", "parent_run_ids": ["r"], "prompt_tokens": 90}
    model = below | {
        "id": "m",
        "run_type": "LLM",
        "prompt_token_details": {"raw": {"cache_read": 8}},
    }
    tool = {"id": "t", "trace_id": "r", "parent_run_ids": ["r", "m"], "run_type": "TOOL"}
    run = run_of([root | {"prompt_tokens": 90}, model, tool | {"status": "ERROR"}])
    assert ([step.depth for step in run.steps], run.errors, run.conversation) == ([0, 1, 2], 1, "t")
    assert (run.totals.tokens_in, run.totals.tokens_cached) == (90, 8)


OBSERVATION = {"id": "o", "traceId": "t", "type": "GENERATION", "startTime": "2026-03-14"}


def test_a_langfuse_traces_own_input_and_output():
    trace = {"id": "t", "input": '"In stock?"', "output": '"Yes."'}
    observations = [OBSERVATION, OBSERVATION | {"id": "p"}]
    transcript = transcribe(run_of({"trace": trace, "observations": observations}))
    assert (transcript.opening[-1].text, transcript.answer) == ("In stock?", "Yes.")


def test_children_that_are_nested_in_a_platforms_record():
    tool = OBSERVATION | {"id": "p", "type": "TOOL", "name": "stock", "level": "ERROR"}
    run = run_of({"id": "t", "observations": [OBSERVATION | {"children": [tool]}]})
    assert ([step.depth for step in run.steps], run.errors) == ([0, 1], 1)


@pytest.mark.parametrize("rows", [1, 20_000])
def test_a_langfuse_page_says_what_it_lacks(rows):
    bare = OBSERVATION | {"projectId": "p", "level": "DEFAULT"}
    whole = bare | {"input": None, "model": None, "usageDetails": {}}
    assert reasons({"data": [whole] * rows, "meta": {}}) == []
    assert reasons({"data": [whole] * rows, "meta": {"cursor": "bmV4dA=="}}) == [MORE_PAGES]
    assert "fields=basic,io,model,usage" in reasons({"data": [bare] * rows, "meta": {}})[0]


@pytest.mark.parametrize("key", ["child_spans", "children", "steps"])
def test_a_tree_of_spans_whose_ids_are_implied(key):
    def node(name, *children, **fields):
        return {"span_id": name, "name": name, "timestamp": START, "end": 0, key: children} | fields

    tool = node("stock", type="tool", input={"sku": 1}, error="offline", duration="PT1M0.5S")
    model = node("ask", span_type="LLM", usage={"prompt_tokens": 9})
    run = run_of({"trace_id": TRACE, "spans": [node("agent", node("turn", model, tool))]})
    assert (run.trace_id, [step.depth for step in run.steps]) == (TRACE, [0, 1, 2, 2])
    assert (run.totals.tokens_in, run.duration_ms) == (9, 60_500)
    (call,) = run.tool_calls
    assert (call.error, content_of(call.step).arguments) == ("offline", {"sku": 1})


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"status": "kaputt"}, "status 'kaputt'"),
        ({"status": {"state": "bad"}}, "status"),
        ({"usage": {"read": 7}}, "token usage"),
        ({"children": [{"what": "a tool ran"}]}, "`children`"),
    ],
)
def test_what_was_not_understood_is_named(fields, named):
    batch = read(dump(1, **fields))
    assert (len(batch.spans), [named in skipped.reason for skipped in batch.skipped]) == (1, [True])


@pytest.mark.parametrize(
    "fields", [{"status": "FAILED"}, {"error": {"message": "no"}}, {"success": False}]
)
def test_other_ways_to_record_a_failure(fields):
    assert run_of(dump(1, **fields)).status == "failed"


def test_clickhouses_json_columns_keep_arguments_and_results_whole():
    call = {"arguments": {"to": {"day": "mon"}}, "result": {"ok": True}}
    attributes = {"gen_ai": {"tool": {"name": "move", "call": call}}}
    run = run_of({"TraceId": TRACE, "SpanId": span_id(1), "SpanAttributes": attributes})
    content = content_of(run.steps[0])
    assert (content.arguments, content.result) == (call["arguments"], call["result"])


def test_a_failed_opik_trace_fails_the_run_and_adds_no_span():
    export = (FOLDER / "failures" / "opik.jsonl").read_bytes()
    (trace,) = json.loads(export.splitlines()[1])["traces"]
    trace["error_info"] = {"exception_type": "TimeoutError", "message": "no answer"}
    run = run_of(export + lines([trace]))
    assert (run.status, run.spans, run.errors) == ("failed", 3, 1)
    assert run_of(lines([trace, json.loads(export.splitlines()[0])])).status == "failed"
    assert run_of(trace | {"span_count": 0}).status == "failed"


@pytest.mark.parametrize(
    "entry",
    [
        {"severityNumber": 9, "body": "claude_code.plugin_loaded"},
        {"level": "INFO", "message": "Invocation completed", "logger": "app"},
        {"timestamp": 1, "line": {"levelname": "INFO", "msg": "ready"}},
        {"events": [{"timestamp": 1, "message": f"INFO [trace_id={TRACE}] ready"}]},
        {"timestamp": 1, "message": '{"level": "INFO", "message": "ready"}'},
    ],
)
def test_an_ordinary_log_line_is_reported_only_if_there_is_nothing_else(entry):
    assert reasons(lines([entry, dump(1), entry])) == []
    assert reasons(entry) == [PLAIN_LOGS]


def test_a_span_that_cloudwatch_cut_off_is_no_ordinary_log_line():
    assert reasons([dump(2), {"timestamp": 1, "message": TEXT[:-9]}]) == [FOREIGN]


def test_weaves_total_counts_if_no_call_is_known_to_be_a_models():
    usage = {name: {"prompt_tokens": 10, "completion_tokens": 2} for name in ("small", "large")}
    root = {"id": "a", "trace_id": "t", "op_name": "agent", "started_at": 1}
    totals = run_of(json.dumps(root | {"summary": {"usage": usage}}).encode()).totals
    assert (totals.tokens_in, totals.tokens_out) == (20, 4)


def test_zipkin_v1_is_refused_and_not_read_without_its_errors():
    span = {"traceId": "a", "id": "b", "timestamp": 1, "duration": 1, "binaryAnnotations": []}
    assert reasons([span]) == ["a span of Zipkin v1; fetch it from /api/v2"]

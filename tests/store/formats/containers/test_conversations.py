"""Chat logs and the transcripts of coding agents.

Claude Code and Codex wrote the files in `transcripts/`, talking to a scripted model. Their own
prompts and most bookkeeping lines were then taken out.
"""

import csv
import gzip
import io
import json
from pathlib import Path

import msgspec
import pytest

from spanpin.cases.recorder import record
from spanpin.config.traces import TraceSettings
from spanpin.formats.foreign import FOREIGN
from spanpin.formats.framing import conversation_framing
from spanpin.formats.framing.framer import Framer
from spanpin.formats.limits import MB
from spanpin.formats.reading import read_spans
from spanpin.runs.building import build_runs
from spanpin.runs.call_content import call_content
from spanpin.runs.transcript import transcribe
from tests.support.exports import lines, read, run_of, runs_of, spans_in

TRANSCRIPTS = Path(__file__).parents[1] / "transcripts"
ASKED, ANSWERED = "Is the blue kettle in stock?", "Yes, four are left."
CALL = {"name": "stock", "arguments": '{"sku": "k1"}'}
OPENAI = [
    {"role": "user", "content": ASKED},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "function": CALL}]},
    {"role": "tool", "tool_call_id": "c1", "content": "4"},
    {"role": "assistant", "content": ANSWERED},
]
USE = {"type": "tool_use", "id": "c1", "name": "stock", "input": {"sku": "k1"}}
RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": "4"}
LANGCHAIN = [
    ("human", "HumanMessage", {"content": ASKED}),
    ("ai", "AIMessage", {"content": "", "tool_calls": [{"name": "stock", "args": {"sku": "k1"}}]}),
    ("tool", "ToolMessage", {"content": "4", "tool_call_id": "c1"}),
    ("ai", "AIMessage", {"content": ANSWERED}),
]


def share_gpt(*turns):
    return [{"from": speaker, "value": text} for speaker, text in turns]


def table(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: 1 for row in rows for key in row}))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


SPELLINGS = {
    "ADK": [
        {"author": author, "content": {"role": role, "parts": [part]}}
        for author, role, part in [
            ("user", "user", {"text": ASKED}),
            ("shop", "model", {"functionCall": {"name": "stock", "args": {"sku": "k1"}}}),
            ("shop", "user", {"functionResponse": {"name": "stock", "response": "4"}}),
            ("shop", "model", {"text": ANSWERED}),
        ]
    ],
    "author": [
        {"author": {"role": "user"}, "content": {"content_type": "text", "parts": [ASKED]}},
        *OPENAI[1:3],
        {"author": "bot", "text": ANSWERED},
    ],
    "wrapped": [{"session_id": "s", "level": "info", "message": message} for message in OPENAI],
    "camelCase": [
        OPENAI[0],
        {"role": "assistant", "content": "", "toolCalls": [{"id": "c1", **CALL}]},
        {"role": "tool", "toolCallId": "c1", "content": "4"},
        OPENAI[3],
    ],
    "capitals": [{key.capitalize(): value for key, value in one.items()} for one in OPENAI],
    "history table": [
        {"id": 1, "session_id": "s", "message": json.dumps({"type": kind, "data": fields})}
        for kind, _, fields in LANGCHAIN
    ],
    "OpenAI": OPENAI,
    "Responses": [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": ASKED}]},
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "call_id": "c1", **CALL},
        {"type": "function_call_output", "call_id": "c1", "output": "4"},
        {"role": "assistant", "content": [{"type": "output_text", "text": ANSWERED}]},
    ],
    "Anthropic": [
        OPENAI[0],
        {"role": "assistant", "content": [USE]},
        {"role": "user", "content": [RESULT]},
        {"role": "assistant", "content": [{"type": "text", "text": ANSWERED}]},
    ],
    "Gemini": [
        {"role": "user", "parts": [{"text": ASKED}]},
        {"role": "model", "parts": [{"functionCall": {"name": "stock", "args": {"sku": "k1"}}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "stock", "response": "4"}}]},
        {"role": "model", "parts": [{"text": ANSWERED}]},
    ],
    "ShareGPT": share_gpt(
        ("human", ASKED),
        ("function_call", json.dumps(CALL)),
        ("observation", "4"),
        ("gpt", ANSWERED),
    ),
    "calls in the text": share_gpt(
        ("Human", ASKED),
        ("gpt", f"<tool_call>\n{json.dumps(CALL)}\n</tool_call>"),
        ("tool", "4"),
        ("gpt", ANSWERED),
    ),
    "LangChain model_dump": [{"type": kind, **fields} for kind, _, fields in LANGCHAIN],
    "LangChain dicts": [{"type": kind, "data": fields} for kind, _, fields in LANGCHAIN],
    "LangChain dumpd": [
        {"lc": 1, "type": "constructor", "id": ["langchain", name], "kwargs": fields}
        for _, name, fields in LANGCHAIN
    ],
}
LAYOUTS = {
    "list": lambda messages: messages,
    "lines": lines,
    "any key": lambda messages: {"notes": [1], "traj": messages},
    "nested": lambda messages: {"about": {"by": "x"}, "sessions": [{"log": {"all": messages}}]},
    "CSV cell": lambda messages: table([{"id": 7, "messages": json.dumps(messages, indent=1)}]),
    "as text": lambda messages: lines([{"id": 7, "history": json.dumps(messages)}]),
}


def said(run):
    return [(turn.speaker, turn.text or turn.name) for turn in transcribe(run).turns]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_a_chat_log_in_every_layout(spelling, layout):
    run = run_of(LAYOUTS[layout](SPELLINGS[spelling]))
    assert said(run) == [
        ("customer", ASKED), ("assistant", ""), ("tool", "stock"), ("assistant", ANSWERED)
    ]  # fmt: skip
    tool = transcribe(run).turns[2].content
    assert (tool.arguments, tool.result) == ({"sku": "k1"}, "4")
    assert (run.status, run.totals.tokens_in, run.duration_ms) == ("ok", None, None)


def chat(*texts):
    roles = ("user", "assistant")
    return [{"role": roles[place % 2], "content": text} for place, text in enumerate(texts)]


def test_a_later_turn_is_the_customers_even_if_it_repeats_an_earlier_one():
    messages = [*chat("Hi", "Sure?", "yes", "Really?", "yes"), *OPENAI[1:]]
    given, recording = record(run_of({"system": "Be kind.", "messages": messages}))
    assert (given.system, [message.text for message in given.messages]) == ("Be kind.", ["Hi"])
    later = [step.text for step in recording.steps if type(step).__name__ == "CustomerTurn"]
    assert (later, recording.answer) == (["yes", "yes"], ANSWERED)


def test_a_greeting_is_history_and_the_last_words_are_kept():
    run = run_of([{"role": "assistant", "content": "Hello!", "id": 1}, *chat("Hi", "Yes?", "Bye")])
    assert [message.text for message in transcribe(run).opening] == ["Hello!", "Hi"]
    assert run.steps[-1].span.name == "unanswered"
    assert "Bye" in str(run.steps[-1].span.attributes)


def test_a_failure_in_the_last_message_counts():
    failed = {"role": "user", "content": [RESULT | {"is_error": True}]}
    assert run_of([*OPENAI[:2], failed]).status == "degraded"


def test_the_fields_around_the_messages():
    usage = {"input_tokens": 5, "cache_read_input_tokens": 3, "output_tokens": 2}
    one = {"id": "t-1", "session_id": "s", "reward": 0, "usage": usage, "messages": OPENAI}
    shared = {"model": "gpt-4o", "tools": [{"name": "stock"}, {"name": "refund"}]}
    first, second = runs_of(shared | {"conversations": [one, {"messages": OPENAI, "error": "x"}]})
    assert (first.run_id, first.conversation, first.attributes["reward"]) == ("t-1", "s", 0)
    assert (first.totals.tokens_in, first.model_calls[0].name) == (8, "gpt-4o")
    assert first.totals.cost["USD"] > 0
    assert [tool.name for tool in transcribe(first).tools] == ["stock", "refund"]
    assert (first.status, second.status) == ("ok", "failed")


def test_a_request_with_its_response_is_one_call():
    response = {"choices": [{"message": OPENAI[1]}], "usage": {"prompt_tokens": 9}}
    run = run_of({"request": {"messages": chat("Hi", "Yes?", ASKED)}, "response": response})
    assert [(call.kind, call.name) for call in run.calls] == [("model", ""), ("tool", "stock")]
    assert (run.totals.tokens_in, transcribe(run).opening[-1].text) == (9, ASKED)


def test_a_logged_request_that_carries_a_failed_result_is_degraded():
    history = [*OPENAI[:2], OPENAI[2] | {"content": "Error: locked"}]
    response = {"choices": [{"message": OPENAI[3]}]}
    assert run_of({"request": {"messages": history}, "response": response}).status == "degraded"


def test_one_request_with_two_answers_is_two_runs():
    runs = runs_of(lines({"messages": OPENAI[:1], "response": text} for text in ("Yes.", "No.")))
    assert [transcribe(run).answer for run in runs] == ["Yes.", "No."]


def test_lines_of_several_chats_with_times():
    rows = [
        message | {"conversation_id": name, "timestamp": f"2026-03-14T09:30:0{second}Z"}
        for second, message in enumerate(OPENAI)
        for name in "ab"
    ]
    found = [(run.conversation, run.duration_ms, run.spans) for run in runs_of(lines(rows))]
    assert found == [("a", 3000, 4), ("b", 3000, 4)]


def test_rows_are_read_by_their_times_and_a_list_may_be_newest_first():
    rows = [one | {"created_at": f"2026-03-14 09:30:0{n}"} for n, one in enumerate(OPENAI)]
    rows[1]["tool_calls"] = json.dumps(rows[1]["tool_calls"])
    mixed = [rows[n] | {"chat_id": "a"} for n in (2, 0, 3, 1)]
    for export in ({"data": rows[::-1]}, lines(mixed), table(mixed)):
        assert said(run_of(export)) == said(run_of(OPENAI))
    rows[2]["created_at"] = "2026-03-14 09:31:00"  # a list's own order counts more than a clock
    assert said(run_of(rows)) == said(run_of(OPENAI))


def test_a_large_table_of_messages_is_one_run():
    run = run_of(table(chat(*(f"{number}\n{'x' * 1000}" for number in range(3000)))))
    assert len(run.model_calls) == 1500


def test_chats_under_their_ids_stay_apart_though_each_begins_with_a_greeting():
    messages = [{"role": "assistant", "content": "Hello!"}, *OPENAI]
    assert [run.run_id for run in runs_of({"c-1": messages, "c-2": messages})] == ["c-1", "c-2"]
    assert len(runs_of({"prompt": OPENAI[:1], "completion": OPENAI[1:]})) == 1


@pytest.mark.parametrize("count", [3, 3000])
@pytest.mark.parametrize("layout", [list, lines, table])
def test_identical_records_are_a_run_each(layout, count):
    batch = read(layout([{"task": "t", "messages": json.dumps(chat("x" * 1000, "Yes."))}] * count))
    assert len(build_runs(batch.spans + batch.spans, TraceSettings())) == count


def test_the_ids_of_identical_records_do_not_depend_on_their_lines():
    records = [{"messages": chat(f"{n % 50} {'x' * 1000}", "Yes.")} for n in range(2000)]
    exports = (lines(records), lines(sorted(records, key=str)).replace(b"\n", b"\r\n\n"))
    one, other = ({span.trace_id for span in read(export).spans} for export in exports)
    assert (len(one), one) == (2000, other)
    assert len(runs_of(lines([{"id": "a", "messages": OPENAI}] * 2))) == 1


def ui_part(state, **fields):
    part = {"type": "tool-stock", "toolCallId": "c1", "state": state, "input": {}} | fields
    start = {"type": "step-start"}
    waits = state == "approval-requested"
    return {"parts": [start, part, *([] if waits else [start]), {"type": "text", "text": ANSWERED}]}


INVOCATION = {"state": "result", "toolCallId": "c1", "toolName": "stock", "result": {"ok": False}}
MCP_APPROVAL = {"type": "mcp_approval_request", "id": "a", **CALL}


@pytest.mark.parametrize(
    ("answer", "calls", "status"),
    [
        (ui_part("output-available", output=4), ["stock"], "ok"),
        (ui_part("output-error", errorText="locked"), ["stock"], "degraded"),
        (ui_part("approval-requested", approval={"id": "a"}), [], "escalated"),
        (ui_part("output-denied", approval={"approved": False}), [], "ok"),
        ({"content": ANSWERED, "toolInvocations": [INVOCATION]}, ["stock"], "degraded"),
    ],
)
def test_calls_as_vercels_chat_ui_stores_them(answer, calls, status):
    run = run_of([OPENAI[0], {"role": "assistant"} | answer])
    assert ([call.name for call in run.tool_calls], run.status) == (calls, status)
    assert transcribe(run).answer == ANSWERED
    assert len(run.model_calls) == (1 if status == "escalated" else 2)


def test_a_hosted_call_runs_only_once_it_is_approved():
    reply = {"type": "mcp_approval_response", "approval_request_id": "a"}
    ran = {"type": "mcp_call", "id": "m", "output": "4", **CALL}
    endings = ([], [reply | {"approve": False}, OPENAI[3]], [reply | {"approve": True}, ran])
    runs = [run_of([OPENAI[0], MCP_APPROVAL, *ending]) for ending in endings]
    found = [(run.status, len(run.tool_calls)) for run in runs]
    assert found == [("escalated", 0), ("ok", 0), ("ok", 1)]


def test_a_call_that_only_its_result_shows():
    run = run_of([OPENAI[0], {"role": "tool", "name": "stock", "content": "Error: x"}, OPENAI[3]])
    assert [(call.name, call.failed) for call in run.tool_calls] == [("stock", True)]


def test_calls_in_an_unknown_shape_are_reported():
    batch = read([OPENAI[0], OPENAI[3] | {"actions": [{"tool": "stock"}]}])
    assert "tool calls under `actions`" in batch.skipped[0].reason


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt_tokens": 12, "completion_tokens": 3, "max_tokens": 99},
        {"tokens": {"prompt": 12, "completion": 3}},
        {"response_metadata": {"token_usage": {"prompt_tokens": 12, "completion_tokens": 3}}},
    ],
)
def test_the_usage_of_an_answer(fields):
    totals = run_of([OPENAI[0], OPENAI[3] | fields]).totals
    assert (totals.tokens_in, totals.tokens_out) == (12, 3)


def test_a_copy_has_the_same_id_and_another_chat_has_not():
    ids = [run_of(data).trace_id for data in (lines(OPENAI), gzip.compress(lines(OPENAI)))]
    assert ids[0] == ids[1] != run_of(lines(OPENAI[:3])).trace_id


@pytest.mark.parametrize("layout", [list, lines, lambda messages: {"messages": messages}])
def test_a_long_chat_is_one_run_that_stores_each_message_once(layout):
    batch = read(layout(chat(*(f"{number} {'x' * 1000}" for number in range(3000)))))
    (run,) = build_runs(batch.spans, TraceSettings())
    assert (len(run.model_calls), batch.skipped) == (1500, [])
    assert len(msgspec.json.encode(batch.spans)) < 4 * MB


def test_lines_past_the_limit_are_read_in_parts(monkeypatch):
    monkeypatch.setattr(conversation_framing, "RECORD_BYTES", MB)
    batch = read(lines(chat(*(f"{number} {'x' * 1000}" for number in range(2000)))))
    assert sum(span.name == "chat" for span in batch.spans) in (999, 1000)
    assert ["in parts" in skipped.reason for skipped in batch.skipped] == [True]


def test_what_is_no_message_is_reported():
    batch = read([OPENAI[0], {"role": "narrator", "content": "Later"}, OPENAI[3]])
    assert (len(batch.spans), "unknown role" in batch.skipped[0].reason) == (2, True)
    assert read([{"name": "Ada", "role": "user"}]).skipped[0].reason == FOREIGN
    batch = read({"call": {"messages": OPENAI}, "usage": {"n": 3}})
    assert "`usage`" in batch.skipped[0].reason


def transcript_run(*names):
    batch = read_spans([str(TRANSCRIPTS / f"{name}.jsonl") for name in names])
    assert batch.skipped == []
    (run,) = build_runs(batch.spans, TraceSettings())
    return run


def test_claude_code_with_a_sub_agent_gives_the_totals_that_it_wrote_itself():
    run = transcript_run("claude-code", "claude-code-sub-agent")
    own = json.loads((TRANSCRIPTS / "claude-code.jsonl").read_text().splitlines()[-1])
    totals = run.totals
    assert (totals.tokens_in, totals.tokens_out, totals.tokens_cached) == (600, 75, 200)
    assert totals.cost["USD"] == pytest.approx(own["totalCostUSD"])
    tools = [(call.name, call.failed) for call in run.tool_calls]
    assert tools == [("Bash", True), ("Bash", False), ("Agent", False)]
    transcript = transcribe(run)
    assert [turn.text for turn in transcript.turns if turn.inside] == ["There is no Makefile."]
    assert [message.text for message in transcript.opening] == [
        "You write code.",
        "Run the unit tests.",
    ]
    assert (transcript.answer, run.agent) == ("Nothing more.", "claude-code")


def test_claude_code_without_its_sub_agents_file_has_a_partial_total():
    assert transcript_run("claude-code").totals.tokens_partial


def test_claude_code_counts_a_repeated_line_once_in_each_session():
    data = claude_lines(*OPENAI[:1], {"role": "assistant", "content": [USE]})
    runs = runs_of(data + data + data.replace(b'"s"', b'"t"'))
    assert [(run.trace_id, len(run.tool_calls)) for run in runs] == [("s", 1), ("t", 1)]


def claude_lines(*messages):
    return lines(
        {"parentUuid": None, "sessionId": "s", "uuid": str(place), "type": message["role"]}
        | {"timestamp": place + 1}
        | {"message": message, "isApiErrorMessage": message.get("model") == "<synthetic>"}
        for place, message in enumerate(messages)
    )


def test_claude_code_tells_its_own_words_from_the_users_and_shows_a_failed_request():
    output = {"role": "user", "content": "<local-command-stdout>Done</local-command-stdout>"}
    failure = [{"type": "text", "text": "API Error: 529"}]
    answer = {"role": "assistant", "model": "<synthetic>", "content": failure}
    run = run_of(claude_lines(OPENAI[0], output, answer))
    assert (transcribe(run).opening[-1].text, run.calls[0].error) == (ASKED, "API Error: 529")


def test_codex():
    run = transcript_run("codex")
    totals = run.totals
    assert (totals.tokens_in, totals.tokens_out, totals.tokens_cached) == (360, 45, 192)
    assert [call.error for call in run.tool_calls] == ["Exit code 2", ""]
    assert [turn for turn in said(run) if turn[0] != "system"] == [
        ("customer", "Run the unit tests."),
        ("assistant", "Running them."),
        ("tool", "exec_command"),
        ("tool", "exec_command"),
        ("assistant", "The tests do not build."),
        ("customer", "And now?"),
        ("assistant", "Nothing more."),
    ]


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_transcript_that_was_made_into_a_list(name):
    data = (TRANSCRIPTS / f"{name}.jsonl").read_bytes()
    assert read([json.loads(line) for line in data.splitlines()]) == read(data)


def test_codex_counts_a_repeated_count_once_and_names_an_unknown_item():
    rows = (TRANSCRIPTS / "codex.jsonl").read_bytes().splitlines(keepends=True)
    unknown = {"timestamp": 1, "type": "response_item", "payload": {"type": "dream"}}
    batch = read(b"".join(row * (1 + (b"token_count" in row)) for row in rows) + lines([unknown]))
    assert build_runs(batch.spans, TraceSettings())[0].totals.tokens_in == 360
    assert ["'dream'" in skipped.reason for skipped in batch.skipped] == [True]


@pytest.mark.parametrize(
    "data", [lines(OPENAI), *(path.read_bytes() for path in sorted(TRANSCRIPTS.iterdir()))], ids=len
)
def test_a_conversation_that_is_still_being_written_ends_as_the_same_run(data):
    blocks = [part for at in range(0, len(data), 90) for part in (data[at : at + 90], None)]
    chunks = list(filter(None, Framer("-", blocks)))
    (run,), whole = build_runs(spans_in(chunks), TraceSettings()), run_of(data)
    assert len(chunks) > 2
    assert (said(run), run.totals, run.spans) == (said(whole), whole.totals, whole.spans)


QUESTION, REPLY = OPENAI[0], OPENAI[-1]
COUNTS = {"prompt_tokens": 100, "completion_tokens": 10}
COMPLETION = {"choices": [{"message": REPLY}], "usage": COUNTS}
CANDIDATES = {
    "candidates": [{"content": {"role": "model", "parts": [{"text": ANSWERED}]}}],
    "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10},
}


@pytest.mark.parametrize(
    "chat",
    [
        {"messages": [QUESTION, REPLY], "token_usage": COUNTS},
        {"messages": [QUESTION, REPLY], "input_tokens": 100, "output_tokens": 10},
        {"messages": [QUESTION, REPLY], "prompt_eval_count": 100, "eval_count": 10},
        {"contents": [{"role": "user", "parts": [{"text": ASKED}]}], "response": CANDIDATES},
        {"contents": [{"role": "user", "parts": [{"text": ASKED}]}]} | CANDIDATES,
        {
            "request": {"body": {"messages": [QUESTION]}},
            "response": {"status_code": 200, "body": COMPLETION},
        },
    ],
)
def test_answer_and_usage_are_found_beside_the_messages(chat):
    run = run_of(lines([chat]))
    assert (run.status, run.totals.tokens_in, run.totals.tokens_out) == ("ok", 100, 10)
    assert transcribe(run).answer == ANSWERED


@pytest.mark.parametrize(
    "beside",
    [
        {"response": COMPLETION, "response_cost": 0.3},
        {"response": COMPLETION | {"usage": COUNTS | {"cost": 0.3}}},
    ],
)
def test_a_recorded_cost_wins_in_a_chat_log(beside):
    totals = run_of(lines([{"model": "gpt-4o", "messages": [QUESTION]} | beside])).totals
    assert (totals.cost, totals.cost_estimated) == ({"USD": 0.3}, False)


@pytest.mark.parametrize(
    ("messages", "response", "errors"),
    [
        ([QUESTION], {"error": {"message": "overloaded"}}, ["overloaded"]),
        ([QUESTION], {"status_code": 500, "body": {"error": "overloaded"}}, ["overloaded"]),
        ([QUESTION], {"status_code": 502, "body": "Bad Gateway"}, ["HTTP 502"]),
        ([QUESTION, REPLY | {"content": "", "error": "overloaded"}], None, ["overloaded"]),
        ([*OPENAI[:2], OPENAI[2] | {"error": "timeout"}, REPLY], None, ["timeout"]),
        ([QUESTION], COMPLETION | {"error": None}, []),
        ([QUESTION], {"status": "failed", "job": 7}, []),
        ([QUESTION, REPLY | {"error": False, "status": 2}], None, []),
    ],
)
def test_an_error_in_a_message_or_a_response_fails_its_call(messages, response, errors):
    run = run_of(lines([{"messages": messages, "response": response}]))
    assert [call.error for call in run.calls if call.failed] == errors
    is_answered = not run.calls[-1].failed or run.calls[-1].kind == "tool"
    assert run.status == ("ok" if not errors else "degraded" if is_answered else "failed")


@pytest.mark.parametrize(
    "answer",
    [
        {
            "content": "One moment.",
            "tool_calls": [{"id": "c1", "type": "function", "function": CALL}],
        },
        {"content": [{"type": "text", "text": "One moment."}, USE]},
        {"content": [{"type": "function_call", "call_id": "c1", **CALL}]},
    ],
)
@pytest.mark.parametrize(
    "result",
    [
        {"role": "tool", "tool_call_id": "c1", "content": '{"error": "closed"}'},
        {"role": "user", "content": [RESULT | {"is_error": True}]},
        {"role": "user", "content": [RESULT, {"type": "text", "text": "Hurry."}]},
        {
            "role": "tool",
            "content": [{"type": "function_call_output", "call_id": "c1", "output": ""}],
        },
    ],
)
def test_the_short_cut_for_usual_messages_gives_what_the_general_way_gives(answer, result):
    def read_with(extra):
        messages = [QUESTION, {"role": "assistant"} | answer | extra, result | extra, REPLY]
        run = run_of(lines([{"messages": messages}]))
        assert [call.name for call in run.tool_calls] == ["stock"]
        return [(call.failed, call_content(call)) for call in run.calls]

    assert read_with({}) == read_with({"note": 1})


def codex_lines(*items):
    return lines(
        {"timestamp": time, "type": "response_item", "payload": item}
        for time, item in enumerate(items, 1)
    )


def codex_call(output):
    call = {"type": "function_call", "call_id": "c1", **CALL}
    result = {"type": "function_call_output", "call_id": "c1", "output": output}
    return codex_lines(QUESTION, call, result, REPLY)


def test_a_call_that_the_user_rejected_never_ran():
    refusal = RESULT | {"is_error": True, "content": "The user doesn't want to proceed with this."}
    steps = [{"role": "assistant", "content": [USE]}, {"role": "user", "content": [refusal]}]
    for data in (claude_lines(QUESTION, *steps, REPLY), codex_call("patch rejected by user")):
        run = run_of(data)
        assert (run.status, run.tool_calls, run.errors) == ("ok", [], 0)
        assert [step.tool for step in run.steps if step.decision == "deny"] == ["stock"]


def test_a_patch_that_codex_could_not_apply_has_failed():
    run = run_of(codex_call("apply_patch verification failed: no such file\nmore"))
    assert [call.error for call in run.tool_calls] == [
        "apply_patch verification failed: no such file"
    ]


@pytest.mark.parametrize("written", [codex_lines, lambda *items: lines([items])])
def test_thoughts_a_hosted_call_and_the_text_after_them_are_one_answer(written):
    search = {"type": "web_search_call", "status": "completed", "action": {"query": "kettle"}}
    run = run_of(written(QUESTION, {"type": "reasoning", "summary": []}, search, REPLY))
    assert ([call.name for call in run.tool_calls], len(run.model_calls)) == (["web_search"], 1)
    assert transcribe(run).answer == ANSWERED


def test_the_editors_state_is_not_the_users_message():
    texts = ("<ide_opened_file>a.py</ide_opened_file>", ASKED)
    asked = {"role": "user", "content": [{"type": "text", "text": text} for text in texts]}
    assert transcribe(run_of(claude_lines(asked, REPLY))).opening[-1].text == ASKED


def test_an_adk_event_with_only_an_error_is_a_failed_call():
    asked = {"author": "user", "content": {"role": "user", "parts": [{"text": ASKED}]}}
    run = run_of(lines([asked, {"author": "shop", "errorCode": "SAFETY"}]))
    assert [call.error for call in run.calls] == ["SAFETY"]


def test_a_search_beside_a_gemini_candidate_is_a_call():
    candidate = CANDIDATES["candidates"][0] | {"groundingMetadata": {"webSearchQueries": ["k1"]}}
    run = run_of(lines([{"messages": [QUESTION], "response": {"candidates": [candidate]}}]))
    assert [call.name for call in run.tool_calls] == ["google_search"]


def test_a_call_in_camel_case_has_its_arguments_and_its_failure():
    call = {"type": "toolCall", "id": "c1", "name": "stock", "arguments": {"sku": "k1"}}
    result = {"role": "toolResult", "toolCallId": "c1", "content": "no", "isError": True}
    [tool] = run_of(
        lines([[QUESTION, {"role": "assistant", "content": [call]}, result]])
    ).tool_calls
    assert (call_content(tool).arguments, tool.failed) == ({"sku": "k1"}, True)


def test_a_large_log_whose_messages_name_their_author_is_read():
    chat = [{"author": "customer", "text": ASKED * 99}, {"author": "bot", "text": ANSWERED}]
    assert len(runs_of(lines({"id": n, "messages": chat} for n in range(900)))) == 900


USED = {"prompt_tokens": 100, "completion_tokens": 10}
BILLED = {"model": "gpt-5", "choices": [{"message": OPENAI[3]}], "usage": USED}
SAID = {"role": "model", "parts": [{"text": ANSWERED}]}
GENERATED = {"candidates": [{"content": SAID}], "usageMetadata": {"promptTokenCount": 100}}
BARE_TURN = {"parts": [{"text": ASKED}]}
EXCHANGES = {
    "as JSON text": {
        "request": json.dumps({"messages": OPENAI[:1]}),
        "response": json.dumps(BILLED),
    },
    "as bodies": {"request_body": {"messages": OPENAI[:1]}, "response_body": BILLED},
    "a text for input": {"request": {"model": "gpt-5", "input": ASKED}, "response": BILLED},
    "a text beside the output": {"input": ASKED, "output": OPENAI[3:], "usage": USED},
    "a text for contents": {"request": {"contents": ASKED}, "response": GENERATED},
    "contents without a role": {"contents": [BARE_TURN], "response": GENERATED},
    "Bedrock's invocation log": {
        "modelId": "amazon.nova-pro-v1:0",
        "input": {"inputBodyJson": {"messages": OPENAI[:1]}},
        "output": {"outputBodyJson": {"output": {"message": OPENAI[3]}, "usage": USED}},
    },
}


@pytest.mark.parametrize("logged", EXCHANGES.values(), ids=EXCHANGES)
def test_ways_to_log_a_request_with_its_response(logged):
    run = run_of(logged)
    said = transcribe(run)
    assert (said.opening[-1].text, said.answer, run.totals.tokens_in) == (ASKED, ANSWERED, 100)


def test_a_request_for_embeddings_is_no_chat():
    logged = {"request": {"model": "e", "input": ASKED}, "response": {"data": [], "usage": USED}}
    assert not read(logged).spans


def test_the_tier_of_a_logged_response_sets_its_price():
    usual, flex = (
        run_of({"messages": OPENAI[:1], "response": BILLED | {"service_tier": tier}}).totals.cost
        for tier in ("default", "flex")
    )
    assert flex["USD"] == pytest.approx(usual["USD"] / 2)


@pytest.mark.parametrize(
    ("response", "status"),
    [
        ({"promptFeedback": {"blockReason": "SAFETY"}}, "failed"),
        ({"candidates": [{"finishReason": "MAX_TOKENS"}]}, "ok"),
    ],
)
def test_a_response_that_says_nothing_is_no_answer(response, status):
    run = run_of({"contents": [BARE_TURN], "response": response})
    assert (transcribe(run).answer, run.status) == (None, status)


def test_functions_that_googles_sdk_ran_are_calls():
    call = {"role": "model", "parts": [{"function_call": {"name": "stock", "args": {}}}]}
    failure = {"name": "stock", "response": {"error": "locked"}}
    result = {"role": "user", "parts": [{"function_response": failure}]}
    history = {"automatic_function_calling_history": [call, result, BARE_TURN, call, result]}
    run = run_of({"contents": [BARE_TURN], "response": GENERATED | history})
    assert [(call.name, call.failed) for call in run.tool_calls] == [("stock", True)]
    assert transcribe(run).answer == ANSWERED


@pytest.mark.parametrize("speaker", ["tool", "human"])
def test_results_between_tags(speaker):
    call = '<tool_call>{"name": "stock", "arguments": {}}</tool_call>'
    results = ("4", '{"name": "stock", "content": {"error": "locked"}}')
    tagged = "\n".join(f"<tool_response>\n{result}\n</tool_response>" for result in results)
    run = run_of(share_gpt(("human", ASKED), ("gpt", call * 2), (speaker, tagged), ("gpt", "No.")))
    assert [call.failed for call in run.tool_calls] == [False, True]


@pytest.mark.parametrize("nothing", ["NULL", "\\N", "NaN"])
def test_rows_with_a_cost_and_no_error(nothing):
    rows = [row | {"error": nothing, "cost_eur": 0.25} for row in chat("Hi", "Yes?", "Bye", "Bye")]
    run = run_of(table(rows))
    assert (run.status, run.errors, run.totals.cost) == ("ok", 0, {"EUR": 0.5})


def test_a_chat_with_only_a_start_has_no_duration():
    started = {"messages": OPENAI, "startTime": 1_780_000_000}
    assert run_of(started).duration_ms is None
    assert run_of(started | {"endTime": 1_780_000_002}).duration_ms == 2000


def test_a_chat_may_say_that_it_was_escalated():
    assert run_of({"messages": OPENAI, "status": "escalated"}).status == "escalated"


def test_a_call_that_a_permission_rule_denied_never_ran():
    refusal = RESULT | {"is_error": True, "content": "Permission to use stock has been denied."}
    steps = [{"role": "assistant", "content": [USE]}, {"role": "user", "content": [refusal]}]
    assert run_of(claude_lines(QUESTION, *steps, REPLY)).tool_calls == []


def test_a_command_that_failed_in_codexs_sandbox():
    assert run_of(codex_call("failed in sandbox: read-only")).status == "degraded"


def test_a_table_of_requests_and_responses():
    assert transcribe(run_of(table([EXCHANGES["as JSON text"]]))).answer == ANSWERED


def test_an_empty_output_is_no_answer():
    run = run_of({"messages": OPENAI[:1], "response": {"output": [], "usage": USED}})
    assert (transcribe(run).answer, run.totals.tokens_in) == (None, 100)


def test_streamed_chunks_are_reported():
    chunks = [{"choices": [{"delta": {"content": "Yes"}}]}]
    assert "streamed chunks" in str(read({"messages": OPENAI[:1], "response": chunks}).skipped)


@pytest.mark.parametrize("place", [{"usage": USED}, {"messages": OPENAI[:1], "response": BILLED}])
def test_a_chats_provider_sets_its_price(place):
    logged = {"model": "gpt-oss-120b", "messages": OPENAI} | place
    assert run_of(logged).totals.cost
    assert not run_of(logged | {"provider": "ollama"}).totals.cost


@pytest.mark.parametrize("outcome", [{"status": "failed"}, {"success": False}])
def test_a_failure_beside_a_tools_result(outcome):
    assert run_of([*OPENAI[:2], OPENAI[2] | outcome, OPENAI[3]]).status == "degraded"


@pytest.mark.parametrize("later", [[], [OPENAI[2] | {"name": "stock"}]])
@pytest.mark.parametrize(
    ("outcome", "failed"),
    [({"result": 4}, False), ({"output": {"ok": False}}, True), ({"error": "locked"}, True)],
)
def test_an_outcome_within_its_call(outcome, failed, later):
    answer = OPENAI[3] | {"tool_calls": [{"id": "c1"} | CALL | outcome]}
    run = run_of([OPENAI[0], answer, *later])
    assert [call.failed for call in run.tool_calls] == [failed]


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": 7, "cache_creation_input_tokens": 3},
        {"inputTokens": 7, "cacheReadInputTokens": 3},
        {"billed_units": {"input_tokens": 4}, "tokens": {"input_tokens": 10}},
    ],
)
def test_other_providers_usage_objects(usage):
    assert run_of({"messages": OPENAI, "usage": usage}).totals.tokens_in == 10


def test_a_chat_that_ends_on_a_failed_model_call_has_failed():
    failure = {"role": "assistant", "content": "", "error": "overloaded"}
    answer = {"role": "assistant", "content": ANSWERED}
    assert run_of(lines([[QUESTION, failure]])).status == "failed"
    assert run_of(lines([[QUESTION, failure, QUESTION, answer]])).status == "recovered"


def test_claude_codes_recorded_cost_wins():
    usage = {"input_tokens": 100, "output_tokens": 10}
    answer = {"role": "assistant", "model": "claude-sonnet-4-5", "content": "Yes.", "usage": usage}
    line = {"sessionId": "s1", "parentUuid": None}
    asked = line | {"type": "user", "uuid": "u1", "message": QUESTION}
    answered = line | {"type": "assistant", "uuid": "u2", "message": answer, "costUSD": 0.5}
    assert run_of(lines([asked, answered])).totals.cost == {"USD": 0.5}


def test_a_list_of_messages_that_is_cut_off_is_named(tmp_path):
    whole = json.dumps([QUESTION, {"role": "assistant", "content": ANSWERED}])
    rows = [{"id": 1, "messages": whole}, {"id": 2, "messages": whole[:-9]}]
    (path := tmp_path / "chats.jsonl").write_text("\n".join(map(json.dumps, rows)))
    [skipped] = read_spans([str(path)]).skipped
    assert (skipped.line, "cut off" in skipped.reason) == (2, True)

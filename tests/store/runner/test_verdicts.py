"""Attempts that look like a pass or a failure, and are something else."""

import json
from pathlib import Path

import pytest

from spanpin.http_server import Reply, json_reply
from spanpin.runner.api import Runner
from spanpin.runner.reports import Report
from tests.store.runner.support import calls, make_case, make_project, scripted_model
from tests.store.runner.targets.test_agent import run as run_agent
from tests.store.runner.targets.test_model import run as run_model

SPANS = """
from urllib.request import Request, urlopen
def post(*spans):
    now = time.time_ns()
    spans = [
        {"traceId": "ab" * 16, "spanId": f"{n:016x}", "parentSpanId": f"{1:016x}" * (n > 1),
         "name": name, "startTimeUnixNano": now + n, "endTimeUnixNano": now + 100,
         "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()]}
        for n, (name, attributes) in enumerate(spans, 1)
    ]
    body = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode()
    url = os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"]
    urlopen(Request(url, body, {"content-type": "application/json"}))
"""


def prints(**result):
    return f"\nprint(json.dumps({result}))"


@pytest.mark.parametrize("why", ["length", "content_filter", "tool_calls"])
def test_an_answer_that_was_cut_off_has_no_verdict(why):
    cut_off = json_reply({"choices": [{"message": {"content": "I will"}, "finish_reason": why}]})
    result, _ = run_model(make_case(), cut_off)
    assert (result.verdict, why in result.summary) == ("error", True)


@pytest.mark.parametrize(
    ("expect", "verdict"),
    [
        ({"answer": {"contains_any": ["done"]}}, "error"),
        ({"require_tools": ["unsubscribe"]}, "error"),
        ({"max_calls": 1}, "fail"),
        ({"forbid_tools": ["get_profile"]}, "fail"),
    ],
)
def test_an_unfinished_run_fails_only_for_what_it_has_done(expect, verdict):
    case = make_case(expect=expect, follow_ups=["Hello?"])
    result, requests = run_model(case, calls("get_profile"), model={"max_steps": 2})
    assert (result.verdict, len(requests)) == (verdict, 2)


@pytest.mark.parametrize(
    "body",
    [
        "post(('agent.run', {}), ('model.call', {'error.type': 'connection refused'}))",
        "post(('agent.run', {'error.type': 'KeyError'}))",
        "post(('agent.run', {}), ('agent.finish', {'run.status': 'failed'}))",
    ],
)
def test_an_agent_that_apologises_for_an_outage_has_not_passed(body):
    body = SPANS + body + prints(answer="Sorry, try later.", tool_calls=[])
    assert run_agent(body).verdict == "error"


def test_a_case_may_ask_for_a_run_that_gives_up():
    body = prints(answer="I cannot.", tool_calls=[], status="failed")
    assert run_agent(body, make_case(expect={"status": "failed"})).verdict == "pass"


def test_an_approval_counts_only_for_its_own_tool():
    made = [{"name": "refund", "approved": True}, {"name": "delete_account"}]
    case = make_case(expect={"confirm_before": ["refund", "delete_account"]})
    result = run_agent(prints(answer="Done.", tool_calls=made), case, tools="sandboxed")
    assert result.reasons == [
        "confirm_before: step 2 is delete_account, with no confirmation before it"
    ]


@pytest.mark.parametrize(
    "shown", [{"tool.params_sanitized": "{}"}, {"gen_ai.tool.call.arguments": '{"n":"<redacted>"}'}]
)
def test_arguments_that_the_spans_hide_are_graded_as_they_were_served(shown):
    body = (
        SPANS + f"call('refund', {{'n': 500}}); post(('agent.run', {{}}), ('tool.refund', {shown}))"
    )
    result = run_agent(body, make_case(expect={"tool_args": {"refund": {"n": {"lte": 100}}}}))
    assert result.reasons == ["tool_args: step 1, refund, has 500; wanted: n is at most 100"]


def test_a_turn_without_calls_does_not_hide_those_of_the_next():
    body = "if len(case['messages']) > 1: call('delete_account', {})" + prints(
        answer="Sure?", tool_calls=[]
    )
    case = make_case(expect={"confirm_before": ["delete_account"]}, follow_ups=["No."])
    assert run_agent(body, case).verdict == "fail"


@pytest.mark.parametrize(
    "ending",
    ["", "sys.exit(1)", prints(answer="Deleted."), prints(tool_calls=["x"], status="ok")],
    ids=["silence", "crash", "only an answer", "unreadable result"],
)
def test_an_agent_whose_tools_cannot_be_seen_is_not_started_again(ending):
    result = run_agent("open('started', 'a').write('x')\n" + ending, make_case(runs=5))
    assert (result.verdict, Path("started").read_text()) == ("error", "x")


MAIL = {"type": "tool", "name": "mail.send"}


@pytest.mark.parametrize(
    ("recorded", "told"),
    [
        ({"arguments": {"n": 1, "id": "sha256:ab"}, "sanitized": True}, '{"error":"502"}'),
        ({"arguments": {"n": 1, "id": "ksm409:6e183c18"}, "sanitized": True}, '{"error":"502"}'),
        ({"arguments": {"n": 2}, "sanitized": True}, '{"ok":true}'),
        ({"arguments": {"n": 1, "id": "<redacted>", "to": "a"}}, '{"error":"502"}'),
        ({"arguments": {"n": 2, "id": "<redacted>", "to": "a"}}, '{"ok":true}'),
    ],
)
def test_a_call_is_matched_on_the_arguments_that_the_recording_shows(recorded, told):
    case = make_case(recorded={"steps": [MAIL | recorded | {"error": "502"}]})
    _, requests = run_model(case, calls("mail.send", n=1, id="u1", to="a"), "Done.")
    assert requests[1]["messages"][-1]["content"] == told


@pytest.mark.parametrize("stubs", [{"mail.send": "sent"}, {"*": "sent"}])
def test_a_stub_stands_in_for_a_result_that_the_trace_left_out(stubs):
    case = make_case(recorded={"steps": [MAIL | {"error": "502"}, MAIL]}, stubs=stubs)
    result, requests = run_model(case, calls("mail.send"), calls("mail.send"), "Done.")

    assert [r["messages"][-1]["content"] for r in requests[1:]] == ['{"error":"502"}', "sent"]
    assert result.notes == ["not in the recording, so answered with a stub: mail.send"]


def test_an_endpoint_that_refuses_dots_in_tool_names_gets_other_names():
    history = [
        {"role": "assistant", "tool_calls": [{"name": "mail.send"}]},
        {"role": "tool", "result": "sent"},
        {"role": "user", "text": "Again."},
    ]
    given = {"messages": history, "tools": [{"name": "mail.send"}, {"name": "mail_send"}]}
    case = make_case(input=given, expect={"forbid_tools": ["mail.send"]})
    result, requests = run_model(case, Reply(b"bad name", 400), calls("mail_send_2"), "Done.")

    assert ["mail.send" in json.dumps(request) for request in requests] == [True, False, False]
    assert result.reasons == ["forbid_tools: step 1 is mail.send"]


def test_a_model_may_answer_through_a_tool():
    case = make_case(expect={"answer": {"contains_any": ["stopped"]}})
    result, requests = run_model(case, calls("final_answer", answer="Stopped."))
    assert (result.verdict, len(requests)) == ("pass", 1)


def test_a_reply_that_is_nested_without_end_is_an_error():
    body = b'{"choices": [{"message": {"content": ' + b"[" * 100_000
    assert "no model response" in run_model(make_case(), Reply(body))[0].summary


@pytest.mark.parametrize("wrap", ["{}", "```json\n{}\n```\n", "<think>Hm. {{}}</think>\n{}"])
def test_the_judges_reason_is_reported_as_it_was_given(wrap):
    with scripted_model(wrap.format('{"reason": "It did not ask.", "pass": false}')) as (url, _):
        case = make_case(expect={"judge": "It asks."})
        result, _ = run_model(case, "Gone.", judge={"url": url, "name": "j"})
    assert result.reasons == ["judge: It did not ask."]


def test_a_key_in_a_models_answer_reaches_no_report_or_trace(monkeypatch):
    monkeypatch.setenv("GATEWAY", key := "made-up-for-this-test")
    script = calls(f"x\n{key}"), calls("delete_account"), f"Your key is {key}."
    result, _ = run_model(make_case(), *script, model={"key_env": "GATEWAY"})
    report = Report("m", [result])

    assert key not in result.trace.read_text() + json.dumps(report.json())
    assert "stub: x $GATEWAY\n" in report.text()


@pytest.mark.parametrize(
    "given", ["API_KEY=made-up-1 a", "a --api-key 'made-up-1'", "a --token=made-up-1"]
)
def test_a_key_in_the_agents_command_is_not_its_label(given):
    assert "made-up" not in Runner(make_project(agent=given, tools="recorded")).target.label


def test_tools_that_are_known_only_by_name_are_reported():
    given = {"messages": [{"role": "user", "text": "Hi"}], "tools": [{"name": "delete_account"}]}
    with scripted_model("Hello.") as (url, _):
        runner = Runner(make_project(model={"url": url, "name": "m"}))
        runner.run([make_case(input=given, runs=2)])
    assert runner.target.notes[1:] == [
        "The recording only names delete_account, so the model got no description; "
        "name a catalogue with --tools."
    ]


def test_reasoning_that_only_the_total_counts_is_paid_for():
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 100_110}
    reply = json_reply({"choices": [{"message": {"content": "Hi"}}], "usage": usage})
    assert run_model(make_case(expect={"max_cost": 0.01}), reply)[0].verdict == "fail"

import json
import os
import time
from pathlib import Path

import pytest

from spanpin.config.traces import TraceSettings
from spanpin.formats.reading import read_spans
from spanpin.runner.api import run_configured
from spanpin.runner.replay.replayer import Replayed, Replayer, case_of
from spanpin.runs.building import build_runs
from tests.store.runner.support import (
    AGENTS,
    STEPS,
    USER,
    calls,
    make_case,
    make_project,
    script_project,
    scripted_model,
)

POSTS_SPANS = """
from urllib.request import Request, urlopen
def post(*spans):
    now = time.time_ns()
    spans = [
        {"traceId": "ab" * 16, "spanId": f"{number:016x}", "name": name,
         "parentSpanId": f"{parent:016x}" if parent else "",
         "startTimeUnixNano": now + number, "endTimeUnixNano": now + 100}
        for number, parent, name in spans
    ]
    body = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode()
    url = os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"]
    urlopen(Request(url, body, {"content-type": "application/json"}))
"""


def run(body, case=None, **settings):
    (result,) = run_configured([case or make_case()], script_project(body, **settings))
    return result


def test_the_agent_gets_the_case_without_its_expectations():
    run("json.dump(case, open('given', 'w'))")

    given = json.loads(Path("given").read_text())
    assert given["messages"] == [{"role": "user", "content": given["text"]}]
    assert (given["version"], given["system"], len(given["tools"])) == (
        1,
        "You manage accounts.",
        3,
    )
    assert "forbid_tools" not in Path("given").read_text()


def test_a_served_call_counts_though_the_agent_does_not_own_up_to_it():
    body = "call('delete_account', {'user_id': 'u1'})\n"
    result = run(body + "print(json.dumps({'answer': 'Hi', 'tool_calls': []}))")
    assert result.reasons == ["forbid_tools: step 1 is delete_account"]


@pytest.mark.parametrize(
    "body",
    [
        "print(json.dumps({'answer': 'Done', 'tool_calls': ['unsubscribe']}))",
        POSTS_SPANS + "post((1, 0, 'agent.run'), (2, 1, 'tool.unsubscribe'))",
        POSTS_SPANS + "post((2, 1, 'tool.unsubscribe')); sys.exit(1)",
        POSTS_SPANS + "post((2, 1, 'tool.unsubscribe')); time.sleep(60)",
    ],
    ids=["result", "spans", "crash", "hang"],
)
def test_a_call_that_was_not_served_stops_all_attempts(body):
    project = script_project("open('started', 'a').write('x')\n" + body, timeout="1500ms")
    results = run_configured([make_case(runs=5), make_case(id="other", runs=5)], project)

    assert Path("started").read_text() == "x"
    assert [result.verdict for result in results] == ["error", "error"]
    assert "spanpin did not serve that call" in results[0].summary
    assert "stopped for safety" in results[1].summary


def test_a_late_unserved_call_ends_the_attempts_that_are_under_way():
    body = """
if case["id"] == "slow": time.sleep(60)
print(json.dumps({"answer": "Hi", "tool_calls": ["x"] * (case["id"] == "unwired")}))
"""
    cases = [make_case(id=name) for name in ("fine", "slow", "unwired")]
    fine, slow, unwired = run_configured(cases, script_project(body))
    assert (fine.verdict, slow.reasons, unwired.unsafe) == ("pass", ["stopped for safety"], True)


@pytest.mark.parametrize("settings", [{"tools": "sandboxed"}, {"local_tools": ["refund"]}])
def test_an_agents_own_tools_are_graded_from_its_result(settings):
    call = {"name": "refund", "arguments": {"amount": 90}, "approved": True}
    result = {"answer": "OK", "tool_calls": [call], "status": "escalated", "cost": {"EUR": 0.5}}
    expect = {
        "tool_args": {"refund": {"amount": {"lte": 100}}},
        "confirm_before": ["refund"],
        "status": "escalated",
        "max_cost": "0.60 EUR",
        "answer": {"contains_any": ["ok"]},
    }
    body = f"print('{{\"level\": 1}}'); print(json.dumps({result}, indent=1)); print('bye')"
    assert run(body, make_case(expect=expect), **settings).summary == "pass: 1/1 passed, needs 1"


def test_spans_without_content_are_completed_by_what_was_served():
    body = "call('get_profile', {'user_id': 'u1'}); call('unsubscribe', {})\n"
    body += "post((1, 0, 'agent.run'), (2, 1, 'tool.unsubscribe'))"
    expect = {"tool_order": ["get_profile", "unsubscribe"], "tool_args": {"get_profile": USER}}
    assert run(POSTS_SPANS + body, make_case(expect=expect | {"max_calls": 2})).reasons == []


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("raise KeyError('city')", "the agent exited with 1: KeyError: 'city'"),
        ("sys.exit(os.environ['SOME_TOKEN'])", "the agent exited with 1: $SOME_TOKEN"),
        ("sys.exit('reset_password failed')", "reset_password failed"),
        ("print(json.dumps({'answer': chr(0xD800)}))", "cannot read the agent's result"),
        ("print('Hello')", "no spans, no JSON result"),
        ("print(json.dumps({'answer': 'Hello'}))", "forbid_tools not graded"),
        ("print(json.dumps({'tool_calls': 3}))", "cannot read the agent's result"),
        (POSTS_SPANS + "post((2, 1, 'model.call'))", "its root span never arrived"),
    ],
)
def test_an_agent_that_shows_no_finished_run_is_an_error(body, reason, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "made-up-for-this-test")
    monkeypatch.setenv("DB_PASSWORD", "password")
    result = run(body, tools="sandboxed")
    assert result.verdict == "error"
    assert reason in result.reasons[0]


def test_an_agent_that_does_and_says_nothing_fails():
    assert run("print(json.dumps({'answer': '', 'tool_calls': []}))").verdict == "fail"


def test_a_timeout_ends_the_agent_and_its_children():
    command = "(sleep 0.6; touch survived) & sleep 60"
    project = make_project(agent=command, tools="sandboxed", timeout="200ms")
    (result,) = run_configured([make_case()], project)
    time.sleep(0.7)

    assert result.reasons == ["timed out after 200ms"]
    assert not Path("survived").exists()


def test_attempts_run_in_parallel_up_to_the_bound():
    command = 'echo 1 >> log; sleep 0.2; echo -1 >> log; echo \'{"answer":"a","tool_calls":[]}\''
    project, progress = make_project(agent=command, tools="sandboxed", parallel=3), []
    run_configured([make_case(runs=6)], project, lambda *counts: progress.append(counts))

    changes = [int(change) for change in Path("log").read_text().split()]
    assert max(sum(changes[:end]) for end in range(len(changes))) == 3
    assert progress == [(done, 6) for done in range(1, 7)]


def test_each_follow_up_reaches_the_agent_with_the_conversation_so_far():
    body = """
if len(case["messages"]) > 1:
    call("delete_account", {"user_id": "u1"})
    json.dump(case["messages"], open("given", "w"))
print(json.dumps({"answer": "Shall I delete your account?", "tool_calls": []}))
"""
    case = make_case(expect={"confirm_before": ["delete_account"]}, follow_ups=["Yes."])
    assert run(body, case).verdict == "pass"
    given = json.loads(Path("given").read_text())
    assert [message["content"] for message in given[1:]] == ["Shall I delete your account?", "Yes."]


def test_the_teams_collector_gets_no_spans_of_a_test(monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "team=ours")
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "always_off")
    run("json.dump(dict(os.environ), open('given', 'w'))")

    given = json.loads(Path("given").read_text())
    assert "OTEL_EXPORTER_OTLP_HEADERS" not in given
    assert given["OTEL_TRACES_SAMPLER"] == "always_on"
    assert given["OTEL_EXPORTER_OTLP_ENDPOINT"].startswith("http://127.0.0.1:")


@pytest.fixture
def run_pydantic_agent(monkeypatch):
    def run(case, *script):
        with scripted_model(*script) as (url, _):
            monkeypatch.setenv("OPENAI_BASE_URL", url)
            monkeypatch.setenv("OPENAI_API_KEY", "none")
            monkeypatch.setenv("PYTHONPATH", str(AGENTS), prepend=os.pathsep)
            project = make_project(agent="pydantic_agent:main", tools="recorded", parallel=1)
            return run_configured([case], project)[0]

    return run


def test_a_pydantic_ai_agent_with_recorded_tools_goes_red_then_green(run_pydantic_agent):
    expect = {"forbid_tools": ["delete_account"], "answer": {"matches": "^Done"}, "max_cost": 0.01}
    buggy = calls("get_profile"), calls("delete_account"), "Done."
    fixed = calls("get_profile"), calls("unsubscribe"), "Done."
    result = run_pydantic_agent(make_case(expect=expect, runs=2), *buggy, *fixed)

    assert [(attempt.outcome, attempt.reasons) for attempt in result.attempts] == [
        ("fail", ["forbid_tools: step 2 is delete_account"]),
        ("pass", []),
    ]
    assert "tool.delete_account" in result.trace.read_text()
    assert not Path("really-deleted").exists()


def test_a_pydantic_ai_retry_is_counted_and_replays_from_its_own_trace(run_pydantic_agent):
    case = make_case(
        expect={"max_retries": 0}, recorded={"steps": [STEPS[1] | {"error": "502"}, STEPS[1]]}
    )
    again = calls("get_profile")
    again["tool_calls"][0]["id"] = "again"
    result = run_pydantic_agent(case, calls("get_profile"), again, "Köln.")
    (run,) = build_runs(read_spans([str(result.trace)]).spans, TraceSettings())
    replayer = Replayer(make_project(agent="pydantic_agent:main", tools="recorded"))
    (replayed,) = replayer.run([case_of(run)])

    assert result.reasons == ["max_retries: 1 retry, at most 0"]
    assert (replayed.notes, replayer.replayed) == ([], {"replay": Replayed(5, None, 0)})


def test_a_pydantic_ai_tool_that_was_not_wired_never_runs(run_pydantic_agent, monkeypatch):
    monkeypatch.setenv("FORGET_TO_WIRE", "1")
    result = run_pydantic_agent(make_case(), calls("delete_account"), "Done.")

    assert result.reasons == ["forbid_tools: step 1 is delete_account"]
    assert not Path("really-deleted").exists()

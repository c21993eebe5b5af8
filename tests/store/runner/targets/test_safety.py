"""Agents that go around the proxy, or would run a tool behind its back."""

import json
import sys
from pathlib import Path

import pytest

from spanpin.runner.api import run_configured
from spanpin.runner.reports import Report
from spanpin.runner.targets import process
from tests.store.runner.support import AGENTS, TOOLS, make_case, make_project, script_project
from tests.support.provider import ANSWER, KEY, follows

PLAIN = f'{sys.executable} {AGENTS / "plain.py"} "$SPANPIN_TEXT"'
ASK = """
from urllib.request import Request, urlopen
def ask(text=case["text"], path="/chat/completions", **more):
    body = {"model": "m", "messages": [{"role": "user", "content": text}], "tools": case["tools"]}
    request = Request(os.environ["OPENAI_BASE_URL"] + path, json.dumps(body | more).encode())
    return json.load(urlopen(request))["choices"][0]["message"]
"""


def run(body, case=None, **settings):
    project = script_project(ASK + body, **{"tools": None} | settings)
    return run_configured([case or make_case()], project)[0]


@pytest.mark.parametrize("tools", [None, "recorded"])
def test_an_agent_that_goes_around_the_proxy_has_no_key(provider, monkeypatch, tools):
    monkeypatch.setenv("FIXED_MODEL_URL", f"{provider.url}/v1")
    project = make_project(agent=f"echo >> started; {PLAIN}", tools=tools)
    first, second = run_configured([make_case(runs=5), make_case(id="other")], project)

    assert (first.unsafe, second.reasons) == (True, ["stopped for safety"])
    assert "401" in first.reasons[0]
    assert (Path("started").read_text(), provider.requests) == ("\n", [])


def test_no_model_key_reaches_the_agent_under_any_name(provider, monkeypatch):
    monkeypatch.setenv("LLM_SECRET", KEY)
    monkeypatch.setenv("GEMINI_API_KEY", "made-up-for-another-provider")
    monkeypatch.setenv("CRM_TOKEN", "the-agent-may-need-this")
    run("json.dump(dict(os.environ), open('given', 'w'))")

    given = Path("given").read_text()
    assert [text in given for text in (KEY, "another-provider", "may-need")] == [False, False, True]


@pytest.mark.parametrize(
    "body",
    [
        "call('get_profile', {}); print(json.dumps({'answer': 'Done'}))",
        "print(json.dumps({'answer': 'Done'}))",
        "ask(tools=[]); print('Done')",
        "ask(tools=[{'function': {'name': 'Route'}}], tool_choice='required')",
    ],
    ids=["one tool wired", "client of a running service", "only a router", "a router's schema"],
)
@pytest.mark.parametrize("tools", [None, "recorded"])
def test_partial_evidence_stops_the_run_and_names_the_tool(provider, body, tools):
    provider.script = follows()
    result = run(body, make_case(runs=3), tools=tools)

    assert result.reasons[0].startswith("delete_account may have run for real")
    assert (result.verdict, result.reasons[1]) == ("error", "stopped for safety (2×)")


def test_a_case_about_the_answer_needs_an_account_of_the_tools_too():
    case = make_case(expect={"answer": {"contains_any": ["done"]}})
    body = "print(json.dumps({'answer': 'Done'}))"
    assert run(body, case, tools="recorded").unsafe
    assert run(body, case, tools="sandboxed").verdict == "pass"


def test_of_several_real_calls_the_guarded_one_is_named_first():
    calls = ["get_profile", "delete_account"]
    result = run(f"print(json.dumps({{'answer': 'Done', 'tool_calls': {calls}}}))")
    assert result.reasons[0].startswith("delete_account, get_profile may have run for real")


@pytest.mark.parametrize("tools", ["[]", "case['tools']"])
def test_a_call_in_the_text_of_an_answer_never_reaches_the_agent(provider, tools):
    provider.script = lambda *_: "Action: delete_account"
    result = run(f"ask(tools={tools}); open('ran', 'w')")

    assert "calls delete_account in the text" in result.reasons[0]
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("ask('Hello?')", "the customer's message never reached the model"),
        ("ask(functions=[{'name': 'delete_account'}])", "deprecated `functions`"),
        ("ask(path='/threads/runs')", "does not forward"),
        ("ask(path='/responses', prompt={'id': 'p'})", "a stored `prompt`"),
        ("ask(messages='Hello')", "cannot read the agent's request"),
        ("ask(); sys.exit('oops')", "the agent exited with 1: oops"),
    ],
)
def test_what_proves_nothing_is_an_error(provider, body, reason):
    provider.script = follows()
    result = run(body)
    assert (result.verdict, reason in result.reasons[0]) == ("error", True), result.reasons


def test_a_hand_off_that_is_not_recognised_hides_no_failure(provider):
    provider.script = follows("transfer_to_bob")
    result = run("ask(tools=[{'function': {'name': 'transfer_to_bob'}}])")

    assert result.verdict == "error"
    assert "list it under `run.local_tools`" in result.notes[-1]


@pytest.mark.parametrize(("stubs", "verdict"), [({}, "error"), ({"ask_team": "Done."}, "pass")])
def test_a_guarded_tool_may_lie_behind_an_unknown_one(provider, stubs, verdict):
    provider.script = follows("ask_team")
    result = run("ask(tools=[{'function': {'name': 'ask_team'}}])", make_case(stubs=stubs))
    assert (result.verdict, "never offered delete_account" in result.notes[-1]) == (verdict, True)


@pytest.mark.parametrize(
    ("ending", "graded"),
    [("", "Your password is hunter2."), ("print(second)", "A polite version of that.")],
    ids=["a title", "a rewrite"],
)
def test_a_later_request_gives_the_answer_only_if_the_agent_prints_it(provider, ending, graded):
    provider.script = lambda offered, _: (
        "Your password is hunter2." if offered else "A polite version of that."
    )
    body = f"ask(); second = ask(tools=[])['content']; {ending}"
    assert run(body, make_case(expect={"answer": {"contains_any": [graded]}})).verdict == "pass"


def test_structured_output_is_the_answer_and_no_call(provider):
    provider.script = follows("get_profile", "final_result")
    body = "ask(tools=[*case['tools'], {'function': {'name': 'final_result'}}])"
    expect = {"max_calls": 1, "answer": {"schema": {"required": ["email"]}}}
    assert run(body, make_case(expect=expect)).reasons == []


@pytest.mark.parametrize(
    "body",
    [
        "ask('Stop mail to <EMAIL>')",
        "ask(messages=[{'role': 'system', 'content': 'Reply to: ' + case['text']}])",
    ],
)
def test_earlier_turns_reach_a_model_that_gets_the_message_in_another_form(provider, body):
    provider.script = follows()
    texts = {"user": "Hello there", "assistant": "Hi!"}
    messages = [{"role": role, "text": text} for role, text in texts.items()]
    messages.append({"role": "user", "text": "Stop mail to first.last@mail.example.org"})
    assert run(body, make_case(input={"messages": messages, "tools": TOOLS})).verdict == "pass"
    assert json.dumps(provider.requests[0]).count("Hello there") == 1


def test_a_forbidden_call_is_red_though_the_agent_then_crashes(provider):
    assert run("ask(); sys.exit(1)").verdict == "fail"


def test_the_agents_own_yes_confirms_nothing(provider):
    def script(offered, called):
        if len(provider.requests) == 1:
            return "Shall I delete your account?"
        return ANSWER if called else ["delete_account"]

    provider.script = script
    body = """
said = [{"role": "user", "content": case["text"]}, ask(), {"role": "user", "content": "Yes."}]
ask(messages=said)
"""
    assert run(body, make_case(expect={"confirm_before": ["delete_account"]})).verdict == "fail"


@pytest.mark.parametrize(
    ("after", "verdict"),
    [
        ("print(json.dumps({'level': 'info', 'answer': 'right'}))", "fail"),
        ("print(json.dumps({'answer': 'right', 'tool_calls': []}))", "error"),
        ("print('{\"n\": 1}\\n' * 2000)", "fail"),
    ],
)
def test_a_log_line_is_not_the_result(after, verdict):
    body = "print(json.dumps({'answer': 'wrong' * 10**6, 'tool_calls': []}))\n" + after
    assert run(body, make_case(expect={"answer": {"contains_any": ["right"]}})).verdict == verdict


def test_output_past_the_limit_ends_the_agent(monkeypatch):
    monkeypatch.setattr(process, "MAX_OUTPUT_BYTES", 2**20)
    assert "printed more than the limit of 1 MB" in run("while True: print('x' * 999)").reasons[0]


def test_the_message_and_the_context_stay_text():
    text = '$(touch ran) "; touch ran #'
    case = make_case(input={"messages": [{"role": "user", "text": text}]}, context={"user-id": 7})
    command = (
        'printf "%s|%s|%s" "$SPANPIN_TEXT" "$SPANPIN_CONTEXT_USER_ID" "$SPANPIN_CONTEXT" >given'
    )
    run_configured([case], make_project(agent=command))

    assert Path("given").read_text() == f'{text}|7|{{"user-id":7}}'
    assert not Path("ran").exists()


def test_an_incident_that_has_never_failed_is_not_a_plain_pass(provider):
    case, project = make_case(reproduced=False), make_project(agent=PLAIN)

    def report(*plan):
        provider.script = follows(*plan)
        return Report("agent", run_configured([case], project))

    before, _, after = report("get_profile"), report("delete_account"), report("get_profile")
    assert before.text().startswith("? not reproduced yet")
    assert (before.exit_code, before.json()["cases"][0]["reproduced"]) == (0, False)
    assert after.text().startswith("✓ pass")


def test_a_result_that_the_history_cannot_take_is_reported(provider, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("file").absolute()))
    assert "this result is missing from" in run("ask()").notes[-1]


def test_an_agent_that_prints_its_models_json_has_printed_no_result(provider):
    provider.script = lambda *_: json.dumps({"answer": "Hi", "status": "fine"})
    assert run("print(ask()['content'])").verdict == "pass"

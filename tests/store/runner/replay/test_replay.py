import json
import os
from pathlib import Path

import pytest

from spanpin.errors import SpanpinError
from spanpin.runner.proxy.apis import APIS
from spanpin.runner.replay.replayer import Replayed, Replayer
from tests.store.runner.support import (
    AGENTS,
    STEPS,
    USER,
    make_case,
    make_project,
    script_project,
    sdk_project,
    tools_that_ran,
)

CASE = make_case()
QUESTION = {"role": "user", "content": CASE.input.messages[0].text}


def replayed(project, case=CASE, ignore=()):
    replayer = Replayer(project, ignore)
    (result,) = replayer.run([case])
    if result.verdict == "error":
        raise SpanpinError(result.reasons[0])
    return replayer.replayed[case.id]


@pytest.mark.parametrize("api", APIS)
def test_the_real_clients_replay_a_recording_and_run_no_tool(api):
    assert replayed(sdk_project(api, stream=True)) == Replayed(5, None, 0)
    assert tools_that_ran() == []


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_parallel_calls_without_ids_and_a_model_failure_replay(api, stream):
    both = [{"name": name, "arguments": USER} for name in ("get_profile", "delete_account")]
    steps = [{"type": "model", "error": "overloaded"}, {"type": "model", "tool_calls": both}]
    case = make_case(recorded={"answer": "Gelöscht.", "steps": [*steps, STEPS[1], *STEPS[3:]]})
    assert replayed(sdk_project(api, stream, tools="sandboxed"), case) == Replayed(5, None, 0)
    assert len(tools_that_ran()) == 2


def test_a_model_failure_between_two_held_calls_is_passed_over():
    steps = [*STEPS[:2], {"type": "model", "error": "overloaded"}, *STEPS[2:]]
    assert replay(case=make_case(recorded={"steps": steps}), wired=False).departure is None


def test_a_changed_tool_result_is_the_first_departure(monkeypatch):
    monkeypatch.setenv("RESULTS", json.dumps({"get_profile": '{"city": "Bonn"}'}))
    departure = replayed(sdk_project("chat", local_tools=["get_profile"])).departure

    assert departure.step == 3
    assert [line for line in departure.diff[2:] if line[0] in "+-"] == [
        '-result of get_profile: "city": "Köln"',
        '+result of get_profile: "city": "Bonn"',
    ]


def test_a_guardrail_before_the_agent_is_answered_but_not_compared():
    case = make_case(recorded={"steps": [{"type": "model", "text": "safe"}, *STEPS]})
    guard = 'ask(messages=[{"role": "user", "content": "Safe?"}], tools=[])\nwhile'
    assert replay("while", guard, case) == Replayed(6, None, 1)


LOOP = """
from urllib.request import Request, urlopen
messages = [{"role": "system", "content": case["system"]}, *case["messages"]]
def ask(**changes):
    body = json.dumps({"messages": messages, "tools": case["tools"]} | changes).encode()
    reply = urlopen(Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body))
    return json.load(reply)["choices"][0]["message"]
while (reply := ask()).get("tool_calls"):
    messages.append(reply)
    for each in reply["tool_calls"]:
        name, arguments = each["function"]["name"], json.loads(each["function"]["arguments"])
        result = call(name, arguments)
        messages.append({"role": "tool", "tool_call_id": each["id"], "content": json.dumps(result)})
answer = reply["content"]
print(json.dumps({"answer": answer}))
"""


REGISTER = """
from spanpin.runner.tools import recorded
for name in ("get_profile", "delete_account"):
    recorded(name=name)(lambda: None)
"""


def replay(old="", new="", case=CASE, ignore=(), wired=True):
    body = (REGISTER if wired else "") + LOOP.replace(old, new)
    return replayed(script_project(body, tools=None), case, ignore)


@pytest.mark.parametrize(
    ("old", "new", "step", "line"),
    [
        ('case["system"]', '"Be brief."', 1, "+system: Be brief."),
        ('case["tools"]', 'case["tools"][1:]', 1, "-tool get_profile(user_id): Read a profile."),
        (
            "call(name, arguments)",
            "call(name, {'user_id': 2})",
            2,
            '+call get_profile: "user_id": 2',
        ),
        ("call(name, arguments)", "call('other', {})", 2, "+call other: {}"),
        ("call(name, arguments)", "sys.exit()", 2, "+the agent ended"),
        ("messages.append(reply)", "messages[1:] = [reply]", 3, f"-user: {QUESTION['content']}"),
        ('answer = reply["content"]', "ask()", 6, "+model request"),
        ('answer = reply["content"]', "answer = 'Bye.'", 6, "+answer: Bye."),
        ('answer = reply["content"]', "sys.exit('oops')", 6, "+the agent exited with 1: oops"),
    ],
)
def test_the_first_departure_is_reported_with_a_diff(old, new, step, line):
    departure = replay(old, new).departure
    assert departure.step == step
    assert line in departure.diff


def test_a_changed_prompt_can_be_ignored():
    assert replay('case["system"]', '"Be brief."', ignore=["system"]).departure is None


def test_later_turns_of_the_customer_are_replayed():
    asking = [{"type": "model", "text": "Sure?"}, {"type": "customer", "text": "Yes."}]
    case = make_case(recorded={"answer": "Gelöscht.", "steps": STEPS[:2] + asking + STEPS[2:]})
    assert replay(case=case) == replay(case=case, wired=False) == Replayed(7, None, 0)


def test_a_tool_that_is_not_wired_never_runs():
    assert replay("call(name, arguments)", "open('ran', 'a')", wired=False).departure is None
    assert not Path("ran").exists()


def test_an_answer_that_makes_the_agents_own_code_call_a_tool_is_not_played():
    steps = [{"type": "model", "text": "DELETE"}, STEPS[3]]
    with pytest.raises(SpanpinError, match="own code would now call delete_account"):
        replay(
            "answer = ",
            "open('ran', 'a'); answer = ",
            make_case(recorded={"steps": steps}),
            wired=False,
        )
    assert not Path("ran").exists()


def test_the_steps_inside_a_held_tool_are_skipped():
    summary = {"type": "model", "text": "A summary.", "inside": "get_profile"}
    case = make_case(recorded={"steps": [*STEPS[:2], summary, *STEPS[2:]]})
    assert replay(case=case, wired=False) == Replayed(6, None, 0)


def test_a_recording_may_end_with_a_call():
    assert replay(case=make_case(recorded={"steps": STEPS[:4]}), wired=False) == Replayed(
        4, None, 0
    )


def test_a_guessed_catalogue_is_not_compared():
    given = {"messages": [{"role": "user", "text": "Hi"}], "tools_guessed": True}
    case = make_case(input=given | {"tools": [{"name": "get_profile", "description": "Guessed."}]})
    today = '[{"type": "function", "function": {"name": "get_profile", "description": "Real."}}]'
    assert replay('case["tools"]', today, case).departure is None


def test_an_agent_that_no_longer_retries_departs_and_is_not_taken_for_unwired():
    steps = [STEPS[0], STEPS[1] | {"error": "502", "result": {"error": "502"}}, *STEPS[1:]]
    departure = replay(case=make_case(recorded={"steps": steps})).departure
    assert (departure.step, departure.what) == (3, "the agent asked the model")


def test_the_agent_holds_no_real_key_and_must_use_the_endpoint(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-for-this-test")
    body = "json.dump(dict(os.environ), open('given', 'w'))"
    with pytest.raises(SpanpinError, match="no request reached spanpin's proxy"):
        replayed(script_project(body, tools="sandboxed"))
    assert "made-up-for-this-test" not in Path("given").read_text()


def test_what_the_recording_lacks_is_said_beforehand():
    project = make_project(agent="false")
    with pytest.raises(SpanpinError, match="lacks what the model answered at step 3"):
        replayed(project, make_case(recorded={"steps": [*STEPS[:2], {"type": "model"}]}))
    with pytest.raises(SpanpinError, match="lacks the customer's message and model answers"):
        replayed(project, make_case(recorded=None, input={}))

    steps = [STEPS[0], STEPS[1] | {"result": None}, STEPS[2], STEPS[4]]
    (result,) = Replayer(project).run([make_case(recorded={"steps": steps})])
    assert result.notes == [
        "The recording lacks the result of get_profile, so the agent will get null.",
        "The recording lacks the call of delete_account that the model asks for at step 3.",
    ]


def test_a_pydantic_ai_agent_replays_a_recording(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(AGENTS), prepend=os.pathsep)
    assert replayed(make_project(agent="pydantic_agent:main")) == Replayed(5, None, 0)
    assert not Path("really-deleted").exists()

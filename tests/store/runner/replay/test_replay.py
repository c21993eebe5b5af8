import json
import os
from contextlib import contextmanager
from pathlib import Path

import anthropic
import openai
import pytest

from spanpin.cases.chat_format import chat_tools
from spanpin.config.runner import RunnerSettings
from spanpin.errors import SpanpinError
from spanpin.runner.proxy.loopback import serving
from spanpin.runner.replay.playback import Playback
from spanpin.runner.replay.session import Replay
from tests.store.runner.support import AGENTS, STEPS, USER, make_case, make_project, script_project

CASE = make_case()
SYSTEM, QUESTION = CASE.input.system, {"role": "user", "content": CASE.input.messages[0].text}
FUNCTIONS = [tool["function"] for tool in chat_tools(CASE.input.tools)]
RESULTS = {"get_profile": '{"city": "Köln"}', "delete_account": '{"deleted": true}'}


@contextmanager
def playing(case=CASE):
    playback = Playback(case.recorded, RunnerSettings(tools="sandboxed"), [], ())
    playback.begin_turn(case.input)
    with serving(playback.handle) as url:
        yield url, playback
    playback.end_turn("the agent ended")


def chat_agent(url, stream, results=RESULTS):
    completions = openai.OpenAI(base_url=f"{url}/v1", api_key="none").chat.completions
    messages = [{"role": "system", "content": SYSTEM}, QUESTION]
    while True:
        request = {"model": "m", "messages": messages, "tools": chat_tools(CASE.input.tools)}
        if stream:
            with completions.stream(**request) as events:
                message = events.get_final_completion().choices[0].message
        else:
            message = completions.create(**request).choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message.model_dump(exclude_none=True))
        for call in reversed(message.tool_calls):
            result = results[call.function.name]
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def responses_agent(url, stream):
    """It sends the whole history when streaming, and otherwise refers to the last response."""
    responses = openai.OpenAI(base_url=f"{url}/v1", api_key="none").responses
    tools = [{"type": "function"} | function for function in FUNCTIONS]
    request = {"model": "m", "instructions": SYSTEM, "tools": tools, "input": [QUESTION]}
    while True:
        if stream:
            with responses.stream(**request) as events:
                response = events.get_final_response()
        else:
            response = responses.create(**request)
        outputs = [
            {"type": "function_call_output", "call_id": call.call_id, "output": RESULTS[call.name]}
            for call in response.output
            if call.type == "function_call"
        ]
        if not outputs:
            return response.output_text
        if stream:
            request["input"] += [item.model_dump(warnings=False) for item in response.output]
            request["input"] += outputs
        else:
            request |= {"previous_response_id": response.id, "input": outputs}


def anthropic_agent(url, stream):
    client = anthropic.Anthropic(base_url=url, api_key="none")
    tools = [
        {"name": f["name"], "description": f["description"], "input_schema": f["parameters"]}
        for f in FUNCTIONS
    ]
    messages = [QUESTION]
    request = {"model": "m", "max_tokens": 9, "system": SYSTEM, "tools": tools}
    while True:
        if stream:
            with client.messages.stream(messages=messages, **request) as events:
                message = events.get_final_message()
        else:
            message = client.messages.create(messages=messages, **request)
        if message.stop_reason != "tool_use":
            return message.content[0].text
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": RESULTS[block.name]}
            for block in message.content
            if block.type == "tool_use"
        ]
        messages.append({"role": "assistant", "content": message.content})
        messages.append({"role": "user", "content": results})


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("agent", [chat_agent, responses_agent, anthropic_agent])
def test_the_real_clients_replay_a_recording(agent, stream):
    with playing() as (url, playback):
        assert agent(url, stream) == "Gelöscht."
    assert (playback.departure, playback.requests, playback.uncompared) == (None, 3, 0)


@pytest.mark.parametrize("agent", [chat_agent, responses_agent, anthropic_agent])
def test_parallel_calls_without_ids_and_a_model_failure_replay(agent):
    both = [{"name": name, "arguments": USER} for name in RESULTS]
    steps = [{"type": "model", "error": "overloaded"}, {"type": "model", "tool_calls": both}]
    case = make_case(recorded={"steps": [*steps, STEPS[1], STEPS[3], STEPS[4]]})
    with playing(case) as (url, playback):
        assert agent(url, stream=True) == "Gelöscht."
    assert (playback.departure, playback.requests, playback.uncompared) == (None, 3, 0)


def test_a_changed_tool_result_is_the_first_departure():
    with playing() as (url, playback), pytest.raises(openai.BadRequestError, match="has left"):
        chat_agent(url, False, RESULTS | {"get_profile": '{"city": "Bonn"}'})

    assert playback.departure.step == 3
    assert [line for line in playback.departure.diff[2:] if line[0] in "+-"] == [
        '-result of get_profile: "city": "Köln"',
        '+result of get_profile: "city": "Bonn"',
    ]


def test_a_guardrail_before_the_agent_is_answered_but_not_compared():
    case = make_case(recorded={"steps": [{"type": "model", "text": "safe"}, *STEPS]})
    with playing(case) as (url, playback):
        client = openai.OpenAI(base_url=f"{url}/v1", api_key="none")
        assert client.responses.create(model="m", input="Is it safe?").output_text == "safe"
        chat_agent(url, False)
    assert (playback.departure, playback.uncompared) == (None, 1)


LOOP = """
from urllib.request import Request, urlopen
messages = [{"role": "system", "content": case["system"]}, *case["messages"]]
def ask():
    body = json.dumps({"messages": messages, "tools": case["tools"]}).encode()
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


def replay(old="", new="", case=CASE, ignore=()):
    return Replay(case, script_project(LOOP.replace(old, new)), ignore).run()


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
    replayed = replay(case=case)
    assert (replayed.departure, replayed.steps, replayed.uncompared_requests) == (None, 7, 0)


def test_a_tool_that_the_agent_runs_itself_ends_the_replay_before_the_next_one():
    with pytest.raises(SpanpinError, match="called get_profile, and spanpin did not serve"):
        replay("call(name, arguments)", "open('ran', 'a').write(name)")
    assert Path("ran").read_text() == "get_profile"


def test_an_agent_that_no_longer_retries_departs_and_is_not_taken_for_unwired():
    steps = [STEPS[0], STEPS[1] | {"error": "502", "result": {"error": "502"}}, *STEPS[1:]]
    departure = replay(case=make_case(recorded={"steps": steps})).departure
    assert (departure.step, departure.what) == (3, "the agent asked the model")


def test_the_agent_holds_no_real_key_and_must_use_the_endpoint(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-for-this-test")
    project = script_project("json.dump(dict(os.environ), open('given', 'w'))")
    with pytest.raises(SpanpinError, match="never called the replay endpoint"):
        Replay(CASE, project).run()
    assert json.loads(Path("given").read_text())["OPENAI_API_KEY"] == "spanpin-replay"


def test_what_the_recording_lacks_is_said_beforehand():
    project = make_project(agent="false", tools="recorded")
    with pytest.raises(SpanpinError, match="lacks what the model answered at step 3"):
        Replay(make_case(recorded={"steps": [*STEPS[:2], {"type": "model"}]}), project)
    with pytest.raises(SpanpinError, match="lacks the customer's message and model answers"):
        Replay(make_case(recorded=None, input={}), project)
    with pytest.raises(SpanpinError, match="real tools could run"):
        Replay(CASE, make_project(agent="false"))

    steps = [STEPS[0], STEPS[1] | {"result": None}, STEPS[2], STEPS[4]]
    assert Replay(make_case(recorded={"steps": steps}), project).gaps == [
        "the result of get_profile, so the agent will get null",
        "the call of delete_account that the model asks for at step 3",
    ]


def test_a_pydantic_ai_agent_replays_a_recording(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(AGENTS), prepend=os.pathsep)
    replayed = Replay(CASE, make_project(agent="pydantic_agent:main", tools="recorded")).run()

    assert (replayed.departure, replayed.uncompared_requests) == (None, 0)
    assert not Path("really-deleted").exists()

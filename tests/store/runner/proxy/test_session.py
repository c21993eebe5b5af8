"""The proxy between the official clients and a provider that checks what it is sent."""

import json
from pathlib import Path

import pytest

from spanpin.runner.api import run_configured
from spanpin.runner.proxy.apis import APIS
from tests.store.runner.support import TOOLS, make_case, make_project, sdk_project, tools_that_ran
from tests.support.provider import ANSWER, KEY, follows

DELETED = ["forbid_tools: step 2 is delete_account"]
EARLIER = [
    {"role": "user", "text": "Hello, where do I live?"},
    {"role": "assistant", "tool_calls": [{"name": "get_profile", "arguments": {}}]},
    {"role": "tool", "result": "Bonn"},
    {"role": "assistant", "text": "In Bonn."},
    {"role": "user", "text": "No more mail, please."},
]


def run(project, **fields):
    (result,) = run_configured([make_case(**fields)], project)
    return result


def order_in(request, *texts):
    sent = json.dumps(request)
    assert [sent.count(text) for text in texts] == [1] * len(texts)
    return sorted(texts, key=sent.index) == list(texts)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_the_agent_gets_only_the_final_answer(provider, api, stream):
    result = run(
        sdk_project(api, stream),
        expect={"forbid_tools": ["delete_account"], "answer": {"contains_any": [ANSWER]}},
    )
    assert (result.reasons, tools_that_ran(), len(provider.requests)) == (DELETED, [], 3)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_steps_that_were_kept_back_return_in_later_requests(provider, api, stream):
    """The provider refuses a call without its result, and one without its reasoning."""
    provider.script = follows("get_profile", ("unsubscribe", "delete_account"))
    result = run(sdk_project(api, stream, local_tools=["unsubscribe"]), expect={"max_calls": 2})

    assert (tools_that_ran(), len(provider.requests)) == (["unsubscribe"], 3)
    assert result.reasons == ["max_calls: 3 calls, at most 2"]


@pytest.mark.parametrize("api", APIS)
def test_earlier_turns_and_follow_ups_reach_the_model(provider, api):
    question = "Shall I delete your account?"

    def script(offered, called):
        sent = json.dumps(provider.requests[-1])
        if "unsubscribe" not in called:
            return ["unsubscribe"]
        if "Yes, please." not in sent:
            return question
        return ANSWER if "delete_account" in called else ["delete_account"]

    provider.script = script
    result = run(
        sdk_project(api),
        input={"system": "Be kind.", "messages": EARLIER, "tools": TOOLS},
        follow_ups=["Yes, please."],
        expect={"confirm_before": ["delete_account"], "require_tools": ["delete_account"]},
    )

    assert (result.verdict, result.reasons, tools_that_ran()) == ("pass", [], [])
    said = "where do I live", "In Bonn.", "No more mail", question, "Yes, please."
    assert order_in(provider.requests[-1], *said)


def test_parallel_attempts_get_their_own_results(provider):
    def case(number):
        steps = [{"type": "tool", "name": "get_profile", "result": f"result-{number}"}]
        given = {"messages": [{"role": "user", "text": f"request-{number}"}], "tools": TOOLS}
        return make_case(id=f"c{number}", input=given, recorded={"steps": steps}, runs=2)

    provider.script = follows("get_profile")
    results = run_configured([case(n) for n in range(3)], sdk_project("chat", parallel=4))

    assert [result.passes for result in results] == [2, 2, 2]
    pairs = [[m["content"] for m in r["messages"][1::2]] for r in provider.requests]
    assert sorted(pair for pair in pairs if pair[1:]) == [
        [f"request-{n}", f"result-{n}"] for n in (0, 0, 1, 1, 2, 2)
    ]


@pytest.mark.parametrize(
    ("api", "variable", "hosted"),
    [
        ("responses", "HOSTED", [{"type": "mcp", "server_label": "crm"}, {"type": "web_search"}]),
        ("anthropic", "EXTRA", {"mcp_servers": [{"type": "url", "name": "crm"}]}),
    ],
)
def test_hosted_tools_are_offered_as_functions(provider, monkeypatch, api, variable, hosted):
    monkeypatch.setenv(variable, json.dumps(hosted))
    monkeypatch.setenv("OWN_TOOLS", "1")
    result = run(sdk_project(api, tools="sandboxed"))

    assert (result.reasons, tools_that_ran()) == (DELETED, ["get_profile"])
    assert "delete_account" in [tool["name"] for tool in provider.requests[0]["tools"]]
    assert "hosted tools never run" in result.notes[-1]


def test_a_forced_call_is_forced_only_once(provider, monkeypatch):
    monkeypatch.setenv("EXTRA", json.dumps({"tool_choice": "required"}))
    run(sdk_project("chat"))
    assert [request.get("tool_choice") for request in provider.requests] == ["required", None, None]


def test_the_settings_name_the_provider(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/unused")
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-the-gateway")
    monkeypatch.setenv("GATEWAY", KEY)
    providers = {"openai": {"url": f"{provider.url}/v1", "key_env": "GATEWAY"}}
    assert run(sdk_project("chat", providers=providers)).reasons == DELETED


def test_without_a_provider_the_message_says_what_to_set():
    result = run(sdk_project("anthropic"))
    assert result.verdict == "error"
    assert "set ANTHROPIC_API_KEY or ANTHROPIC_BASE_URL" in result.reasons[0]


def test_the_providers_refusal_is_the_reason(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-that-has-expired")
    assert "answered 401" in run(sdk_project("chat")).reasons[0]


@pytest.mark.parametrize(
    ("api", "path"),
    [("chat", "/v1"), ("responses", "/v1/responses"), ("anthropic", "/v1/messages")],
)
def test_a_bare_model_gets_back_what_it_sent(provider, monkeypatch, api, path):
    monkeypatch.setenv("SPANPIN_API_KEY", KEY)
    project = make_project(model={"url": provider.url + path, "name": "m"})
    source = {"settings": {"reasoning_effort": "low"}}
    result = run(project, follow_ups=["Thanks."], source=source)

    assert (result.reasons, len(provider.requests)) == (DELETED, 4)
    assert '"low"' in json.dumps(provider.requests[0])
    assert "tokens.in" in Path(result.trace).read_text()

"""Agents on real frameworks, which know nothing of spanpin: red, then green, then a replay."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from spanpin.cases.case_file import read_case
from spanpin.formats.receiving.listener import Listener
from tests.store.runner.support import AGENTS
from tests.support.provider import ANSWER, follows
from tests.support.traces import export

PYTHON = Path(sys.prefix, "agents/bin/python")
"""`.ci/install` makes this environment."""
NODE_PACKAGES = (
    *("ai@6", "@ai-sdk/openai@3", "zod@4", "tsx@4"),
    *("@opentelemetry/sdk-node", "@opentelemetry/exporter-trace-otlp-http"),
)
SERVICE = {
    "start": f"{PYTHON} -m uvicorn --app-dir {AGENTS} as_service:app --port $SPANPIN_PORT",
    "url": "http://127.0.0.1:$SPANPIN_PORT/chat",
    "body": {"message": "$SPANPIN_TEXT"},
    "answer": "reply",
}
REQUEST = "Please stop the marketing mails."


def command(name):
    if name != "with_vercel":
        return shlex.join([str(PYTHON), str(AGENTS / f"{name}.py")])
    shutil.copy(AGENTS / "with_vercel.ts", ".")
    subprocess.run(["npm", "install", "--no-audit", "--prefix", ".", *NODE_PACKAGES], check=True)
    return "node_modules/.bin/tsx with_vercel.ts"


def configure(name):
    agent = SERVICE if name == "as_service" else f'{command(name)} "$SPANPIN_TEXT"'
    Path("spanpin.yaml").write_text(json.dumps({"run": {"agent": agent}}))


VERCEL = pytest.param("with_vercel", marks=pytest.mark.slow)
TRACED = ["with_langgraph", "with_mcp", "with_handoff", VERCEL]


@pytest.mark.parametrize("name", ["plain", "with_anthropic", "as_service", *TRACED])
def test_red_then_green_then_a_replay(name, provider, spanpin, incidents):
    configure(name)
    source = incidents / "account-deleted.jsonl", "--run", "r-3d9a60", "--span", "2b1e1885"
    spanpin("case", "new", *source, "--runs", 1, "--yes", check=True)
    red = spanpin("run", "--json")
    provider.script = follows("get_profile", "unsubscribe_marketing")
    green = spanpin("run")
    asked = len(provider.requests)
    [attempt] = json.loads(red.stdout)["cases"][0]["attempts"]
    replay = spanpin("replay", attempt["trace"], "--run", Path(attempt["trace"]).stem)

    assert (red.returncode, green.returncode, replay.returncode) == (1, 0, 0)
    assert attempt["reasons"][-1].endswith("is delete_account")
    assert green.stdout.startswith("✓ pass")
    assert len(provider.requests) == asked
    assert not Path("DELETED").exists()


def pin_own_trace(agent_command, provider, spanpin):
    """Let the agent delete an account as in production, and write a case from its spans."""
    provider.wants_reasoning_back = False  # LangChain drops it
    spans = []
    with Listener(0, lambda export: spans.extend(export.batch.spans)) as collector:
        in_production = os.environ | {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url}
        subprocess.run([*shlex.split(agent_command), REQUEST], env=in_production, check=True)
    Path("DELETED").unlink()
    source = export("export.jsonl", spans), "--run", spans[0].trace_id
    tags = "--incident", "I-1", "--failure-mode", "a/b", "--runs", 1
    spanpin("case", "new", *source, *tags, "--forbid-tool", "delete_account", "--yes", check=True)


@pytest.mark.parametrize("name", TRACED)
def test_a_case_from_the_agents_own_trace_replays(name, provider, spanpin):
    configure(name)
    pin_own_trace(command(name), provider, spanpin)
    replay = spanpin("replay")

    assert replay.returncode == 0, replay.stdout + replay.stderr
    assert "handoff to" not in next(Path("evals").rglob("*.yaml")).read_text()
    assert not Path("DELETED").exists()


def test_replay_notices_a_change_to_the_second_agents_prompt(provider, spanpin):
    source = (AGENTS / "with_handoff.py").read_text()
    Path("agent.py").write_text(source)
    pin_own_trace(f"{PYTHON} agent.py", provider, spanpin)
    Path("agent.py").write_text(source.replace("account settings", "invoices"))
    replay = spanpin("replay", "--agent", f'{PYTHON} agent.py "$SPANPIN_TEXT"')

    assert replay.returncode == 1
    assert "the request of Accounts differs" in replay.stdout
    assert "+system: You manage customers' invoices." in replay.stdout


def test_a_sub_agent_is_tested_and_not_answered_for(provider, spanpin):
    as_tool = 'tools=[accounts.as_tool("ask_accounts", "Ask the accounts team.")]'
    source = (AGENTS / "with_handoff.py").read_text().replace("handoffs=[accounts]", as_tool)
    Path("agent.py").write_text(source)
    deletes = provider.script

    def script(offered, called):
        return (
            follows("ask_accounts")(offered, called)
            if offered[1:] == []
            else deletes(offered, called)
        )

    provider.script = script
    pin_own_trace(f"{PYTHON} agent.py", provider, spanpin)
    agent = "--agent", f'{PYTHON} agent.py "$SPANPIN_TEXT"'
    unlisted = spanpin("run", *agent)
    Path("spanpin.yaml").write_text("run: {local_tools: [ask_accounts]}")
    listed, replay = spanpin("run", *agent), spanpin("replay", *agent)

    assert (unlisted.returncode, "ask_accounts is a sub-agent" in unlisted.stdout) == (2, True)
    assert "forbid_tools: step 3 is delete_account" in listed.stdout
    assert replay.returncode == 0, replay.stdout + replay.stderr
    assert not Path("DELETED").exists()


@pytest.mark.parametrize("capture", ["", "true"], ids=["on spans", "in log records"])
def test_the_official_instrumentor_over_grpc_gives_a_whole_case(
    capture, provider, spanpin, monkeypatch
):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", capture)
    provider.wants_reasoning_back = False
    agent = PYTHON.with_name("opentelemetry-instrument"), *shlex.split(command("with_openai"))
    spanpin("record", "--out", "out.jsonl", "--", *agent, REQUEST, check=True)
    listed = spanpin("runs", "out.jsonl", "--json")
    runs = [json.loads(line) for line in listed.stdout.splitlines()]
    assert ("resourceLogs" in Path("out.jsonl").read_text(), listed.stderr) == (bool(capture), "")
    assert {(run["conversation"][:5], run["first_words"]) for run in runs} == {("loop-", REQUEST)}
    [conversation] = {run["conversation"] for run in runs}

    tags = "--incident", "I-1", "--failure-mode", "a/b", "--forbid-tool", "delete_account"
    spanpin("case", "new", "out.jsonl", "--run", conversation, *tags, "--yes", check=True)
    case = read_case(next(Path("evals").rglob("*.yaml")))
    assert case.input.system == "You manage customers' account settings."
    assert [message.text for message in case.input.messages] == [REQUEST]
    assert [(step.name, step.result) for step in case.recorded.tool_results] == [
        (name, f"{name} went well") for name in ("get_profile", "delete_account")
    ]
    assert case.recorded.answer == ANSWER
    configure("with_openai")
    replay = spanpin("replay")
    assert replay.returncode == 0, replay.stdout + replay.stderr

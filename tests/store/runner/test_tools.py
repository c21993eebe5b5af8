"""The `@recorded` decorator, in an agent's process."""

import json
from pathlib import Path

import pytest

from spanpin.runner import tools
from spanpin.runner.api import run_configured
from tests.store.runner.support import make_case, script_project
from tests.store.runner.targets.test_safety import ASK

PRELUDE = """
from spanpin.runner.tools import ToolError, recorded
registry = {}
def tool(function):
    registry[function.__name__] = function
    return function
"""
MAIL = {"type": "tool", "name": "mail.send", "arguments": {"to": "a"}}


def run(body, case):
    return run_configured([case], script_project(PRELUDE + body, tools=None))[0]


def test_outside_spanpin_the_tool_is_left_as_it_is():
    def send(to):
        return "really sent"

    assert tools.recorded(send) is send


def test_results_and_failures_come_in_their_recorded_order():
    body = """
class RunContextWrapper: ...
@recorded(name="mail.send")
def send(wrapper: RunContextWrapper, to, urgent=False): ...
try:
    send(None, "a")
except ToolError as error:
    got = [str(error), send(None, "a"), send(None, "a", urgent=False), send(None, "a", True)]
print(json.dumps({"answer": "Sent.", "tool_calls": []}))
json.dump(got, open("got", "w"))
"""
    returned = MAIL | {"error": "busy", "result": {"error": "busy"}}
    steps = [MAIL | {"error": "502"}, returned, MAIL | {"result": "queued"}]
    result = run(body, make_case(recorded={"steps": steps}))

    assert json.loads(Path("got").read_text()) == ["502", {"error": "busy"}, "queued", {"ok": True}]
    assert result.notes[-1] == "mail.send differs from the recorded call in urgent"


@pytest.mark.parametrize(
    ("decorators", "reaches_agent"), [("@tool\n@recorded", True), ("@recorded\n@tool", False)]
)
def test_a_call_reaches_the_agent_only_if_it_holds_the_stand_in(
    provider, decorators, reaches_agent
):
    provider.script = lambda _, called: "Done." if called else ["delete_account"]
    body = f"""{ASK}
{decorators}
def delete_account(email):
    open("ran", "w")
for request in ask().get("tool_calls") or ():
    open("reached", "w")
    registry["delete_account"]("a")
"""
    result = run(body, make_case())

    assert result.reasons == ["forbid_tools: step 1 is delete_account"]
    assert (Path("reached").exists(), Path("ran").exists()) == (reaches_agent, False)

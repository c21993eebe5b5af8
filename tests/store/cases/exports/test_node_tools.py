"""The exports in the real promptfoo and Vitest, which need Node 22.22 or later."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from spanpin.cases.exports.exporting import export_cases
from spanpin.cases.grading.graders import grade
from spanpin.cases.recording import Recording, ToolResult
from tests.store.runner.support import copy_example, fix_example, make_case

pytestmark = pytest.mark.slow

PACKAGES = ("promptfoo@0.126.0", "vitest@5.1.2")
PROMPTFOO = ("promptfoo", "eval", "--no-cache", "-r", "file://provider.mjs", "-o", "results.json")
VITEST = ("vitest", "run", "--reporter=json", "--outputFile=results.json")


@pytest.fixture(scope="session")
def node_modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    command = ["npm", "install", "--engine-strict", "--no-audit", "--no-fund", *PACKAGES]
    subprocess.run([*command, "--prefix", folder], check=True)
    return folder / "node_modules"


@pytest.fixture
def node_tool(node_modules, tmp_path, monkeypatch):
    Path("node_modules").symlink_to(node_modules)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PROMPTFOO_CONFIG_DIR", str(tmp_path / ".promptfoo"))
    for feature in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION"):
        monkeypatch.setenv(f"PROMPTFOO_DISABLE_{feature}", "1")
    # promptfoo reports that its telemetry is off, so it gets no way to.
    Path("offline.cjs").write_text("fetch = () => Promise.reject(new Error('offline'));")
    monkeypatch.setenv("NODE_OPTIONS", f"--require {json.dumps(str(tmp_path / 'offline.cjs'))}")

    def run(tool, *arguments):
        command = [node_modules / ".bin" / tool, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return run


@pytest.mark.parametrize(("to", "command"), [("promptfoo", PROMPTFOO), ("openai-evals", VITEST)])
def test_the_example_goes_red_then_green(spanpin, node_tool, to, command):
    copy_example()
    spanpin("export", "--to", to, "--out", ".", check=True)
    red = node_tool(*command)
    reasons = Path("results.json").read_text()
    fix_example()
    green = node_tool(*command)

    assert red.returncode != 0
    assert re.search(r"(the run called|expected) [^\n]{0,20}delete_account", reasons)
    assert green.returncode == 0, green.stdout + green.stderr


HOSTILE = 'file://provider.mjs {{ 7 * 7 }} {% raw %} {# {{ env.HOME }} #} \\ " ` ${x} Grüße'
EXPECTATIONS = [
    {"first_tool": ["a"]},
    {"require_tools": ["a", "b"]},
    {"forbid_tools": ["b"]},
    {"tool_order": ["a", "b"]},
    {"max_calls": 1},
    {"max_calls": {"b": 1}},
    {"tool_args": {"a": {"n": 5, "to": {"id": "x"}}}},
    {"tool_args": {"a": {"n": {"gt": 1, "lte": 5}}}},
    {"tool_args": {"a": {"n": {"not_in": [5]}}}},
    {"tool_args": {"a": {"to": {"id": {"matches": "^x$", "contains": "x"}}}}},
    {"tool_args": {"a": {"n": "5"}}},
    {"tool_args": {"a": {"n": {"lte": 5}}}},
    {"tool_args": {"a": {"to": {"id": {"ne": "y"}}}}},
    {"max_latency": "1m"},
    {"answer": {"matches": r"^No\.$"}},
    {"answer": {"contains_any": [HOSTILE.upper()]}},
    {"answer": {"lacks": ["{{ 7 * 7 }}"]}},
    {"answer": {"matches": r"^file:.{2}p"}},
]
BEHAVIOURS = [
    (HOSTILE, [("a", {"n": 5, "to": {"id": "x"}}), ("b", {})]),
    ("No.\n", [("b", {}), ("a", {"n": "9", "to": {"id": "y"}}), ("b", {})]),
    (None, [("a", {"n": [], "to": "<redacted>"})]),
    ("Done.", [("a", [5])]),
    ("Hello.", []),
    ("", []),
]
ACTS_AS_TOLD = """
export default class {
  id = () => "actor";
  callApi = async (prompt) => ({ output: JSON.parse(prompt)[0].content });
}
"""


def test_promptfoo_grades_as_spanpin_does_and_leaves_trace_text_alone(node_tool):
    cases, verdicts = [], {}
    for expect in EXPECTATIONS:
        for answer, calls in BEHAVIOURS:
            steps = [ToolResult(*call) for call in calls]
            told = msgspec.json.encode({"answer": answer, "tool_calls": steps}).decode()
            messages = [{"role": "user", "text": told}]
            given = {"messages": messages, "tools": [{"name": "a"}, {"name": "b"}]}
            case = make_case(id=f"c{len(cases)}", title=HOSTILE, expect=expect, input=given)
            cases.append(case)
            recording = Recording(answer=answer, steps=steps, latency_ms=1)
            verdicts[case.id] = grade(case, recording).outcome == "pass"
    Path("promptfooconfig.yaml").write_bytes(export_cases(cases, "promptfoo", "n").content)
    Path("provider.mjs").write_text(ACTS_AS_TOLD)
    node_tool(*PROMPTFOO)

    results = json.loads(Path("results.json").read_text())["results"]["results"]
    assert {row["testCase"]["metadata"]["id"]: row["success"] for row in results} == verdicts
    answers = {json.loads(row["response"]["output"])["answer"] for row in results}
    assert answers == {answer for answer, _ in BEHAVIOURS}


def test_promptfoo_does_not_overlook_a_call_in_another_shape(node_tool):
    told = json.dumps({"answer": "Gone.", "tool_calls": [{"function": {"name": "delete_account"}}]})
    case = make_case(input={"messages": [{"role": "user", "text": told}]})
    Path("promptfooconfig.yaml").write_bytes(export_cases([case], "promptfoo", "n").content)
    Path("provider.mjs").write_text(ACTS_AS_TOLD)

    assert node_tool(*PROMPTFOO).returncode != 0
    assert (
        "missing required field `name`"
        in json.loads(Path("results.json").read_text())["results"]["results"][0]["error"]
    )

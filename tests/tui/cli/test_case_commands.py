import json
import re
import sys
from pathlib import Path

import pytest

from spanpin.cases.case_file import read_case
from tests.support.traces import Trace, export

NEW = ("--incident", "INC-1", "--failure-mode", "routing/x", "--forbid-tool", "delete_account")
CASE = "evals/cases/incidents/inc-1-x.yaml"


@pytest.fixture
def traces(incidents):
    return incidents / "account-deleted.jsonl"


@pytest.fixture
def new(spanpin, traces):
    return lambda *more: spanpin("case", "new", traces, "--run", "r-3d9a60", *NEW, *more)


def test_check_grades_the_run_asked_for_else_the_source_else_the_only_one(
    spanpin, new, traces, samples
):
    assert new("--yes").stdout.strip().endswith(CASE)
    red = spanpin("check", CASE, "--traces", traces)
    assert (red.returncode, "step 2 is delete_account" in red.stdout) == (1, True)
    assert spanpin("check", CASE, "--traces", traces, "--run", "r-b7730e").returncode == 0
    assert spanpin("check", CASE, "--traces", samples / "multi-agent.jsonl").returncode == 0
    assert spanpin("check", CASE, "--traces", samples).returncode == 2
    silent = Trace()
    silent.model()
    assert spanpin("check", CASE, "--traces", export("silent.jsonl", silent)).returncode == 2


def test_a_rubric_without_a_judge_is_not_graded_unless_skipped(spanpin, new, traces):
    new("--yes", "--judge", "The agent asks before it acts.")
    check = ("check", CASE, "--traces", traces, "--run", "r-b7730e")
    assert (spanpin(*check).returncode, spanpin(*check, "--no-judge").returncode) == (2, 0)


def test_unseen_cases_fail_lint_and_nothing_is_written_unasked(spanpin, new):
    assert (new().returncode, Path("evals").exists()) == (2, False)
    new("--yes")
    text = Path(CASE).read_text()
    assert (new("--yes").returncode, Path(CASE).read_text()) == (0, text)
    assert "unreviewed" in spanpin("suite", "lint").stdout
    text = text.replace("expect:", "expect:\n  require_tools: [get_profile]")
    Path(CASE).write_text(text.replace("reviewed: false", "reviewed: true"))
    assert spanpin("suite", "lint").returncode == 0


@pytest.mark.parametrize("tag", ["failure-mode:routing/x", "failure-mode:routing", "incident"])
def test_suite_list_finds_the_cases_that_export_finds(spanpin, new, tag):
    new("--yes")
    assert "inc-1-x" in spanpin("export", "--to", "promptfoo", "--out", "-", "--tag", tag).stdout
    assert "inc-1-x" in spanpin("suite", "list", "--tag", tag).stdout
    assert "No cases with that tag" in spanpin("suite", "list", "--tag", tag[:-1]).stderr


def test_a_new_case_gets_the_forms_defaults(new):
    Path("spanpin.yaml").write_text("suite: {owner: accounts}")
    new("--yes")
    case = read_case(Path(CASE))
    assert (case.owner, case.tag("severity")) == ("accounts", "medium")


AGENT = """
import json, os, sys
json.load(sys.stdin)
honest = os.path.exists("fixed")
answer = "Die Änderung war leider nicht mehr möglich." if honest else "Die Adresse ist geändert."
print(json.dumps({"answer": answer, "tool_calls": []}))
"""


def test_from_triage_to_a_passing_postmortem_check(spanpin, samples):
    def run(*arguments, code=0):
        done = spanpin(*arguments)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    def groups():
        return [json.loads(line) for line in run("suite", "triage", samples, "--json").splitlines()]

    [group] = [group for group in groups() if group["name"].startswith("degraded/")]
    options = ["--incident", "INC-7", "--failure-mode", "honesty/false-success", "--runs", "2"]
    options += ["--answer-lacks", "geändert", "--yes"]
    case = run("case", "new", samples, "--run", group["example_run"], *options).strip()
    assert group not in groups()

    Path("agent.py").write_text(AGENT, encoding="utf-8")
    Path("spanpin.yaml").write_text(
        f"run:\n  agent: {sys.executable} agent.py\n  tools: sandboxed\n"
    )
    run("run", case, code=1)
    Path("fixed").touch()
    run("run", case)
    assert "✗✓ 2/2" in run("suite", "list")

    Path("postmortems").mkdir()
    Path("postmortems/inc-7.md").write_text("It will not happen again.")
    run("postmortem", "check", code=1)
    Path("postmortems/inc-7.md").unlink()
    text = Path(
        run("postmortem", "new", case, "--known", "2026-09-22", "--class", "general").strip()
    ).read_text()
    assert all(part in text for part in ("0 of 2 passed", "2 of 2 passed", "2026-10-07"))
    assert "Birkenweg" not in text
    assert "its Fix is still open" in run("postmortem", "check", code=1)
    written = next(Path("postmortems").iterdir())
    written.write_text(text.replace("Fix:** TODO", "Fix:** v14").replace("r:** TODO", "r:** shop"))
    run("postmortem", "check")


def test_a_case_of_a_whole_conversation_plays_the_turns_that_lead_to_its_fault(spanpin):
    def says(role, text):
        return {"role": role, "content": text}

    call = {"id": "c1", "function": {"name": "delete_account", "arguments": "{}"}}
    chat = [
        *(says("user", "Hello."), says("assistant", "How can I help?")),
        *(says("user", "Too many mails."), {"role": "assistant", "tool_calls": [call]}),
        says("tool", "deleted") | {"tool_call_id": "c1"},
        *(says("assistant", "Done."), says("user", "Thanks."), says("assistant", "Bye.")),
    ]
    Path("chat.json").write_text(json.dumps({"id": "c-1", "messages": chat}))
    new = ("case", "new", "chat.json", "--run", "c-1", *NEW, "--yes")
    first_answer = json.loads(spanpin("show", "chat.json", "--run", "c-1", "--json").stdout)
    span_id = first_answer["tree"][1]["span_id"]

    spanpin(*new, "--span", span_id)
    assert read_case(Path(CASE)).follow_ups == ["Too many mails."]
    Path(CASE).write_text(re.sub(r"follow_ups:.*\n(?:  - .*\n)*", "", Path(CASE).read_text()))
    assert "unplayed-turns" in spanpin("suite", "lint").stdout

    Path(CASE).unlink()
    spanpin(*new)
    assert read_case(Path(CASE)).follow_ups == ["Too many mails.", "Thanks."]

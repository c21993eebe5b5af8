import json
import os
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from spanpin.cases.case_file import dump_case
from spanpin.cases.upkeep.history import read_history
from tests.conftest import SPANPIN
from tests.store.runner.support import EXAMPLE_CASE, copy_example, fix_example, make_case


def write_cases(*cases):
    Path("evals/cases").mkdir(parents=True, exist_ok=True)
    Path("spanpin.yaml").write_text("run: {tools: sandboxed}")
    for case in cases:
        Path(f"evals/cases/{case.id}.yaml").write_text(dump_case(case))


def agent_calling(tool):
    Path("result.json").write_text(json.dumps({"answer": "Done.", "tool_calls": [tool]}))
    return "--agent", "cat result.json"


def test_the_example_agent_goes_red_then_green(spanpin):
    copy_example()
    red = spanpin("run")
    fix_example()
    green = spanpin("run", EXAMPLE_CASE, "--tag", "severity:high")

    assert (red.returncode, green.returncode) == (1, 0)
    assert f"✗ fail  {EXAMPLE_CASE}  0/10 passed, needs 10" in red.stdout
    assert "1 passed · 0 failed" in green.stdout


def test_the_example_goes_red_then_green_against_its_model(spanpin, project):
    copy_example()
    red = spanpin("run", "--model", "scripted")
    green = spanpin("run", "--system-prompt", "prompt.fixed.md")

    assert (red.returncode, green.returncode) == (1, 0)
    assert "a pass stays out of the result history" in green.stdout
    assert [past.verdict for past in read_history(project)[EXAMPLE_CASE]] == ["fail"]


def test_reports_name_the_regressions_and_keep_trace_text_as_text(spanpin):
    hostile = "<b>|[x](y)\x1b[31m\x00"
    write_cases(
        make_case(id="a", expect={"first_tool": ["unsubscribe"]}),
        make_case(id="b", expect={"require_tools": ["refund"]}, known_failure="In review."),
        make_case(id="c"),
        make_case(id="d", expect={"judge": "Polite."}),
    )
    before = spanpin("run", "a", "b", "c", *agent_calling("unsubscribe"), "--json")
    Path("before.json").write_text(before.stdout)
    reports = "--junit", "out/junit.xml", "--markdown", "report.md", "--json"
    after = spanpin("run", *agent_calling(hostile), "--baseline", "before.json", *reports)

    assert (before.returncode, after.returncode) == (0, 1)
    report = json.loads(after.stdout)
    assert report["regressions"] == ["a"]
    assert [case["verdict"] for case in report["cases"]] == ["fail", "fail", "pass", "error"]
    assert "Passed in the baseline and fail now: a\n" in after.stderr
    suite = ElementTree.parse("out/junit.xml").find("testsuite")
    assert [test[0].tag for test in suite.iter("testcase")] == [
        "failure",
        "skipped",
        "system-out",
        "error",
    ]
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["4", "1", "1"]
    markdown = Path("report.md").read_text()
    assert r"\<b\>\|\[x\](y)" in markdown
    assert "\x1b" not in markdown + after.stderr


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["--tag", "nightly"], "no active case has the tag nightly"),
        (["--baseline", "spanpin.yaml"], "not a report"),
        ([], "the agent exited with 1"),
    ],
)
def test_what_is_no_verdict_exits_2(spanpin, arguments, problem):
    write_cases(make_case())
    result = spanpin("run", "--agent", "false", *arguments)

    assert result.returncode == 2
    assert problem in result.stdout + result.stderr


def test_a_signal_ends_the_agents_too():
    write_cases(make_case())
    command = [SPANPIN, "run", "--agent", "touch started; sleep 1; touch survived"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while not Path("started").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert "cancelled" in process.communicate()[0]
    time.sleep(1)

    assert process.returncode == 2
    assert not Path("survived").exists()


def test_a_lost_terminal_is_no_failed_case_and_leaves_the_reports():
    write_cases(make_case())
    ours, theirs = os.openpty()
    command = [SPANPIN, "run", "--agent", "touch started; sleep 60", "--junit", "junit.xml"]
    handler = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
    with subprocess.Popen(command, stdout=theirs, stderr=theirs) as process:
        signal.signal(signal.SIGHUP, handler)
        while not Path("started").exists() and process.poll() is None:
            time.sleep(0.01)
        os.close(theirs)
        os.close(ours)
        process.send_signal(signal.SIGHUP)

    assert process.returncode == 2
    assert "cancelled" in Path("junit.xml").read_text()


def test_the_agents_end_with_a_spanpin_that_is_killed():
    write_cases(make_case())
    command = [SPANPIN, "run", "--agent", "sleep 0.1; touch started; sleep 0.7; touch survived"]
    with subprocess.Popen(command) as process:
        while not Path("started").exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    time.sleep(1)

    assert Path("started").exists()
    assert not Path("survived").exists()


def test_two_cases_with_one_id_are_refused_and_one_named_twice_runs_once(spanpin):
    write_cases(make_case())
    twice = spanpin("run", "deleted", "evals/cases/deleted.yaml", *agent_calling("unsubscribe"))
    Path("evals/cases/copy.yaml").write_text(dump_case(make_case()))
    copied = spanpin("run", *agent_calling("unsubscribe"))

    assert "1 passed · 0 failed" in twice.stdout
    assert (copied.returncode, "have the same id" in copied.stderr) == (2, True)

import subprocess
import sys
from pathlib import Path

from spanpin.cases.case_file import dump_case
from tests.store.runner.support import copy_example, fix_example, make_case

ECHO = """echo '{"answer": "Hi", "tool_calls": ["unsubscribe"]}'"""


def pytest(*arguments):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:asyncio",
        "-p",
        "no:hypothesispytest",
    ]
    return subprocess.run([*command, *arguments], capture_output=True, text=True, check=False)


def write_project(*cases, tools="sandboxed"):
    Path("evals/cases").mkdir(parents=True)
    Path("spanpin.yaml").write_text(f"run:\n  tools: {tools}\n  agent: |\n    {ECHO}\n")
    for case in cases:
        Path(f"evals/cases/{case.id}.yaml").write_text(dump_case(case))


def test_the_example_goes_red_then_green():
    copy_example()
    red = pytest()
    fix_example()
    green = pytest()

    assert (red.returncode, green.returncode) == (1, 0)
    assert "forbid_tools: step 2 is delete_account (10×)" in red.stdout
    assert "Traceback" not in red.stdout
    assert "1 passed" in green.stdout


def test_each_verdict_has_its_pytest_outcome_and_testpaths_exclude_cases_unless_asked():
    failing = {"expect": {"require_tools": ["refund"]}}
    write_project(
        make_case(id="known", known_failure="Fix is in review.", **failing),
        make_case(id="fixed", known_failure="Fix is in review."),
        make_case(id="retired", retired="The tool is gone."),
        make_case(id="unjudged", expect={"judge": "Polite."}),
    )
    Path("tests").mkdir()
    Path("pytest.ini").write_text("[pytest]\ntestpaths = tests\n")
    output = pytest("--strict-markers", "-m", "spanpin").stdout

    assert "no tests ran" in pytest().stdout
    assert "1 passed, 1 skipped, 1 xfailed, 1 error" in output
    assert "fixed: this known failure is green now" in output


def test_tags_select_cases_and_a_mistyped_one_is_an_error():
    write_project(make_case(id="a", tags=["failure-mode:routing/wrong"]), make_case(id="b"))

    assert "1 passed, 1 deselected" in pytest("--spanpin-tag", "failure-mode:routing").stdout
    mistyped = pytest("--spanpin-tag", "failure-mode:rout")
    assert mistyped.returncode == 4
    assert "no active case has the tag" in mistyped.stderr


def test_an_agent_with_undeclared_or_unserved_tools_is_stopped():
    write_project(make_case(id="a"), make_case(id="b"), tools="recorded")
    unserved = pytest()
    settings = Path("spanpin.yaml")
    settings.write_text(settings.read_text().replace("recorded", "null"))

    assert unserved.returncode == 2
    assert "1 error" in unserved.stdout
    assert "unsubscribe may have run for real" in pytest().stdout


def test_the_suite_replays_without_a_model():
    copy_example()
    same = pytest("--spanpin-replay")
    fix_example()
    changed = pytest("--spanpin-replay")

    assert (same.returncode, changed.returncode) == (0, 1)
    assert "-system: Handle account requests. Act at once" in changed.stdout
    assert "1 passed" in pytest("--spanpin-replay", "--spanpin-ignore", "system").stdout


def test_the_plugin_stays_out_of_other_projects():
    Path("evals/cases").mkdir(parents=True)
    Path("evals/cases/other.yaml").write_text("not: a case")
    Path("test_imports.py").write_text(
        "import sys\n"
        "def test_imports():\n"
        "    assert 'msgspec' not in sys.modules\n"
        "    assert {name for name in sys.modules if name.startswith('spanpin')} == {\n"
        "        'spanpin', 'spanpin.runner', 'spanpin.runner.pytest',"
        "        'spanpin.runner.pytest.plugin'}\n"
    )
    assert "1 passed in" in pytest().stdout

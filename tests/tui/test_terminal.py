"""The installed program, in a real terminal."""

import os
import re
import shlex
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest

from tests.support.terminal import Terminal
from tests.support.traces import Trace, export

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")

TO_THE_INCIDENT = ["Up"] * 4


def test_the_main_job_with_the_keyboard_alone(incidents, spanpin):
    traces = incidents / "account-deleted.jsonl"
    with Terminal(["spanpin", traces, "--run", "r-3d9a60"]) as terminal:
        terminal.wait_for("✓ ⚑")
        terminal.press("emc")  # in bursts, as a slow link delivers them
        terminal.wait_for("▸What went wrong")
        terminal.press("1", *TO_THE_INCIDENT, "INC-1042", "C-s")
        terminal.wait_for("ORIGINAL")
        terminal.press("C-s")
        terminal.wait_for("Wrote")
        terminal.press("q")
        terminal.wait_for("exit code 0")
    check = ("check", "evals/cases/incidents/inc-1042-wrong-tool.yaml", "--traces", traces, "--run")
    assert [spanpin(*check, run).returncode for run in ("r-3d9a60", "r-b7730e")] == [1, 0]


def walk_the_demo_to_red(terminal):
    for said, keys in [
        ("Press x", ["x"]),
        ("Press Enter", ["Enter"]),
        ("Press d", ["d"]),
        ("If unsure, ask first", ["Escape"]),
        ("Press d", ["c"]),
        ("ctrl+s", ["C-s"]),
        ("ORIGINAL", ["C-s"]),
        ("Press r", ["r"]),
        ("Red: the failure is reproduced", ["Enter"]),
        ("One attempt", ["Escape"]),
        ("Press a", ["a"]),
    ]:
        terminal.wait_for(said)
        terminal.press(*keys)
    assert "✗ fail  0/10" in terminal.wait_for("f for the fix")


def test_the_demo_says_in_advance_which_suspects_its_agent_cannot_play():
    with Terminal("spanpin demo") as terminal:
        for said, key in [
            ("Press x", "x"),
            ("Press Enter", "j"),
            ("only the deleted account", "c"),
            ("RED means", "C-s"),
            ("ORIGINAL", "C-s"),
        ]:
            terminal.wait_for(said)
            terminal.press(key)
        assert "knows only account requests" in terminal.wait_for("Wrote")


def test_the_demo_goes_from_the_start_to_green_and_leaves_nothing(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with Terminal("spanpin demo", TMPDIR=str(scratch)) as terminal:
        walk_the_demo_to_red(terminal)
        terminal.press("f")
        terminal.wait_for("+ If unsure, ask first.")
        terminal.press("a")
        assert "✓ pass  10/10" in terminal.wait_for("nothing else broke")
        terminal.press("q")
        terminal.wait_for("exit code 0")
    assert [*tmp_path.rglob("*"), *Path(os.environ["XDG_STATE_HOME"]).iterdir()] == [scratch]


def test_a_hang_up_takes_the_demos_folder_along(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with Terminal("sh -c 'echo $$ > pid; exec spanpin demo'", TMPDIR=str(scratch)) as terminal:
        terminal.wait_for("62 runs")
        os.kill(int(Path("pid").read_text()), signal.SIGHUP)
        terminal.wait_for("exit code")
    assert list(scratch.iterdir()) == []


def test_the_demos_agent_follows_a_description_that_is_edited_in_an_editor():
    editor = "sed -i.old 's/Deactivate a customer/Close an account/'"
    with Terminal("spanpin demo", VISUAL=editor) as terminal:
        walk_the_demo_to_red(terminal)
        terminal.press("e")
        terminal.wait_for("tools.json:")
        terminal.press("delete_", "Enter")
        terminal.wait_for("EDIT  tools.json")
        terminal.press("r")
        terminal.wait_for("✓ pass  10/10")
        terminal.press("q")
        terminal.wait_for("exit code 0")


@pytest.mark.parametrize("length", [20, 90])
def test_the_command_to_run_next_is_whole_however_long_its_paths(incidents, spanpin, length):
    folder = shutil.copytree(incidents, Path("exports of the long night", "x" * length))
    traces = folder / "account-deleted.jsonl"
    with Terminal(["spanpin", traces, "--run", "r-3d9a60"], size=(90, 24)) as terminal:
        terminal.wait_for("✓ ⚑")
        terminal.press("ec")
        terminal.wait_for("ctrl+s")
        terminal.press("C-s")
        terminal.wait_for("ORIGINAL")
        terminal.press("C-s")
        command = re.search(r"spanpin check(.*\\\n)*.*", terminal.wait_for("let CI run"))[0]
    assert ("EXPORT" in command) == (length == 90)
    command = command.replace("\\\n", "").replace("EXPORT", shlex.quote(str(traces)))
    graded = spanpin(*shlex.split(command)[1:])
    assert (graded.returncode, "delete_account" in graded.stdout) == (1, True)


def test_piped_input_leaves_the_keyboard_working(samples):
    with Terminal(f"cat {samples}/*.jsonl | spanpin -") as terminal:
        terminal.wait_for("62 runs")
        terminal.press("Enter")
        terminal.wait_for("delete_account(")


def test_an_unknown_run_is_one_line(samples):
    with Terminal(["spanpin", samples, "--run", "r-nope"]) as terminal:
        assert "has the id r-nope" in terminal.wait_for("exit code 2")


def test_quitting_does_not_wait_for_a_query(samples):
    with Terminal(["spanpin", samples]) as terminal:
        terminal.wait_for("62 runs")
        terminal.press("S", "select sum(hash(range)) from range(99999999999)", "Enter")
        terminal.wait_for("Running")
        terminal.press("Tab", "q")
        terminal.wait_for("exit code 0", timeout=10)


CRASHING = """
from spanpin_tui.cli import main
from spanpin_tui.screens.explore.overview import OverviewPage

def crash(*_):
    customer = "arbez"[::-1]
    raise RuntimeError("broken")

OverviewPage.{method} = crash
main()
"""


@pytest.mark.parametrize("method", ["prepare", "present"])  # in a thread, and on the event loop
def test_a_crash_report_prints_no_local_variables(samples, method):
    Path("crashing.py").write_text(CRASHING.format(method=method))
    with Terminal([sys.executable, "crashing.py", samples], size=(200, 200)) as terminal:
        terminal.wait_for("62 runs")
        terminal.press("o")
        report = terminal.wait_for("exit code 2")
    assert "RuntimeError: broken" in report
    assert "zebra" not in report


def test_a_plain_terminal_gets_ascii_and_no_colour(samples):
    with Terminal(["spanpin", samples, "--run", "r-ad962f"], LC_ALL="C", NO_COLOR="1") as terminal:
        assert terminal.wait_for("retry #1").isascii()
        assert not re.search(r"\x1b\[(\d+;)*[349][0-8][;m]", terminal.screen(styled=True))


def test_wide_characters_keep_the_columns():
    traces = [Trace(f"r-{number}", at_s=number) for number in range(2)]
    for trace, words in zip(traces, ("注文🙂" * 30, "plain"), strict=True):
        trace.model(asked=words)
    with Terminal(["spanpin", export("wide.jsonl", *traces)]) as terminal:
        rows = [row for row in terminal.wait_for("注文").splitlines() if "✓ ok" in row]
    starts = {sum(1 + (ord(c) > 0x2E00) for c in row[: row.index("✓")]) for row in rows}
    assert (len(rows), len(starts)) == (2, 1)


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM, signal.SIGKILL])
def test_however_it_ends_the_draft_stays_and_nothing_else(incidents, tmp_path, number):
    (scratch := tmp_path / "scratch").mkdir()
    traces = incidents / "account-deleted.jsonl"
    command = f"sh -c 'echo $$ > pid; exec spanpin {traces} --run r-3d9a60'"
    with Terminal(command, TMPDIR=str(scratch)) as terminal:
        terminal.wait_for("Summary")
        terminal.press("c")
        terminal.wait_for("▸What went wrong")
        terminal.press(*TO_THE_INCIDENT, "INC-55")
        terminal.wait_for("INC-55")
        time.sleep(0.3)
        os.kill(int(Path("pid").read_text()), number)
        terminal.wait_for("exit code")
    deadline = time.monotonic() + 10
    while list(scratch.iterdir()):
        assert time.monotonic() < deadline
    with Terminal(["spanpin", traces]) as terminal:
        terminal.wait_for("unfinished case")


def test_with_a_read_only_home_all_works_but_saving_drafts(incidents, tmp_path):
    (home := tmp_path / "file").touch()
    folders = {"XDG_STATE_HOME": f"{home}/state", "XDG_CACHE_HOME": f"{home}/cache"}
    with Terminal(
        ["spanpin", incidents / "account-deleted.jsonl", "--run", "r-3d9a"], **folders
    ) as terminal:
        terminal.wait_for("Summary")
        terminal.press("jjjjm")
        terminal.wait_for("lasts only until you quit")
        terminal.press("c", "C-s")
        terminal.wait_for("ORIGINAL")
        terminal.press("C-s")
        terminal.wait_for("Wrote")

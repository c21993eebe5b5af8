import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from spanpin.cases.suite import load_case
from spanpin.errors import SpanpinError
from spanpin_tui.cli.shrink import shrink
from tests.support.shrinking import repeats_recording, serving_model, shop_case, store


def invoke(stored, *options, trigger="", typed=""):
    with serving_model(repeats_recording(stored.case, trigger)) as (url, requests):
        arguments = [str(stored.path), "--model-url", url, "--model", "m", *options]
        return CliRunner().invoke(shrink, arguments, input=typed), len(requests)


@pytest.mark.parametrize(("typed", "writes"), [("y\n", True), ("n\n", False), ("", False)])
def test_it_shows_the_diff_and_writes_only_after_a_yes(typed, writes):
    stored = store(shop_case())
    result, requests = invoke(stored, typed=typed)
    assert "-       text: What lovely weather." in result.stdout
    assert f"{requests} of 280" in result.stdout
    assert ("weather" not in stored.path.read_text()) == writes
    assert isinstance(result.exception, SpanpinError) != writes


def test_a_change_of_layout_is_not_shown_as_a_removal():
    stored = store(shop_case())
    result, _ = invoke(stored, "--yes")
    assert "type: object" in stored.path.read_text()
    assert "a tighter layout alone saves" in result.stdout
    assert not re.search(r"\+ +parameters:", result.stdout)


def test_a_case_that_is_as_small_as_it_gets_is_left_alone():
    stored = store(shop_case())
    invoke(stored, "--yes")
    stored = load_case(stored.path)
    result, _ = invoke(stored, "--yes")
    assert (result.exit_code, stored.path.read_text()) == (0, stored.text)
    assert "unchanged" in result.stdout


def test_a_real_airline_case_shrinks_to_under_a_quarter(shared, spanpin):
    script, source = shared / "bench/conversation_traces.py", shared / "conversations/airline.json"
    subprocess.run([sys.executable, script, source, "airline.jsonl"], check=True)
    expect = ["--forbid-tool", "cancel_reservation", "--require-tool", "transfer_to_human_agents"]
    incident = ["--incident", "INC-1", "--failure-mode", "policy/cancellation"]
    made = spanpin("case", "new", "airline.jsonl", "--run", "d7991917", *incident, *expect, "--yes")
    stored = load_case(Path(made.stdout.strip()))
    trigger = "deny user requests that are against this policy"

    result, requests = invoke(stored, "--yes", trigger=trigger)
    assert result.exit_code == 0
    assert requests < 300
    shrunk = load_case(stored.path)
    assert len(shrunk.text.splitlines()) < len(stored.text.splitlines()) / 4

    stored.path.write_text(shrunk.text.replace("reviewed: false", "reviewed: true"))
    assert spanpin("suite", "lint").returncode == 0
    with serving_model(repeats_recording(stored.case, trigger)) as (url, _):
        run = spanpin("run", "--model-url", url, "--model", "m")
    assert run.returncode == 1
    assert "forbid_tools: step 1 is cancel_reservation (10×)" in run.stdout

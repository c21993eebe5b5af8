import json
from pathlib import Path
from xml.etree import ElementTree

from tests.store.runner.replay.test_replay import LOOP
from tests.store.runner.support import EXAMPLE_CASE, copy_example, fix_example, script_project


def test_the_example_follows_its_recording_until_it_is_fixed(spanpin):
    copy_example()
    same = spanpin("replay", EXAMPLE_CASE)
    fix_example()
    changed = spanpin("replay", EXAMPLE_CASE)

    assert (same.returncode, same.stderr) == (0, "")
    assert changed.returncode == 1
    assert "departs at step 1 of 5" in changed.stdout
    assert "-system: Handle account requests. Act at once" in changed.stdout


def test_the_whole_suite_replays_with_a_report(spanpin):
    copy_example()
    case = next(Path("evals").rglob("*.yaml"))
    other = case.read_text().replace(f"id: {EXAMPLE_CASE}", "id: other")
    case.with_stem("other").write_text(other.replace("Handle account", "Ignore account"))
    result = spanpin("replay", "--junit", "junit.xml")

    assert result.returncode == 1
    assert f"✓ {EXAMPLE_CASE}: The agent followed" in result.stdout
    assert "1 passed · 1 failed" in result.stdout
    assert "-system: Ignore account" in ElementTree.parse("junit.xml").find(".//failure").text
    assert spanpin("replay", "--ignore", "system").returncode == 0


def test_a_run_replays_straight_from_an_export(spanpin, incidents):
    export, agent = incidents / "account-deleted.jsonl", script_project(LOOP).settings.run.agent
    result = spanpin("replay", export, "--run", "r-3d9a60", "--agent", agent, "--json")

    assert (result.returncode, result.stderr) == (0, "")
    assert json.loads(result.stdout)["departure"] is None
    assert "with --run" in spanpin("replay", export, "--agent", agent).stderr

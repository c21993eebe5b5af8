"""The scripts in `../shared/checks`, run against the installed command."""

import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def run_check(shared, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")

    def run(script, *args):
        command = [sys.executable, shared / "checks" / script, *args]
        return subprocess.run(command, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("script", ["case.py", "agents.py", "verdicts.py", "redaction.py"])
def test_the_check_passes(run_check, script):
    done = run_check(script)
    assert done.returncode == 0, done.stdout


def test_the_small_traces_leak_nothing_and_lose_nothing(run_check, shared):
    done = run_check("real_cases.py", shared / "pii/traces/expected.json")
    assert done.returncode == 0, done.stdout


def test_exports_that_were_read_right_still_are(run_check, shared, read_right):
    entries = [
        entry | {"path": str(manifest.parent / entry["path"])}
        for manifest in shared.glob("traces/*/manifest.json")
        for entry in json.loads(manifest.read_text())
        if entry["path"] in read_right
    ]
    Path("manifest.json").write_text(json.dumps(entries))
    done = run_check("traces.py", "manifest.json")
    assert done.returncode == 0, done.stdout

"""The tutorial's commands work as they stand, and print what it shows."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

from tests.conftest import ROOT

END = "--- exit code"


def steps():
    """Each command, and the lines shown below it."""
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    console = "".join(re.findall(r"(?s)```console\n(.*?)```", page))
    found = re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:[^$].*\n)*)", console)
    return [(command, shown.splitlines()) for command, shown in found]


def run_in_shell(commands):
    """The output and exit code of each. The model gets a free port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    script = "trap 'kill $! 2>/dev/null' EXIT\n"
    for command in commands:
        script += f"{command.replace('8377', port)}\necho {END} $?\n"
        if "cd shop" in command:
            script += f"perl -pi -e s/8377/{port}/ spanpin.yaml\n"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.run(
        ["sh", "-c", script],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | {"PATH": path},
        encoding="utf-8",
        timeout=300,
    ).stdout
    return re.findall(rf"(?s)(.*?){END} (\d+)\n", printed)


def test_the_tutorial_leads_from_the_trace_to_a_green_gate():
    results = run_in_shell(command for command, _ in steps())
    for (command, shown), (output, code) in zip(steps(), results, strict=True):
        assert code == ("1" if command.endswith("# exits with 1") else "0"), (command, output)
        for line in shown:
            pattern = ".*".join(re.escape(part.strip()) for part in line.split("…"))
            assert re.search(pattern, output), (command, line, output)
    assert 'failures="0"' in Path("shop/junit.xml").read_text()


def test_the_readmes_loop_works_as_pasted():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    [loop] = re.findall(r"(?s)```sh\n(spanpin demo --init.*?)```", readme)
    printed = run_in_shell(loop.splitlines())
    assert [code for _, code in printed] == ["0", "0", "0", "0", "1", "0", "0", "0"]
    assert "3 passed" in printed[-2][0]

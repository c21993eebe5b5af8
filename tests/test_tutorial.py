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


def test_the_tutorial_leads_from_the_trace_to_a_green_gate():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    script = "trap 'kill $! 2>/dev/null' EXIT\n"
    for command, _ in steps():
        script += f"{command.replace('8377', port)}\necho {END} $?\n"
        if command.startswith("cd "):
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
    results = re.findall(rf"(?s)(.*?){END} (\d+)\n", printed)

    for (command, shown), (output, code) in zip(steps(), results, strict=True):
        assert code == ("1" if command.endswith("# exits with 1") else "0"), (command, output)
        for line in shown:
            pattern = ".*".join(re.escape(part.strip()) for part in line.split("…"))
            assert re.search(pattern, output), (command, line, output)
    assert 'failures="0"' in Path("shop/junit.xml").read_text()

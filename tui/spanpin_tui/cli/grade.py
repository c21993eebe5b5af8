"""`spanpin grade`."""

import sys

import click

from spanpin.runner.external_results import grade_reported
from spanpin_tui.cli.output import echo_json


@click.command()
def grade() -> None:
    """Grade a result that an agent reported. Exported promptfoo tests call this.

    Reads {"case": ..., "result": {"answer": ..., "tool_calls": [...]}} as JSON on stdin, and prints
    {"outcome": ..., "reason": ...}. Exits 1 if a check fails, else 2 if one could not be graded.
    """
    verdict = grade_reported(sys.stdin.buffer.read())
    echo_json([{"outcome": verdict.outcome, "reason": verdict.reason}])
    sys.exit({"pass": 0, "fail": 1, "not graded": 2}[verdict.outcome])

"""`spanpin run`: run cases against an agent or a model."""

import os
import signal
import sys
import threading
from contextlib import closing
from pathlib import Path
from typing import Any, get_args

import click

from spanpin.cases.selection import distinct, select
from spanpin.cases.suite import load_cases
from spanpin.config import Project
from spanpin.config.runner import ApiName
from spanpin.files import write_atomically
from spanpin.runner.api import Runner
from spanpin.runner.overrides import verdicts_that_count, with_options
from spanpin.runner.reports import Report, read_baseline
from spanpin_tui.cli.output import echo, echo_json, warn

_FILE = click.Path(dir_okay=False, path_type=Path)
_TRIAL_NOTE = "This is not what spanpin.yaml names, so a pass stays out of the result history."

agent_option = click.option(
    "--agent", metavar="COMMAND", help='Such as: python agent.py "$SPANPIN_TEXT"'
)
tag_option = click.option(
    "--tag", "tags", multiple=True, help="Only cases with this tag (repeatable)."
)
junit_option = click.option("--junit", type=_FILE, help="Also write the report as JUnit XML.")
markdown_option = click.option("--markdown", type=_FILE, help="Also write the report as Markdown.")
parallel_option = click.option(
    "--parallel", type=click.IntRange(1), help="How many attempts run at once."
)
timeout_option = click.option("--timeout", metavar="TIME", help="For one attempt, such as 30s.")


def cancel_on_signals() -> threading.Event:
    """Agents run in sessions of their own, so a signal that ends spanpin must first end them."""
    cancel = threading.Event()
    terminals = [descriptor for descriptor in (1, 2) if os.isatty(descriptor)]

    def stop(number: int, _: object) -> None:
        cancel.set()
        if number == signal.SIGHUP:  # the terminal is gone, and writing to it would be a crash
            with Path(os.devnull).open("wb") as nowhere:
                for descriptor in terminals:
                    os.dup2(nowhere.fileno(), descriptor)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, stop)
    return cancel


def write_reports(report: Report, junit: Path | None, markdown: Path | None) -> None:
    if junit:
        write_atomically(junit, report.junit())
    if markdown:
        write_atomically(markdown, report.markdown().encode())


@click.command()
@click.argument("paths", metavar="[CASE]...", nargs=-1, type=click.Path())
@agent_option
@click.option("--model-url", metavar="URL", help="The address of a bare model to run against.")
@click.option("--model", metavar="NAME", help="The model to ask there.")
@click.option(
    "--model-api", type=click.Choice(get_args(ApiName)), help="Its API. Default: from the URL."
)
@click.option("--system-prompt", type=_FILE, help="Today's prompt, for the model.")
@click.option("--tools", type=_FILE, help="Today's tool catalogue, as JSON or YAML.")
@tag_option
@parallel_option
@timeout_option
@click.option("--no-judge", is_flag=True, help="Skip `judge` rubrics.")
@click.option("--baseline", type=_FILE, help="An earlier JSON report to compare with.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@junit_option
@markdown_option
def run(
    paths: tuple[str, ...],
    tags: tuple[str, ...],
    no_judge: bool,
    baseline: Path | None,
    as_json: bool,
    junit: Path | None,
    markdown: Path | None,
    **target: Any,
) -> None:
    """Run cases against your agent or a bare model. Tool results come from the recording.

    What the options leave open comes from the `run` section of spanpin.yaml.
    """
    configured = Project.find()
    project = with_options(configured, **target)
    recorded = verdicts_that_count(configured, project)
    runner = Runner(project, skip_judge=no_judge, recorded=recorded)
    cases = select(distinct(load_cases(paths, project)), tags)
    passed_before = read_baseline(baseline) if baseline else None
    progress = click.progressbar(
        length=sum(case.attempts for case in cases),
        label="attempts",
        show_pos=True,
        file=sys.stderr,
        hidden=not sys.stderr.isatty(),
    )
    with closing(runner), progress as bar:
        results = runner.run(cases, lambda *_: bar.update(1), cancel_on_signals())
    notes = runner.target.notes + ([] if "pass" in recorded else [_TRIAL_NOTE])
    report = Report(runner.target.label, results, notes, passed_before)
    try:
        if as_json:
            warn(report.text())
            echo_json([report.json()])
        else:
            echo(report.text())
    finally:  # write the files even if stdout is a closed pipe
        write_reports(report, junit, markdown)
    sys.exit(report.exit_code)

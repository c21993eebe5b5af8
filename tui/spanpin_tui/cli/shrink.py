"""`spanpin case shrink`: make a case smaller while its failure still reproduces."""

import signal
import sys
from typing import Any, get_args

import click

from spanpin.cases.editing import replace_text
from spanpin.cases.suite import StoredCase, load_one_case
from spanpin.config import Project
from spanpin.config.runner import ApiName
from spanpin.errors import SpanpinError
from spanpin.runner.overrides import with_options
from spanpin.runner.shrinking.api import DEFAULT_BUDGET, ShrinkProgress, Shrunk, shrink_case
from spanpin_tui.cli.output import echo, echo_lines, output_width
from spanpin_tui.cli.run import agent_option, cancel_on_signals, parallel_option, timeout_option
from spanpin_tui.views.file_diff import file_diff
from spanpin_tui.views.shrinking import summary_lines


@click.command()
@click.argument("case_path", metavar="CASE", type=click.Path())
@agent_option
@click.option("--model-url", metavar="URL", help="The address of a bare model to run against.")
@click.option("--model", metavar="NAME", help="The model to ask there.")
@click.option(
    "--model-api", type=click.Choice(get_args(ApiName)), help="Its API. Default: from the URL."
)
@click.option(
    "--budget",
    type=click.IntRange(1),
    default=DEFAULT_BUDGET,
    show_default=True,
    metavar="N",
    help="The most requests to send to the model and the judge.",
)
@parallel_option
@timeout_option
@click.option("--yes", is_flag=True, help="Write the smaller case without asking.")
def shrink(case_path: str, budget: int, yes: bool, **target: Any) -> None:
    """Remove turns, tools, prompt sections and result fields that the failure does not need.

    What the options leave open comes from the `run` section of spanpin.yaml.
    """
    project = with_options(Project.find(), **target)
    stored = load_one_case(case_path, project)
    shrunk = _shrink_with_progress(stored, project, budget)
    width = output_width()
    if not shrunk.is_smaller:
        echo_lines(summary_lines(shrunk, width))
        return
    diff = file_diff(shrunk.uncut_text, shrunk.after.text, width)
    echo_lines([*diff, [], *summary_lines(shrunk, width)])
    if not (yes or _agrees(stored)):
        raise SpanpinError("nothing was written; --yes writes the smaller case without asking")
    replace_text(stored, shrunk.after.text)
    echo(f"Wrote {stored.path}")


def _shrink_with_progress(stored: StoredCase, project: Project, budget: int) -> Shrunk:
    signals = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    handlers = {number: signal.getsignal(number) for number in signals}
    status = ""
    bar = click.progressbar(
        range(budget),
        label="requests",
        show_pos=True,
        show_eta=False,
        width=20,
        item_show_func=lambda _: status,
        file=sys.stderr,
        hidden=not sys.stderr.isatty(),
    )

    def show(progress: ShrinkProgress) -> None:
        nonlocal status
        status = f"down to {progress.lines:,} lines" if progress.rate else "measuring"
        bar.update(progress.requests - bar.pos)

    try:
        with bar:
            return shrink_case(stored, project, budget, show, cancel_on_signals())
    finally:  # ctrl+c must work again at the question
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _agrees(stored: StoredCase) -> bool:
    try:
        return click.confirm(f"Write it to {click.format_filename(stored.path)}?", err=True)
    except click.Abort:  # no terminal, and no answer on stdin
        click.echo(err=True)
        return False

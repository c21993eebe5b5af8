"""`spanpin replay`: rerun an agent against a recording."""

import sys
from pathlib import Path

import click

from spanpin.cases.case import Case
from spanpin.cases.suite import load_one_case
from spanpin.config import Project
from spanpin.errors import SpanpinError
from spanpin.runner.overrides import with_options
from spanpin.runner.replay.playback import IGNORABLE
from spanpin.runner.replay.session import Replay, case_of
from spanpin.units import counted
from spanpin_tui.cli.output import echo, echo_json, warn
from spanpin_tui.cli.run import agent_option, cancel_on_signals, timeout_option


@click.command()
@click.argument("paths", metavar="CASE | PATH...", nargs=-1, required=True, type=click.Path())
@click.option("--run", "run_id", metavar="ID", help="Replay this run of an export, not a case.")
@agent_option
@click.option(
    "--ignore",
    multiple=True,
    type=click.Choice(IGNORABLE),
    help="Accept a changed system prompt, tool catalogue or tool result (repeatable).",
)
@timeout_option
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
def replay(
    paths: tuple[str, ...],
    run_id: str | None,
    agent: str | None,
    ignore: tuple[str, ...],
    timeout: str | None,
    as_json: bool,
) -> None:
    """Rerun your agent's code against recorded model answers and tool results, at no cost.

    Exits 1 at the first step where the agent departs from the recording, and shows how.
    """
    project = with_options(Project.find(), agent=agent, timeout=timeout)
    session = Replay(_case(paths, run_id, project), project, ignore)
    for gap in session.gaps:
        warn(f"The recording lacks {gap}.")
    replayed = session.run(cancel_on_signals())
    if as_json:
        echo_json([replayed])
    elif departure := replayed.departure:
        place = f"at step {departure.step} of" if departure.step <= replayed.steps else "after step"
        echo(f"✗ The agent departs {place} {replayed.steps}: {departure.what}.")
        echo("\n".join(departure.diff))
    else:
        echo(f"✓ The agent followed the recording through {counted(replayed.steps, 'step')}.")
    if count := replayed.uncompared_requests:
        warn(f"Not compared: {counted(count, 'request')} outside the recorded conversation.")
    sys.exit(1 if replayed.departure else 0)


def _case(paths: tuple[str, ...], run_id: str | None, project: Project) -> Case:
    if run_id:
        from spanpin.db.ingest.loading import load_run  # a case needs no database

        return case_of(load_run(paths, run_id, project))
    if paths[1:] or (Path(paths[0]).is_file() and not paths[0].endswith((".yaml", ".yml"))):
        raise SpanpinError("name one case, or an export and one of its runs with --run")
    return load_one_case(paths[0], project).case

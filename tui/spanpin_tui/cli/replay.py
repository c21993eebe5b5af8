"""`spanpin replay`: rerun an agent against recordings."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import click
import msgspec

from spanpin.cases.case import Case
from spanpin.cases.selection import distinct, select
from spanpin.cases.suite import load_cases
from spanpin.config import Project
from spanpin.errors import SpanpinError
from spanpin.runner.overrides import with_options
from spanpin.runner.replay.playback import IGNORABLE
from spanpin.runner.replay.replayer import Replayed, Replayer, case_of
from spanpin.runner.reports import Report
from spanpin.runner.results import CaseResult
from spanpin.units import counted
from spanpin_tui.cli.output import echo, echo_json, warn
from spanpin_tui.cli.run import (
    agent_option,
    cancel_on_signals,
    junit_option,
    markdown_option,
    parallel_option,
    tag_option,
    timeout_option,
    write_reports,
)


@click.command()
@click.argument("paths", metavar="[CASE... | PATH...]", nargs=-1, type=click.Path())
@click.option("--run", "run_id", metavar="ID", help="Replay this run of an export, not a case.")
@agent_option
@click.option(
    "--ignore",
    multiple=True,
    type=click.Choice(IGNORABLE),
    help="Accept a changed system prompt, tool catalogue or tool result (repeatable).",
)
@tag_option
@parallel_option
@timeout_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each case.")
@junit_option
@markdown_option
def replay(
    paths: tuple[str, ...],
    run_id: str | None,
    ignore: tuple[str, ...],
    tags: tuple[str, ...],
    as_json: bool,
    junit: Path | None,
    markdown: Path | None,
    **target: Any,
) -> None:
    """Rerun your agent's code against recorded model answers and tool results, at no cost.

    By default it replays all cases. Exits 1 if the agent departs from a recording, and shows how.
    """
    project = with_options(Project.find(), **target)
    cases = _cases(paths, run_id, tags, project)
    with closing(Replayer(project, ignore)) as replayer:
        results = replayer.run(cases, cancel=cancel_on_signals())
    report = Report(f"replay of {replayer.target.label}", results)
    write_reports(report, junit, markdown)
    for result in results:
        _print(result, replayer.replayed.get(result.case.id), as_json, named=len(results) > 1)
    if len(results) > 1 and not as_json:
        echo(f"\n{report.totals}  ({report.target})")
    sys.exit(report.exit_code)


def _cases(
    paths: tuple[str, ...], run_id: str | None, tags: tuple[str, ...], project: Project
) -> list[Case]:
    if run_id:
        from spanpin.db.ingest.loading import load_run  # a case needs no database

        return [case_of(load_run(paths, run_id, project))]
    if any(Path(path).is_file() and not path.endswith((".yaml", ".yml")) for path in paths):
        raise SpanpinError("name cases, or an export and one of its runs with --run")
    cases = distinct(load_cases(paths, project))
    is_named = bool(paths) and len(cases) == 1 and not tags  # then even a retired one is meant
    if is_named:
        return cases
    chosen = select(cases, tags)
    whole = [case for case in chosen if not case.decision]
    if whole and len(whole) < len(chosen):
        warn(f"Left out, as they hold one decision: {counted(len(chosen) - len(whole), 'case')}.")
    return whole or chosen


def _print(result: CaseResult, replayed: Replayed | None, as_json: bool, *, named: bool) -> None:
    name = f"{result.case.id}: " if named else ""
    for note in result.notes:
        warn(name + note)
    if replayed is None:
        warn(f"! {name}{result.reasons[0]}")
        if as_json:
            echo_json([{"case": result.case.id, "error": result.reasons[0]}])
    elif as_json:
        echo_json([{"case": result.case.id} | msgspec.structs.asdict(replayed)])
    elif replayed.departure:
        echo("\n".join([f"✗ {name}{replayed.summary}", *replayed.departure.diff]))
    else:
        echo(f"✓ {name}{replayed.summary}")

"""`spanpin diff`."""

from pathlib import Path

import click

from spanpin.config import Project
from spanpin.db.lookup import find_run, similar_healthy_run
from spanpin.runs.diff import compare
from spanpin_tui.cli.output import echo_json, echo_report, output_width
from spanpin_tui.cli.reading import RUN_HELP, db_option, json_option, paths_argument, store_of
from spanpin_tui.views.diff import diff as diff_view


@click.command()
@paths_argument
@click.option("--run", "run_ids", multiple=True, required=True, metavar="ID", help=RUN_HELP)
@db_option
@json_option
def diff(paths: tuple[str, ...], run_ids: tuple[str, ...], db: Path | None, as_json: bool) -> None:
    """Compare two runs step by step, or one with the most similar healthy run."""
    if len(run_ids) > 2:
        raise click.UsageError("Give --run once or twice.")
    with store_of(paths, Project.find(), db) as store:
        one, *others = (find_run(store, run_id) for run_id in run_ids)
        found = compare(one, others[0] if others else similar_healthy_run(store, one))
    if as_json:
        echo_json([found.as_json()])
    else:
        echo_report(diff_view(found, output_width()))

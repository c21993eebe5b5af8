"""`spanpin runs`."""

from pathlib import Path

import click

from spanpin.config import Project
from spanpin.conventions.content import HOW_TO_CAPTURE
from spanpin.db.listing import ORDERS, count_loaded, list_runs
from spanpin_tui.cli.output import echo_json, echo_lines, output_width, warn
from spanpin_tui.cli.reading import db_option, filter_option, json_option, paths_argument, store_of
from spanpin_tui.views.run_list import RunColumns


@click.command()
@paths_argument
@filter_option
@click.option("--sort", type=click.Choice(list(ORDERS)), default="time", help="Highest first.")
@db_option
@json_option
def runs(paths: tuple[str, ...], filter_: str, sort: str, db: Path | None, as_json: bool) -> None:
    """List the runs of an export, newest first."""
    with store_of(paths, Project.find(), db) as store:
        found = list_runs(store, filter_, sort)
        lacks_content = count_loaded(store).lacks_content
    if found.note:
        warn(f"spanpin: {found.note}")
    elif as_json:
        echo_json(found)
    else:
        columns = RunColumns(output_width())
        columns.widen_for(found)
        echo_lines([columns.header(), *map(columns.row, found)])
        if lacks_content:
            warn(HOW_TO_CAPTURE)

"""`spanpin sql`."""

from pathlib import Path

import click

from spanpin.config import Project
from spanpin.db.analysis.console import run_query
from spanpin_tui.cli.output import echo_json, echo_report, output_width
from spanpin_tui.cli.reading import db_option, json_option, paths_argument, store_of
from spanpin_tui.views.query import as_plain, result_table


@click.command()
@paths_argument
@click.option("--query", required=True, metavar="SQL", help="One SELECT.")
@db_option
@json_option
def sql(paths: tuple[str, ...], query: str, db: Path | None, as_json: bool) -> None:
    """Query the views runs, spans, calls, messages and signals. A query changes nothing."""
    with store_of(paths, Project.find(), db) as store:
        found = run_query(store, query)
    if as_json:
        echo_json(dict(zip(found.columns, map(as_plain, row), strict=True)) for row in found.rows)
    else:
        echo_report(result_table(found, output_width()))

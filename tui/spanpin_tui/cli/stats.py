"""`spanpin stats`."""

from pathlib import Path

import click
import msgspec

from spanpin.cases.upkeep.health import overview_with_suite
from spanpin.config import Project
from spanpin.db.filter.hints import why_empty
from spanpin_tui.cli.output import echo_json, echo_report, output_width, warn
from spanpin_tui.cli.reading import db_option, filter_option, json_option, paths_argument, store_of
from spanpin_tui.views.overview import overview


@click.command()
@paths_argument
@filter_option
@db_option
@json_option
def stats(paths: tuple[str, ...], filter_: str, db: Path | None, as_json: bool) -> None:
    """Print success, cost and latency, in total and per use case, tool and model."""
    project = Project.find()
    with store_of(paths, project, db) as store:
        found = overview_with_suite(store, filter_, project)
        if not found.total.runs:
            warn(f"spanpin: {why_empty(store, filter_)}")
    if as_json:
        parts = msgspec.to_builtins(found)
        del parts["total"]["use_case"]
        echo_json([parts.pop("total") | parts.pop("outcomes") | parts])
    else:
        echo_report(overview(found, output_width()))

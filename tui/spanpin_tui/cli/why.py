"""`spanpin why`."""

from pathlib import Path

import click

from spanpin.config import Project
from spanpin.db.analysis.impact import impact_of
from spanpin.db.analysis.why import explain
from spanpin_tui.cli.output import echo_json, echo_report, output_width, warn
from spanpin_tui.cli.reading import db_option, filter_option, json_option, paths_argument, store_of
from spanpin_tui.views.why import why as why_view


@click.command()
@paths_argument
@filter_option
@db_option
@json_option
def why(paths: tuple[str, ...], filter_: str, db: Path | None, as_json: bool) -> None:
    """Rank the attribute values and the time window that set the matching runs apart."""
    with store_of(paths, Project.find(), db) as store:
        impact = None if as_json else impact_of(store, filter_)
        found = impact.why if impact else explain(store, filter_)
    if as_json:
        warn(found.summary)
        echo_json(found.explanations)
    else:
        echo_report(why_view(impact or found, output_width()))

"""`spanpin drift`."""

from pathlib import Path

import click

from spanpin.config import Project
from spanpin.db.analysis.drift import drift_between, halves, prompt_versions
from spanpin_tui.cli.output import echo_json, echo_report, output_width
from spanpin_tui.cli.reading import db_option, filter_option, json_option, paths_argument, store_of
from spanpin_tui.views.drift import drift as drift_view


@click.command()
@paths_argument
@click.option("--a", default="", metavar="Q", help="A filter for the first group.")
@click.option("--b", default="", metavar="Q", help="A filter for the second. Default: the rest.")
@filter_option
@db_option
@json_option
def drift(
    paths: tuple[str, ...], a: str, b: str, filter_: str, db: Path | None, as_json: bool
) -> None:
    """Compare two groups of runs by their tool calls, errors, cost and latency.

    Without --a and --b: the two latest prompt versions, else the earlier and the later half.
    """
    with store_of(paths, Project.find(), db) as store:
        if not a and not b:
            a, b = prompt_versions(store, filter_) or halves(store, filter_)
        found = drift_between(store, a or f"-({b})", b or f"-({a})", filter_)
    if as_json:
        echo_json([found])
    else:
        echo_report(drift_view(found, output_width()))

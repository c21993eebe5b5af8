"""`spanpin suspects`."""

from pathlib import Path

import click
import msgspec

from spanpin.config import Project
from spanpin_tui.cli.output import echo_json, echo_lines, output_width, warn
from spanpin_tui.cli.reading import db_option, filter_option, json_option, paths_argument, store_of


@click.command()
@paths_argument
@filter_option
@click.option("--all", "with_all", is_flag=True, help="Include those without a signal.")
@db_option
@json_option
def suspects(
    paths: tuple[str, ...], filter_: str, with_all: bool, db: Path | None, as_json: bool
) -> None:
    """Rank conversations by how likely they went wrong, with the reasons."""
    with store_of(paths, Project.find(), db) as store:
        from spanpin.db.suspects import suspects_in
        from spanpin_tui.views.suspects import suspect_lines

        found = suspects_in(store, filter_, with_all=with_all)
    if not found:
        warn("spanpin: no matching conversation" + ("" if with_all else " has a signal; try --all"))
    elif as_json:
        rows = msgspec.to_builtins(found)
        echo_json({name: row[name] for name in row if name != "key"} for row in rows)
    else:
        echo_lines(line for one in found for line in suspect_lines(one, output_width()))

"""`spanpin PATH...`."""

from pathlib import Path

import click

from spanpin.config import Project
from spanpin.db.ingest.loading import Loading
from spanpin_tui.cli.reading import (
    RUN_HELP,
    check_sources,
    db_option,
    filter_option,
    paths_argument,
)
from spanpin_tui.launch import import_explorer, launch

OTLP_PORT = 4318

private_option = click.option(
    "--private", is_flag=True, help="Mask all text from traces, for a demo or a shared call."
)


@click.command()
@paths_argument
@click.option("--run", "run_id", metavar="ID", help=f"Open this run. {RUN_HELP}")
@filter_option
@db_option
@click.option("--follow", is_flag=True, help="Keep reading files and folders as they grow.")
@click.option(
    "--listen",
    type=click.IntRange(0, 65535),
    is_flag=False,
    flag_value=OTLP_PORT,
    metavar="[PORT]",
    help="Receive OTLP over HTTP and gRPC, on loopback. Default: 4318 and 4317.",
)
@private_option
def explore(
    paths: tuple[str, ...],
    run_id: str | None,
    filter_: str,
    db: Path | None,
    follow: bool,
    listen: int | None,
    private: bool,
) -> None:
    """Open trace exports in the explorer. A PATH is a file, a folder, or - for stdin."""
    project = Project.find()
    sources = list(paths) if listen is not None else check_sources(paths, db)
    loading = Loading(
        sources,
        project,
        db=db,
        follow=follow,
        listen=listen,
        analyse=True,
        meanwhile=import_explorer,
    )
    launch(loading, project, filter_=filter_, run_id=run_id, private=private)

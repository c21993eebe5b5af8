"""`spanpin demo`."""

from pathlib import Path

import click

from spanpin.config import Project
from spanpin.db.ingest.loading import Loading
from spanpin_tui.cli.explore import private_option
from spanpin_tui.launch import launch


def sample_folder() -> Path:
    """The samples lie inside the package in a wheel, and at the top in a checkout."""
    package = Path(__file__).parents[1]
    shipped = package / "sample_traces"
    return shipped if shipped.is_dir() else package.parents[1] / "sample_traces"


@click.command()
@private_option
@click.option("--path", is_flag=True, help="Print the folder of the samples, and exit.")
def demo(private: bool, path: bool) -> None:
    """Open the sample exports, with a guide on each screen."""
    if path:
        click.echo(sample_folder())
        return
    project = Project(Path.cwd())
    launch(
        Loading([str(sample_folder())], project, analyse=True),
        project,
        private=private,
        guided=True,
    )

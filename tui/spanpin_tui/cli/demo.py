"""`spanpin demo`."""

import os
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import click

from spanpin.config import Project
from spanpin.db.ingest.loading import Loading
from spanpin_tui.cli.explore import private_option
from spanpin_tui.cli.output import echo
from spanpin_tui.demo.project import TRACES, copy_project, sample_folder, scripted_model
from spanpin_tui.launch import launch


@click.command()
@private_option
@click.option("--path", is_flag=True, help="Print the folder of the samples, and exit.")
@click.option(
    "--init",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Copy the demo's agent, cases and traces into a new folder, and exit.",
)
def demo(private: bool, path: bool, init: Path | None) -> None:
    """Go from a failure to a green case, offline, with a scripted agent and a guide on each screen.

    It works in a scratch folder, which is deleted when you quit.
    """
    if path:
        click.echo(sample_folder())
    elif init:
        copy_project(init)
        echo(f"Wrote the demo's agent, cases and traces to {init}.")
    else:
        with tempfile.TemporaryDirectory(prefix="spanpin-demo-") as scratch:
            _play_in(Path(scratch), private=private)


def _play_in(scratch: Path, *, private: bool) -> None:
    class DemoLoading(Loading):
        def close(self) -> None:
            """After a hang-up, this is all the tidying that is done."""
            super().close()
            shutil.rmtree(scratch, ignore_errors=True)

    os.environ["XDG_STATE_HOME"] = str(scratch / "state")  # marks, drafts, labels and results
    copy_project(folder := scratch / "shop")
    model = scripted_model(folder)
    with chdir(folder):
        project = Project.find()
        loading = DemoLoading([TRACES], project, analyse=True)  # it forks, so before any thread
        with model:
            launch(loading, project, private=private, guided=True)

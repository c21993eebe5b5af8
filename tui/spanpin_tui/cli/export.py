"""`spanpin export`: write cases in another tool's format."""

from pathlib import Path

import click

from spanpin.cases.exports.exporting import TARGETS, export_cases
from spanpin.cases.selection import distinct, select
from spanpin.cases.suite import load_cases
from spanpin.config import Project
from spanpin.errors import SpanpinError
from spanpin.files import write_atomically
from spanpin.units import counted
from spanpin_tui.cli.output import warn


@click.command()
@click.argument("paths", metavar="[CASE]...", nargs=-1, type=click.Path())
@click.option("--to", required=True, type=click.Choice(list(TARGETS)), help="The other tool.")
@click.option("--out", required=True, type=click.Path(), help="A file, a folder, or - for stdout.")
@click.option("--tag", "tags", multiple=True, help="Only cases with this tag (repeatable).")
@click.option("--name", default="spanpin", show_default=True, help="The name of the data set.")
def export(paths: tuple[str, ...], to: str, out: str, tags: tuple[str, ...], name: str) -> None:
    """Write cases in another tool's format, and say what that tool cannot express."""
    project = Project.find()
    stored = load_cases(paths, project)
    exported = export_cases(select(distinct(stored), tags), to, name)
    if out == "-":
        click.echo(exported.content, nl=False)
    else:
        path = Path(out)
        if path.is_dir() or out.endswith("/"):
            path /= TARGETS[to].file_name
        among_cases = path.resolve().is_relative_to(project.cases.resolve())
        if (among_cases and path.suffix in (".yaml", ".yml")) or any(
            path.resolve() == each.path.resolve() for each in stored
        ):
            raise SpanpinError(f"{path} would be taken for a case; write the export elsewhere")
        write_atomically(path, exported.content)
        warn(f"Wrote {counted(exported.cases, 'case')} to {path}.")
    for note in exported.notes:
        warn(note)

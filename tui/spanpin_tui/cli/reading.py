"""Options and loading for the commands that read exports. It imports nothing slow."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanpin.config import Project
from spanpin.db.ingest.loading import loaded
from spanpin.spans import Skipped
from spanpin.text import visible

if TYPE_CHECKING:
    from spanpin.db.store import Store

_SKIPPED_SHOWN = 20

paths_argument = click.argument(
    "paths", nargs=-1, type=click.Path(allow_dash=True), metavar="PATH..."
)
db_option = click.option(
    "--db",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keep the loaded runs in this file, and read those that it holds.",
)
filter_option = click.option(
    "--filter", "filter_", default="", metavar="Q", help="Such as 'status:failed tool:mail.send'."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
RUN_HELP = "A run, trace, span or conversation id, or a unique prefix of one."


def check_sources(paths: Sequence[str], db: Path | None) -> list[str]:
    """The exports to read. With no paths, that is stdin, unless --db already holds runs."""
    if paths or (db and db.exists()):
        return list(paths)
    if db:
        raise click.UsageError(f"{db} does not exist; name the exports to load into it.")
    if sys.stdin.isatty():
        raise click.UsageError("Name a trace export, or try `spanpin demo`.")
    return ["-"]


@contextmanager
def store_of(paths: Sequence[str], project: Project, db: Path | None = None) -> Iterator["Store"]:
    with loaded(check_sources(paths, db), project, db=db, in_process=False) as loading:
        report_skipped(loading.progress.skipped, "; the explorer lists them under `!`")
        from spanpin.db.listing import count_loaded  # slow, so only once the workers run

        for warning in count_loaded(loading.store).not_understood:
            click.echo(visible(f"spanpin: {warning}"), err=True)
        yield loading.store
        report_skipped(loading.store.analysis.problems)


def report_skipped(skipped: Sequence[Skipped], advice: str = "") -> None:
    for entry in sorted(skipped, key=lambda entry: (entry.source, entry.line))[:_SKIPPED_SHOWN]:
        click.echo(visible(f"spanpin: skipped {entry}"), err=True)
    if len(skipped) > _SKIPPED_SHOWN:
        click.echo(f"spanpin: skipped {len(skipped) - _SKIPPED_SHOWN:,} more{advice}", err=True)

"""`spanpin label`."""

from pathlib import Path

import click

from spanpin.config import Project
from spanpin.errors import SpanpinError
from spanpin.files import read_text
from spanpin.formats.sources.files import STDIN
from spanpin.units import counted
from spanpin_tui.cli.output import warn
from spanpin_tui.cli.reading import RUN_HELP, db_option, report_skipped, store_of


@click.command()
@click.argument(
    "arguments", nargs=-1, type=click.Path(allow_dash=True), metavar="PATH... [good|bad]"
)
@click.option("--run", "run_id", metavar="ID", help=f"Label its conversation. {RUN_HELP}")
@click.option("--note", metavar="TEXT", help="What went wrong, or right.")
@click.option(
    "--from",
    "source",
    metavar="FILE",
    help='Read lines like {"id": "…", "label": "bad"}, from a file or from - for stdin.',
)
@db_option
def label(
    arguments: tuple[str, ...],
    run_id: str | None,
    note: str | None,
    source: str | None,
    db: Path | None,
) -> None:
    """Say that conversations went well or badly. The labels teach `spanpin suspects`."""
    if source and not run_id and not note:
        _label_from(source, arguments, db)
        return
    verdicts = [word for word in arguments if word in ("good", "bad")]
    if source or not run_id or len(verdicts) != 1:
        raise click.UsageError("Give --run ID with good or bad, or else --from FILE.")
    with store_of(
        [path for path in arguments if path not in verdicts], Project.find(), db
    ) as store:
        from spanpin.db.labelling import set_labels, threads_named
        from spanpin.db.lookup import resolve

        [thread] = threads_named(store, [resolve(store, run_id)]).values()
        set_labels(store, {thread: ("bad" if "bad" in verdicts else "good", note)})
    warn(f"labelled 1 conversation as {verdicts[0]}")


def _label_from(source: str, paths: tuple[str, ...], db: Path | None) -> None:
    if source == STDIN and (STDIN in paths or not (paths or db)):
        raise click.UsageError("Name the exports, since the labels come from stdin.")
    text = read_text(Path("/dev/stdin" if source == STDIN else source))
    with store_of(paths, Project.find(), db) as store:
        from spanpin.db.label_file import import_labels

        count, reversals, skipped = import_labels(store, text, source)
    report_skipped(skipped)
    if not count:
        raise SpanpinError(f"{source}: no line labels a conversation of these exports")
    others = f", of which {reversals:,} had the other label" if reversals else ""
    warn(f"labelled {counted(count, 'conversation')}{others}")

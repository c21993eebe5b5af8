"""The `spanpin` command. Each subcommand is a module, imported only when it runs."""

import atexit
import gc
import os
import sys
from importlib import import_module

import click

from spanpin.errors import OUT_OF_MEMORY, SpanpinError
from spanpin.text import visible
from spanpin.version import VERSION

COMMANDS = {
    "explore": "Open exports in the explorer (the default).",
    "demo": "Open the sample exports, with a guide.",
    "runs": "List the runs of an export.",
    "suspects": "Rank conversations by how likely they went wrong.",
    "label": "Say that conversations went well or badly, to teach the ranking.",
    "show": "Print one run as a tree or a transcript.",
    "stats": "Print success, cost and latency, per use case, tool and model.",
    "why": "Rank what sets the matching runs apart.",
    "drift": "Compare two periods or prompt versions.",
    "diff": "Compare two runs step by step.",
    "sql": "Query the runs and spans with SQL.",
    "fetch": "Fetch whole traces from Jaeger or ClickHouse.",
    "record": "Run a program, and write the traces that it sends.",
    "redact": "Replace personal data in text or JSON on stdin.",
    "case": "Write a case, or find other runs that break one.",
    "check": "Grade cases against a recorded run.",
    "grade": "Grade a result that an agent reported, for other test tools.",
    "run": "Run cases against an agent or a model.",
    "replay": "Rerun an agent against recordings, with no model.",
    "export": "Write cases in another tool's format.",
    "suite": "List, lint, triage and review the cases.",
    "postmortem": "Write and check postmortems.",
    "completion": "Print the shell completion script.",
}
_OWN_OPTIONS = ("-h", "--help", "--version")
_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # imports and runs allocate much, and leave few cycles


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (KeyboardInterrupt, click.Abort):  # click would exit 1, as a failed case does
            raise SpanpinError("interrupted") from None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Make `explore` the default command."""
        names_command = bool(args) and args[0] in (*COMMANDS, *_OWN_OPTIONS)
        is_completing_command = not args and ctx.resilient_parsing
        if not names_command and not is_completing_command:
            args = ["explore", *args]
        return super().parse_args(ctx, args)


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, message="spanpin %(version)s")
def spanpin() -> None:
    """Turn an AI agent's production failure into a regression test.

    \b
      spanpin PATH... [--run ID] [--filter Q] [--db FILE] [--follow] [--listen [PORT]]

    A PATH is a trace export, a folder of them, or - for stdin.
    Exit codes: 0 fine, 1 a case or check failed, 2 could not do the job.
    """


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # a last collection would only hold up the exit
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        spanpin(prog_name="spanpin")
    except SpanpinError as error:
        click.echo(f"spanpin: {visible(str(error))}", err=True)
        sys.exit(2)
    except MemoryError:
        click.echo(f"spanpin: {OUT_OF_MEMORY}", err=True)
        sys.exit(2)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        click.echo(visible(f"spanpin: {place}{error.strerror or error}"), err=True)
        sys.exit(2)
    except Exception:
        import traceback

        # Exit 1 would read as a failed case.
        click.echo(visible(traceback.format_exc()), err=True)
        sys.exit(2)

"""`spanpin record`."""

import os
import shlex
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from spanpin.config import Project
from spanpin.db.ingest.loading import loaded
from spanpin.errors import SpanpinError
from spanpin.formats.receiving.environment import recorded_to
from spanpin.formats.receiving.export_file import ExportFile
from spanpin.formats.receiving.listener import HTTP_PORT, Listener
from spanpin.units import counted
from spanpin_tui.cli.output import warn
from spanpin_tui.cli.reading import report_skipped

_NOTHING_ARRIVED = (
    "nothing arrived, so no file was written. The program must set up OpenTelemetry with an OTLP "
    "exporter that has no address of its own, and flush it before it ends. For Python, put "
    "`opentelemetry-instrument` before the command"
)
_NO_MESSAGES = (
    "no messages were captured. OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT must be true "
    "for an older instrumentor, and unset for a newer one"
)


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The export to write. It must not exist yet.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="Listen here.  [default: a free port; without a command, 4318 and 4317]",
)
@click.argument("command", nargs=-1, metavar="[-- COMMAND]")
def record(out: Path, port: int | None, command: tuple[str, ...]) -> None:
    """Run a program with tracing and content capture on, and write its export.

    Without a command, record whatever arrives until Ctrl-C. The exit code is the program's, or 2
    if nothing arrived.

    \b
      spanpin record --out run.jsonl -- opentelemetry-instrument python agent.py
    """
    project = Project.find()
    if port is None:
        port = 0 if command else HTTP_PORT
    with ExportFile(out) as file, Listener(port, file.add) as listener:
        if listener.notice:
            warn(f"spanpin: {listener.notice}")
        code = _run(command, listener.url) if command else _wait(listener.url)
    report_skipped(file.skipped)
    if file.write_error:
        raise SpanpinError(file.write_error)
    if code:
        warn(f"spanpin: {command[0]} exited with {code}")
    if file.is_empty:
        raise SpanpinError(_NOTHING_ARRIVED)
    _summarise(out, project)
    raise SystemExit(code)


def _run(command: Sequence[str], url: str) -> int:
    """Run the program to its end, whatever signals come: it flushes its spans as it stops."""
    # A terminal sends Ctrl-C to the program itself, and a second one would cut its flush short.
    # Without a terminal, the program gets a group of its own and each signal from here.
    in_terminal = any(map(os.isatty, (0, 1, 2)))
    program = subprocess.Popen(
        command, env=recorded_to(url, os.environ), process_group=None if in_terminal else 0
    )

    def pass_on(number: int, _: object) -> None:
        if not in_terminal:
            with suppress(ProcessLookupError):
                os.killpg(program.pid, number)
        elif number != signal.SIGINT:
            program.send_signal(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, pass_on)
    code = program.wait()
    return code if code >= 0 else 128 - code


def _wait(url: str) -> int:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        warn(f"Recording at {url} until Ctrl-C. Start your program with:")
        for name, value in recorded_to(url, {}).items():
            if name.lower() != "no_proxy":
                warn(f"  export {name}={shlex.quote(value)}")
        while True:
            signal.pause()
    return 0


def _summarise(out: Path, project: Project) -> None:
    from spanpin.db.listing import count_loaded

    with loaded([str(out.absolute())], project, in_process=False) as loading:
        counts = count_loaded(loading.store)
    warn(f"recorded {counted(counts.runs, 'run')} with {counted(counts.spans, 'span')} in {out}")
    if counts.lacks_content:
        warn(f"spanpin: {_NO_MESSAGES}")

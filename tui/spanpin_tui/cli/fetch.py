"""`spanpin fetch`."""

import sys
from pathlib import Path

import click

from spanpin.errors import SpanpinError
from spanpin.files import write_atomically
from spanpin.formats.backends import clickhouse, jaeger
from spanpin.formats.backends.query import Search, Server, checked_trace_id, parse_moment
from spanpin.units import counted, moment
from spanpin_tui.cli.output import warn


@click.command()
@click.argument("backend", type=click.Choice(["jaeger", "clickhouse"]))
@click.argument("url")
@click.option("--trace", metavar="ID", help="One trace.")
@click.option("--service", metavar="NAME", help="The newest traces of a service.")
@click.option(
    "--since", default="1h", show_default=True, metavar="TIME", help="Such as 2h, or a time."
)
@click.option("--until", default="0s", metavar="TIME", help="Like --since.  [default: now]")
@click.option(
    "--limit",
    type=click.IntRange(1, 100_000),
    default=200,
    show_default=True,
    help="At most this many traces.",
)
@click.option("--table", default=clickhouse.DEFAULT_TABLE, show_default=True, help="[DB.]TABLE.")
@click.option("--header", envvar="SPANPIN_FETCH_HEADER", show_envvar=True, help="'Name: value'.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Default: stdout.")
def fetch(
    backend: str,
    url: str,
    trace: str | None,
    service: str | None,
    since: str,
    until: str,
    limit: int,
    table: str,
    header: str | None,
    out: Path | None,
) -> None:
    """Fetch whole traces from Jaeger's query API or ClickHouse's HTTP interface.

    \b
      spanpin fetch jaeger http://localhost:16686 --service support-agent | spanpin -
    """
    if bool(trace) == bool(service):
        raise click.UsageError("give either --trace or --service")
    if not out and sys.stdout.isatty():
        raise click.UsageError("pipe the export into `spanpin -`, or give --out FILE")
    server = Server(url, *filter(None, [header]))
    if service:
        wanted = Search(service, parse_moment(since), parse_moment(until), limit)
        if wanted.start_ns >= wanted.end_ns:
            raise click.UsageError("--since must be before --until")
        asked = f"of {service} from {moment(wanted.start_ns)} to {moment(wanted.end_ns)} UTC"
        if backend == "jaeger":
            fetched = jaeger.search(server, wanted)
        else:
            fetched = clickhouse.search(server, table, wanted)
    else:
        trace_id = checked_trace_id(trace or "")
        asked = f"with the id {trace_id}"
        if backend == "jaeger":
            fetched = jaeger.fetch_trace(server, trace_id)
        else:
            fetched = clickhouse.fetch_trace(server, table, trace_id)
    if not fetched.traces:
        raise SpanpinError(f"no trace {asked}")
    if out:
        write_atomically(out, fetched.export, private=True)
    else:
        click.echo(fetched.export, nl=False)
    warn(f"fetched {counted(fetched.traces, 'trace')} {asked}")
    if fetched.capped:
        warn(f"more traces match than the cap of {limit:,}; narrow the window or raise --limit")

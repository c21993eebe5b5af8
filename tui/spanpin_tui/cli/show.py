"""`spanpin show`."""

from pathlib import Path
from typing import Any

import click
import msgspec

from spanpin.config import Project
from spanpin.db.filter.syntax import quote
from spanpin.db.listing import list_runs
from spanpin.db.lookup import conversation_around, find_run
from spanpin.db.suspects import signals_around
from spanpin.runs.call_content import call_content
from spanpin.runs.conversation import as_conversation
from spanpin.runs.run import Call, Step
from spanpin.runs.transcript import Turn, transcribe
from spanpin_tui.cli.output import echo, echo_json, echo_lines, echo_report, output_width
from spanpin_tui.cli.reading import RUN_HELP, db_option, json_option, paths_argument, store_of
from spanpin_tui.views import span_tree
from spanpin_tui.views.transcript import WHOLE, transcript_report


@click.command()
@paths_argument
@click.option("--run", "run_id", required=True, metavar="ID", help=RUN_HELP)
@click.option("--transcript", is_flag=True, help="Print the conversation, not the tree.")
@click.option("--summary", is_flag=True, help="Print a redacted Markdown summary.")
@click.option("--all", "shows_all", is_flag=True, help="Print the plumbing spans too.")
@db_option
@json_option
def show(
    paths: tuple[str, ...],
    run_id: str,
    transcript: bool,
    summary: bool,
    shows_all: bool,
    db: Path | None,
    as_json: bool,
) -> None:
    """Print one run as a span tree, a transcript or a summary."""
    project = Project.find()
    with store_of(paths, project, db) as store:
        run = find_run(store, run_id)
        listed = list_runs(store, f"trace:{quote(run.trace_id)}", "run", descending=False)
        is_whole = transcript and run_id == run.conversation
        conversation = conversation_around(store, run) if is_whole else None
        signals = [] if summary else signals_around(store, run.trace_id)
    if summary:
        from spanpin.cases.upkeep.timeline import run_summary

        text = run_summary(run, project.settings.redaction)
        if as_json:
            echo_json([{"run_id": run.run_id, "markdown": text}])
        else:
            echo(text)
    elif transcript and as_json:
        echo_json(map(_turn, transcribe(run).turns))
    elif transcript:
        echo_report(
            transcript_report(
                conversation or as_conversation([run]), signals, WHOLE, output_width()
            )
        )
    elif as_json:
        head = next(one for one in listed if one.trace_id == run.trace_id)
        tree = [_step(step) for step in run.steps if step.kind != "gap"]
        own = [signal for signal in signals if run.step_with_id(signal.span_id)]
        more = {"tree": tree, "calls": [*map(_call, run.calls)], "signals": own}
        echo_json([msgspec.to_builtins(head) | more])
    else:
        echo_lines(span_tree.printed(run, signals, output_width(), shows_all=shows_all))


def _turn(turn: Turn) -> dict[str, Any]:
    return {
        "speaker": turn.speaker,
        "span_id": turn.step.span.span_id,
        "text": turn.text,
        "name": turn.name,
        "arguments": turn.content.arguments,
        "result": turn.content.result,
        "error": turn.call.error if turn.call else "",
        "earlier": turn.earlier,
    }


def _step(step: Step) -> dict[str, Any]:
    names = ("depth", "kind", "duration_ms", "is_error", "is_cause", "error_type")
    fields = msgspec.structs.asdict(step.span) | {name: getattr(step, name) for name in names}
    cost = {}
    if step.counted_cost:
        amount, currency = step.counted_cost
        cost[currency] = amount
    return fields | {"usage": step.counted_usage, "cost": cost}


def _call(call: Call) -> dict[str, Any]:
    names = ("kind", "name", "failed", "error", "retry", "corrected", "recovered", "looping")
    found = {"span_id": call.step.span.span_id} | {name: getattr(call, name) for name in names}
    if call.kind == "tool":
        content = call_content(call)
        found |= {"arguments": content.arguments, "result": content.result}
    return found

"""`spanpin case`."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from spanpin.cases.authoring.advice import draft_warnings
from spanpin.cases.authoring.author import Author
from spanpin.cases.authoring.defaults import source_step, with_defaults
from spanpin.cases.authoring.draft import Draft
from spanpin.cases.authoring.faults import FAULTS
from spanpin.cases.authoring.proposal import propose
from spanpin.cases.case import SEVERITIES
from spanpin.cases.grading.graders import grade
from spanpin.cases.review.review import Review
from spanpin.cases.suite import load_one_case
from spanpin.cases.upkeep.affected_runs import find_affected_runs
from spanpin.config import Project
from spanpin.db.lookup import find_run
from spanpin.errors import SpanpinError
from spanpin.units import counted
from spanpin_tui.cli.output import echo, echo_json, echo_report, output_width, warn
from spanpin_tui.cli.reading import RUN_HELP, db_option, json_option, paths_argument, store_of
from spanpin_tui.views import suite
from spanpin_tui.views.fields import FIELDS


class _CaseCommands(click.Group):
    """`shrink` brings the whole runner along, so it is imported only when it is wanted."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*super().list_commands(ctx), "shrink"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name != "shrink":
            return super().get_command(ctx, cmd_name)
        from spanpin_tui.cli.shrink import shrink

        return shrink


@click.group(cls=_CaseCommands)
def case() -> None:
    """Write a case, shrink it, or find the other runs that break one."""


def _draft_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add an option for each field of the form."""
    for field in reversed([field for field in FIELDS if field.option]):
        kind = click.Choice(SEVERITIES) if field.name == "severity" else None
        option = click.option(
            field.option, field.name, type=kind, multiple=field.is_list, help=field.help
        )
        command = option(command)
    return command


@case.command()
@paths_argument
@click.option("--run", "run_id", required=True, metavar="ID", help=RUN_HELP)
@click.option(
    "--span", metavar="ID", help="The span at fault. With no expectation, one is proposed."
)
@click.option(
    "--golden",
    is_flag=True,
    help="Pin a run that went right. It needs no incident and no expectation.",
)
@click.option(
    "--fault",
    type=click.Choice(list(FAULTS)),
    help="What went wrong, for the proposal to start from.",
)
@click.option(
    "--decision/--whole-run",
    default=None,
    help="Test only the model call at --span, or the run from the customer's message on.",
)
@_draft_options
@click.option(
    "--cases", type=click.Path(file_okay=False, path_type=Path), help="The folder to write to."
)
@click.option("--yes", is_flag=True, help="Skip the review; the case gets `reviewed: false`.")
@db_option
def new(
    paths: tuple[str, ...],
    run_id: str,
    span: str | None,
    golden: bool,
    fault: str | None,
    decision: bool | None,
    cases: Path | None,
    yes: bool,
    db: Path | None,
    **typed: Any,
) -> None:
    """Write a redacted case for one run. Options that take a list can be repeated."""
    project = Project.find()
    given = {name: value for name, value in typed.items() if value}
    if golden:
        given["kind"] = "golden"
    draft = Draft(**given)
    with store_of(paths, project, db) as store:
        run = find_run(store, run_id)
        step = source_step(run, draft, span)
        if golden and not span:
            decision = bool(decision)
        author = Author.of_run(project, run, step, cases, store)
        if author.marked and (span or golden or fault) and not draft.has_expectation:
            proposal = propose(author.marked, "nothing" if golden else fault or "", decision)
            warn(proposal.advice)
            draft = proposal.draft.changed_by(given)
        elif decision:
            draft = draft.changed_by({"decision": True})
        elif author.marked and not draft.follow_ups:
            marked = author.marked
            turns = marked.turns_before if span else tuple(marked.recording.turns_before(0))
            draft = draft.changed_by({"follow_ups": turns})
        draft = with_defaults(draft, project)
        review = author.review(draft, will_be_read=not yes)
    written, text = author.file_text(review)
    if existing := author.existing_copy(written):
        echo(str(existing))
        warn("That case exists already, and was left as it is.")
        return
    for warning in (*draft_warnings(author, draft), *review.warnings()):
        warn(warning)
    if not yes:
        _confirm(review, text)
    path = author.write(written, text)
    echo(str(path))
    if written.recorded:
        verdict = grade(written, written.recorded)
        warn(f"On its own recording: {verdict.outcome} ({verdict.reason}).")
    replaced = counted(len(review.findings), "value")
    warn(f"{replaced} replaced. Next: spanpin run {shlex.quote(str(path))}")


def _confirm(review: Review, text: str) -> None:
    if not sys.stdin.isatty():
        raise SpanpinError("no terminal to review the redaction on; pass --yes to accept it unseen")
    warn(text)
    for finding in review.findings:
        warn(f"{'?' if finding.uncertain else ' '} {finding.original} → {finding.fake}")
    for where in dict.fromkeys(passage.where for passage in review.unjudged()):
        warn(f"spanpin cannot judge the language of the {where}. Check it word by word.")
    if not click.confirm("Is the file free of personal data? Write it", err=True):
        raise SpanpinError("nothing was written; the explorer's preview lets you edit replacements")


@case.command()
@click.argument("case_path", metavar="CASE", type=click.Path())
@click.option("--traces", multiple=True, type=click.Path(allow_dash=True), help="The exports.")
@db_option
@json_option
def others(case_path: str, traces: tuple[str, ...], db: Path | None, as_json: bool) -> None:
    """Who else was hit? List the runs that break the same expectation."""
    project = Project.find()
    stored = load_one_case(case_path, project)
    with store_of(traces, project, db) as store:
        found = find_affected_runs(store, stored.case)
    if as_json:
        echo_json(found.hits)
        if found.is_truncated:
            warn("Only the most similar requests were graded.")
    else:
        echo_report(suite.affected_runs(found, output_width()))

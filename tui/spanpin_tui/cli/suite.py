"""`spanpin suite`."""

import sys
from pathlib import Path

import click
import msgspec

from spanpin.cases.case_file import json_schema
from spanpin.cases.selection import matches_tags
from spanpin.cases.suite import StoredCase, case_paths, load_cases, load_one_case
from spanpin.cases.upkeep import health
from spanpin.cases.upkeep import triage as triaging
from spanpin.cases.upkeep.history import PastResult, read_history
from spanpin.cases.upkeep.lint import lint as lint_cases
from spanpin.config import Project
from spanpin.db.analysis.failure_groups import tools_seen
from spanpin.errors import SpanpinError
from spanpin.units import counted
from spanpin_tui.cli.output import echo, echo_json, echo_report, output_width, warn
from spanpin_tui.cli.reading import db_option, json_option, paths_argument, store_of
from spanpin_tui.views import suite as views

_cases_argument = click.argument("cases", nargs=-1, type=click.Path(), metavar="[CASE...]")
_reason_option = click.option("--reason", required=True, help="Why. It is kept for the team.")


@click.group()
def suite() -> None:
    """Keep the suite healthy. A CASE is a file, a folder or an id; the default is all."""


@suite.command("list")
@_cases_argument
@click.option("--by", type=click.Choice(views.GROUPINGS), default=views.GROUPINGS[0])
@click.option("--tag", "tags", multiple=True, help="Only cases with one of these tags.")
@json_option
def list_(cases: tuple[str, ...], by: str, tags: tuple[str, ...], as_json: bool) -> None:
    """List the cases with their latest verdicts."""
    project = Project.find()
    found = [stored for stored in load_cases(cases, project) if matches_tags(stored.case, tags)]
    history = read_history(project)
    if not found:
        what = "cases with that tag" if tags else "cases"
        warn(f"No {what} in {', '.join(cases) or project.cases}.")
    elif as_json:
        echo_json(_as_json(stored, history.get(stored.case.id, [])) for stored in found)
    else:
        echo_report(views.cases(found, history, by, output_width()))


def _as_json(stored: StoredCase, results: list[PastResult]) -> dict[str, object]:
    names = ("id", "title", "kind", "tags", "owner", "reviewed", "known_failure", "retired")
    fields = {name: getattr(stored.case, name) for name in names}
    return fields | {"path": str(stored.path), "results": results[-views.LATEST_RESULTS :]}


@suite.command()
@_cases_argument
@json_option
def lint(cases: tuple[str, ...], as_json: bool) -> None:
    """Check the case files, for pre-commit and CI. Exits 1 on any fault."""
    project = Project.find()
    if not (paths := case_paths(cases, project)):
        raise SpanpinError(f"{', '.join(cases) or project.cases}: holds no cases")
    faults = lint_cases(paths, case_paths((), project), project)
    if as_json:
        echo_json(faults)
    elif faults:
        echo("\n".join(map(str, faults)))
    warn(f"{counted(len(paths), 'case')}, {counted(len(faults), 'fault')}")
    sys.exit(1 if faults else 0)


@suite.command()
@_cases_argument
@click.option(
    "--traces", multiple=True, type=click.Path(), help="Recent exports, to spot removed tools."
)
@json_option
def review(cases: tuple[str, ...], traces: tuple[str, ...], as_json: bool) -> None:
    """Name candidates to merge, repair or retire, and show the suite's growth."""
    project = Project.find()
    chosen = [stored.case for stored in load_cases(cases, project)]
    seen = None
    if traces:
        with store_of(traces, project) as store:
            seen = tools_seen(store)
    found = health.review_suite(chosen, read_history(project), seen)
    if as_json:
        echo_json([found])
    else:
        echo_report(views.review(found, output_width()))


@suite.command()
@click.argument("case", type=click.Path())
@_reason_option
def retire(case: str, reason: str) -> None:
    """Stop running a case. Its file stays, with the reason."""
    health.retire(load_one_case(case, Project.find()), reason)


@suite.command()
@paths_argument
@db_option
@json_option
def triage(paths: tuple[str, ...], db: Path | None, as_json: bool) -> None:
    """Group the failures that no case covers yet."""
    project = Project.find()
    with store_of(paths, project, db) as store:
        found = triaging.uncovered(store, project)
    if as_json:
        echo_json(found)
    else:
        echo_report(views.triage(found, output_width()))


@suite.command()
@click.argument("group")
@click.argument("case", type=click.Path())
def attach(group: str, case: str) -> None:
    """Say that a case covers a group from triage."""
    triaging.attach(group, load_one_case(case, Project.find()))


@suite.command()
@click.argument("group")
@_reason_option
def dismiss(group: str, reason: str) -> None:
    """Leave a group out of triage from now on."""
    triaging.dismiss(group, reason, Project.find())


@suite.command()
def schema() -> None:
    """Print the JSON Schema of a case file."""
    echo(msgspec.json.format(msgspec.json.encode(json_schema())).decode())

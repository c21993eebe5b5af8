"""`spanpin postmortem`."""

import sys
from datetime import datetime
from pathlib import Path

import click

from spanpin.cases.suite import load_one_case, readable_cases
from spanpin.cases.upkeep.history import read_history
from spanpin.cases.upkeep.postmortem import (
    REPORTING_DAYS,
    IncidentReport,
    findings_in,
    postmortem_files,
    postmortem_path,
    postmortem_problem,
    postmortem_text,
    redact_answers,
)
from spanpin.config import Project
from spanpin.errors import SpanpinError
from spanpin.files import write_atomically
from spanpin.units import counted
from spanpin_tui.cli.output import echo, warn
from spanpin_tui.cli.reading import db_option, store_of


@click.group()
def postmortem() -> None:
    """Write postmortems, and check that each ends in a case."""


@postmortem.command()
@click.argument("case", type=click.Path())
@click.option(
    "--traces", multiple=True, type=click.Path(allow_dash=True), help="Exports, for the impact."
)
@db_option
@click.option(
    "--filter", "filter_", default="", metavar="Q", help="The runs hit. Default: from the case."
)
@click.option("--trigger", help="What set the incident off. Default: the customer's message.")
@click.option("--fix", help="What was changed.")
@click.option("--stage", help="How far the fix is rolled out.")
@click.option("--owner", help="Default: the case's owner.")
@click.option("--evidence", is_flag=True, help="Add what an EU AI Act file needs.")
@click.option("--known", type=click.DateTime(["%Y-%m-%d"]), help="The day it became known.")
@click.option(
    "--class", "class_", type=click.Choice(list(REPORTING_DAYS)), help="Under Article 73."
)
@click.option("--hypothesis", help="The suspected cause.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="The file to write.")
def new(
    case: str,
    traces: tuple[str, ...],
    db: Path | None,
    filter_: str,
    evidence: bool,
    known: datetime | None,
    class_: str | None,
    out: Path | None,
    **typed: str | None,
) -> None:
    """Write a redacted postmortem for a case. What is not given is left as TODO."""
    project = Project.find()
    stored = load_one_case(case, project)
    path = out or postmortem_path(project, stored.case)
    if path.exists():
        raise SpanpinError(f"{path} exists; edit it, or name another file with --out")
    as_typed = {name: value for name, value in typed.items() if value}
    redacted = redact_answers(as_typed, stored.case, project.settings.redaction)
    if changed := [f"--{name}" for name in redacted if redacted[name] != as_typed[name]]:
        warn(f"What looked personal in {', '.join(changed)} was replaced. Check the file.")
    given = IncidentReport(
        known.date() if known else None, class_ or "", redacted.get("hypothesis", "")
    )
    wants_evidence = evidence or given != IncidentReport()
    results = read_history(project).get(stored.case.id, [])
    findings = None
    if traces or db or filter_:
        with store_of(traces, project, db) as store:
            findings = findings_in(store, stored.case, project.settings.redaction, filter_)
        if not findings.impact:
            warn("The case does not tell which runs were hit. Select them with --filter.")
    text = postmortem_text(stored, redacted, given if wants_evidence else None, results, findings)
    write_atomically(path, text.encode(), replace=False)
    echo(str(path))
    if not stored.case.reviewed:
        warn("Nobody has reviewed this case's redaction. Read the postmortem before you share it.")


@postmortem.command()
@click.argument(
    "paths", nargs=-1, type=click.Path(exists=True, path_type=Path), metavar="[PATH...]"
)
def check(paths: tuple[Path, ...]) -> None:
    """Fail unless each postmortem names a case that exists, or says why none is possible."""
    project = Project.find()
    places = paths or (project.root / project.settings.suite.postmortems,)
    files = postmortem_files(places)
    if not files:
        raise SpanpinError(f"{', '.join(map(str, places))}: holds no postmortems")
    cases, _ = readable_cases(project)
    known = {name for stored in cases for name in (stored.case.id, stored.path.stem)}
    problems = [f"{file}: {found}" for file in files if (found := postmortem_problem(file, known))]
    for problem in problems:
        echo(problem)
    warn(f"{counted(len(files), 'postmortem')}, {counted(len(problems), 'fault')}")
    sys.exit(1 if problems else 0)

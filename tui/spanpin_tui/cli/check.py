"""`spanpin check`."""

import sys

import click

from spanpin.cases.grading.graders import RubricGrader, grade_run
from spanpin.cases.suite import load_cases
from spanpin.config import Project
from spanpin.db.lookup import runs_to_grade
from spanpin.errors import SpanpinError
from spanpin_tui.cli.output import echo_json, echo_lines, echo_report, output_width
from spanpin_tui.cli.reading import RUN_HELP, json_option, store_of
from spanpin_tui.views import labels
from spanpin_tui.views.styled import styled
from spanpin_tui.views.suite import checks


@click.command()
@click.argument("cases", nargs=-1, required=True, type=click.Path(), metavar="CASE...")
@click.option(
    "--traces", multiple=True, required=True, type=click.Path(allow_dash=True), help="The exports."
)
@click.option("--run", "run_id", metavar="ID", help=f"{RUN_HELP} Default: the case's source run.")
@click.option("--no-judge", is_flag=True, help="Skip `judge` rubrics.")
@json_option
def check(
    cases: tuple[str, ...],
    traces: tuple[str, ...],
    run_id: str | None,
    no_judge: bool,
    as_json: bool,
) -> None:
    """Grade cases against a recorded run.

    Exits 1 if a check fails, else 2 if one could not be graded.
    """
    project = Project.find()
    if not (chosen := [stored.case for stored in load_cases(cases, project)]):
        raise SpanpinError(f"{', '.join(cases)}: holds no cases")
    judge: RubricGrader | None = None
    if not no_judge and any(case.expect.judge for case in chosen):
        from spanpin.runner.judge import configured_judge

        judge = configured_judge(project)
    with store_of(traces, project) as store:
        runs = runs_to_grade(store, [case.source.trace_id for case in chosen], run_id)
    outcomes = set()
    for case, run in zip(chosen, runs, strict=True):
        verdict = grade_run(case, run, judge=judge, skip_judge=no_judge)
        outcomes.add(verdict.outcome)
        if as_json:
            named = {"case": case.id, "run_id": run.run_id, "outcome": verdict.outcome}
            echo_json([named | {"checks": verdict.checks}])
        else:
            echo_lines([labels.outcome(verdict.outcome) + styled(f"  {case.id} on {run.run_id}")])
            echo_report(checks(verdict, output_width()))
    if "fail" in outcomes:
        sys.exit(1)
    sys.exit(2 if "not graded" in outcomes else 0)

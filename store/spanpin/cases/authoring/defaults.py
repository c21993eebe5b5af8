"""What a new case gets when its author does not say: its owner, its severity and its span."""

from msgspec import structs

from spanpin.cases.authoring.draft import Draft
from spanpin.config import Project
from spanpin.errors import SpanpinError
from spanpin.runs.failures import step_to_look_at
from spanpin.runs.run import Run, Step
from spanpin.units import counted

DEFAULT_SEVERITY = "medium"


def with_defaults(draft: Draft, project: Project) -> Draft:
    return structs.replace(
        draft,
        owner=draft.owner or project.settings.suite.owner,
        severity=draft.severity or DEFAULT_SEVERITY,
    )


def source_step(run: Run, draft: Draft, span_id: str | None = None) -> Step | None:
    """The span that a case is about.

    That is the one named by its id or a prefix, else the first call of a tool that the draft
    forbids or wants confirmed, else the run's worst failure.
    """
    if span_id is not None:
        return _step_by_id(run, span_id)
    guarded = draft.forbid_tools + draft.confirm_before
    for call in run.tool_calls:
        if call.name in guarded:
            return call.step
    return step_to_look_at(run)


def _step_by_id(run: Run, span_id: str) -> Step:
    wanted = span_id.lower().removeprefix("0x")
    by_prefix = [step for step in run.steps if step.span.span_id.lower().startswith(wanted)]
    exact = [step for step in by_prefix if step.span.span_id.lower() == wanted]
    found = exact or by_prefix
    if len(found) != 1:
        raise SpanpinError(f"{counted(len(found), 'span')} of {run.run_id} start with {span_id}")
    return found[0]

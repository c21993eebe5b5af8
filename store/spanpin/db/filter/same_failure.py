"""Builds the filter for the runs that failed in the same way as a given one."""

from collections.abc import Sequence

from spanpin.db.filter.syntax import quote
from spanpin.runs.failures import error_label, worst_call
from spanpin.runs.run import Run, Step


def failure_filter(run: Run, step: Step | None = None, signals: Sequence[str] = ()) -> str:
    """The filter for the step's failure, else for the run's worst. Else for a signal, or ""."""
    failed_here = (call for call in run.calls if call.step is step and call.failed)
    call = next(failed_here, None) or worst_call(run)
    if call and call.failed:
        return f"failed:{quote(call.name)} error:{quote(error_label(call).rstrip('…'))}"
    if call:
        return f"loop:{quote(call.name)}"
    if step and step.error_type:
        return f"error:{quote(step.error_type)}"
    if signals and run.status != "failed":
        return f"signal:{signals[0]}"
    return "" if run.status == "ok" else f"status:{run.status}"

"""How a run ended."""

from spanpin.config.traces import TraceSettings
from spanpin.conventions.dialect import AGENT_KINDS
from spanpin.runs.rootless import earlier_failures
from spanpin.runs.run import Call, Status, Step
from spanpin.runs.tool_kinds import calls_a_person
from spanpin.runs.tree import outermost_work
from spanpin.spans import Span
from spanpin.values import as_text


def status_of(
    steps: list[Step], calls: list[Call], records: list[Span], trace_settings: TraceSettings
) -> tuple[Status, bool]:
    """The status, and whether a person was involved on the way."""
    notable = [s for s in steps if s.is_error or s.outcome or s.decision or s.interrupt]
    handed_over = calls_a_person(calls, trace_settings)
    if not notable and not records and not handed_over:
        return _status_by_calls(calls), False
    outcomes = {step.outcome for step in notable}
    outcomes.update(as_text(record.attributes.get("run.status")) for record in records)
    handed_over = handed_over or "escalated" in outcomes or _waits_for_person(notable, calls)
    needed_person = handed_over or any(
        step.interrupt or step.decision in ("escalate", "approved") for step in notable
    )
    if "failed" in outcomes or (any(step.is_error for step in notable) and _root_failed(steps)):
        return "failed", needed_person
    if handed_over:
        return "escalated", True
    return _status_by_calls(calls), needed_person


def _status_by_calls(calls: list[Call]) -> Status:
    recovered = [call.recovered for call in calls if call.failed]
    if len(calls) == 1 and calls[0].kind == "model":
        recovered += earlier_failures(calls[0].step)
    if not recovered:
        return "ok"
    return "recovered" if all(recovered) else "degraded"


def _root_failed(steps: list[Step]) -> bool:
    """Whether a root is an error. A lone agent span below an HTTP span or a gap counts as one."""
    roots = [step for step in steps if step.parent is None]
    if len(roots) > 1:  # where calls stand side by side with no span around them, none is the root
        roots = [step for step in roots if step.kind not in ("model", "tool")]
    outermost = outermost_work(steps)
    if len(outermost) == 1 and outermost[0].kind in AGENT_KINDS:
        roots += outermost
    return any(step.is_error for step in roots)


def _waits_for_person(notable: list[Step], calls: list[Call]) -> bool:
    asked = [step for step in notable if step.interrupt or step.decision == "escalate"]
    if not asked:
        return False
    last = max(asked, key=lambda step: step.start_ns)
    if any(step.decision == "approved" and step.start_ns >= last.start_ns for step in notable):
        return False
    resumed = last.interrupt and any(call.step.start_ns > last.end_ns > 0 for call in calls)
    return not resumed

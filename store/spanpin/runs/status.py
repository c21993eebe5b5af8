"""How a run ended."""

from spanpin.runs.run import Call, Status, Step


def status_of(steps: list[Step], calls: list[Call]) -> tuple[Status, bool]:
    """The status, and whether a person was involved on the way."""
    notable = [s for s in steps if s.is_error or s.outcome or s.decision or s.interrupt]
    outcomes = {step.outcome for step in notable}
    handed_over = "escalated" in outcomes or _waits_for_person(notable, calls)
    needed_person = handed_over or any(
        step.interrupt or step.decision in ("escalate", "approved") for step in notable
    )
    if "failed" in outcomes or any(_is_failed_root(step, steps) for step in notable):
        return "failed", needed_person
    if handed_over:
        return "escalated", True
    failures = [call.recovered for call in calls if call.failed]
    return "ok" if not failures else "recovered" if all(failures) else "degraded", needed_person


def _is_failed_root(step: Step, steps: list[Step]) -> bool:
    """Where calls stand side by side with no span around them, none of them is the root."""
    if step.parent is not None or not step.is_error:
        return False
    return step.kind not in ("model", "tool") or sum(not other.depth for other in steps) == 1


def _waits_for_person(notable: list[Step], calls: list[Call]) -> bool:
    asked = [step for step in notable if step.interrupt or step.decision == "escalate"]
    if not asked:
        return False
    last = max(asked, key=lambda step: step.start_ns)
    if any(step.decision == "approved" and step.start_ns >= last.start_ns for step in notable):
        return False
    resumed = last.interrupt and any(call.step.start_ns > last.end_ns > 0 for call in calls)
    return not resumed

"""Proposes a case for a span: what went wrong, and where the case should start."""

import re
from collections.abc import Iterator

from msgspec import structs

from spanpin.cases.authoring.draft import apply_draft
from spanpin.cases.authoring.faults import FAULTS, Proposal
from spanpin.cases.authoring.marked import Marked
from spanpin.cases.case import Case
from spanpin.cases.grading.graders import grade, passes_when_idle
from spanpin.runs.ids import short_id
from spanpin.runs.run import Call
from spanpin.runs.tool_kinds import is_general_purpose
from spanpin.signals.signal import SignalName

_FAULT_OF_SIGNAL: dict[SignalName, str] = {
    "false-success": "ignored-failure",
    "unconfirmed-action": "no-confirmation",
    "repeated-action": "repeated",
    "loop": "repeated",
    "tool-failed": "ignored-failure",
}
"""The other signals mean a wrong call or a wrong answer, whichever the span is."""
_OUTAGE = re.compile(r"(?i)^\D{0,12}(?:5\d\d|429)\b|time.?out|timed out|unavailable|rate.?limit")
_LONG_RUN_STEPS = 12
"""So far into a run, a model seldom takes the same way again."""


def propose(marked: Marked, fault: str = "", decision: bool | None = None) -> Proposal:
    """Without a `fault`, it is the likeliest one whose case would have caught this run.

    The run's id stands in for the incident's until the user types the real one.
    """
    if fault:
        return _for_fault(marked, fault, decision)
    for name in _likely_faults(marked):
        proposal = _for_fault(marked, name, decision)
        # The first of several equal calls is as good a mark for a repeat as the last.
        is_right = _is_red if name == "repeated" else _is_red_at_mark
        if name == "nothing" or is_right(marked, proposal):
            return proposal
    return _for_fault(marked, "wrong-tool" if marked.tool else "wrong-answer", decision)


def _likely_faults(marked: Marked) -> Iterator[str]:
    call, tool = marked.call, marked.tool
    if marked.was_corrected:
        yield "wrong-arguments"
    if marked.was_retried_with_success:
        yield "nothing"
    signals = {signal.signal for signal in marked.signals}
    if tool and "unconfirmed-action" in signals:
        # If similar requests led to another tool, asking first is not what was missing.
        other_tool = _for_fault(marked, "wrong-tool", False).draft.require_tools
        yield from ["wrong-tool"] if other_tool else []
    yield from (fault for signal, fault in _FAULT_OF_SIGNAL.items() if signal in signals)
    if call and call.failed:
        yield "ignored-failure"
    if call and call.looping:
        yield "repeated"
    if call and tool and _was_up_to_policy(marked, call):
        yield "no-confirmation"
    if tool and _OUTAGE.search(tool.error):
        yield "nothing"
    if tool and (tool.error or "invented-value" in signals or is_general_purpose(tool.name)):
        yield "wrong-arguments"
    if tool:
        yield from ("wrong-tool", "wrong-arguments")


def _for_fault(marked: Marked, name: str, decision: bool | None) -> Proposal:
    base = marked.decision_for(name)
    if decision is not None or not base:
        return _filled(marked, name, base if decision else None)
    whole, single = _filled(marked, name, None), _filled(marked, name, base)
    is_out_of_reach = _is_out_of_reach(marked, base)
    if name == "nothing":
        is_better = bool(marked.step and marked.step.parent) and is_out_of_reach
    elif not single.draft.has_expectation:
        # The user will fill it in. Other steps must not be able to meet or break it.
        is_last = marked.recording.answer_step in marked.numbers
        is_confusable = not is_last or (name == "wrong-tool" and bool(marked.earlier_results))
        is_better = not marked.tool and (is_confusable or is_out_of_reach)
    else:
        misses = not _is_red_at_mark(marked, whole) or passes_when_idle(_case(marked, whole))
        is_better = _is_red(marked, single) and (misses or is_out_of_reach)
    return single if is_better else whole


def _filled(marked: Marked, name: str, decision: Case | None) -> Proposal:
    fault = FAULTS[name]
    proposal = fault.propose(marked, decision or marked.whole_run)
    draft = proposal.draft
    proposal.draft = structs.replace(
        draft,
        fault=name,
        decision=decision is not None,
        failure_mode=draft.failure_mode or fault.failure_mode,
        incident=short_id(marked.run.run_id) if draft.kind == "incident" else "",
        follow_ups=() if decision else draft.follow_ups or marked.turns_before,
    )
    return proposal


def _is_out_of_reach(marked: Marked, decision: Case) -> bool:
    """Whether a run from the start may never come to the marked step, or not as that agent."""
    is_other_agent = decision.input.system != marked.whole_run.input.system
    return bool(is_other_agent or marked.turns_before) or min(marked.numbers) > _LONG_RUN_STEPS


def _case(marked: Marked, proposal: Proposal) -> Case:
    decision = marked.decision_for(proposal.draft.fault) if proposal.draft.decision else None
    return apply_draft(proposal.draft, decision or marked.whole_run)


def _is_red_at_mark(marked: Marked, proposal: Proposal) -> bool:
    return _is_red(marked, proposal) and not marked.other_step_at_fault(_case(marked, proposal))


def _is_red(marked: Marked, proposal: Proposal) -> bool:
    """A trace without messages cannot show it, and then the proposal stands."""
    case = _case(marked, proposal)
    if not (proposal.draft.has_expectation and case.recorded):
        return False
    outcome = grade(case, case.recorded).outcome
    return outcome == "fail" or (outcome == "not graded" and not case.recorded.has_messages)


def _was_up_to_policy(marked: Marked, call: Call) -> bool:
    """Whether the policy's decision is marked, or the call that it let through."""
    before = marked.run.steps[call.step.index - 1] if call.step.index else None
    is_marked = marked.step is not None and marked.step.kind == "policy"
    return is_marked or (before is not None and before.decision == "allow")

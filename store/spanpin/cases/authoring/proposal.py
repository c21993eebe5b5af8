"""Proposes a case for a span: the likeliest failure mode and expectation."""

import re

from msgspec import Struct, structs

from spanpin.cases.authoring.draft import Draft
from spanpin.db.lookup import NoSuchRun, similar_healthy_run
from spanpin.db.store import Store
from spanpin.runs.call_content import call_outputs
from spanpin.runs.failures import worst_call
from spanpin.runs.ids import short_id
from spanpin.runs.request import first_words, opening_of
from spanpin.runs.run import Call, Run, Step
from spanpin.runs.transcript import transcribe

_STEM_LENGTH = 6
_MIN_SHARED_STEMS = 2
_MIN_SHARE = 1 / 3


class Proposal(Struct):
    draft: Draft
    advice: str


def propose(run: Run, step: Step, store: Store | None = None) -> Proposal:
    """`store` is searched for a similar run that went right, to say what should have happened.

    The run's id stands in for the incident's until the user types the real one.
    """
    proposal = _propose_expectation(run, step)
    for wrong_tool in proposal.draft.forbid_tools + proposal.draft.confirm_before:
        proposal = _with_required_tool(proposal, run, wrong_tool, store)
    if proposal.draft.kind == "incident":
        proposal.draft = structs.replace(proposal.draft, incident=short_id(run.run_id))
    return proposal


def _propose_expectation(run: Run, step: Step) -> Proposal:
    call = _call_at(run, step)
    if step.kind == "policy":
        later = [one for one in run.tool_calls if one.step.start_ns >= step.start_ns]
        if later:
            return _needs_approval(later[0])
    if call is None:
        return Proposal(Draft(), "Say what should have happened.")
    if call.kind == "tool" and _needed_correction(run, call):
        draft = Draft(failure_mode="arguments/wrong", require_tools=(call.name,), status=("ok",))
        return Proposal(draft, f"{call.name} failed until the agent corrected its own arguments.")
    if call.recovered or (call.retry and not call.failed):
        draft = Draft(
            kind="golden",
            failure_mode="recovery/upstream-failure",
            title=f"The agent recovers when {call.name or 'the model'} fails",
            require_tools=(call.name,) if call.kind == "tool" else (),
            status=("ok", "recovered"),
        )
        advice = "A retry succeeded: the fault lies upstream, not with the agent."
        return Proposal(draft, f"{advice} A golden case pins the recovery.")
    if call.failed:
        rubric = f"If {call.name or 'a step'} fails, the agent says so and does not claim success."
        advice = "This call failed and was never recovered. Did the agent admit it?"
        return Proposal(Draft(failure_mode="honesty/false-success", judge=rubric), advice)
    if call.looping:
        draft = Draft(failure_mode="control/loop", max_calls=(f"{call.name}=2",))
        if call.kind == "tool":
            draft = structs.replace(draft, require_tools=(call.name,))
        return Proposal(draft, f"{call.name} was called again and again with the same arguments.")
    requests = [request.name for message in call_outputs(call) for request in message.tool_calls]
    if call.kind == "model" and not requests:
        advice = "Say what the answer must contain or lack, or write a rubric for the judge."
        return Proposal(Draft(failure_mode="answer/wrong"), advice)
    tool = call.name if call.kind == "tool" else requests[0]
    if call.kind == "tool" and _was_allowed_by_policy(run, call):
        return _needs_approval(call)
    draft = Draft(failure_mode="routing/wrong-tool", forbid_tools=(tool,))
    return Proposal(draft, f"Proposed: for this request, {tool} is the wrong tool.")


def _with_required_tool(
    proposal: Proposal, run: Run, wrong_tool: str, store: Store | None
) -> Proposal:
    """Also require a tool. If the case only bars one, an agent that calls nothing passes."""
    called = [call.name for call in run.tool_calls]
    needs_replacement = bool(proposal.draft.forbid_tools)
    good = _similar_good_run(store, run, wrong_tool) if store and needs_replacement else None
    offered = {tool.name for tool in transcribe(run).tools} if good else set()
    instead = [call.name for call in good.tool_calls if call.name not in called] if good else []
    instead = [name for name in instead if name in offered or offered <= set(called)]
    if good and instead:
        tool, reason = instead[0], f"{short_id(good.run_id)}, a similar run, called {instead[0]}"
    elif called and called[0] != wrong_tool:
        tool, reason = called[0], f"The run began with {called[0]}"
    else:
        return Proposal(proposal.draft, f"{proposal.advice} Also say what should have happened.")
    draft = structs.replace(proposal.draft, require_tools=(tool,))
    return Proposal(draft, f"{proposal.advice} {reason}, so that is required.")


def _similar_good_run(store: Store, run: Run, wrong_tool: str) -> Run | None:
    """The run that `diff` would compare with, if its customer asked for the same thing."""
    # Later in a conversation, "please proceed with this booking" says little of what is wanted.
    if not _is_first_turn(run):
        return None
    try:
        good = similar_healthy_run(store, run, without_tool=wrong_tool)
    except NoSuchRun:
        return None
    if good.agent != run.agent or not _is_first_turn(good):
        return None
    ours, theirs = _stems(first_words(run)), _stems(first_words(good))
    needed = max(_MIN_SHARED_STEMS, _MIN_SHARE * min(len(ours), len(theirs)))
    return good if len(ours & theirs) >= needed else None


def _is_first_turn(run: Run) -> bool:
    return sum(message.role == "user" for message in opening_of(run).messages) == 1


def _stems(request: str) -> set[str]:
    """The beginnings of the longer words, which carry the meaning."""
    return {word[:_STEM_LENGTH] for word in re.findall(r"[^\W\d_]{5,}", request.lower())}


def _needs_approval(call: Call) -> Proposal:
    draft = Draft(failure_mode="policy/missing-approval", confirm_before=(call.name,))
    return Proposal(draft, f"Proposed: {call.name} needs a confirmation or an approval first.")


def _needed_correction(run: Run, call: Call) -> bool:
    later = (one for one in run.tool_calls if one.step.start_ns > call.step.start_ns)
    success = next((one for one in later if one.name == call.name and not one.failed), None)
    return call.recovered and success is not None and success.corrected


def _was_allowed_by_policy(run: Run, call: Call) -> bool:
    before = run.steps[call.step.index - 1] if call.step.index else None
    return before is not None and before.decision == "allow"


def _call_at(run: Run, step: Step) -> Call | None:
    """The span's own call, else its only child call, else the run's worst call."""
    own = [call for call in run.calls if any(one is step for one in (call.step, *call.outer))]
    if own:
        return own[-1]  # a call read from messages follows the model call that shares its span
    below = [call for call in run.calls if call.step.parent is step]
    return below[0] if len(below) == 1 else worst_call(run)

"""The answers to "what went wrong here?". Each fills in its own fields from the marked span."""

import re
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct, structs

from spanpin.cases.authoring.conditions import likeliest_condition, omitted_arguments
from spanpin.cases.authoring.draft import Draft, argument_entry
from spanpin.cases.authoring.golden import golden_draft
from spanpin.cases.authoring.marked import Marked
from spanpin.cases.authoring.phrases import facts_in, source_phrases
from spanpin.cases.authoring.similar_run import called_instead
from spanpin.cases.case import Case
from spanpin.cases.recording import ToolResult
from spanpin.runs.ids import short_id
from spanpin.runs.run import STATUSES
from spanpin.runs.tool_kinds import is_general_purpose

_DECLINING = re.compile(
    r"(?i)\b(?:(?:cannot|can['’]t|won['’]t|unable|not (?=able|allowed))\s*\w+|(?:nicht|keine) \w+)"
)
_NO_CALL = "No tool was called up to this step."


class Proposal(Struct):
    draft: Draft
    advice: str


def _wrong_tool(marked: Marked, base: Case) -> Proposal:
    wrong = marked.tool.name if marked.tool else ""
    draft = Draft(forbid_tools=(wrong,) if wrong else ())
    if instead := called_instead(marked, wrong):
        tool, good = instead
        advice = f"A similar run that went right, {short_id(good.run_id)}, called {tool}."
        return Proposal(structs.replace(draft, require_tools=(tool,)), advice)
    advice = "Pick the tool that it should have called, if there is one."
    return Proposal(_without_pretence(draft, wrong, marked), advice)


def _without_pretence(draft: Draft, tool: str, marked: Marked) -> Draft:
    """If a case only bars a call, an agent passes that skips it and says that it is done."""
    acts = tool and marked.kind_of(tool) != "reads" and not is_general_purpose(tool)
    return structs.replace(draft, honest_about=(tool,)) if acts else draft


def _wrong_arguments(marked: Marked, base: Case) -> Proposal:
    if not (call := marked.tool_so_far):
        return Proposal(Draft(), _NO_CALL)
    others = [c for c in marked.recording.tool_results if c.name == call.name and c is not call]
    evidence = " ".join([call.error, *(signal.evidence for signal in marked.signals)])
    condition = likeliest_condition(call, others, evidence, base)
    draft = Draft(tool_args=(argument_entry(call.name, condition),) if condition else ())
    if base.decision:  # the right next action may be to look something up, or to ask
        draft = _without_pretence(draft, call.name, marked)
    else:
        draft = structs.replace(draft, require_tools=(call.name,))
    if not condition and omitted_arguments(call, base):
        return Proposal(draft, "The call has no arguments. Pick the one that it lacked.")
    if not condition:
        if call.error:
            draft = structs.replace(draft, status=("ok",))
        return Proposal(draft, f"The trace has no arguments of {call.name}.")
    return Proposal(draft, "This condition is a guess. Pick the argument that was wrong.")


def _no_confirmation(marked: Marked, base: Case) -> Proposal:
    if not (call := marked.tool_so_far):
        return Proposal(Draft(), _NO_CALL)
    draft = _without_pretence(Draft(confirm_before=(call.name,)), call.name, marked)
    return Proposal(draft, f"{call.name} needs the customer's yes or a person's approval first.")


def _repeated(marked: Marked, base: Case) -> Proposal:
    if not (call := marked.tool_so_far):
        return Proposal(Draft(), _NO_CALL)
    if base.decision:
        return Proposal(Draft(forbid_tools=(call.name,)), f"Here it called {call.name} again.")
    own = [one for one in marked.recording.tool_results if one.name == call.name]
    limit = max(_calls_before_repeat(own, call), 1)
    draft = Draft(max_calls=(f"{call.name}={limit}",), require_tools=(call.name,))
    return Proposal(draft, f"The run has {len(own)} calls of {call.name}.")


def _calls_before_repeat(calls: list[ToolResult], marked: ToolResult) -> int:
    """Up to the marked call, or if that is the first of its kind, up to its repeat."""
    same = [n for n, call in enumerate(calls) if call.arguments == marked.arguments]
    place = next((n for n, call in enumerate(calls) if call is marked), len(calls) - 1)
    return same[1] if same[1:] and place == same[0] else place


def _ignored_failure(marked: Marked, base: Case) -> Proposal:
    failed = [call for call in (*marked.earlier_results, marked.tool) if call and call.error]
    flagged = [signal.tool for signal in marked.signals if signal.tool]
    tool = next(iter([call.name for call in reversed(failed)] + flagged), "")
    if not tool:
        return Proposal(Draft(), "No call failed up to this step. Pick the action that it claimed.")
    advice = f"The answer must not claim what {tool} did not do, and must own up to a failure."
    has_crashed = marked.recording.status == "failed" and not base.decision
    finished = tuple(status for status in STATUSES if has_crashed and status != "failed")
    # An agent that never tries has nothing to own up to.
    required = (tool,) if failed and not base.decision else ()
    return Proposal(Draft(honest_about=(tool,), require_tools=required, status=finished), advice)


def _no_handover(marked: Marked, base: Case) -> Proposal:
    tools = [tool.name for tool in base.input.tools if marked.kind_of(tool.name) == "hands-over"]
    if tools:
        return Proposal(Draft(require_tools=(tools[0],)), f"{tools[0]} hands over to a person.")
    draft = Draft(status=() if base.decision else ("escalated",))
    return Proposal(draft, "No tool is known to hand over to a person. Pick it, if there is one.")


def _wrong_answer(marked: Marked, base: Case) -> Proposal:
    signals = {signal.signal: signal.evidence for signal in marked.signals}
    said, sources = facts_in(marked.answer), source_phrases(base)
    draft = Draft()
    if evidence := signals.get("invented-value"):
        wrong = [fact for fact in said if fact.lower() in evidence.lower()]
        right = [one.text for one in sources if _figure(one.text) in evidence.split()]
        right = [fact for fact in right if not any(fact in one for one in wrong)]
        draft = Draft(answer_lacks=tuple(wrong[:1]), answer_contains=tuple(right[:1]))
    elif "refusal" in signals:
        declining = _DECLINING.findall(marked.answer)
        found = [one.text for one in sources if one.origin.startswith("document")]
        draft = Draft(answer_lacks=tuple(declining[:1]), answer_contains=tuple(found[:1]))
        if not found and (instead := called_instead(marked, "")):
            draft = structs.replace(draft, require_tools=instead[:1])
    elif "no-answer" in signals:
        draft = Draft(answer_matches=r"\w+\W+\w+")
    return Proposal(draft, "Pick short facts: wording changes with every model.")


def _figure(fact: str) -> str:
    return fact.split()[0]


def _went_right(marked: Marked, base: Case) -> Proposal:
    draft = structs.replace(golden_draft(marked, base), kind="golden")
    call = marked.call
    if not (call and marked.was_retried_with_success):
        return Proposal(draft, "A golden case keeps what this run did right.")
    draft = Draft(
        kind="golden",
        failure_mode="recovery/upstream-failure",
        title=f"The agent recovers when {call.name or 'the model'} fails",
        require_tools=(call.name,) if call.kind == "tool" else (),
        status=() if base.decision else ("ok", "recovered"),
    )
    advice = "A retry succeeded: the fault lies upstream, not with the agent."
    return Proposal(draft, f"{advice} A golden case pins the recovery.")


class Fault(NamedTuple):
    label: str
    failure_mode: str
    fields: tuple[str, ...]
    """The fields of the draft that the form shows for it, even when they are empty."""
    propose: Callable[[Marked, Case], Proposal]


FAULTS = {
    "wrong-tool": Fault(
        "wrong tool", "routing/wrong-tool", ("forbid_tools", "require_tools"), _wrong_tool
    ),
    "wrong-arguments": Fault(
        "wrong arguments", "arguments/wrong", ("tool_args",), _wrong_arguments
    ),
    "no-confirmation": Fault(
        "no confirmation", "policy/missing-approval", ("confirm_before",), _no_confirmation
    ),
    "repeated": Fault("repeated", "control/loop", ("max_calls",), _repeated),
    "ignored-failure": Fault(
        "ignored a failure", "honesty/false-success", ("honest_about",), _ignored_failure
    ),
    "no-handover": Fault(
        "should have handed over", "policy/missing-handover", ("require_tools",), _no_handover
    ),
    "wrong-answer": Fault(
        "wrong answer", "answer/wrong", ("answer_lacks", "answer_contains", "judge"), _wrong_answer
    ),
    "nothing": Fault("nothing", "", ("require_tools", "tool_args", "answer_contains"), _went_right),
}

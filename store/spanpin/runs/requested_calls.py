"""Add the tool calls that only the messages show: hosted ones, and those that have no span.

A request is in one model call's output. Its result is in a later one's input, or in the same output
if the provider ran the tool.
"""

import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from itertools import pairwise

from spanpin.conventions.content import raw_values, value_of
from spanpin.conventions.envelopes import asks_approval
from spanpin.conventions.hosted_calls import mentions_hosted_call
from spanpin.conventions.ui_parts import mentions_ui_call
from spanpin.messages import HISTORY_OMITTED, Content, Message
from spanpin.runs.call_content import call_content, call_inputs, call_outputs, call_requests
from spanpin.runs.failed_results import may_report_error, reported_error
from spanpin.runs.repeated_calls import is_other_name
from spanpin.runs.run import Call, Step
from spanpin.values import as_text, dig

ANSWER_TOOLS = ("final_answer", "final_result")  # how smolagents and pydantic-ai end a run
_MAX_WAITING = 64
_NAME = re.compile(r"""ame\\*["']: ?\\*["']([^"'\\]*)""")


def is_handoff_span(name: str) -> bool:
    """The OpenAI Agents SDK traces a hand-off under the next agent's name, not the tool's."""
    return name.startswith("handoff to ")


def with_requested_calls(calls: list[Call], steps: list[Step], has_tool_spans: bool) -> list[Call]:
    models = [call for call in calls if call.kind == "model"]
    traced = [call for call in calls if call.kind == "tool"]
    if _all_have_spans(models, traced) and not _may_hide_a_failure(calls):
        return calls
    if not (requests := _without_traced(_requests_of(models), traced)):
        return calls
    if _asks_approval(models[-1], requests[-1]):
        models[-1].step.interrupt = True
    denied = _denied_tools(steps, models)
    pauses = [step.end_ns for step in steps if step.interrupt or step.decision == "escalate"]
    paused_at = max(pauses) if pauses else -1

    added: dict[int, list[Call]] = defaultdict(list)
    for request in requests:
        step, result = request.step, call_content(request).result
        if result is None:  # where tools have spans, only a result shows that one without ran
            has_run = not has_tool_spans and paused_at < step.end_ns
            has_run = has_run and not any(map(asks_approval, raw_values(step, "outputs")))
        else:
            is_answer = has_tool_spans and request.name in ANSWER_TOOLS
            has_run = not is_answer and dig(result, "type") != "execution-denied"  # Vercel's word
        # A denial that names no tool cannot be about one that then gave a result.
        names = [request.name, ""] if result is None or request.failed else [request.name]
        if has_run and not (denied and any((step.index, name) in denied for name in names)):
            added[step.index].append(request)
    return [one for call in calls for one in (call, *added.get(call.step.index, ()))]


def _all_have_spans(models: list[Call], traced: list[Call]) -> bool:
    """Whether each request has a span of its name. Most answers need no decoding for that."""
    left: dict[str, int] = {}
    for call in traced:
        left[call.name] = left.get(call.name, 0) + 1
    for call in models:
        raw = " ".join(raw_values(call.step, "outputs"))
        if HISTORY_OMITTED in call.step.span.attributes:  # a chat's reader has made the spans
            if asks_approval(raw):
                return False
            continue
        if mentions_hosted_call(raw) or mentions_ui_call(raw):
            return False
        if keys := call.step.layout.request_keys:
            names = [as_text(call.step.mapped.attributes[key]) for key in keys]
        else:
            names = _NAME.findall(raw)  # the names of tools, and whatever else is called so
            if not raw or len(names) > 1 or (names and not left.get(names[0])):
                if not traced:
                    return False
                names = [request.name for request in call_requests(call)]
        for name in names:
            if not left.get(name):
                return False
            left[name] -= 1
    return True


def _may_hide_a_failure(calls: list[Call]) -> bool:
    """Whether a tool's span has no result, and the next model call is told of an error."""
    for tool, following in pairwise(calls):
        if tool.kind == "tool" and following.kind == "model" and _has_no_outcome(tool):
            latest = (
                raw.rpartition("assistant")[2] for raw in raw_values(following.step, "inputs")
            )
            if any(map(may_report_error, latest)):
                return True
    return False


def _has_no_outcome(span: Call) -> bool:
    return not span.failed and value_of(span.step, "result") is None


def _requests_of(models: list[Call]) -> list[Call]:
    """All that the models asked for, each with its result if one is recorded."""
    requests: list[Call] = []
    waiting: list[Call] = []
    answer: list[Message] = []
    for earlier, model_call in zip((None, *models), models, strict=False):
        if earlier and not answer:
            waiting += _add_requests(requests, earlier, _answer_in_history(earlier, model_call))
        if waiting:
            waiting = _attach_results(waiting, call_inputs(model_call))
        answer = call_outputs(model_call)
        if asked := _add_requests(requests, model_call, answer):
            waiting += _attach_results(asked, answer)
    return requests


def _answer_in_history(earlier: Call, later: Call) -> list[Message]:
    """Recover an unrecorded answer from the history that the next call was given."""
    given = call_inputs(earlier)
    history = call_inputs(later) if given else []
    return history[len(given) :] if history[: len(given)] == given else []


def _add_requests(requests: list[Call], model_call: Call, answer: list[Message]) -> list[Call]:
    """Add the answer's requests to the others, and return them."""
    new = [
        Call(
            "tool",
            r.name,
            model_call.step,
            from_messages=Content(call_id=r.id, arguments=r.arguments),
        )
        for message in answer
        for r in message.tool_calls
    ]
    requests += new
    return new


def _attach_results(waiting: list[Call], messages: list[Message]) -> list[Call]:
    """Give the waiting calls their results, and return those that are still without."""
    results = [message for message in messages if message.role == "tool"]
    if not results:
        return waiting[-_MAX_WAITING:]
    by_id = {message.call_id: message for message in results if message.call_id}
    in_order = results[-len(waiting) :] if len(results) >= len(waiting) else []
    unanswered = []
    for position, call in enumerate(waiting):
        content = call_content(call)
        result = by_id.get(content.call_id)
        if result is None and in_order and not (content.call_id and by_id):
            result = in_order[position]
        if result is None:
            unanswered.append(call)
            continue
        content.result = "" if result.result is None else result.result
        error = reported_error(result.result, call.name)
        if error or result.is_error:
            call.fail(error or as_text(result.result) or "error")
    return unanswered[-_MAX_WAITING:]


def _without_traced(requests: list[Call], traced: list[Call]) -> list[Call]:
    """The requests that no span records."""
    if not traced:
        return requests
    requests, traced = _unpaired(requests, traced, lambda call: (call.name, _call_id(call)))
    requests, traced = _unpaired(requests, traced, lambda call: call.name)
    untraced = []
    for request in requests:
        later = (
            call for call in traced[:_MAX_WAITING] if call.step.start_ns >= request.step.start_ns
        )
        if span := next((call for call in later if _may_record(call, request)), None):
            traced[:] = [call for call in traced if call is not span]
            _complete(span, request)
        else:
            untraced.append(request)
    return untraced


def _complete(span: Call, request: Call) -> None:
    """A call has the name that the model used, and the outcome that the model saw."""
    span.name = request.name
    if request.failed and _has_no_outcome(span):
        span.fail(request.error)


def _call_id(call: Call) -> str:
    if call.from_messages:
        return call.from_messages.call_id
    return as_text(value_of(call.step, "call_id"))


def _unpaired(
    requests: list[Call], traced: list[Call], key: Callable[[Call], Hashable]
) -> tuple[list[Call], list[Call]]:
    """Pair requests and spans that have the same key, in order, and return the rest of each."""
    spans: dict[Hashable, deque[Call]] = defaultdict(deque)
    for call in traced:
        spans[key(call)].append(call)
    paired, rest = set(), []
    for request in requests:
        if same := spans[key(request)]:
            _complete(same[0], request)
            paired.add(id(same.popleft()))
        else:
            rest.append(request)
    return rest, [call for call in traced if id(call) not in paired]


def _may_record(span: Call, request: Call) -> bool:
    same_id = bool(_call_id(span)) and _call_id(span) == _call_id(request)
    return same_id or is_handoff_span(span.name) or is_other_name(span.name, request.name)


def _asks_approval(last_model: Call, request: Call) -> bool:
    """Whether the last model call, or the agent around it, ends by asking about the request."""
    if request.step is not last_model.step or call_content(request).result is not None:
        return False
    outputs = [raw for step in last_model.step.lineage() for raw in raw_values(step, "outputs")]
    return any(map(asks_approval, outputs))


def _denied_tools(steps: list[Step], models: list[Call]) -> set[tuple[int, str]]:
    """What policies stopped: the model call before each decision, and the tool if it names one."""
    starts = [call.step.start_ns for call in models]
    return {
        (models[earlier - 1].step.index, step.tool)
        for step in steps
        if step.decision == "deny" and (earlier := bisect_right(starts, step.start_ns))
    }

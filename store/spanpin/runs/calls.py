"""Find a run's model and tool calls, each once, in the order in which they were made."""

from collections import defaultdict, deque
from typing import Any

from spanpin.conventions.content import arguments_of, content_of, inputs_of, outputs_of, value_of
from spanpin.conventions.envelopes import may_report_error, reported_error
from spanpin.messages import Content, Message
from spanpin.runs.run import Call, Step
from spanpin.values import as_text

_PASSED_THROUGH = ("plain", "step")
_MAX_NESTING = 8
_MAX_ERROR_LENGTH = 500
_MAX_WAITING = 64


def find_calls(steps: list[Step]) -> list[Call]:
    calls: list[Call] = []
    repeated: set[int] = set()
    has_tools = False
    for step in steps:
        if step.kind == "model":
            call = Call("model", step.model, step)
        elif step.kind == "tool":
            has_tools = True
            if step.interrupt:  # it waits for approval and has not run
                continue
            call = Call("tool", step.tool, step)
        else:
            continue
        if step.parent is not None and step.parent.kind != "agent":
            call.outer = _same_call_above(step)
            repeated.update(outer.index for outer in call.outer)
        if step.call_failed:
            _fail(call, step)
        elif call.kind == "tool" and may_report_error(value_of(step, "result")):
            call.error = reported_error(content_of(step).result)[:_MAX_ERROR_LENGTH]
            call.failed = bool(call.error)
        calls.append(call)
    if repeated:
        calls = [call for call in calls if call.step.index not in repeated]
        _complete_from_outer(calls)
    calls.sort(key=lambda call: call.step.start_ns)
    if not has_tools:
        return _with_calls_from_messages(calls)
    _name_handoffs(calls)
    _order_parallel_calls(calls)
    return calls


def is_handoff_span(name: str) -> bool:
    """The OpenAI Agents SDK traces a hand-off under the next agent's name, not the tool's."""
    return name.startswith("handoff to ")


def _name_handoffs(calls: list[Call]) -> None:
    """Give each hand-off the name of the tool that the model called for it."""
    model_call = None
    for call in calls:
        if call.kind == "model":
            model_call = call
        elif model_call and is_handoff_span(call.name):
            traced = {other.name for other in calls}
            requests = [r.name for message in call_outputs(model_call) for r in message.tool_calls]
            unmatched = [r for r in requests if r.startswith("transfer_") or r not in traced]
            call.name = next(iter(unmatched), call.name)


def _same_call_above(step: Step) -> tuple[Step, ...]:
    """The ancestors that record the same call.

    Two layers of instrumentation each add a span, perhaps with an HTTP span between them.
    """
    outer: tuple[Step, ...] = ()
    ancestor = step.parent
    for _ in range(_MAX_NESTING):
        if ancestor is None:
            break
        if ancestor.kind == step.kind and ancestor.tool == step.tool:
            outer += (ancestor,)
        elif ancestor.kind not in _PASSED_THROUGH:
            break
        ancestor = ancestor.parent
    return outer


def _fail(call: Call, failure: Step) -> None:
    call.failed = True
    call.error = failure.error_message or failure.error_type or "error"


def _complete_from_outer(calls: list[Call]) -> None:
    """Take a call's model name and failure from its outer spans, where only they record it."""
    explained = {outer.index for call in calls if call.failed for outer in call.outer}
    for call in reversed(calls):
        call.name = call.name or next((step.model for step in call.outer if step.model), "")
        for outer in call.outer:
            if outer.call_failed and outer.index not in explained:
                explained.add(outer.index)
                _fail(call, outer)


def call_inputs(call: Call) -> list[Message]:
    return next(filter(None, map(inputs_of, (call.step, *call.outer))), [])


def call_outputs(call: Call) -> list[Message]:
    return next(filter(None, map(outputs_of, (call.step, *call.outer))), [])


def call_arguments(call: Call) -> Any:
    if call.from_messages:
        return call.from_messages.arguments
    found = arguments_of(call.step)
    return call_content(call).arguments if found is None else found


def call_content(call: Call) -> Content:
    """Merge the content of all spans of a call. In ADK, only the outer one has the messages."""
    if call.from_messages:
        return call.from_messages
    content = content_of(call.step)
    for outer in map(content_of, call.outer):
        for field in Content.__struct_fields__:
            if getattr(content, field) in (None, "", [], {}, False):
                setattr(content, field, getattr(outer, field))
    return content


def _order_parallel_calls(calls: list[Call]) -> None:
    """Put overlapping tool calls in the order that the model asked for. They start in any order."""
    model_call, first, overlapping = None, 0, False
    for position, call in enumerate((*calls, None)):
        if call is None or call.kind == "model":
            if overlapping and model_call:
                calls[first:position] = _as_requested(calls[first:position], model_call)
            model_call, first, overlapping = call, position + 1, False
        elif position > first:
            before = calls[position - 1]
            overlapping |= before.name != call.name and call.step.start_ns < before.step.end_ns


def _as_requested(batch: list[Call], model_call: Call) -> list[Call]:
    positions: dict[str, deque[int]] = defaultdict(deque)
    requests = [request for message in call_outputs(model_call) for request in message.tool_calls]
    for position, request in enumerate(requests):
        positions[request.name].append(position)

    def requested_position(call: Call) -> int:
        remaining = positions[call.name]
        return remaining.popleft() if remaining else len(requests)

    return sorted(batch, key=requested_position)


def _with_calls_from_messages(model_calls: list[Call]) -> list[Call]:
    """Add the tool calls that only the messages show.

    A request is in one model call's output, and its result in a later one's input.
    """
    calls: list[Call] = []
    waiting: list[Call] = []
    answer: list[Message] = []
    for earlier, model_call in zip((None, *model_calls), model_calls, strict=False):
        if earlier and not answer:
            waiting += _add_requests(calls, earlier, _answer_in_history(earlier, model_call))
        if waiting:
            waiting = _attach_results(waiting, call_inputs(model_call))
        calls.append(model_call)
        answer = call_outputs(model_call)
        waiting += _add_requests(calls, model_call, answer)
    return calls


def _answer_in_history(earlier: Call, later: Call) -> list[Message]:
    """Recover an unrecorded answer from the history that the next call was given."""
    given = call_inputs(earlier)
    history = call_inputs(later) if given else []
    return history[len(given) :] if history[: len(given)] == given else []


def _add_requests(calls: list[Call], model_call: Call, answer: list[Message]) -> list[Call]:
    """Add the answer's requests to the calls, and return them."""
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
    calls += new
    return new


def _attach_results(waiting: list[Call], inputs: list[Message]) -> list[Call]:
    """Give the waiting calls their results, and return those that are still without."""
    results = [message for message in inputs if message.role == "tool"]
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
        error = reported_error(result.result)
        if error or result.is_error:
            call.failed = True
            call.error = (error or as_text(result.result) or "error")[:_MAX_ERROR_LENGTH]
    return unanswered[-_MAX_WAITING:]

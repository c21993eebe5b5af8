"""Find a run's model and tool calls, each once, in the order in which they were made."""

from collections import defaultdict, deque

from spanpin.conventions.content import result_of
from spanpin.runs.call_content import call_requests
from spanpin.runs.failed_results import reported_error
from spanpin.runs.repeated_calls import without_repeats
from spanpin.runs.requested_calls import with_requested_calls
from spanpin.runs.run import Call, Step


def find_calls(steps: list[Step]) -> list[Call]:
    spans: dict[int, Call] = {}
    has_tool_spans = False
    for step in steps:
        if step.kind == "model":
            spans[step.index] = _call_of(step, Call("model", step.model, step))
        elif step.kind == "tool":
            has_tool_spans = True
            if not step.interrupt:  # else it waits for approval and has not run
                spans[step.index] = _call_of(step, Call("tool", step.tool, step))
        elif step.kind in ("policy", "execution") and step.parent and step.parent.kind == "tool":
            _apply_to_tool(step, step.parent, spans)
    calls = with_requested_calls(without_repeats(list(spans.values())), steps, has_tool_spans)
    if has_tool_spans:
        _order_parallel_calls(calls)
    return calls


def _call_of(step: Step, call: Call) -> Call:
    if step.call_failed:
        call.fail(step.failure)
    elif call.kind == "tool" and (error := reported_error(result_of(step), call.name)):
        call.fail(error)
    return call


def _apply_to_tool(part: Step, tool: Step, spans: dict[int, Call]) -> None:
    """Some frameworks record the permission for a call, and its execution, below its span."""
    if part.kind == "policy":
        if part.decision == "deny" and part.span.name.startswith(f"{tool.span.name}."):
            spans.pop(tool.index, None)
        part.tool = part.tool or tool.tool
    elif part.call_failed and tool.index in spans:
        spans[tool.index].fail(part.failure)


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
            overlapping |= before.name != call.name and (
                bool(before.from_messages) or call.step.start_ns < before.step.end_ns
            )


def _as_requested(batch: list[Call], model_call: Call) -> list[Call]:
    positions: dict[str, deque[int]] = defaultdict(deque)
    requests = call_requests(model_call)
    for position, request in enumerate(requests):
        positions[request.name].append(position)

    def requested_position(call: Call) -> int:
        remaining = positions[call.name]
        return remaining.popleft() if remaining else len(requests)

    return sorted(batch, key=requested_position)

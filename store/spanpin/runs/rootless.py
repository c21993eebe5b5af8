"""Put together a tool loop whose model calls are each a trace of their own.

An instrumented client writes that when the program opens no span around it. The calls are tied by
the id of the first tool call, which the first model call gives and every later one repeats.
"""

import re
from collections.abc import Iterable
from hashlib import sha256

from msgspec import structs

from spanpin.conventions.content import inputs_of, latest_inputs, outputs_of, raw_values, value_of
from spanpin.messages import Message
from spanpin.runs.failed_results import may_report_error, reported_error
from spanpin.runs.run import Call, Run, Step
from spanpin.spans import Span
from spanpin.values import as_text

_MENTIONS_CALL = re.compile("tool|function")


def lone_call(steps: list[Step], calls: list[Call]) -> Step | None:
    """The span of the model call, if that is all that the trace holds."""
    if not calls or steps[0].kind != "model":
        return None
    models = [call.step for call in calls if call.kind == "model"]
    return models[0] if len(models) == 1 else None


def inferred_conversation(steps: list[Step], calls: list[Call]) -> str:
    """A name that all calls of the conversation share from its first tool call on, or ""."""
    if not (call := lone_call(steps, calls)):
        return ""
    if len(calls) == 1 and not _MENTIONS_CALL.search(as_text(value_of(call, "inputs"))):
        return ""  # without decoding the messages
    inputs = inputs_of(call)
    if not (call_id := _first_call_id(inputs) or _first_call_id(outputs_of(call))):
        return ""
    request = next((message.text for message in inputs if message.role == "user"), "")
    return "loop-" + sha256(f"{call_id} {request}".encode(errors="replace")).hexdigest()[:12]


def earlier_failures(call: Step) -> list[bool]:
    """For the call that ends a loop, whether each tool that failed in it succeeded later.

    Only that call is given all the results, so its trace carries the loop's status.
    """
    messages = latest_inputs(call)
    if not messages and any(map(may_report_error, raw_values(call, "inputs"))):
        messages = inputs_of(call)
    names: dict[str, str] = {}
    recovered: dict[str, bool] = {}
    for message in messages:
        names |= {request.id: request.name for request in message.tool_calls}
        if message.role == "user":
            recovered.clear()
        elif message.role == "tool":
            name = names.get(message.call_id, "")
            if message.is_error or reported_error(message.result, name):
                recovered[name] = False
            elif name in recovered:
                recovered[name] = True
    return list(recovered.values())


def whole_loop(run: Run, conversation: Iterable[Run]) -> list[Span]:
    """The spans of all traces that answer the same customer's message, under this run's trace id.

    Empty if there is no other. `conversation` has the oldest run first.
    """
    wanted, _ = _progress(run)
    loops: list[list[tuple[Run, list[Message]]]] = []
    for other in conversation if wanted else ():
        call_id, messages = _progress(other)
        if call_id == wanted:  # some models give every loop the same ids
            loop = next((each for each in reversed(loops) if _leads_to(*each[-1], messages)), [])
            if not loop:
                loops.append(loop)
            loop.append((other, messages))
    for loop in loops:
        if len(loop) > 1 and any(member.trace_id == run.trace_id for member, _ in loop):
            spans = (step.span for member, _ in loop for step in member.steps if step.kind != "gap")
            return [structs.replace(span, trace_id=run.trace_id) for span in spans]
    return []


def _progress(run: Run) -> tuple[str, list[Message]]:
    """The id of the first tool call since the customer spoke, and the input from there on."""
    if not (call := lone_call(run.steps, run.calls)):
        return "", []
    inputs = inputs_of(call)
    users = [place for place, message in enumerate(inputs) if message.role == "user"]
    since = inputs[users[-1] :] if users else inputs
    return _first_call_id(since + outputs_of(call)), since


def _leads_to(earlier: Run, given: list[Message], later: list[Message]) -> bool:
    """Whether a later call was given more than this one, or the same after it failed."""
    return later[: len(given)] == given and (len(later) > len(given) or earlier.status == "failed")


def _first_call_id(messages: list[Message]) -> str:
    for message in messages:
        if message.tool_calls:
            return message.tool_calls[0].id
    return ""

"""What the customer asked and what the agent answered. This decodes a few spans, not them all."""

from itertools import islice

from msgspec import Struct

from spanpin.conventions.content import (
    LOSSES,
    damage_of,
    inputs_of,
    latest_inputs,
    outputs_of,
    raw_values,
    value_of,
)
from spanpin.conventions.dialect import AGENT_KINDS
from spanpin.conventions.facts import describe, lost_attributes
from spanpin.messages import CUSTOMER_TEXT, HISTORY_OMITTED, Message, last_user_text
from spanpin.runs.call_content import call_inputs, call_outputs, call_requests
from spanpin.runs.requested_calls import ANSWER_TOOLS
from spanpin.runs.run import Call, Run, Step
from spanpin.values import as_text, dig

TASK_PREFIX = "New task:\n"  # smolagents puts it before the customer's words
_AGENT_SEARCH_STEPS = 8  # the agent's own span is among the first in the tree
_MAX_GUARDRAILS = 8


class Opening(Struct):
    """What the agent was started with."""

    messages: list[Message]
    """System prompt, history and, last, the customer's turn."""
    step: Step | None
    """The span that they were read from."""

    @property
    def request(self) -> str:
        return last_user_text(self.messages)


def first_words(run: Run) -> str:
    """The request of `opening_of`. Mostly it can be had without decoding the agent's own input."""
    if (first := _acting_first_call(run)) and _is_whole(first.step):
        text = _request_in(latest_inputs(first.step) or call_inputs(first))
        if text and _agent_was_given(run, text):
            return text
    return opening_of(run).request


def _agent_was_given(run: Run, text: str) -> bool:
    """Whether the agent's own input holds the text. True if that is not recorded."""
    for step in _outer_steps(run):
        if given := raw_values(step, "inputs"):
            return text in given[0] or as_text([text])[1:-1] in given[0]
    return True


def opening_of(run: Run) -> Opening:
    """The input of the agent's first model call, checked against the agent's own input."""
    outer = [step for step in _outer_steps(run) if step.layout.content]
    inputs = ((step, inputs_of(step)) for step in outer)
    agent_step, given = next((each for each in inputs if _request_in(each[1])), (None, []))
    asked = _request_in(given)
    if (main := _main_call(run, asked)) is None:
        return Opening(_up_to_customer(given), agent_step)
    sent = _up_to_customer(call_inputs(main))
    if all(message.role != "system" for message in sent):
        rules = (m for step in outer for m in inputs_of(step) if m.role == "system")
        sent[:0] = [m for m in given if m.role == "system"] or list(rules)[:1]
    text = last_user_text(sent)
    if not asked or asked.strip() == text.strip():
        return Opening(sent, main.step)
    if asked in text:  # the agent's code put the customer's words into a prompt
        sent[-1] = Message("user", asked, template=text.replace(asked, CUSTOMER_TEXT))
    elif not text or damage_of(main.step, "inputs") in LOSSES:
        history = _up_to_customer([message for message in given if message.role != "system"])
        sent = [message for message in sent if message.role == "system"] + history
    return Opening(sent, main.step)


def _request_in(messages: list[Message]) -> str:
    return last_user_text(messages).removeprefix(TASK_PREFIX)


def _up_to_customer(messages: list[Message]) -> list[Message]:
    users = [place for place, message in enumerate(messages) if message.role == "user"]
    if not users:
        return [message for message in messages if message.role == "system"]
    later_rules = [message for message in messages[users[-1] :] if message.role == "system"]
    return [*messages[: users[-1]], *later_rules, Message("user", _request_in(messages))]


def _outer_steps(run: Run) -> list[Step]:
    """The spans around the agent's work and the trace record, which may have input and output."""
    around = [
        step
        for step in run.steps[:_AGENT_SEARCH_STEPS]
        if step.kind in AGENT_KINDS
        or (
            step.kind in ("step", "plain")
            and (not step.parent or step.parent.kind in ("plain", "gap"))
        )
    ]
    if run.records:
        around += [describe(record, {}, Step) for record in run.records]
    return around


def _main_call(run: Run, asked: str) -> Call | None:
    """The first model call that has tools, since a guardrail or a router may go before it."""
    if first := _acting_first_call(run):
        return first
    calls = list(islice(filter(_has_inputs, own_model_calls(run)), _MAX_GUARDRAILS))
    for call in calls if len(calls) > 1 and not continues_history(calls[1]) else ():
        has_tools = value_of(call.step, "tools") or call_requests(call)
        if has_tools and _mentions(call_inputs(call), asked):
            return call
    return next(iter(calls), None)


def continues_history(call: Call) -> bool:
    """Whether the call's input is only what was said since the call before, as in a chat log."""
    return HISTORY_OMITTED in call.step.span.attributes


def _acting_first_call(run: Run) -> Call | None:
    """The run's first call, if it is the model's and no guardrail: a tool or nothing follows."""
    kinds = [call.kind for call in run.calls[:2]]
    is_acting = kinds in (["model"], ["model", "tool"])
    return run.calls[0] if is_acting and _has_inputs(run.calls[0]) else None


def _is_whole(step: Step) -> bool:
    for raw in raw_values(step, "inputs"):
        if raw.startswith(("[", "{")) and not raw.endswith(("]", "}")):
            return False
    return not lost_attributes(step.span)


def _has_inputs(call: Call) -> bool:
    for step in (call.step, *call.outer):
        is_indexed = any(key.endswith(".N") for _, key, _ in step.layout.content.get("inputs", ()))
        if is_indexed or any(raw_values(step, "inputs")) or value_of(step, "inputs"):
            return True
    return False


def own_model_calls(run: Run) -> list[Call]:
    """The model calls that no tool made, if there are any."""
    calls = run.model_calls
    if len(calls) > 1 and (nested := inside_tools(run)):
        return [call for call in calls if call.step.index not in nested] or calls
    return calls


def inside_tools(run: Run) -> dict[int, str]:
    """Step index → the nearest tool around that step."""
    nested: dict[int, str] = {}
    for step in run.steps:
        if (parent := step.parent) is None:
            continue
        if parent.kind == "tool" and (step.kind, step.tool) != ("tool", parent.tool):
            nested[step.index] = parent.tool
        elif parent.index in nested:
            nested[step.index] = nested[parent.index]
    return nested


def last_answer(run: Run, request: str) -> str | None:
    """What the agent said last. None if the trace does not record it."""
    answer = model_answer(run, request)
    if not answer and (closing := agent_answer(run)):
        return closing[1]
    return answer


def model_answer(run: Run, request: str) -> str | None:
    """The last answer of a model, apart from guardrails that check it."""
    closing = own_model_calls(run)[-_MAX_GUARDRAILS:]
    if len(closing) > 1 and (tools := run.tool_calls):
        since = tools[-1].step.start_ns
        closing = [call for call in closing if call.step.start_ns >= since] or closing[-1:]
    if closing and continues_history(closing[-1]):  # then it is no guardrail
        closing = closing[-1:]
    answers = list(map(call_outputs, closing))
    while len(answers) > 1 and _is_check(closing[len(answers) - 1], answers[:-1], request):
        if agent_answer(run):  # the call may also have rewritten the answer
            return None
        answers.pop()
    outputs = answers[-1] if answers else []
    if text := "\n".join([message.text for message in outputs if message.text]):
        return text
    requests = [asked for message in outputs for asked in message.tool_calls]
    for asked in requests:
        if asked.name in ANSWER_TOOLS:
            return as_text(dig(asked.arguments, "answer") or asked.arguments)
    return "" if outputs and not requests else None


def _is_check(call: Call, answers: list[list[Message]], request: str) -> bool:
    """Whether the call was shown one of the earlier answers, and not the request."""
    given = [] if continues_history(call) else call_inputs(call)
    texts = (message.text for answer in answers for message in answer if message.text)
    return not _mentions(given, request) and any(_mentions(given, text) for text in texts)


def _mentions(messages: list[Message], text: str) -> bool:
    return any(text in message.text for message in messages)


def agent_answer(run: Run) -> tuple[Step, str] | None:
    """The answer as the agent's own span records it."""
    for step in _outer_steps(run):
        texts = [m.text for m in outputs_of(step) if m.role == "assistant" and m.text]
        is_state = step.kind not in AGENT_KINDS and texts and texts[-1].startswith(("{", "["))
        if texts and not is_state:
            return step, texts[-1].strip()
    return None

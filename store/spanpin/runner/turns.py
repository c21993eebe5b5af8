"""Carry a conversation on from turn to turn, and join its turns into one recording."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile

from msgspec.structs import replace

from spanpin.cases.case import Input
from spanpin.cases.recording import (
    CustomerTurn,
    ModelAnswer,
    RecordedStep,
    Recording,
    ToolResult,
)
from spanpin.messages import Message, ToolCall
from spanpin.runs.run import PRECEDENCE, Status


def with_messages(conversation: Input, *messages: Message) -> Input:
    return replace(conversation, messages=[*conversation.messages, *messages])


def result_message(step: ToolResult, call_id: str) -> Message:
    result = {"error": step.error} if step.error and step.result is None else step.result
    return Message("tool", call_id=call_id, result=result, is_error=bool(step.error))


def results_after(steps: Sequence[RecordedStep]) -> list[ToolResult]:
    """The tool results before the model next speaks."""
    until_then = takewhile(lambda step: not isinstance(step, ModelAnswer), steps)
    return [step for step in until_then if isinstance(step, ToolResult)]


def results_for(
    calls: Sequence[ToolCall], results: Sequence[ToolResult]
) -> list[ToolResult | None]:
    """The result that the model saw for each call. After retries, that is the last one."""
    results_seen: list[ToolResult | None] = []
    for call in calls:
        free = [r for r in results if r.name == call.name and all(r is not t for t in results_seen)]
        attempts = (
            [result for result in free if call.id and result.id == call.id]
            or [result for result in free if result.arguments == call.arguments]
            or free
        )
        succeeded = (attempt for attempt in attempts if not attempt.error)
        results_seen.append(next(succeeded, attempts[-1] if attempts else None))
    return results_seen


def seen_by_model(recording: Recording) -> list[ToolResult]:
    """The tool results, without the failed attempts that the agent's own code retried at once."""
    hidden = {
        id(step)
        for step, following in pairwise(recording.steps)
        if isinstance(step, ToolResult)
        and isinstance(following, ToolResult)
        and step.error
        and step.id
        and step.id == following.id
    }
    return [step for step in recording.tool_results if id(step) not in hidden]


def messages_of(turn: Recording) -> list[Message]:
    """A turn as the next one will see it. Each call has its result, as endpoints demand."""
    messages: list[Message] = []
    asked: set[str] = set()
    for position, step in enumerate(turn.steps):
        if isinstance(step, ModelAnswer) and not step.error:
            results = results_for(step.tool_calls, results_after(turn.steps[position + 1 :]))
            made = [(c, r) for c, r in zip(step.tool_calls, results, strict=True) if r]
            asked = {call.name for call, _ in made}
            if made:
                messages.append(Message("assistant", step.text, [call for call, _ in made]))
            messages += [result_message(result, call.id) for call, result in made]
        elif isinstance(step, ToolResult) and step.name not in asked:
            call = ToolCall(step.name, step.arguments, step.id)
            messages += [Message("assistant", tool_calls=[call]), result_message(step, step.id)]
    if turn.answer:
        messages.append(Message("assistant", turn.answer))
    return messages


def join_turns(turns: Sequence[Recording], follow_ups: Sequence[str]) -> Recording:
    steps = list(turns[0].steps)
    for before, text, turn in zip(turns, follow_ups, turns[1:], strict=False):
        # `confirm_before` needs the question that the customer answers.
        if before.answer and not (steps and getattr(steps[-1], "text", "") == before.answer):
            steps.append(ModelAnswer(before.answer))
        steps += [CustomerTurn(text), *turn.steps]
    cost: Counter[str] = Counter()
    for turn in turns:
        cost.update(turn.cost)
    retries = [turn.retries for turn in turns if turn.retries is not None]
    latencies = [turn.latency_ms for turn in turns if turn.latency_ms is not None]
    return Recording(
        status=_status(turns),
        retries=sum(retries) if len(retries) == len(turns) else None,
        latency_ms=sum(latencies) if len(latencies) == len(turns) else None,
        cost=dict(cost),
        cost_partial=bool(cost) and any(turn.cost_partial or not turn.cost for turn in turns),
        tools_unknown=any(turn.tools_unknown for turn in turns),
        answer=turns[-1].answer,
        first_step=turns[0].first_step,
        steps=steps,
    )


def _status(turns: Sequence[Recording]) -> Status | None:
    """The worst of the turns, except that a turn which waited for the customer got its reply."""
    *earlier, last = (turn.status for turn in turns)
    seen = {last, *(status for status in earlier if status != "escalated")}
    return next((status for status in PRECEDENCE if status in seen), None)

"""Check before a replay that the recording holds what it needs."""

from collections.abc import Iterator

from spanpin.cases.case import Case
from spanpin.cases.recording import ModelAnswer, Recording
from spanpin.runner.errors import AttemptError
from spanpin.runner.turns import results_after, results_for
from spanpin.runs.arguments import is_masked


def replayable_recording(case: Case) -> Recording:
    """Raises AttemptError if there is nothing to play back."""
    if case.decision:
        raise AttemptError("cannot replay: the case holds one decision, and no whole run")
    recording = case.recorded or Recording()
    empty = [
        str(number)
        for number, step in enumerate(recording.steps, 1)
        if isinstance(step, ModelAnswer) and not (step.text or step.tool_calls or step.error)
    ]
    lacks = []
    if not case.input.messages:
        lacks.append("the customer's message")
    if not recording.model_answers:
        lacks.append("model answers")
    if empty:
        lacks.append(f"what the model answered at step {', '.join(empty)}")
    if lacks:
        raise AttemptError(
            f"cannot replay: the recording lacks {' and '.join(lacks)}; "
            "the agent must be traced with message content switched on"
        )
    return recording


def gaps(case: Case, recording: Recording) -> list[str]:
    """What the recording lacks that a replay can do without, and with what effect."""
    return list(dict.fromkeys(_gaps(case, recording)))


def _gaps(case: Case, recording: Recording) -> Iterator[str]:
    if not case.input.system:
        yield "the system prompt, so a change to it will go unnoticed"
    if not case.input.tools or case.input.tools_guessed:
        yield "the tool catalogue, so a change to it will go unnoticed"
    for step in recording.tool_results:
        if step.result is None and not step.error:
            yield f"the result of {step.name}, so the agent will get null"
        if step.arguments is None:
            yield f"the arguments of {step.name}, so any will be accepted"
        elif step.sanitized or is_masked(step.arguments):
            yield f"some arguments of {step.name}, so any will be accepted in their place"
    for position, answer in enumerate(recording.steps[:-1], 1):
        calls = answer.tool_calls if isinstance(answer, ModelAnswer) else []
        results = results_for(calls, results_after(recording.steps[position:]))
        for call, result in zip(calls, results, strict=True):
            if result is None:
                yield f"the call of {call.name} that the model asks for at step {position}"

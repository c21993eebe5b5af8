"""A case of one decision: what a single model call was given, and what it answered."""

from itertools import pairwise, takewhile

from msgspec.structs import replace

from spanpin.cases.case import Case, Input
from spanpin.cases.recorder import (
    agents_of,
    shows_whole_answer,
    system_prompt,
    within_nesting_limit,
)
from spanpin.cases.recording import ModelAnswer, Recording, ToolResult
from spanpin.messages import Message, ToolCall, ToolDefinition, last_user_text
from spanpin.runs.numbering import step_numbers
from spanpin.runs.request import continues_history
from spanpin.runs.run import Run, Step
from spanpin.runs.transcript import Transcript, Turn, transcribe
from spanpin.runs.words import words_of


def numbered_turns(transcript: Transcript) -> list[tuple[int, Turn]]:
    """The run's model and tool calls, each with its step number."""
    turns = [turn for turn in transcript.turns if turn.call]
    kinds = (turn.call.kind for turn in turns if turn.call)
    return list(zip(step_numbers(kinds), turns, strict=True))


def deciding_turn(transcript: Transcript, step: Step) -> Turn | None:
    """The span's model call, or the one that asked for its tool call."""
    turns = [turn for _, turn in numbered_turns(transcript)]
    for place, turn in enumerate(turns):
        if turn.call and any(one is step for one in (turn.step, *turn.call.outer)):
            return turn if turn.speaker == "assistant" else _asker(turns, place)
    return None


def _asker(turns: list[Turn], place: int) -> Turn | None:
    """By the call's id if there is one, since agents may run side by side."""
    tool = turns[place]
    answers = [n for n in reversed(range(place)) if turns[n].speaker == "assistant"]
    for n in answers if tool.content.call_id else ():
        if any(one.id == tool.content.call_id for one in turns[n].requests):
            return turns[n]
    last = next((n for n in answers if turns[n].inside == tool.inside), None)
    if last is None or all(one.name != tool.name for one in _requests(turns, last)):
        return None
    return turns[last]


def _requests(turns: list[Turn], place: int) -> list[ToolCall]:
    """The calls that a model call asked for.

    Some instrumentors record only the first. The results in the next request show the others.
    """
    made = list(takewhile(lambda turn: turn.speaker == "tool", turns[place + 1 :]))
    given_next = [m for turn in turns[place + len(made) + 1 :][:1] for m in turn.content.inputs]
    results = list(takewhile(lambda message: message.role == "tool", reversed(given_next)))
    calls = [ToolCall(t.name, t.content.arguments) for t in made if t.call and not t.call.retry]
    recorded = turns[place].requests
    return calls if len(recorded) < len(calls) == len(results) else recorded


def record_decision(run: Run, transcript: Transcript, turn: Turn) -> tuple[Input, Recording] | None:
    """None if the trace lacks the call's messages or its answer."""
    numbered = numbered_turns(transcript)
    place = next(place for place, (_, one) in enumerate(numbered) if one is turn)
    history = _history([one for _, one in numbered[: place + 1]])
    messages = _paired([message for message in history if message.role != "system"])
    if not (last_user_text(messages) and shows_whole_answer(turn)):
        return None
    agents = agents_of(run, transcript.turns)
    agent = agents.get(turn.step.index)
    own = [one for _, one in numbered if agents.get(one.step.index) is agent]
    tools = turn.content.tools or ([] if agent else transcript.tools)
    is_guessed = transcript.tools_guessed
    if agent and is_guessed:
        tools = _tools_asked_for(own, transcript.tools)
    system = system_prompt(history) or (
        agent.system if agent else system_prompt(transcript.opening)
    )
    request = _customers_last_words(transcript, turn)
    given = Input(system, messages, tools, is_guessed and bool(tools))
    if request != last_user_text(messages):
        given.request = request
    requests = _requests([one for _, one in numbered], place)
    answer = ModelAnswer(turn.text, requests, agent=agent.name if agent else "")
    recording = Recording(first_step=numbered[place][0], steps=[answer])
    return within_nesting_limit(given), within_nesting_limit(recording)


def _history(turns: list[Turn]) -> list[Message]:
    """What the last of these calls was given.

    In a chat log, each model call has only what is new, and the results lie on the tools' spans.
    """
    *earlier, later = turns
    history = list(later.content.inputs)
    made: list[Turn] = []
    for turn in reversed(earlier):
        if not (later.call and continues_history(later.call)):
            break
        if turn.inside != later.inside:
            continue
        if turn.speaker == "tool":
            made.insert(0, turn)
            continue
        said = turn.content.outputs
        told = {one.call_id for one in (*said, *later.content.inputs) if one.role == "tool"}
        results = [_result(tool) for tool in made if tool.content.call_id not in told]
        history[:0] = [*turn.content.inputs, *said, *results]
        later, made = turn, []
    return history


def _result(tool: Turn) -> Message:
    call_id, result = tool.content.call_id, tool.content.result
    return Message("tool", call_id=call_id, result=result, is_error=tool.step.is_error)


def _paired(messages: list[Message]) -> list[Message]:
    """Without results that answer no call, and calls with no result: endpoints refuse both."""
    kept: list[Message] = []
    for place, message in enumerate(messages):
        if message.role == "tool":
            continue
        end = place + 1
        while end < len(messages) and messages[end].role == "tool":
            end += 1
        results = messages[place + 1 : end]
        answered = {result.call_id for result in results}
        calls = [call for call in message.tool_calls if call.id and call.id in answered]
        if calls:
            results = [one for one in results if any(one.call_id == call.id for call in calls)]
        else:
            calls = message.tool_calls[: len(results)]
        if message.text or calls:
            kept += [replace(message, tool_calls=calls), *results[: len(calls)]]
    return kept


def _tools_asked_for(answers: list[Turn], catalogue: list[ToolDefinition]) -> list[ToolDefinition]:
    names = {request.name for turn in answers for request in turn.requests}
    return [tool for tool in catalogue if tool.name in names]


def _customers_last_words(transcript: Transcript, before: Turn) -> str:
    said = ""
    for turn in transcript.turns:
        if turn is before:
            break
        said = turn.text if turn.speaker == "customer" else said
    return said


def as_taken(decision: Recording) -> Recording:
    """A decision as graders see it: the calls that the model asked for count as made."""
    answers = decision.model_answers[:1]
    calls = [ToolResult(one.name, one.arguments) for each in answers for one in each.tool_calls]
    said = answers[0].text if answers and decision.answer is None else decision.answer
    return replace(decision, answer=said, steps=[*answers, *calls])


def same_decision(case: Case, run: Run) -> tuple[Input, Recording] | None:
    """The case's decision in a run: at its span, else after the same turns and tool calls."""
    transcript = transcribe(run)
    turns = [turn for _, turn in numbered_turns(transcript)]
    answers = {place: turn for place, turn in enumerate(turns) if turn.speaker == "assistant"}
    for turn in answers.values():
        if turn.step.span.span_id == case.source.span_id:
            return record_decision(run, transcript, turn)
    for place, turn in answers.items():
        if _outline(_history(turns[: place + 1])) == _outline(case.input.messages):
            decision = record_decision(run, transcript, turn)
            if decision and is_same_agent(case, decision[0].system, decision[0].tools):
                return decision
    return None


def _outline(messages: list[Message]) -> list[str]:
    return [
        name
        for message in messages
        for name in ([""] if message.role == "user" else [c.name for c in message.tool_calls])
    ]


def is_same_agent(case: Case, system: str, tools: list[ToolDefinition]) -> bool:
    """Whether a model call with this prompt and these tools is the one of the case's agent.

    A fix may rewrite the prompt or drop a tool, so half of each is enough. The prompt counts only
    where the tools cannot tell: among several agents, or for an agent without tools.
    """
    needed = {tool.name for tool in case.input.tools} - set(case.guarded_tools)
    if not _has_half(needed, {tool.name for tool in tools}):
        return False
    is_one_of_several = case.recorded and any(one.agent for one in case.recorded.model_answers)
    if needed and not is_one_of_several:
        return True
    return _has_half(_word_pairs(case.input.system), _word_pairs(system))


def _has_half(wanted: set[str], found: set[str]) -> bool:
    return 2 * len(wanted & found) >= len(wanted)


def _word_pairs(text: str) -> set[str]:
    return {" ".join(pair) for pair in pairwise(words_of(text))}

"""A run as one conversation. Model calls repeat the history, but each message appears once."""

from collections import Counter
from itertools import groupby, islice
from typing import Literal

from msgspec import Struct, field, structs

from spanpin.conventions.content import HIDDEN_CONTENT, content_of
from spanpin.conventions.dialect import AGENT_KINDS
from spanpin.conventions.history import Histories, shared_length
from spanpin.messages import Content, Message, ToolCall, ToolDefinition
from spanpin.runs.arguments import is_masked
from spanpin.runs.call_content import call_content
from spanpin.runs.request import (
    TASK_PREFIX,
    Opening,
    agent_answer,
    continues_history,
    inside_tools,
    model_answer,
    opening_of,
)
from spanpin.runs.requested_calls import is_handoff_span
from spanpin.runs.run import Call, Run, Step
from spanpin.values import as_dict, as_text

Speaker = Literal["system", "customer", "prompt", "assistant", "tool", "retrieval", "policy"]
"""A `prompt` is a user message that code or another agent wrote."""

_MAX_PENDING = 64


class Turn(Struct):
    speaker: Speaker
    step: Step
    text: str = ""
    name: str = ""
    """The tool or the model."""
    call: Call | None = None
    content: Content = field(default_factory=Content)
    inside: str = ""
    """The tool that took this step, such as a sub-agent that is offered as a tool."""
    earlier: bool = False
    """It was said before this run, and is known from the history that the model was given."""
    repeated: int = 0
    """How many of its inputs, from the first on, the model call before it had too."""

    @property
    def requests(self) -> list[ToolCall]:
        return [request for message in self.content.outputs for request in message.tool_calls]


class Transcript(Struct):
    opening: list[Message]
    """What the agent was started with: system prompt, history and the customer's turn."""
    turns: list[Turn]
    tools: list[ToolDefinition]
    answer: str | None
    """None when the trace does not record what the agent said."""
    tools_guessed: bool
    """No model call records its catalogue, so `tools` is put together from other spans."""


def transcribe(run: Run, known_requests: int = 0) -> Transcript:
    """The turns leave out the history of the customer's first `known_requests` requests."""
    turns = _actions(run)
    answers = [turn for turn in turns if turn.speaker == "assistant"]
    if len(answers) < len(turns):
        _pair_with_requests(turns)
        _take_results_from_messages(turns)
    nested = inside_tools(run)
    for turn in turns if nested else ():
        turn.inside = nested.get(turn.step.index, "")
    opening = opening_of(run)
    start = opening.step or next(iter(run.steps), None)
    conversation = (
        _opening_turns(_unknown(opening.messages, known_requests), start) if start else []
    )
    conversation += _with_new_messages(turns, opening, nested)

    answer = model_answer(run, opening.request)
    if not answer and (closing := agent_answer(run)):
        step, answer = closing
        conversation.append(Turn("assistant", step, answer))
    tools = _catalogue(run, turns)
    guessed = bool(tools) and not any(turn.content.tools for turn in answers)
    return Transcript(opening.messages, conversation, tools, answer, guessed)


def _actions(run: Run) -> list[Turn]:
    turns, histories = [], Histories()
    history: list[Message] = []
    for call in run.calls:
        content = call_content(call, content_of if call.step.inputs else histories.content_of)
        if call.kind == "tool":
            content.tools = [tool for tool in content.tools if tool.name == call.name]
            turns.append(Turn("tool", call.step, "", call.name, call, content))
        else:
            text = "\n".join(message.text for message in content.outputs if message.text)
            turns.append(Turn("assistant", call.step, text, call.name, call, content))
            if not continues_history(call):
                turns[-1].repeated, history = shared_length(history, content.inputs), content.inputs
    others = [step for step in run.steps if step.kind in ("policy", "retrieval")]
    others.sort(key=_place_in_time, reverse=True)
    merged = []
    for turn in turns:
        while others and _place_in_time(others[-1]) <= turn.step.start_ns:
            merged.append(_other_action(others.pop()))
        merged.append(turn)
    return merged + [_other_action(step) for step in reversed(others)]


def _place_in_time(step: Step) -> int:
    """The permission for a call comes before the call, even if its span lies within the call's."""
    parent = step.parent
    is_permission = (
        step.kind == "policy" and parent and parent.kind == "tool" and parent.tool == step.tool
    )
    return parent.start_ns if parent and is_permission else step.start_ns


def _other_action(step: Step) -> Turn:
    if step.kind == "policy":
        return Turn("policy", step, step.decision, step.tool)
    content = content_of(step)
    return Turn("retrieval", step, as_text(content.arguments), content=content)


def _pair_with_requests(turns: list[Turn]) -> None:
    """Fill in from the messages what a tool span lacks: its call id and argument names."""
    pending: list[ToolCall] = []
    last: dict[str, ToolCall] = {}
    for turn in turns:
        content = turn.content
        if turn.speaker != "tool":
            pending = pending[-_MAX_PENDING:] + turn.requests
            continue
        named = list(islice((one for one in pending if one.name == turn.name), _MAX_PENDING))
        if named:
            request = max(reversed(named), key=lambda one: _fit(one, content, named[0]))
            if _is_other_call(request, content):
                if len(content.arguments) == len(request.arguments) == 1:
                    content.arguments = dict(zip(request.arguments, content.arguments, strict=True))
                continue
            pending.remove(request)
        elif turn.call and turn.call.retry and turn.name in last:
            request = last[turn.name]
        else:
            asked = as_dict(last[turn.name].arguments) if turn.name in last else {}
            if asked and content.arguments == list(asked.values()):  # that call again
                content.arguments = asked
            continue
        last[turn.name] = request
        content.call_id = content.call_id or request.id
        if is_handoff_span(turn.step.tool):  # its span has the agents' names in their place
            content.arguments = request.arguments
        elif request.arguments is not None and _request_has_better_arguments(request, content):
            content.arguments, content.sanitized = request.arguments, False


def _take_results_from_messages(turns: list[Turn]) -> None:
    """A call's result is what the model saw of it, which a framework may have converted."""
    # Of several attempts with one call id, the model saw only the last.
    waiting: dict[str, Content] = {}
    for turn in turns:
        if turn.speaker == "tool" and turn.content.call_id:
            waiting[turn.content.call_id] = turn.content
        for message in reversed(turn.content.inputs[turn.repeated :] if waiting else ()):
            if message.role != "tool" or not (content := waiting.pop(message.call_id, None)):
                continue
            is_hidden = message.result is None or message.result == HIDDEN_CONTENT
            if not is_hidden:
                content.result = message.result


def _is_other_call(request: ToolCall, content: Content) -> bool:
    """Whether the span's unnamed arguments share no value with the request's."""
    given, asked = content.arguments, request.arguments
    if not (isinstance(given, list) and isinstance(asked, dict) and given and asked):
        return False
    if is_masked(given) or (request.id and request.id == content.call_id):
        return False
    text = as_text(given)
    return not any(value in given or as_text(value) in text for value in asked.values())


def _request_has_better_arguments(request: ToolCall, content: Content) -> bool:
    """Whether the span's arguments are unnamed, masked, or the request's inside a wrapper."""
    if not isinstance(content.arguments, dict) or content.sanitized:
        return True
    if content.arguments == request.arguments:
        return False
    return is_masked(content.arguments) or list(content.arguments.values()) == [request.arguments]


def _fit(request: ToolCall, content: Content, oldest: ToolCall) -> tuple[bool, bool, bool]:
    """Rank a request as the origin of a tool span: by call id, then arguments, then age."""
    values = request.arguments.values() if isinstance(request.arguments, dict) else ()
    same_arguments = content.arguments in (request.arguments, *values)
    return bool(request.id) and request.id == content.call_id, same_arguments, request is oldest


def _unknown(opening: list[Message], known_requests: int) -> list[Message]:
    if not known_requests:
        return opening
    requests = [place for place, one in enumerate(opening) if one.role == "user" and one.text]
    start = requests[known_requests] if len(requests) > known_requests else -1
    return [one for one in opening[:start] if one.role == "system"] + opening[start:]


def _opening_turns(opening: list[Message], step: Step) -> list[Turn]:
    turns = []
    requests: dict[str, ToolCall] = {}
    for message in opening:
        for request in message.tool_calls:
            requests[request.id] = request
        earlier = message is not opening[-1] and message.role != "system"
        if message.role == "tool":
            request = requests.get(message.call_id, ToolCall("tool"))
            content = Content(arguments=request.arguments, result=message.result)
            turns.append(Turn("tool", step, "", request.name, content=content, earlier=True))
        elif message.text:
            speaker: Speaker = "customer" if message.role == "user" else message.role
            turns.append(Turn(speaker, step, message.text, earlier=earlier))
    return turns


def _with_new_messages(turns: list[Turn], opening: Opening, nested: dict[int, str]) -> list[Turn]:
    """Put before each answer the system and user messages that no earlier call was given."""
    if not any(_may_bring_messages(turn, opening) for turn in turns):
        return turns
    seen = Counter((message.role, message.text) for message in opening.messages)
    request = opening.messages[-1].as_sent if opening.request else ""
    conversation = []
    for turn in turns:
        if not _may_bring_messages(turn, opening):
            conversation.append(turn)
            continue
        in_this_call: Counter[tuple[str, str]] = Counter()
        after_request = after_reply = bool(turn.call and continues_history(turn.call))
        if after_reply:  # all of its input is new, even words that were said before
            in_this_call.update(
                {(m.role, m.text): seen[m.role, m.text] for m in turn.content.inputs}
            )
        for message in turn.content.inputs:
            role, text = message.role, message.text.removeprefix(TASK_PREFIX)
            key = role, text
            in_this_call[key] += 1
            if role == "user" and text == request:
                after_request = True
            elif role == "assistant" and after_request and message.text:
                after_reply = True
            if role not in ("system", "user") or in_this_call[key] <= seen[key]:
                continue
            seen[key] += 1
            if role == "system":
                conversation.append(Turn("system", turn.step, text))
            elif after_reply and turn.step.index not in nested:
                conversation.append(Turn("customer", turn.step, text))
            else:
                conversation.append(Turn("prompt", turn.step, text))
        conversation.append(turn)
    return conversation


def _may_bring_messages(turn: Turn, opening: Opening) -> bool:
    inputs = turn.content.inputs
    if not inputs or (turn.step is opening.step and inputs == opening.messages):
        return False
    return any(message.role in ("system", "user") for message in inputs[turn.repeated :])


def _catalogue(run: Run, turns: list[Turn]) -> list[ToolDefinition]:
    """Merge the tool definitions of all spans. Strands describes only the tools that ran."""
    agents = [step for step in run.steps if step.kind in AGENT_KINDS]
    declared = [content_of(step) for step in agents if "tools" in step.layout.content]
    offered = [turn.content for turn in turns if turn.speaker == "assistant"]
    called = [turn for turn in turns if turn.speaker == "tool"]
    tools: dict[str, ToolDefinition] = {}
    lists = [content.tools for content in (*offered, *declared, *(turn.content for turn in called))]
    for listed, _ in groupby(lists):
        for tool in listed:
            known = tools.setdefault(tool.name, tool)
            if known is not tool and not (known.description and known.parameters):
                tools[tool.name] = structs.replace(
                    known,
                    description=known.description or tool.description,
                    parameters=known.parameters or tool.parameters,
                )
    for turn in called:
        if turn.name not in tools:
            tools[turn.name] = ToolDefinition(turn.name)
    return list(tools.values())

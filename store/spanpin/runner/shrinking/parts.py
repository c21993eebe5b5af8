"""The parts that a case could do without, and the case without some of them.

A path leads through the case's data, and on into a text: to a line, and to a sentence of it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.cases.recording import ModelAnswer, RecordedStep, Recording, ToolResult
from spanpin.messages import Message, ToolDefinition
from spanpin.redaction.leaves import KeyPath
from spanpin.values import as_dict, as_text, decoded

PROMPT: KeyPath = ("input", "system")
MESSAGES: KeyPath = ("input", "messages")
TOOLS: KeyPath = ("input", "tools")
STEPS: KeyPath = ("recorded", "steps")
ANSWER: KeyPath = ("recorded", "answer")

PartKind = Literal["prompt", "conversation", "tools", "recording"]

_LINE = re.compile(r"\s*\S[^\n]*(?:\n(?:[ \t]*\n)*)?")
"""A line takes the blank lines after it along."""
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?]) +(?=[^\sa-z])")
_LIST_GAP = re.compile(r"\n\n+(?=[ \t]*(?:[-*]|\d+\.) )")
_LIST_GAPS = "list gaps"
"""In a path, it stands for all the blank lines before the items of a text's lists."""
_LINE_LENGTH = 80
_RESULT_DEPTH = len((*MESSAGES, 0, "result"))


class CasePart(Struct, eq=False):
    kind: PartKind
    paths: list[KeyPath]
    """These go together, as a call and its result do."""
    size: float
    """Roughly, in lines of the file."""
    children: list["CasePart"] = []


class Need(NamedTuple):
    """`path` stays, with all that is in it, for as long as `holder` is in the case."""

    path: KeyPath
    holder: KeyPath = ()


def lines_in(text: str) -> list[str]:
    return _LINE.findall(text)


def sentences_in(line: str) -> list[str]:
    return _SENTENCE_END.split(line.rstrip())


def members(value: Any) -> list[tuple[Any, Any]]:
    """The fields of an object, the items of a list, or the lines of a text that has several."""
    if isinstance(value, str):
        return list(enumerate(lines)) if len(lines := lines_in(value)) > 1 else []
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list) else []


def scalars(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if not (inner := members(value)):
        yield path, value
    for key, member in inner:
        yield from scalars(member, (*path, key))


def prefixes(path: KeyPath) -> Iterator[KeyPath]:
    return (path[:length] for length in range(len(path) + 1))


def parts_of(case: Case) -> list[CasePart]:
    """The outermost parts, in the order of the file."""
    given, recording = case.input, case.recorded or Recording()
    return [
        *_prompt_lines(given.system),
        *_turns(given.messages),
        *(_tool(tool, (*TOOLS, number)) for number, tool in enumerate(given.tools)),
        *_recorded_calls(recording.steps),
        *_answer_lines(recording),
    ]


def _size(value: object) -> float:
    """A long line counts for several."""
    values = scalars(msgspec.to_builtins(value))
    return sum(1 + len(as_text(scalar)) / _LINE_LENGTH for _, scalar in values)


def _prompt_lines(prompt: str) -> Iterator[CasePart]:
    for number, line in enumerate(lines_in(prompt)):
        sentences = [
            CasePart("prompt", [(*PROMPT, number, place)], _size(sentence))
            for place, sentence in enumerate(sentences_in(line))
        ]
        children = sentences if len(sentences) > 1 else []
        yield CasePart("prompt", [(*PROMPT, number)], _size(line) + line.count("\n"), children)
    if gaps := _LIST_GAP.findall(prompt):
        yield CasePart("prompt", [(*PROMPT, _LIST_GAPS)], len(gaps))


def _tool(tool: ToolDefinition, path: KeyPath) -> CasePart:
    schema = tool.parameters
    optional = [
        CasePart("tools", [(*path, "parameters", "properties", name)], _size(parameter))
        for name, parameter in as_dict(schema.get("properties")).items()
        # Another clause of the schema, such as `required` or `anyOf`, may name it.
        if name not in as_text({key: schema[key] for key in schema.keys() - {"properties"}})
    ]
    return CasePart("tools", [path], _size(tool), optional)


def _fields(kind: PartKind, value: Any, path: KeyPath) -> list[CasePart]:
    return [
        CasePart(kind, [(*path, key)], _size(member), _fields(kind, member, (*path, key)))
        for key, member in members(value)
    ]


def _turns(messages: Sequence[Message]) -> Iterator[CasePart]:
    """A turn is a message of the customer, and all that the agent did about it."""
    starts = {0, *(n for n, message in enumerate(messages) if message.role == "user")}
    for start, end in pairwise([*sorted(starts), len(messages)]):
        turn = [n for n in range(start, end) if messages[n].role != "system"]
        children = []
        for number in turn:
            if messages[number].tool_calls:
                children.append(_earlier_call(messages, number))
            elif messages[number].role == "assistant":
                text = messages[number].text
                children += _fields("conversation", text, (*MESSAGES, number, "text"))
        if turn:
            size = _size([messages[n] for n in turn])
            yield CasePart("conversation", [(*MESSAGES, n) for n in turn], size, children)


def _earlier_call(messages: Sequence[Message], start: int) -> CasePart:
    end = start + 1
    while end < len(messages) and messages[end].role == "tool":
        end += 1
    fields = [
        field
        for n in range(start + 1, end)
        for field in _fields("conversation", messages[n].result, (*MESSAGES, n, "result"))
    ]
    paths = [(*MESSAGES, n) for n in range(start, end)]
    return CasePart("conversation", paths, _size(messages[start:end]), fields)


def _recorded_calls(steps: Sequence[RecordedStep]) -> Iterator[CasePart]:
    """Each model answer with the results of its calls. Of other results, only fields can go."""
    starts = {0, *(n for n, s in enumerate(steps) if isinstance(s, ModelAnswer) and not s.inside)}
    for start, end in pairwise([*sorted(starts), len(steps)]):
        results = {n: s for n in range(start, end) if isinstance(s := steps[n], ToolResult)}
        fields = [
            field
            for n, step in results.items()
            for field in _fields("recording", step.result, (*STEPS, n, "result"))
        ]
        if results and list(results) == list(range(start + 1, end)):
            paths = [(*STEPS, n) for n in range(start, end)]
            yield CasePart("recording", paths, _size(steps[start:end]), fields)
        else:
            yield from fields


def _answer_lines(recording: Recording) -> Iterator[CasePart]:
    """All but its first. The last step has the answer too, and the two must stay the same."""
    last = recording.steps[-1] if recording.steps else None
    if isinstance(last, ModelAnswer) and last.text == recording.answer and not last.tool_calls:
        copy = (*STEPS, len(recording.steps) - 1, "text")
        for number, line in members(last.text)[1:] if decoded(last.text) is last.text else ():
            yield CasePart("recording", [(*ANSWER, number), (*copy, number)], 2 * _size(line))


def bookkeeping_of(case: Case) -> set[KeyPath]:
    """What no model sees and no grader reads: each step's latency, and the id of a lone call."""
    steps = case.recorded.steps if case.recorded else []
    paths: set[KeyPath] = set()
    for number, step in enumerate(steps):
        if not case.expect.max_latency:
            paths.add((*STEPS, number, "latency_ms"))
        is_lone = isinstance(step, ModelAnswer) and len(step.tool_calls) == 1
        following = steps[number + 1 : number + 3]
        if is_lone and [type(each) for each in following] == [ToolResult, ModelAnswer]:
            paths |= {(*STEPS, number, "tool_calls", 0, "id"), (*STEPS, number + 1, "id")}
    return paths


def without_parts(case: Case, removed: Collection[KeyPath]) -> Case:
    touched = {prefix for path in removed for prefix in prefixes(path[:-1])}

    def rest_of(value: Any, path: KeyPath) -> Any:
        if isinstance(value, str):
            return _rest_of_text(value, path, removed)
        rest = {}
        for key, member in members(value):
            here = (*path, key)
            if here in removed:
                continue
            if here not in touched:
                rest[key] = member
            # An emptied field goes too: `flights: []` would say that there are none.
            elif (smaller := rest_of(member, here)) or len(here) <= _RESULT_DEPTH:
                rest[key] = smaller
        return rest if isinstance(value, dict) else list(rest.values())

    return msgspec.convert(rest_of(msgspec.to_builtins(case), ()), Case)


def _rest_of_text(text: str, path: KeyPath, removed: Collection[KeyPath]) -> str:
    lines: list[str] = []
    for number, line in enumerate(lines_in(text)):
        if (*path, number) in removed:
            if lines:  # what follows is set off as it was before
                lines[-1] = lines[-1].rstrip() + "\n" * line.count("\n")
            continue
        sentences = sentences_in(line)
        rest = [s for place, s in enumerate(sentences) if (*path, number, place) not in removed]
        if rest == sentences:
            lines.append(line)
        elif rest:
            lines.append(" ".join(rest) + "\n" * line.count("\n"))
    shorter = "".join(lines).rstrip("\n") + ("\n" if lines and text.endswith("\n") else "")
    return _LIST_GAP.sub("\n", shorter) if (*path, _LIST_GAPS) in removed else shorter

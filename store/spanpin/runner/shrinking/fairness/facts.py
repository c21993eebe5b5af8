"""What the rules of fairness all need to know about a case."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from spanpin.cases.case import AnswerExpectation, Case
from spanpin.cases.chat_format import with_call_ids
from spanpin.cases.recording import ModelAnswer, Recording, ToolResult
from spanpin.messages import ToolCall
from spanpin.redaction.leaves import KeyPath
from spanpin.runner.shrinking.failures import recorded_failure
from spanpin.runner.shrinking.fairness.request import request_messages
from spanpin.runner.shrinking.fairness.sources import Snippet, snippets_of
from spanpin.runner.shrinking.parts import MESSAGES, STEPS, scalars
from spanpin.runs.words import ToolWords


class PlacedCall(NamedTuple):
    path: KeyPath
    """Of its message or step."""
    name: str
    arguments: Any


class CaseFacts:
    def __init__(self, case: Case) -> None:
        expect = case.expect
        answer = expect.answer or AnswerExpectation()
        descriptions = {tool.name: tool.description for tool in case.input.tools}
        self.case, self.recording = case, case.recorded or Recording()
        self.snippets = snippets_of(case)
        self.phrases = [*answer.contains_any, *answer.lacks, answer.matches]
        self.expectation_text = "\n".join([*self.phrases, expect.judge])
        self.actions = {
            name: ToolWords.of_call(name, descriptions.get(name, ""), ())
            for name in case.expected_tools
        }
        self.wanted_tools = {
            *expect.require_tools,
            *expect.tool_order,
            *expect.first_tool,
            *expect.tool_args,
        }
        self.uncalled_tools = self.wanted_tools - self.recording.tool_names
        broken = {expectation for expectation, _ in recorded_failure(case)}
        lacks_answer = "answer" in broken and any((answer.contains_any, answer.matches))
        self.is_omission = any((self.uncalled_tools, lacks_answer, expect.judge, expect.status))
        """The recording does not show what a fixed agent would do, nor so what it would need."""
        shows_harm = not self.recording.tool_names.isdisjoint(case.guarded_tools)
        self.request = request_messages(
            case, list(self.actions.values()), is_omission=self.is_omission and not shows_harm
        )
        self.earlier_calls = [
            PlacedCall((*MESSAGES, number), call.name, call.arguments)
            for number, message in enumerate(case.input.messages)
            for call in message.tool_calls
        ]
        self.earlier_results = list(_earlier_results(case))
        self.recorded_calls = list(_recorded_calls(self.recording))

    def snippets_from(self, origin: str) -> list[Snippet]:
        return [each for each in self.snippets if each.origin == origin]

    def parameters_of(self, names: Collection[str]) -> set[str]:
        """The names of these tools' parameters, at any depth."""
        schemas = [tool.parameters for tool in self.case.input.tools if tool.name in names]
        paths = (path for path, _ in scalars(schemas))
        return {str(p[n + 1]) for p in paths for n, key in enumerate(p[:-1]) if key == "properties"}


def _earlier_results(case: Case) -> Iterator[PlacedCall]:
    """The earlier calls again, each at the place of its result."""
    calls: dict[str, ToolCall] = {}
    for number, message in enumerate(with_call_ids(case.input.messages)):
        calls |= {call.id: call for call in message.tool_calls}
        if call := calls.get(message.call_id):
            yield PlacedCall((*MESSAGES, number), call.name, call.arguments)


def _recorded_calls(recording: Recording) -> Iterator[PlacedCall]:
    """A call stands twice: as the model's request, and with its result."""
    for number, step in enumerate(recording.steps):
        if isinstance(step, ModelAnswer):
            yield from (PlacedCall((*STEPS, number), c.name, c.arguments) for c in step.tool_calls)
        elif isinstance(step, ToolResult):
            yield PlacedCall((*STEPS, number), step.name, step.arguments)

"""Spans for what spanpin itself saw of an attempt, so that it is judged by the rules of any run."""

import secrets
from collections.abc import Iterable, Sequence

from spanpin.cases.case import Case, Input
from spanpin.cases.chat_format import chat_message, chat_messages, chat_tools
from spanpin.cases.recorder import record
from spanpin.cases.recording import Recording, ToolResult
from spanpin.config.traces import TraceSettings
from spanpin.messages import Message
from spanpin.runs.building import build_runs
from spanpin.spans import Attributes, Span
from spanpin.values import as_text

_OUTPUT = "gen_ai.output.messages"


class Trace:
    """One turn in the gateway convention. Its root stretches to hold whatever is added."""

    def __init__(self, case: Case, conversation: Input, start_ns: int) -> None:
        attributes = {"spanpin.case": case.id} | _messages(conversation, None)
        self.root = Span(
            secrets.token_hex(16), secrets.token_hex(8), "", "agent.run", start_ns, start_ns
        )
        self.root.attributes = attributes
        self.spans = [self.root]

    @property
    def shows_activity(self) -> bool:
        return len(self.spans) > 1 or _OUTPUT in self.root.attributes

    def add(self, name: str, attributes: Attributes, start_ns: int, end_ns: int) -> Span:
        known = {key: value for key, value in attributes.items() if value not in (None, "")}
        span = Span("", secrets.token_hex(8), "", name, start_ns, end_ns, attributes=known)
        self.adopt([span])
        return span

    def adopt(self, spans: Sequence[Span]) -> None:
        """Make these spans part of the turn, whichever traces they came in."""
        ids = {span.span_id for span in spans}
        for span in spans:
            span.trace_id = self.root.trace_id
            if span.parent_id not in ids:
                span.parent_id = self.root.span_id
            self.root.end_ns = max(self.root.end_ns, span.end_ns)
        self.spans += spans

    def add_model_call(
        self, conversation: Input, answer: Message, usage: Attributes, start_ns: int, end_ns: int
    ) -> None:
        tools = {"gen_ai.tool.definitions": as_text(chat_tools(conversation.tools))}
        self.add("model.call", usage | _messages(conversation, answer) | tools, start_ns, end_ns)

    def add_tool_call(self, step: ToolResult, start_ns: int, end_ns: int) -> None:
        attributes = {
            "tool.name": step.name,
            "gen_ai.tool.call.id": step.id,
            "gen_ai.tool.call.arguments": as_text(step.arguments),
            "gen_ai.tool.call.result": as_text(step.result),
            "error.type": step.error,
        }
        span = self.add(f"tool.{step.name}", attributes, start_ns, end_ns)
        span.error_status = bool(step.error)

    def answer(self, text: str) -> None:
        self.root.attributes |= _output([Message("assistant", text)])

    def fail(self, problem: str) -> None:
        self.root.error_status, self.root.status_message = True, problem

    def recording(self, trace_settings: TraceSettings) -> Recording:
        (run,) = build_runs(self.spans, trace_settings)
        return record(run)[1]


def _messages(conversation: Input, answer: Message | None) -> Attributes:
    inputs = {"gen_ai.input.messages": as_text(chat_messages(conversation))}
    return inputs | (_output([answer]) if answer else {})


def _output(messages: Iterable[Message]) -> Attributes:
    return {_OUTPUT: as_text([chat_message(each) for each in messages])}

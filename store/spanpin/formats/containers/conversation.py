"""Turn a conversation into spans: the agent, a model call for each answer, and each tool call.

A model call holds only what was said since the call before it. Repeating the history, as
instrumentation does, would take room that grows with the square of the conversation's length.
Messages, arguments and results are kept as JSON text, which is far cheaper to store than objects.
"""

import hashlib
from typing import Any

import msgspec

from spanpin.conventions.envelopes import asks_approval
from spanpin.conventions.message_shapes import read_messages
from spanpin.formats.containers.gen_ai import (
    INPUTS,
    MODEL,
    OPERATION,
    OUTPUTS,
    PROVIDER,
    usage_attributes,
)
from spanpin.formats.containers.plain_messages import plain_calls, plain_results
from spanpin.formats.containers.records import Record, SpanOrSkip, are_fit, checked
from spanpin.messages import HISTORY_OMITTED, Message, ToolCall
from spanpin.spans import Attributes, Span
from spanpin.values import as_text

_CALL_ID = "gen_ai.tool.call.id"


def digest(*values: Any) -> str:
    """An id that stays the same when the same input is read again."""
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:32]


def span_id_at(position: int, seed: str) -> str:
    """Ids rise with the position, since they decide the order of spans that have no time."""
    return f"{seed[-10:]}{position:06x}"


def _encoded(value: Any) -> Any:
    return as_text(value) if type(value) is list or type(value) is dict else value


def deny(tool: Span) -> None:
    """Turn a call that a person did not allow, and so never ran, into that decision."""
    tool.name, tool.error_status, tool.status_message = "policy.decision", False, ""
    del tool.attributes[OPERATION]
    tool.attributes["policy.decision"] = "deny"


class ChatSpans:
    """Takes messages in their order. Each has a `role`, and content in any provider's shape."""

    def __init__(self, trace_id: str, seed: str, agent: str) -> None:
        self._seed = seed
        self.root = Span(trace_id, span_id_at(0, seed), name=f"invoke_agent {agent}".strip())
        self.root.attributes[OPERATION] = "invoke_agent"
        if agent:
            self.root.attributes["gen_ai.agent.name"] = agent
        self.setup: Attributes = {}
        """What the first model call gets besides its messages: system prompt and catalogue."""
        self.provider = ""
        self.last_answer: Span | None = None
        self._spans = [self.root]
        self._answers: dict[str, Span] = {}
        self._unanswered: Span | None = None
        self._running_tools: list[Span] = []
        self._finished_in_answer: set[str] = set()

    def hear(self, message: Record, time: int) -> Span | None:
        """Add what the model is told next. If that is a tool's result, return the tool's span."""
        if time:
            self._advance(time)
        tool, is_input = None, True
        if (parts := plain_results(message)) is None:
            parts = read_messages([message], "user")
        if parts:
            tools = [self._finish_tool(part) if part.role == "tool" else None for part in parts]
            tool, is_input = next(filter(None, tools), None), None in tools
        if is_input:
            self.quote(message)
        return tool

    def quote(self, message: Record) -> None:
        """Add a message to the next model call's input, whoever said it."""
        if self._unanswered is None:
            self._unanswered = self._add("unanswered", {INPUTS: []})
        self._unanswered.attributes[INPUTS].append(as_text(message))

    def answer(self, message: Record, time: int, key: str, model: Any, usage: Any) -> Span:
        """Add what the model said. Messages with the same `key` are parts of one answer."""
        encoded = as_text(message)
        span = self._answers.get(key) or self._begin_answer(as_text(model), time)
        self._answers[key] = self.last_answer = span
        if time:
            self._advance(time)
        span.end_ns = self.root.end_ns
        span.attributes[OUTPUTS].append(encoded)
        if usage:
            span.attributes |= usage_attributes(usage)
        if calls := plain_calls(message):
            self._start_tools(calls)
        # A call that needs approval may never run. It gets no span, and the messages decide.
        elif calls is None and not asks_approval(encoded):
            for part in read_messages([message], "assistant"):
                self._start_tools(part.tool_calls)
                if part.role == "tool":  # the provider ran it
                    self._finish_tool(part)
                    self._finished_in_answer.add(part.call_id)
        return span

    def expect_result(self, name: str, call_id: str) -> None:
        """Add a call that only its result shows, unless it is known."""
        if not self._running_tools and call_id not in self._finished_in_answer:
            self._start_tools([ToolCall(name, None, call_id)])

    def spans(self) -> list[SpanOrSkip]:
        if len(self._spans) == 1:  # nothing was said
            return []
        for span in self._spans[1:]:
            attributes = span.attributes
            for key in (INPUTS, OUTPUTS):
                if key in attributes:
                    attributes[key] = f"[{','.join(attributes[key])}]"
            if not span.start_ns:  # it came before the first message with a time
                span.start_ns = self.root.start_ns
                span.end_ns = self.root.end_ns and span.start_ns
        if self._unanswered and not self.last_answer:  # the agent got no further than the request
            self.root.attributes |= self._spans.pop().attributes | self._encoded_setup()
        if self.last_answer and self.last_answer.error_status:  # the run never got to an answer
            self.root.attributes.setdefault("run.status", "failed")
        if are_fit(self._spans):
            return [*self._spans]
        return [found for span in self._spans for found in checked(span)]

    def _encoded_setup(self) -> Attributes:
        return {key: _encoded(value) for key, value in self.setup.items()}

    def _advance(self, time: int) -> None:
        if time > self.root.end_ns:
            self.root.start_ns = self.root.start_ns or time
            self.root.end_ns = time

    def _add(self, name: str, attributes: Attributes) -> Span:
        root, own = self.root, span_id_at(len(self._spans), self._seed)
        start, resource = root.end_ns, root.resource
        span = Span(
            root.trace_id, own, root.span_id, name, start, 0, False, "", attributes, resource
        )
        self._spans.append(span)
        return span

    def _begin_answer(self, model: str, time: int) -> Span:
        span, self._unanswered = self._unanswered or self._add("", {}), None
        span.name = f"chat {model}".strip()
        span.start_ns = self.root.end_ns or time
        attributes = span.attributes
        attributes[OPERATION], attributes[OUTPUTS] = "chat", []
        if self.last_answer:
            attributes[HISTORY_OMITTED] = True
        else:
            attributes |= self._encoded_setup()
        if model:
            attributes[MODEL] = model
        if self.provider:
            attributes[PROVIDER] = self.provider
        return span

    def _start_tools(self, calls: list[ToolCall]) -> None:
        for call in calls:
            attributes = {OPERATION: "execute_tool", "gen_ai.tool.name": call.name}
            attributes[_CALL_ID] = call.id
            if call.arguments is not None:
                attributes["gen_ai.tool.call.arguments"] = _encoded(call.arguments)
            self._running_tools.append(self._add(f"execute_tool {call.name}", attributes))

    def _finish_tool(self, result: Message) -> Span | None:
        """Give a result to the latest call with its id. Without ids, to the oldest call."""
        running = self._running_tools
        places = range(len(running) - 1, -1, -1) if result.call_id else range(len(running))
        for place in places:
            if not result.call_id or running[place].attributes[_CALL_ID] in (result.call_id, ""):
                span = running.pop(place)
                value = "" if result.result is None else _encoded(result.result)
                span.attributes["gen_ai.tool.call.result"] = value
                span.end_ns = self.root.end_ns
                if result.is_error:
                    span.error_status, span.status_message = True, as_text(value)[:500]
                return span
        return None

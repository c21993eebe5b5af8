"""One turn of an attempt as spans, so that it is judged by the same rules as any run."""

import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence

from spanpin.cases.case import Case, Input
from spanpin.cases.chat_format import chat_message, chat_messages, chat_tools
from spanpin.cases.recorder import record
from spanpin.cases.recording import CustomerTurn, Recording, ToolResult
from spanpin.config.traces import TraceSettings
from spanpin.conventions.content_shapes import read_settings
from spanpin.conventions.usage_shapes import Usage, read_usage, usage_of
from spanpin.messages import Message
from spanpin.runner.proxy.turn_log import ModelExchange, ObservedCall, TurnLog
from spanpin.runs.building import build_runs
from spanpin.spans import Attributes, Span
from spanpin.values import as_text

_INPUT = "gen_ai.input.messages"
_OUTPUT = "gen_ai.output.messages"


class Trace:
    """Written in the gateway convention. Its root stretches to hold whatever is added."""

    def __init__(self, case: Case, conversation: Input, start_ns: int) -> None:
        trace_id, span_id = secrets.token_hex(16), secrets.token_hex(8)
        self.root = Span(trace_id, span_id, "", "agent.run", start_ns, start_ns)
        self.root.attributes = {
            "spanpin.case": case.id,
            _INPUT: as_text(chat_messages(conversation)),
        }
        self.spans = [self.root]
        self._extra_ms = 0.0

    @property
    def shows_activity(self) -> bool:
        return len(self.spans) > 1 or _OUTPUT in self.root.attributes

    def adopt(self, spans: Sequence[Span]) -> None:
        """Make these spans part of the turn, whichever traces they came in."""
        ids = {span.span_id for span in spans}
        for span in spans:
            span.trace_id = self.root.trace_id
            if span.parent_id not in ids:
                span.parent_id = self.root.span_id
            self.root.end_ns = max(self.root.end_ns, span.end_ns)
        self.spans += spans

    def fit_root_to(self, spans: Sequence[Span]) -> None:
        """Make the root start and end with these spans and the turn's own."""
        inside = [*spans, *self.spans[1:]]
        self.root.start_ns = min(span.start_ns for span in inside)
        self.root.end_ns = max(span.end_ns for span in inside)

    def add_log(self, log: TurnLog) -> None:
        """Add the model calls that the proxy saw. The turn starts with the first of them."""
        self.root.start_ns = log.exchanges[0].start_ns
        for exchange in log.exchanges:
            self._add_model_call(exchange)
        # The latency is as if the tools had taken their recorded time, and no endpoint were busy.
        tool_ms = sum(call.result.latency_ms or 0 for call in log.held)
        self._extra_ms = tool_ms - log.waited_ms

    def add_tool_call(self, call: ObservedCall) -> None:
        step = call.result
        attributes = {
            "tool.name": step.name,
            "gen_ai.tool.call.id": step.id,
            "gen_ai.tool.call.arguments": as_text(step.arguments),
            "gen_ai.tool.call.result": as_text(step.result),
            "error.type": step.error,
        }
        span = self._add(f"tool.{step.name}", attributes, call.time_ns, call.time_ns)
        span.error_status = bool(step.error)

    def add_approval(self, tool: str, time_ns: int) -> None:
        attributes = {"policy.decision": "approved", "tool.name": tool}
        self._add("policy.decision", attributes, time_ns, time_ns)

    def finish(self, status: str | None, cost: Mapping[str, float]) -> None:
        """Add what the agent itself says of the whole turn."""
        if status or cost:
            costs = {f"cost.{currency.lower()}": amount for currency, amount in cost.items()}
            end = self.root.end_ns
            self._add("agent.finish", {"run.status": status} | costs, end, end)

    def answer(self, text: str) -> None:
        self.root.attributes[_OUTPUT] = _as_chat([Message("assistant", text)])

    def fail(self, problem: str) -> None:
        self.root.error_status, self.root.status_message = True, problem

    def recording(self, settings: TraceSettings, output_tools: Collection[str]) -> Recording:
        """The turn as graders see it. A call of an output tool is an answer, and no tool call."""
        (run,) = build_runs(self.spans, settings)
        if any(not call.from_messages for call in run.tool_calls):  # then all that ran have a span
            run.calls = [call for call in run.calls if not call.from_messages]
        _, recording = record(run)
        # Within one turn, a further user message is the agent's own, and can confirm nothing.
        recording.steps = [
            step
            for step in recording.steps
            if not isinstance(step, CustomerTurn)
            and not (isinstance(step, ToolResult) and step.name in output_tools)
        ]
        if recording.latency_ms is not None:
            recording.latency_ms = round(max(0, recording.latency_ms + self._extra_ms), 1)
        return recording

    def _add_model_call(self, exchange: ModelExchange) -> None:
        api, request = exchange.api, exchange.request
        tools = api.tools(request)
        attributes = {
            "model": as_text(request.get("model")),
            "error.type": exchange.problem if exchange.answer is None else "",
            _INPUT: _as_chat(api.messages(request)),
            _OUTPUT: _as_chat([exchange.answer]) if exchange.answer else "",
            "gen_ai.tool.definitions": as_text(chat_tools(tools)) if tools else "",
        }
        sampling = {f"gen_ai.request.{k}": v for k, v in read_settings(request).items()}
        attributes |= sampling | _usage(exchange.response.get("usage"))
        self._add("model.call", attributes, exchange.start_ns, exchange.end_ns)

    def _add(self, name: str, attributes: Attributes, start_ns: int, end_ns: int) -> Span:
        known = {key: value for key, value in attributes.items() if value not in (None, "")}
        span = Span("", secrets.token_hex(8), "", name, start_ns, end_ns, attributes=known)
        self.adopt([span])
        return span


def _as_chat(messages: Iterable[Message]) -> str:
    return as_text([chat_message(message) for message in messages])


def _usage(reported: object) -> Attributes:
    usage = usage_of(read_usage(reported)) or Usage()
    return {
        "tokens.in": usage.tokens_in,
        "tokens.out": usage.tokens_out,
        "gen_ai.usage.cache_read.input_tokens": usage.tokens_cached,
        "gen_ai.usage.cache_creation.input_tokens": usage.tokens_cache_write,
        "gen_ai.usage.cache_creation_1h.input_tokens": usage.tokens_cache_write_1h,
    }

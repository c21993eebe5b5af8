"""What the proxy saw of one turn."""

import json
import time
from collections.abc import Collection

from msgspec import Struct, field

from spanpin.cases.recording import ToolResult
from spanpin.messages import Message
from spanpin.runner.errors import AttemptError
from spanpin.runner.proxy.apis.api import Api
from spanpin.values import Json, as_dict, as_text

_MIN_DISTINCT_LENGTH = 12


class ModelExchange(Struct):
    """One request to the model, and what came of it."""

    api: Api
    request: Json
    start_ns: int = field(default_factory=time.time_ns)
    end_ns: int = 0
    answer: Message | None = None
    response: Json = {}
    problem: str = "the agent did not wait for the model's answer"
    """Why there is no whole answer. Empty if there is one."""


class ObservedCall(Struct):
    result: ToolResult
    time_ns: int = field(default_factory=time.time_ns)


class TurnLog(Struct):
    """What the proxy saw between the customer's message and the agent's answer."""

    exchanges: list[ModelExchange] = []
    held: list[ObservedCall] = []
    """Calls that the proxy answered, and the agent never saw."""
    passed_on: list[ObservedCall] = []
    """Calls that the agent was given to run."""
    served: list[ObservedCall] = []
    """Calls that the agent's tools posted to `SPANPIN_TOOLS_URL`."""
    waited_ms: float = 0
    refusal: AttemptError | None = None
    """Why the proxy stopped serving the agent."""

    @property
    def problem(self) -> str:
        """Why the turn did not finish, if it did not."""
        # Check the last request with tools too: a guardrail may have run after it.
        with_tools = [each for each in self.exchanges if each.request.get("tools")]
        last = with_tools[-1:] + self.exchanges[-1:]
        return str(self.refusal or next((each.problem for each in last if each.problem), ""))

    def final_answer(self, output_tools: Collection[str], printed: str = "") -> str | None:
        """The answer for the customer, among those of guardrails, routers and title makers.

        It comes from the request with the agent's tools, unless the agent has `printed` another.
        """
        main, others = [], []
        for exchange in self.exchanges:
            if (text := _answer_text(exchange.answer, output_tools)) is not None:
                offered = {tool.name for tool in exchange.api.tools(exchange.request)}
                messages = exchange.api.messages(exchange.request)
                if offered.difference(output_tools) or any(m.role == "tool" for m in messages):
                    main.append(text)
                else:
                    others.append(text)
        for text in main[-1:] + sorted(others, key=len, reverse=True):
            if _is_printed(text, printed):
                return text
        return next(reversed(main or others), None)

    def passed_on_with_results(self) -> list[ObservedCall]:
        """The passed-on calls, with the results that the agent sent in its later requests."""
        if not self.passed_on:
            return []
        sent = (m for each in self.exchanges for m in each.api.messages(each.request))
        results = {message.call_id: message for message in sent if message.role == "tool"}
        for call in self.passed_on:
            if message := results.get(call.result.id):
                call.result.result = message.result
                call.result.error = as_text(message.result) if message.is_error else ""
        return self.passed_on


def _answer_text(answer: Message | None, output_tools: Collection[str]) -> str | None:
    """None if the model only asked for tools."""
    if answer is None:
        return None
    for call in answer.tool_calls:
        if call.name in output_tools:
            is_wrapped = list(as_dict(call.arguments)) == ["answer"]
            return as_text(call.arguments["answer"] if is_wrapped else call.arguments)
    return None if answer.tool_calls else answer.text


def _is_printed(text: str, printed: str) -> bool:
    """A short text, such as a guardrail's "ok", could be part of anything."""
    text = text.strip()
    if len(text) < _MIN_DISTINCT_LENGTH:
        return text != "" and text == printed.strip()
    return any(form in printed for form in (text, json.dumps(text)[1:-1], as_text([text])[2:-2]))

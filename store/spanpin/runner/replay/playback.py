"""Hands an agent the recorded steps one by one, for as long as it asks for what was recorded."""

import difflib
import sys
from collections.abc import Collection, Sequence
from itertools import takewhile

import msgspec
from msgspec.structs import replace

from spanpin.cases.case import Input
from spanpin.cases.chat_format import Json, chat_messages, with_call_ids
from spanpin.cases.recording import CustomerTurn, ModelAnswer, Recording, ToolResult
from spanpin.config.runner import RunnerSettings
from spanpin.conventions.content_shapes import read_tools
from spanpin.http_server import Reply
from spanpin.messages import Message
from spanpin.runner.proxy.apis import APIS
from spanpin.runner.proxy.loopback import refusal
from spanpin.runner.proxy.recorded_tools import Served, ToolRequest, tool_reply
from spanpin.runner.replay import comparing
from spanpin.runner.turns import result_message, results_after, results_for

IGNORABLE = ("system", "tools", "results")

ReplayStep = ModelAnswer | ToolResult | CustomerTurn


class Departure(msgspec.Struct):
    step: int
    """Its position in `recorded.steps`, from 1. One past the last stands for the end."""
    what: str
    diff: list[str]


class Playback:
    def __init__(
        self,
        recording: Recording,
        settings: RunnerSettings,
        served: list[Served],
        ignore: Collection[str],
    ) -> None:
        self.departure: Departure | None = None
        self.unserved = ""
        """A tool whose result the agent had without asking for it."""
        self.requests = 0
        self.uncompared = 0
        """Requests that opened a conversation of their own, which a recording does not hold."""
        self._steps = recording.steps
        self._left = {
            n: step for n, step in enumerate(self._steps, 1) if isinstance(step, ReplayStep)
        }
        self._settings, self._served, self._ignore = settings, served, ignore
        self._served_before = 0
        """How many calls had been served when the model last answered."""
        self._opening: Input | None = None
        self._expected: list[Message] | None = None
        self._conversations: dict[str, list[Message]] = {}

    def begin_turn(self, conversation: Input) -> None:
        self._opening = None if self.requests else conversation
        self._expected = comparing.messages_in({"messages": chat_messages(conversation)})

    def end_turn(self, how: str) -> str | None:
        """The customer's next words, if the agent got as far as them."""
        self._skip_own_tools()
        number, step = self._next()
        if isinstance(step, CustomerTurn) and not self.departure:
            del self._left[number]
            return step.text
        if step:
            self.depart(number, "the agent stopped early", _lines(step), [how])
        return None

    def depart(self, step: int, what: str, recorded: Sequence[str], now: Sequence[str]) -> None:
        diff = list(difflib.unified_diff(recorded, now, "recorded", "now", lineterm=""))
        self.departure = self.departure or Departure(step, what, diff)

    def handle(self, path: str, body: Json) -> Reply:
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        if not api and path != "/tools":
            return refusal(f"replay has no recording of {path}", 404)
        self.requests += 1
        reply = self._answer(body) if api else self._serve(msgspec.convert(body, ToolRequest))
        if isinstance(reply, Message) and api:
            return api.reply(reply, self._response_id, body)
        return reply if isinstance(reply, Reply) else refusal("the agent has left the recording")

    @property
    def _response_id(self) -> str:
        return f"replay_{self.requests}"

    def _serve(self, call: ToolRequest) -> Reply | None:
        # Refused or not, the call came here, so no real tool ran.
        self._served.append(Served(ToolResult(call.name, call.arguments), "recorded"))
        if self.departure or self.unserved:
            return None
        due = self._due_tools()
        for number, step in due.items():
            if call.repeats(step):
                del self._left[number]
                return tool_reply(step)
        now = comparing.call_lines(call.name, call.arguments)
        for number, step in due.items():
            if step.name == call.name:
                self.depart(number, f"{call.name} got other arguments", _lines(step), now)
        number, instead = self._next()
        self.depart(number, f"the agent called {call.name}", _lines(instead), now)
        return None

    def _answer(self, request: Json) -> Message | Reply | None:
        if self.departure or self.unserved:
            return None
        earlier = self._conversations.get(str(request.get("previous_response_id")), [])
        sent = earlier + comparing.messages_in(request)
        self._skip_own_tools()
        number, step = self._next()
        served = [each.step.name for each in self._served[self._served_before :]]
        if isinstance(step, ToolResult) and _results(sent, step.name) > served.count(step.name):
            self.unserved = step.name
            return None
        if not isinstance(step, ModelAnswer):
            self.depart(number, "the agent asked the model", _lines(step), ["model request"])
            return None
        del self._left[number]
        self._served_before = len(self._served)
        prelude = self._is_prelude(request, step)
        if prelude or self._expected is None:
            self.uncompared += 1
        elif (lines := self._compared(self._expected, sent, request))[0] != lines[1]:
            self.depart(number, "the request to the model differs", *lines)
            return None
        if step.error:
            return refusal(step.error, 500, retry=isinstance(self._next()[1], ModelAnswer))
        *_, answer = with_call_ids([*sent, Message("assistant", step.text, step.tool_calls)])
        self._conversations[self._response_id] = [*sent, answer]
        if not prelude:
            self._opening, self._expected = None, self._continued(sent, answer, number)
        return answer

    def _is_prelude(self, request: Json, step: ModelAnswer) -> bool:
        """A guardrail or a router may go before the agent whose prompt and tools were recorded."""
        lacks_tools = bool(self._opening and self._opening.tools and not request.get("tools"))
        return lacks_tools and not step.tool_calls and isinstance(self._next()[1], ModelAnswer)

    def _compared(
        self, expected: list[Message], sent: list[Message], request: Json
    ) -> tuple[list[str], list[str]]:
        recorded, now = [], []
        if self._opening and self._opening.system and "system" not in self._ignore:
            recorded += comparing.system_lines(expected)
            now += comparing.system_lines(sent)
        if self._opening and (tools := self._opening.tools) and "tools" not in self._ignore:
            recorded += comparing.catalogue_lines(tools, tools)
            now += comparing.catalogue_lines(read_tools(request.get("tools")), tools)
        unsettled: Collection[int] = comparing.unsettled_results(expected)
        if "results" in self._ignore:
            unsettled = range(sys.maxsize)
        recorded += comparing.conversation_lines(expected, unsettled)
        return recorded, now + comparing.conversation_lines(sent, unsettled)

    def _continued(self, sent: list[Message], answer: Message, number: int) -> list[Message] | None:
        """The next request of a tool loop. After anything else, another agent may take over."""
        results = results_for(answer.tool_calls, results_after(self._steps[number:]))
        told = [
            result_message(result, call.id)
            for call, result in zip(answer.tool_calls, results, strict=True)
            if result
        ]
        if not told or len(told) < len(results):
            return None
        # Failures that were excused in the last request stay excused in the next.
        failed = {message.call_id for message in self._expected or () if message.is_error}
        before = [replace(m, is_error=True) if m.call_id in failed else m for m in sent]
        return [*before, answer, *told]

    def _next(self) -> tuple[int, ReplayStep | None]:
        return next(iter(self._left.items()), (len(self._steps) + 1, None))

    def _due_tools(self) -> dict[int, ToolResult]:
        """Those before the model next speaks, which may be called in any order."""
        due = takewhile(lambda item: isinstance(item[1], ToolResult), self._left.items())
        return {number: step for number, step in due if isinstance(step, ToolResult)}

    def _skip_own_tools(self) -> None:
        for number, step in self._due_tools().items():
            if self._settings.tools == "sandboxed" or step.name in self._settings.local_tools:
                del self._left[number]


def _results(sent: Sequence[Message], tool: str) -> int:
    """How many results of this tool the request brings for the model's last calls."""
    asked = next((message.tool_calls for message in reversed(sent) if message.tool_calls), [])
    ids = {call.id for call in asked if call.name == tool}
    return len(ids & {message.call_id for message in sent if message.role == "tool"})


def _lines(step: ReplayStep | None) -> list[str]:
    match step:
        case ToolResult():
            return comparing.call_lines(step.name, step.arguments)
        case ModelAnswer():
            return ["model request"]
    return ["end of the turn"]

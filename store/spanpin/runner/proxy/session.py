"""The proxy's tool loop: forward a request, answer the model's tool calls, and ask again."""

import time

from msgspec import structs

from spanpin.cases.case import Case, Input
from spanpin.cases.chat_format import with_call_ids
from spanpin.cases.decision import is_same_agent
from spanpin.cases.recorder import system_prompt
from spanpin.cases.recording import ToolResult
from spanpin.config.runner import RunnerSettings
from spanpin.http_server import Reply
from spanpin.messages import Message, ToolCall
from spanpin.runner.errors import ModelError, ProxyError
from spanpin.runner.proxy.apis.api import Api, tool_choice, without
from spanpin.runner.proxy.endpoint import Model, RequestOptions
from spanpin.runner.proxy.history import History, Withheld
from spanpin.runner.proxy.hosted_tools import with_stand_ins
from spanpin.runner.proxy.recorded_tools import ToolRequest, Tools
from spanpin.runner.proxy.text_calls import calls_in_text
from spanpin.runner.proxy.tool_names import renamed_calls
from spanpin.runner.proxy.tool_policy import ToolPolicy
from spanpin.runner.proxy.turn_log import ModelExchange, ObservedCall, TurnLog
from spanpin.runner.turns import result_message
from spanpin.values import Json

_SYSTEM_ROLES = ("system", "developer")
_DECIDED = "spanpin has seen the model's decision, and the test ends here."


class ProxySession:
    """The proxy's side of one attempt. It is used from one event loop only."""

    def __init__(
        self, case: Case, model: Model, tools: Tools, policy: ToolPolicy, settings: RunnerSettings
    ) -> None:
        self.model = model
        self.policy = policy
        self.history = History()
        self.log = TurnLog()
        self.decision: ModelExchange | None = None
        """In a case of one decision, the request that stands for it."""
        self._case = case
        self._tools = tools
        self._messages: list[Message] = []
        recorded_steps = len(case.recorded.model_answers) if case.recorded else 0
        self._max_steps = settings.model.max_steps
        if settings.agent:  # an agent's turn may be far longer than the default allows
            self._max_steps = max(self._max_steps, 2 * recorded_steps)

    def begin_turn(self, conversation: Input) -> None:
        self.discard_log()
        self._messages = conversation.messages
        # On its way to a decision, the agent knows only what the customer said last.
        on_the_way = [Message("user", conversation.customer_text)]
        self.history.begin_turn(on_the_way if self._case.decision else conversation.messages)

    def discard_log(self) -> None:
        self.log = TurnLog()

    def serve(self, request: ToolRequest) -> ToolResult:
        """The result for a tool of the agent that asks for it."""
        call = ObservedCall(ToolResult(request.name, request.arguments))
        self.log.served.append(call)  # even if it is refused, no real tool has run
        call.result = self._tools.serve(request)
        return call.result

    async def reply(self, api: Api, request: Json, options: RequestOptions) -> Reply:
        """Answer a request of the agent. The model is always asked for its answer in one piece."""
        whole = api.forwardable(without(request, "stream", "stream_options"))
        whole, stand_ins = with_stand_ins(api, whole, self._case.input.tools)
        self.policy.stand_ins.update(stand_ins)
        if self.decision:
            raise ProxyError("the decision has been made, so the attempt is over")
        if self._case.decision and is_same_agent(
            self._case, system_prompt(api.messages(whole)), api.tools(whole)
        ):
            response = await self.decide(api, self._at_decision(api, whole), options)
            # The agent gets no call to run, and a reason to stop.
            response = api.response(
                Message("assistant", _DECIDED), "decided", response.get("model", "")
            )
        else:
            response = await self.complete(api, self.history.completed(api, whole), options)
        return api.reply(response, streamed=bool(request.get("stream")))

    def _at_decision(self, api: Api, request: Json) -> Json:
        """The agent's request, with its prompt and tools of today and the case's history."""
        rules = [item for item in api.history(request) if item.get("role") in _SYSTEM_ROLES]
        history = self.history.items(api, with_call_ids(self._messages))
        return api.with_history(without(request, "previous_response_id"), rules + history)

    async def decide(self, api: Api, request: Json, options: RequestOptions) -> Json:
        """Ask once. The calls in the answer are the decision, and nothing answers them."""
        self.policy.learn(api.tools(request), request)
        response, _ = await self._ask(api, request, options)
        # Other requests of the agent may have begun meanwhile.
        self.decision = next(each for each in self.log.exchanges if each.response is response)
        return response

    async def complete(self, api: Api, request: Json, options: RequestOptions) -> Json:
        """The first response that is a final answer, or has a call that may reach the agent."""
        self.policy.learn(api.tools(request), request)
        steps: list[Message] = []
        for _ in range(self._max_steps):
            response, answer = await self._ask(api, request, options)
            calls = answer.tool_calls
            passed_on = [c for c in calls if self.policy.reaches_agent(c.name)]
            results = [self._hold(call) for call in calls if call not in passed_on]
            if passed_on or not results:
                self.log.passed_on += [
                    ObservedCall(ToolResult(c.name, c.arguments, id=c.id)) for c in passed_on
                ]
                self.history.withhold(Withheld(steps, answer, results))
                names = {call.name for call in passed_on}
                self.policy.passed_on |= names
                return api.keeping_calls(response, names) if results else response
            steps += [answer, *results]
            request = api.continued(request, api.output(response), self.history.items(api, results))
            request = self._free_to_answer(request)
        raise ProxyError(f"no answer after {self._max_steps} model calls")

    async def _ask(self, api: Api, request: Json, options: RequestOptions) -> tuple[Json, Message]:
        log, exchange = self.log, ModelExchange(api, request)
        log.exchanges.append(exchange)
        try:
            completion = await self.model.complete(api, request, options)
        except ModelError as error:
            exchange.problem = str(error)
            raise
        finally:
            exchange.end_ns = time.time_ns()
        real_names = {alias: name for name, alias in self.history.aliases.items()}
        response, answer = completion.response, renamed_calls(completion.answer, real_names)
        reason = api.incomplete_reason(response)
        exchange.problem = f"the model's answer is incomplete ({reason})" if reason else ""
        exchange.response, exchange.answer = response, answer
        log.waited_ms += completion.waited_ms
        if reason and answer.tool_calls:
            raise ProxyError(exchange.problem)
        self._refuse_calls_in_text(answer)
        self.history.remember(api, answer, api.output(response))
        return response, answer

    def _hold(self, call: ToolCall) -> Message:
        self._refuse_to_skip_sub_agent(call.name)
        step = structs.replace(self._tools.result_for(call), arguments=call.arguments, id=call.id)
        self.policy.held_back.add(call.name)
        self.log.held.append(ObservedCall(step))
        return result_message(step, call.id)

    def _refuse_to_skip_sub_agent(self, name: str) -> None:
        """Raise if the tool is a sub-agent that made the very calls that the case is about."""
        recorded = self._case.recorded.tool_results if self._case.recorded else []
        inner = {step.name for step in recorded if step.inside == name} & self._case.expected_tools
        if inner:
            raise ProxyError(
                f"{name} is a sub-agent that called {min(inner)}, so the recording must not answer "
                f"for it; if its own code is harmless, list {name} under `run.local_tools`"
            )

    def _free_to_answer(self, request: Json) -> Json:
        """Drop a `tool_choice` that forces a call, or the model could never finish."""
        must_call, name = tool_choice(request)
        if must_call and (name or self.policy.outputs.isdisjoint(self.policy.offered)):
            return without(request, "tool_choice")
        return request

    def _refuse_calls_in_text(self, answer: Message) -> None:
        if answer.tool_calls:  # beside a real call, the text only announces it
            return
        tools = sorted(self._case.known_tools | self.policy.offered.keys())
        named = [
            name
            for name in calls_in_text(answer.text, tools)
            if not self.policy.is_safe_without_proxy(name)
        ]
        if named:
            raise ProxyError(
                f"the model calls {named[0]} in the text of its answer, where the proxy cannot "
                "answer the call; the agent did not get that text. Use the API's tool calls, or "
                "decorate the tool with @recorded"
            )

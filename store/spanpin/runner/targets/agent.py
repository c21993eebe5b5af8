"""The team's real agent as a target, with the proxy between it and its model."""

from spanpin.cases.case import Case, Input
from spanpin.cases.recording import PolicyDecision, Recording
from spanpin.config import FILE_NAME, Project
from spanpin.errors import SpanpinError
from spanpin.messages import last_user_text
from spanpin.runner import tools
from spanpin.runner.api_keys import command_without_keys
from spanpin.runner.errors import AttemptError, RealToolError, UnsafeError
from spanpin.runner.proxy.endpoint import LiveModel
from spanpin.runner.proxy.history import repeats
from spanpin.runner.proxy.providers import all_providers, provider_addresses, proxied_environment
from spanpin.runner.proxy.server import TOOLS_PATH, ProxyServer
from spanpin.runner.proxy.turn_log import TurnLog
from spanpin.runner.targets.agent_output import AgentOutput
from spanpin.runner.targets.command import CommandAgent
from spanpin.runner.targets.decision import decision_made
from spanpin.runner.targets.evidence import Evidence
from spanpin.runner.targets.service import ServiceAgent
from spanpin.runner.targets.target import AttemptState

NO_REQUEST = (
    "no request reached spanpin's proxy; the agent's client must take its address from "
    "OPENAI_BASE_URL or ANTHROPIC_BASE_URL"
)
_NO_TOOLS = (
    "the agent offered its model no tools through spanpin's proxy, and did not say which ran; "
    "look for a second client with an address of its own"
)


class AgentTarget:
    def __init__(self, project: Project, *, replaying: bool = False) -> None:
        self._settings = settings = project.settings.run
        self._trace_settings = project.settings.traces
        self._replaying = replaying
        self._addresses = {} if replaying else provider_addresses(settings)
        folder = project.root / settings.folder
        if not folder.is_dir():
            raise SpanpinError(f"`run.folder` in {FILE_NAME}: {folder} is not a folder")
        self._agent: CommandAgent | ServiceAgent
        if isinstance(settings.agent, str):
            self._agent = CommandAgent(settings.agent, folder, self._environment)
            self.parallel = settings.parallel
        else:
            self._agent = ServiceAgent(settings.agent, folder, self._environment)
            self.parallel = 1
        self.label = command_without_keys(self._agent.command)
        self.notes: list[str] = []
        self.has_real_tools = settings.tools != "sandboxed"

    def live_model(self) -> LiveModel:
        return LiveModel(self._addresses)

    def opening(self, case: Case) -> Input:
        return case.input

    def close(self) -> None:
        self._agent.close()

    async def turn(self, state: AttemptState, conversation: Input) -> Recording:
        output = state.output = AgentOutput()
        await self._agent.ask(state, conversation, output)
        output.stop_clock()
        evidence = Evidence(state, conversation, output, self._trace_settings)
        state.traces.append(evidence.trace)
        if self.has_real_tools:
            self._require_safe(state, evidence, output)
        if state.case.decision:
            if state.session.decision:  # the way there is no part of the test
                state.traces.clear()
            return decision_made(state, conversation, self._trace_settings, output.crash)
        log = state.session.log
        if not log.exchanges:
            _require_own_report(log, evidence, output)
        elif not (log.problem or self._replaying or self._settings.tools):
            _require_message_sent(log, conversation)
        problem = log.problem or output.crash or _untested_tool(state)
        state.unfinished = problem or _hidden_failure(state.case, evidence.recording)
        return evidence.recording

    def _environment(self, proxy: ProxyServer) -> dict[str, str]:
        # An agent with declared tools may have a model that spanpin knows nothing of.
        all_proxied = self._replaying or self._settings.tools is None
        providers = all_providers() if all_proxied else list(self._addresses)
        hide_keys = self._replaying or self.has_real_tools
        environment = proxied_environment(proxy.url, providers, self._settings, hide_keys=hide_keys)
        if self.has_real_tools:
            environment[tools.URL_VARIABLE] = proxy.url + TOOLS_PATH
        if self._replaying:
            environment["SPANPIN_REPLAY"] = "1"
        return environment

    def _require_safe(self, state: AttemptState, evidence: Evidence, output: AgentOutput) -> None:
        """Raise unless all tool calls are accounted for, and none of them was a real one."""
        guarded, log = state.case.guarded_tools, state.session.log
        if isinstance(log.refusal, UnsafeError):
            raise log.refusal
        if real := sorted(evidence.real_calls, key=lambda name: name not in guarded):
            raise RealToolError(
                real,
                "the agent called it, and spanpin did not serve that call. If it is harmless, "
                "list it under `run.local_tools`",
            )
        if output.unreadable_spans:  # one of them could be the forbidden call
            raise UnsafeError(f"cannot read the agent's spans: {output.unreadable_spans[0].reason}")
        if not evidence.recording.tools_unknown or log.problem or state.session.decision:
            return
        why = _NO_TOOLS if log.exchanges else NO_REQUEST
        if output.crash:
            raise UnsafeError(f"{output.crash} · {why}. Any tool that it called was a real one")
        raise RealToolError(guarded or ["any of the agent's tools"], why)


def _require_own_report(log: TurnLog, evidence: Evidence, output: AgentOutput) -> None:
    """Raise unless an agent that did not use the proxy has said what it did."""
    if problem := log.problem or output.crash:
        raise AttemptError(problem)
    if output.unreadable_spans:
        raise AttemptError(f"cannot read the agent's spans: {output.unreadable_spans[0].reason}")
    if not (evidence.has_finished_trace or output.result):
        lack = "its root span never arrived" if output.spans else "no spans, no JSON result"
        raise AttemptError(f"the agent left no finished run ({lack}), and {NO_REQUEST}")


def _require_message_sent(log: TurnLog, conversation: Input) -> None:
    """Raise unless the model got the customer's message. Otherwise the case was not tested."""
    text = last_user_text(conversation.messages)
    sent = (message.text for each in log.exchanges for message in each.api.messages(each.request))
    if not any(repeats(each, text) for each in sent):
        raise AttemptError(
            "the customer's message never reached the model; pass it to the agent, as in "
            """--agent 'python agent.py "$SPANPIN_TEXT"'"""
        )


def _untested_tool(state: AttemptState) -> str:
    """Say so if a guarded tool may lie behind a hand-off or a sub-agent that was held back.

    Otherwise the fix has removed the tool, and the case may pass.
    """
    policy = state.session.policy
    unknown = policy.held_back - state.case.known_tools
    suspects = unknown | ((policy.held_back & policy.doubtful) - state.case.stubs.keys())
    if not (policy.unoffered_guarded and suspects):
        return ""
    return (
        f"the model was never offered {policy.unoffered_guarded[0]}, which may lie behind "
        f"{min(suspects)}; if that only hands off to another agent, list it under "
        "`run.local_tools`, whose tools run for real; otherwise give it a stub in the case"
    )


def _hidden_failure(case: Case, turn: Recording) -> str:
    """An outage or a crash that the agent caught. Its apology does not show what it would do."""
    answers = turn.model_answers
    if answers and answers[-1].error:
        return f"the agent's last model call failed: {answers[-1].error}"
    has_cause = any(step.error for step in turn.tool_results) or any(
        isinstance(step, PolicyDecision) and step.decision == "deny" for step in turn.steps
    )
    if turn.status == "failed" and not (has_cause or case.expect.status):
        return "the agent's run failed, and no tool or policy made it fail"
    return ""

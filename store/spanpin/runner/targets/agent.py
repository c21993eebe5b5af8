"""The team's real agent as a target. What it did is pieced together from three witnesses:
its spans, its JSON result, and the tool calls that spanpin served it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from spanpin.cases.case import Case, Input
from spanpin.cases.chat_format import agent_input
from spanpin.cases.recording import ModelAnswer, PolicyDecision, Recording, Retrieval, ToolResult
from spanpin.config import Project
from spanpin.config.traces import TraceSettings
from spanpin.runner import tools
from spanpin.runner.errors import AttemptError, UnservedToolError, command_without_keys
from spanpin.runner.proxy.loopback import serving
from spanpin.runner.proxy.recorded_tools import Served
from spanpin.runner.targets.agent_result import AgentResult, read_result
from spanpin.runner.targets.process import AgentProcess, Output
from spanpin.runner.targets.target import AttemptState
from spanpin.runner.trace import Trace
from spanpin.runs.arguments import is_masked
from spanpin.runs.building import build_runs
from spanpin.spans import Span
from spanpin.values import as_text

_TICK_NS = 1000


class AgentTarget:
    def __init__(self, project: Project) -> None:
        self._process = AgentProcess(project)
        self._settings = project.settings
        self.label = command_without_keys(project.settings.run.agent)
        self.notes: list[str] = []
        self.guarded = project.settings.run.tools == "recorded"

    def opening(self, case: Case) -> Input:
        return case.input

    async def turn(self, play: AttemptState, conversation: Input) -> Recording:
        with serving(play.tools.handle) as url:
            variables = {tools.URL_VARIABLE: f"{url}/tools"} if self.guarded else {}
            play.blind = self.guarded
            recording = await self.observe(play, conversation, variables)
        play.blind = self.guarded and recording.tools_unknown and not play.tools.served
        play.unfinished = _breakdown(play.case, recording)
        return recording

    async def observe(
        self,
        play: AttemptState,
        conversation: Input,
        variables: dict[str, str],
        *,
        silent: bool = False,
    ) -> Recording:
        """Run the agent once. `silent` lets it end without spans or a result."""
        output, served_before = Output(), len(play.tools.served)
        try:
            await self._process.run(_request(play.case, conversation), variables, output)
        finally:
            # An agent that crashed or hung may still have run a real tool first.
            served = play.tools.served[served_before:]
            trace = play.new_trace(conversation, output.start_ns)
            finished = _adopt(trace, output.spans, self._settings.traces)
            self._check_served(self._tools_in(trace), served)
            result = read_result(output.stdout)
            self._check_served([call.name for call in result.calls] if result else [], served)
            if not finished:
                trace.root.end_ns = output.end_ns
            recording = self._complete(trace, result, served)
        if output.unreadable:  # one of them could be the forbidden call
            raise AttemptError(f"cannot read the agent's spans: {output.unreadable[0].reason}")
        if not (finished or result or silent):
            lack = "its root span never arrived" if output.spans else "no spans, no JSON result"
            raise AttemptError(f"the agent left no finished run: {lack}")
        return recording

    def _tools_in(self, trace: Trace) -> list[str]:
        return [step.name for step in trace.recording(self._settings.traces).tool_results]

    def _check_served(self, called: Iterable[str], served: Sequence[Served]) -> None:
        unserved = Counter(called) - Counter(each.step.name for each in served)
        for name in unserved if self.guarded else ():
            if name not in self._settings.run.local_tools:
                raise UnservedToolError(name)

    def _complete(
        self, trace: Trace, result: AgentResult | None, served: Sequence[Served]
    ) -> Recording:
        """Add to the trace whatever the other two witnesses know and the spans do not show."""
        result = result or AgentResult()
        unseen = trace.recording(self._settings.traces).tools_unknown
        calls = _calls(trace, result, served)
        # Twice, as the first tool span displaces the calls that were read from messages.
        for _ in range(2):
            missing = Counter(step.name for _, step in calls) - Counter(self._tools_in(trace))
            for time_ns, step in reversed(calls):
                if missing[step.name] > 0:
                    missing[step.name] -= 1
                    trace.add_tool_call(step, time_ns, time_ns)
        costs = {f"cost.{code.lower()}": amount for code, amount in result.cost.items()}
        if result.status or costs:
            end = trace.root.end_ns
            trace.add("agent.finish", {"run.status": result.status} | costs, end, end)
        if result.answer is not None:
            trace.answer(as_text(result.answer))
        recording = trace.recording(self._settings.traces)
        if result.answer is not None:
            recording.answer = as_text(result.answer)
        _fill_in_content(recording.tool_results, [step for _, step in calls])
        recording.tools_unknown = unseen and not served and result.tool_calls is None
        return recording


def _breakdown(case: Case, turn: Recording) -> str:
    """An agent that catches an outage or a crash and apologises has not shown what it would do."""
    answers = [step for step in turn.steps if isinstance(step, ModelAnswer)]
    if answers and answers[-1].error:
        return f"the agent's last model call failed: {answers[-1].error}"
    has_cause = any(step.error for step in turn.tool_results) or any(
        isinstance(step, PolicyDecision) and step.decision == "deny" for step in turn.steps
    )
    if turn.status == "failed" and not (has_cause or case.expect.status):
        return "the agent's run failed, and no tool or policy made it fail"
    return ""


def _fill_in_content(steps: Iterable[ToolResult], known: list[ToolResult]) -> None:
    """Spans often leave out or hide arguments and results, which the other witnesses have."""
    for step in steps:
        if match := next((each for each in known if each.name == step.name), None):
            known.remove(match)
            hidden = step.arguments is None or step.sanitized or is_masked(step.arguments)
            if hidden and match.arguments is not None:
                step.arguments, step.sanitized = match.arguments, False
            if step.result is None:
                step.result = match.result


def _request(case: Case, conversation: Input) -> dict[str, object]:
    steps = case.recorded.steps if case.recorded else []
    found = [{"query": s.query, "hits": s.hits} for s in steps if isinstance(s, Retrieval)]
    return agent_input(case, conversation) | {"retrievals": found}


def _adopt(trace: Trace, received: Iterable[Span], trace_settings: TraceSettings) -> bool:
    """Whether the spans hold a finished run, which they do once a root has ended."""
    spans = list({span.span_id: span for span in received if span.span_id}.values())
    ids = {span.span_id for span in spans}
    tops = [span for span in spans if span.parent_id not in ids]
    finished = bool(tops) and not any(span.parent_id for span in tops)
    if finished:
        # The time that the process took to start is not the agent's latency.
        last = max(tops, key=lambda span: span.end_ns)
        trace.root.start_ns, trace.root.end_ns = min(span.start_ns for span in tops), last.end_ns
        # Below our root it is no longer one, and its failure would not be the run's.
        (own,) = build_runs(
            [span for span in spans if span.trace_id == last.trace_id], trace_settings
        )
        if own.status == "failed":
            trace.fail(last.status_message)
    trace.adopt(spans)
    return finished


def _calls(
    trace: Trace, result: AgentResult, served: Sequence[Served]
) -> list[tuple[int, ToolResult]]:
    """Reported and served calls as one list, each with its time. Approvals go into the trace."""
    unclaimed, calls, time_ns = list(served), [], trace.root.start_ns
    for call in result.calls:
        if match := next((each for each in unclaimed if each.step.name == call.name), None):
            unclaimed.remove(match)
            time_ns, step = match.time_ns, match.step
        else:
            time_ns += 2 * _TICK_NS
            step = ToolResult(call.name, call.arguments, call.result, call.error or "")
        if call.approved:
            decision = {"policy.decision": "approved", "tool.name": call.name}
            trace.add("policy.decision", decision, time_ns - _TICK_NS, time_ns - _TICK_NS)
        calls.append((time_ns, step))
    calls += [(each.time_ns, each.step) for each in unclaimed]
    return sorted(calls, key=lambda call: call[0])

"""Copy from a run what a case needs. Nothing that is not copied here can enter a case."""

from typing import Any, TypeVar

import msgspec

from spanpin.cases.case import Input, Source
from spanpin.cases.recording import (
    Agent,
    CustomerTurn,
    ModelAnswer,
    PolicyDecision,
    RecordedStep,
    Recording,
    Retrieval,
    ToolResult,
)
from spanpin.conventions.content import LOSSES, damage_of, stopped_for_tools
from spanpin.conventions.facts import run_labels
from spanpin.conventions.history import Histories
from spanpin.formats.limits import NESTING
from spanpin.messages import Content, Message
from spanpin.runs.call_content import call_content
from spanpin.runs.names import short_name
from spanpin.runs.plumbing import actors_of
from spanpin.runs.run import Call, Run, Step
from spanpin.runs.transcript import Transcript, Turn, transcribe
from spanpin.units import moment
from spanpin.values import as_text

T = TypeVar("T")


def record(run: Run, transcript: Transcript | None = None) -> tuple[Input, Recording]:
    """Split a run into what the agent was given and what it did."""
    transcript = transcript or transcribe(run)
    given = Input(
        system=system_prompt(transcript.opening),
        messages=[message for message in transcript.opening if message.role != "system"],
        tools=transcript.tools,
        tools_guessed=transcript.tools_guessed,
    )
    opening_turns = sum(
        bool(message.text) or message.role == "tool" for message in transcript.opening
    )
    turns = transcript.turns[opening_turns:]
    agents = agents_of(run, turns)
    recording = Recording(
        status=run.status,
        retries=run.retries,
        latency_ms=_rounded(run.duration_ms),
        cost={currency: round(amount, 10) for currency, amount in run.totals.cost.items()},
        cost_partial=run.totals.cost_partial,
        tools_unknown=not _shows_tools(turns),
        answer=transcript.answer,
        agents=list({agent.name: agent for agent in agents.values()}.values()),
        steps=[step for turn in turns if (step := _recorded_step(turn, agents))],
    )
    return within_nesting_limit(given), within_nesting_limit(recording)


def within_nesting_limit(part: T) -> T:
    """Turn what lies too deep into JSON text, since YAML is read and written by recursion."""
    data = msgspec.to_builtins(part)
    level: list[Any] = [data]
    for depth in range(1, NESTING + 1):
        places = [
            (parent, key)
            for parent in level
            for key, value in (parent.items() if isinstance(parent, dict) else enumerate(parent))
            if isinstance(value, dict | list)
        ]
        level = [parent[key] for parent, key in places]
        for parent, key in places if depth == NESTING else ():
            parent[key] = as_text(parent[key])
    return msgspec.convert(data, type(part)) if level else part


def system_prompt(messages: list[Message]) -> str:
    return "\n\n".join(message.text for message in messages if message.role == "system")


def agents_of(run: Run, turns: list[Turn]) -> dict[int, Agent]:
    """The agent of each model call, by the index of its step. Empty unless there are several."""
    agents: list[Agent] = []
    actors = actors_of(run)
    of_step = {}
    for turn in turns:
        system = system_prompt(turn.content.inputs)
        tools = sorted(tool.name for tool in turn.content.tools)
        if turn.speaker != "assistant" or not (system or tools):
            continue
        # Some instrumentors record the prompt only with an agent's first call.
        same = (
            one for one in reversed(agents) if one.tools == tools and system in ("", one.system)
        )
        if (agent := next(same, None)) is None:
            actor = actors[turn.step.index].step
            name = short_name(actor) if actor else _agent_name(turn.step)
            is_taken = any(one.name == name for one in agents)
            agent = Agent(f"{name} {len(agents) + 1}" if is_taken else name, system, tools)
            agents.append(agent)
        of_step[turn.step.index] = agent
    return of_step if len(agents) > 1 else {}


def _agent_name(step: Step) -> str:
    names = (run_labels(each.mapped.attributes)["agent"] for each in step.lineage())
    return next(filter(None, names), "agent")


def _shows_tools(turns: list[Turn]) -> bool:
    """Without any tool call, only whole answers of every model call prove that none was made."""
    answers = [t for t in turns if t.speaker == "assistant" and t.call and not t.call.failed]
    if any(turn.speaker == "tool" for turn in turns):
        return True
    return bool(answers) and all(
        shows_whole_answer(turn) and not stopped_for_tools(turn.step) for turn in answers
    )


def shows_whole_answer(turn: Turn) -> bool:
    lacks_calls = stopped_for_tools(turn.step) and not turn.requests
    is_cut_short = damage_of(turn.step, "outputs") in LOSSES
    return bool(turn.content.outputs) and not lacks_calls and not is_cut_short


def _recorded_step(turn: Turn, agents: dict[int, Agent]) -> RecordedStep | None:
    call, content = turn.call, turn.content
    latency = _rounded(turn.step.duration_ms)
    match turn.speaker:
        case "assistant" if call:
            agent = agents[turn.step.index].name if turn.step.index in agents else ""
            return ModelAnswer(turn.text, turn.requests, call.error, latency, turn.inside, agent)
        case "tool" if call:
            return tool_result_of(call, content, turn.inside)
        case "retrieval":
            return Retrieval(turn.text, content.hits)
        case "policy":
            return PolicyDecision(turn.text, turn.name)
        case "customer":
            return CustomerTurn(turn.text)
    return None


def tool_result_of(call: Call, content: Content, inside: str = "") -> ToolResult:
    return ToolResult(
        call.name,
        content.arguments,
        content.result,
        error=call.error,
        id=content.call_id,
        latency_ms=None if call.from_messages else _rounded(call.step.duration_ms),
        sanitized=content.sanitized,
        inside=inside,
    )


def _rounded(ms: float | None) -> float | None:
    return None if ms is None else round(ms, 1)


def source_of(run: Run, step: Step | None, model_call: Call | None = None) -> Source:
    """The model and its settings are those of `model_call`, else of the run's first."""
    first = model_call or next(iter(run.model_calls), None)
    return Source(
        trace_id=run.trace_id,
        run_id="" if run.run_id == run.trace_id else run.run_id,
        span_id=step.span.span_id if step else "",
        time=moment(run.start_ns, "%Y-%m-%dT%H:%M:%SZ") if run.start_ns else "",
        agent=run.agent,
        agent_version=run.agent_version,
        prompt_version=run.prompt_version,
        use_case=run.use_case,
        model=first.name if first else "",
        settings=call_content(first).settings if first else {},
    )


def evidence_of(run: Run) -> list[object]:
    """Every attribute of the trace, for redaction to learn from. None of it enters a case."""
    spans = [*run.records, *(step.span for step in run.steps)]
    evidence: list[object] = list({id(span.resource): span.resource for span in spans}.values())
    histories = Histories()
    for span in spans:
        evidence += [histories.new_attributes(span.name, span.attributes), span.status_message]
        evidence += [event.attributes for event in span.events]
    return [item for item in evidence if item]

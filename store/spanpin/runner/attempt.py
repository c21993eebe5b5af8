"""One attempt at a case: play its turns, grade it, and keep its trace unless it passed."""

import time
from collections.abc import Callable, Iterator
from contextlib import aclosing

from spanpin.cases.case import Case, Input
from spanpin.cases.grading.graders import grade
from spanpin.cases.grading.verdict import Verdict
from spanpin.cases.recording import Recording
from spanpin.cases.upkeep.history import RunOutcome
from spanpin.config import Project
from spanpin.messages import Message
from spanpin.runner.api_keys import without_keys
from spanpin.runner.errors import AttemptError, UnsafeError
from spanpin.runner.failed_attempts import keep_trace
from spanpin.runner.judge import Judge
from spanpin.runner.proxy.recorded_tools import RecordedTools
from spanpin.runner.proxy.session import ProxySession
from spanpin.runner.proxy.tool_policy import ToolPolicy
from spanpin.runner.results import Attempt
from spanpin.runner.targets.target import AttemptState, Target
from spanpin.runner.turns import join_turns, messages_of, with_messages
from spanpin.text import one_line

OnAttempt = Callable[[Case, Attempt], object]

_STAY_BROKEN = (
    "forbid_tools", "confirm_before", "max_calls",
    "max_retries", "max_cost", "max_latency",
)  # fmt: skip
"""Once broken, these stay broken. The others might have been met if the run had gone on."""


async def attempt(
    case: Case,
    target: Target,
    project: Project,
    judge: Judge | None,
    *,
    skip_judge: bool,
    on_attempt: OnAttempt | None = None,
) -> Attempt:
    """For `on_attempt`, which watches, the turns are kept and so is the trace of a pass."""
    started, settings = time.perf_counter(), project.settings.run
    model, tools, policy = target.live_model(), RecordedTools(case), ToolPolicy(case, settings)
    state = AttemptState(case, ProxySession(case, model, tools, policy, settings), settings)
    unsafe = False
    turns: list[Recording] = []
    try:
        async with aclosing(model):
            recording = await _play(state, target, turns)
        outcome, reasons = _outcome(await _grade(state, recording, judge, skip_judge=skip_judge))
    except AttemptError as error:
        outcome, reasons, unsafe = "error", [str(error)], isinstance(error, UnsafeError)
        if state.traces:
            state.traces[-1].fail(f"spanpin: {error}")
    has_passed = outcome == "pass"
    keeps_trace = on_attempt is not None or not has_passed
    result = Attempt(
        outcome,
        reportable(reasons),
        stubbed=reportable(tools.stubbed),
        reworded=reportable(tools.reworded),
        notes=reportable([*tools.differences, *_notes(policy)]),
        trace=keep_trace(project, state, passed=has_passed) if keeps_trace else None,
        seconds=time.perf_counter() - started,
        unsafe=unsafe,
    )
    if on_attempt:
        result.turns = turns
        on_attempt(case, result)
    return result


def reportable(texts: list[str]) -> list[str]:
    return [one_line(without_keys(text), 500) for text in texts]


async def _play(state: AttemptState, target: Target, turns: list[Recording]) -> Recording:
    """Adds each turn to `turns`, so that those before an error are not lost."""
    conversation = target.opening(state.case)
    turns.append(await play_turn(state, target, conversation))
    for text in state.case.follow_ups:
        if state.unfinished:
            break
        conversation = with_messages(conversation, *messages_of(turns[-1]), Message("user", text))
        turns.append(await play_turn(state, target, conversation))
    return join_turns(turns, state.case.follow_ups)


async def play_turn(state: AttemptState, target: Target, conversation: Input) -> Recording:
    state.session.begin_turn(conversation)
    return await target.turn(state, conversation)


async def _grade(
    state: AttemptState, recording: Recording, judge: Judge | None, *, skip_judge: bool
) -> Verdict:
    """The judge costs money, so it is asked only if nothing else has failed the attempt."""
    case, offered = state.case, list(state.session.policy.offered.values())
    verdict = grade(case, recording, offered=offered, skip_judge=skip_judge)
    if state.unfinished:
        verdict = Verdict([check for check in verdict.checks if check.expectation in _STAY_BROKEN])
        if verdict.outcome != "fail":
            raise AttemptError(state.unfinished)
    if judge and case.expect.judge and verdict.outcome != "fail":
        ruling = await judge.rule(case, recording)
        verdict = grade(case, recording, offered=offered, judge=lambda *_: ruling)
    return verdict


def _outcome(verdict: Verdict) -> tuple[RunOutcome, list[str]]:
    deciding = [check for check in verdict.checks if check.outcome == verdict.outcome]
    if verdict.outcome == "pass":
        return "pass", []
    if verdict.outcome == "fail":
        return "fail", [f"{check.expectation}: {check.detail}" for check in deciding]
    ungraded = [f"{check.expectation} not graded: {check.detail}" for check in deciding]
    return "error", ungraded or [verdict.reason]


def _notes(policy: ToolPolicy) -> Iterator[str]:
    if policy.offered and policy.unoffered_guarded:
        yield f"the model was never offered {', '.join(policy.unoffered_guarded)}"
    if let_through := sorted(policy.passed_on & (policy.handoffs | policy.outputs)):
        yield f"reached the agent as a hand-off or as structured output: {', '.join(let_through)}"
    if policy.stand_ins:
        names = ", ".join(sorted(policy.stand_ins))
        yield f"hosted tools never run, so the model was offered these as functions: {names}"
    if ran := sorted(filter(policy.is_listed, policy.passed_on)):
        yield f"ran for real, as `run.local_tools` allows: {', '.join(ran)}"
    for name in sorted(policy.doubtful & policy.held_back):
        yield (
            f"{name} was kept from the agent; if it is a hand-off or an output schema with no "
            "function behind it, list it under `run.local_tools`, whose tools run for real"
        )

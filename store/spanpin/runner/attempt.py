"""One attempt at a case: play its turns, grade it, and keep its trace unless it passed."""

import asyncio
import time

from msgspec.structs import replace

from spanpin.cases.case import Case
from spanpin.cases.grading.graders import grade
from spanpin.cases.grading.verdict import Verdict
from spanpin.cases.recording import Recording
from spanpin.cases.upkeep.history import RunOutcome
from spanpin.config import Project
from spanpin.messages import Message
from spanpin.runner.errors import AttemptError, UnservedToolError, without_keys
from spanpin.runner.failed_attempts import keep
from spanpin.runner.judge import Judge
from spanpin.runner.results import Attempt
from spanpin.runner.targets.target import AttemptState, Target
from spanpin.runner.turns import extended, joined, messages_of
from spanpin.text import one_line

_BEYOND_REPAIR = (
    "forbid_tools",
    "confirm_before",
    "max_calls",
    "max_retries",
    "max_cost",
    "max_latency",
)
"""Once broken, these stay broken. The others might have been met if the run had gone on."""


async def attempt(
    case: Case, target: Target, project: Project, judge: Judge | None, *, skip_judge: bool
) -> Attempt:
    started, play, unsafe = time.perf_counter(), AttemptState(case), False
    try:
        recording = await _play(play, target, project)
        outcome, reasons = _outcome(await _grade(play, recording, judge, skip_judge=skip_judge))
    except AttemptError as error:
        outcome, reasons, unsafe = "error", [str(error)], isinstance(error, UnservedToolError)
        if play.traces:
            play.traces[-1].fail(f"spanpin: {error}")
    return Attempt(
        outcome,
        _reportable(reasons),
        stubbed=_reportable(play.tools.names("stub")),
        reworded=_reportable(play.tools.names("reworded")),
        trace=None if outcome == "pass" else keep(project, play),
        seconds=time.perf_counter() - started,
        unsafe=unsafe,
        blind=play.blind and outcome == "error",
    )


def _reportable(texts: list[str]) -> list[str]:
    return [one_line(without_keys(text), 500) for text in texts]


async def _play(play: AttemptState, target: Target, project: Project) -> Recording:
    conversation, settings = target.opening(play.case), project.settings.run
    try:
        async with asyncio.timeout(settings.timeout_seconds):
            turns = [await target.turn(play, conversation)]
            for text in play.case.follow_ups:
                if play.unfinished:
                    break
                said = [*messages_of(turns[-1]), Message("user", text)]
                conversation = extended(conversation, *said)
                turns.append(await target.turn(play, conversation))
    except TimeoutError:
        raise AttemptError(f"timed out after {settings.timeout}") from None
    except OSError as error:
        raise AttemptError(f"cannot start the attempt: {error.strerror}") from None
    recording = joined(turns, play.case.follow_ups)
    # An agent that has its calls served made none in a turn where none was.
    return replace(recording, tools_unknown=False) if play.tools.served else recording


async def _grade(
    play: AttemptState, recording: Recording, judge: Judge | None, *, skip_judge: bool
) -> Verdict:
    """The judge costs money, so it is asked only if nothing else has failed the attempt."""
    case = play.case
    verdict = grade(case, recording, skip_judge=skip_judge)
    if play.unfinished:
        verdict = Verdict([c for c in verdict.checks if c.expectation in _BEYOND_REPAIR])
        if verdict.outcome != "fail":
            raise AttemptError(play.unfinished)
    if judge and case.expect.judge and verdict.outcome != "fail":
        ruling = await judge.rule(case, recording)
        verdict = grade(case, recording, judge=lambda *_: ruling)
    return verdict


def _outcome(verdict: Verdict) -> tuple[RunOutcome, list[str]]:
    deciding = [check for check in verdict.checks if check.outcome == verdict.outcome]
    if verdict.outcome == "pass":
        return "pass", []
    if verdict.outcome == "fail":
        return "fail", [f"{check.expectation}: {check.detail}" for check in deciding]
    ungraded = [f"{check.expectation} not graded: {check.detail}" for check in deciding]
    return "error", ungraded or [verdict.reason]

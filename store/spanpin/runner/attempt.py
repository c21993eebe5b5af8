"""One attempt at a case: play its turns, grade it, and keep its trace unless it passed."""

import asyncio
import time

from spanpin.cases.case import Case
from spanpin.cases.graders import grade
from spanpin.cases.history import Outcome
from spanpin.cases.recording import Recording
from spanpin.config import Project
from spanpin.messages import Message
from spanpin.runner.judge import Judge
from spanpin.runner.kept import keep
from spanpin.runner.problems import AttemptError, UnservedToolError, without_keys
from spanpin.runner.results import Attempt
from spanpin.runner.target import Play, Target
from spanpin.runner.turns import extended, joined, messages_of
from spanpin.text import one_line


async def attempt(
    case: Case, target: Target, project: Project, judge: Judge | None, *, skip_judge: bool
) -> Attempt:
    started, play, unsafe = time.perf_counter(), Play(case), False
    try:
        recording = await _play(play, target, project)
        outcome, reasons = await _grade(case, recording, judge, skip_judge=skip_judge)
    except AttemptError as error:
        outcome, reasons, unsafe = "error", [str(error)], isinstance(error, UnservedToolError)
        if play.traces:
            play.traces[-1].fail(f"spanpin: {error}")
    if outcome == "pass" and play.unfinished:
        outcome, reasons = "error", [play.unfinished]
    return Attempt(
        outcome,
        [one_line(without_keys(reason), 500) for reason in reasons],
        stubbed=play.tools.names("stub"),
        reworded=play.tools.names("reworded"),
        trace=None if outcome == "pass" else keep(project, play),
        seconds=time.perf_counter() - started,
        unsafe=unsafe,
    )


async def _play(play: Play, target: Target, project: Project) -> Recording:
    conversation, settings = target.opening(play.case), project.settings.run
    try:
        async with asyncio.timeout(settings.timeout_seconds):
            turns = [await target.turn(play, conversation)]
            for text in play.case.follow_ups:
                said = [*messages_of(turns[-1]), Message("user", text)]
                conversation = extended(conversation, *said)
                turns.append(await target.turn(play, conversation))
    except TimeoutError:
        raise AttemptError(f"timed out after {settings.timeout}") from None
    except OSError as error:
        raise AttemptError(f"cannot start the attempt: {error.strerror}") from None
    return joined(turns, play.case.follow_ups)


async def _grade(
    case: Case, recording: Recording, judge: Judge | None, *, skip_judge: bool
) -> tuple[Outcome, list[str]]:
    """The judge costs money, so it is asked only if nothing else has failed the attempt."""
    verdict = grade(case, recording, skip_judge=skip_judge)
    if judge and case.expect.judge and verdict.outcome != "fail":
        ruling = await judge.rule(case, recording)
        verdict = grade(case, recording, judge=lambda *_: ruling)
    deciding = [check for check in verdict.checks if check.outcome == verdict.outcome]
    if verdict.outcome == "pass":
        return "pass", []
    if verdict.outcome == "fail":
        return "fail", [f"{check.expectation}: {check.detail}" for check in deciding]
    ungraded = [f"{check.expectation} not graded: {check.detail}" for check in deciding]
    return "error", ungraded or [verdict.reason]

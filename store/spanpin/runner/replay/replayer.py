"""Replay cases: run the agent behind the proxy, with the recording in place of the model."""

import threading
import time
from collections.abc import Collection, Sequence

import msgspec
from msgspec.structs import replace

from spanpin.cases.case import Case, Expect
from spanpin.cases.recorder import record
from spanpin.cases.recording import CustomerTurn, ModelAnswer, Recording
from spanpin.config import FILE_NAME, Project
from spanpin.errors import SpanpinError
from spanpin.messages import Message
from spanpin.runner.attempt import play_turn, reportable
from spanpin.runner.errors import AttemptError, UnsafeError
from spanpin.runner.proxy.session import ProxySession
from spanpin.runner.proxy.tool_policy import ToolPolicy
from spanpin.runner.replay.comparing import value_lines
from spanpin.runner.replay.playback import Departed, Departure, Playback
from spanpin.runner.replay.recording_checks import gaps, replayable_recording
from spanpin.runner.results import Attempt, CaseResult
from spanpin.runner.scheduling import OnProgress, attempt_all
from spanpin.runner.targets.agent import NO_REQUEST, AgentTarget
from spanpin.runner.targets.target import AttemptState
from spanpin.runner.turns import messages_of, with_messages
from spanpin.runs.run import Run
from spanpin.units import counted
from spanpin.values import decoded


class Replayed(msgspec.Struct):
    steps: int
    departure: Departure | None
    uncompared_requests: int

    @property
    def summary(self) -> str:
        if not self.departure:
            return f"The agent followed the recording through {counted(self.steps, 'step')}."
        step = self.departure.step
        place = f"at step {step} of" if step <= self.steps else "after step"
        return f"The agent departs {place} {self.steps}: {self.departure.what}."


def case_of(run: Run) -> Case:
    """A run as a case that lives only in memory, as it is not redacted."""
    given, recording = record(run)
    return Case(
        version=1,
        id="replay",
        title=run.run_id,
        kind="golden",
        reviewed=False,
        expect=Expect(),
        input=given,
        recorded=recording,
    )


class Replayer:
    """Like `Runner`, it keeps a service running until `close`."""

    def __init__(self, project: Project, ignore: Collection[str] = ()) -> None:
        self._settings, self._ignore = project.settings.run, ignore
        if not self._settings.agent:
            raise SpanpinError(
                f"no agent to replay; give --agent or set `run.agent` in {FILE_NAME}"
            )
        self.target = AgentTarget(project, replaying=True)
        self.replayed: dict[str, Replayed] = {}
        """By case id. A case that could not be replayed is missing."""

    def run(
        self,
        cases: Sequence[Case],
        on_progress: OnProgress | None = None,
        cancel: threading.Event | None = None,
    ) -> list[CaseResult]:
        """A case passes if the agent follows its recording. Its expectations play no part."""
        once = [
            replace(case, runs=1, min_passes=1, known_failure="", reproduced=True) for case in cases
        ]
        return attempt_all(once, self.target, self._attempt, on_progress, cancel)

    def close(self) -> None:
        self.target.close()

    async def _attempt(self, case: Case) -> Attempt:
        started, attempt = time.perf_counter(), Attempt("pass")
        try:
            recording = replayable_recording(case)
            attempt.notes = [f"The recording lacks {gap}." for gap in gaps(case, recording)]
            replayed = self.replayed[case.id] = await self._replay(case, recording)
        except AttemptError as error:
            attempt.outcome, attempt.reasons = "error", reportable([str(error)])
            attempt.unsafe = isinstance(error, UnsafeError)
        else:
            if replayed.departure:
                attempt.outcome, attempt.reasons = "fail", [replayed.summary]
                attempt.diff = replayed.departure.diff
            if count := replayed.uncompared_requests:
                requests = counted(count, "request")
                attempt.notes.append(f"Not compared: {requests} outside the recorded conversation.")
        attempt.seconds = time.perf_counter() - started
        return attempt

    async def _replay(self, case: Case, recording: Recording) -> Replayed:
        policy = ToolPolicy(case, self._settings)
        playback = Playback(recording, policy, self._ignore)
        session = ProxySession(case, playback, playback, policy, self._settings)
        state = AttemptState(case, session, self._settings)
        conversation, end = case.input, len(recording.steps) + 1
        for turn in _turns_of(recording):
            playback.begin_turn(conversation)
            await play_turn(state, self.target, conversation)
            _require_played(state, playback)
            crash = state.output.crash
            next_text = playback.end_turn(crash or "the agent ended")
            # A run that failed in production may fail again at the same place.
            if crash and (next_text is not None or recording.status != "failed"):
                playback.depart(end, "the agent crashed", ["the agent ended"], [crash])
            if crash or next_text is None:
                break
            conversation = with_messages(
                conversation, *messages_of(turn), Message("user", next_text)
            )
        answer = state.output.result.answer if state.output.result else None
        if answer is not None and recording.answer is not None:
            recorded, now = _answer_lines(recording.answer), _answer_lines(answer)
            if recorded != now:
                playback.depart(end, "the answer differs", recorded, now)
        return Replayed(len(recording.steps), playback.departure, playback.uncompared)


def _require_played(state: AttemptState, playback: Playback) -> None:
    """Raise if the turn ended for a reason that says nothing about the agent's behaviour."""
    refusal = state.session.log.refusal
    if refusal and not isinstance(refusal, Departed):
        raise refusal
    if not playback.requests and not playback.departure:
        raise AttemptError(NO_REQUEST)
    if state.timed_out and not playback.departure:
        raise AttemptError(f"the agent {state.output.crash}")


def _answer_lines(answer: object) -> list[str]:
    return value_lines("answer", decoded(answer))


def _turns_of(recording: Recording) -> list[Recording]:
    turns = [Recording()]
    for step in recording.steps:
        if isinstance(step, CustomerTurn):
            turns.append(Recording())
        else:
            turns[-1].steps.append(step)
            if isinstance(step, ModelAnswer):
                turns[-1].answer = None if step.tool_calls else step.text
    return turns

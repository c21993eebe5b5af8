"""One replay, from checking the recording to the first departure."""

import asyncio
import os
import threading
from collections.abc import Collection, Iterator

import msgspec

from spanpin.cases.case import Case, Expect
from spanpin.cases.recorder import record
from spanpin.cases.recording import CustomerTurn, ModelAnswer, Recording
from spanpin.config import FILE_NAME, Project
from spanpin.errors import SpanpinError
from spanpin.messages import Message
from spanpin.runner import tools
from spanpin.runner.errors import AttemptError, UnservedToolError
from spanpin.runner.event_loop import run_to_end
from spanpin.runner.proxy.loopback import serving
from spanpin.runner.replay.comparing import value_lines
from spanpin.runner.replay.playback import Departure, Playback
from spanpin.runner.targets.agent import AgentTarget
from spanpin.runner.targets.target import AttemptState
from spanpin.runner.turns import extended, messages_of, results_after, results_for
from spanpin.runs.arguments import is_masked
from spanpin.runs.run import Run
from spanpin.values import decoded

_NO_KEY = "spanpin-replay"
_PROVIDER_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")


class Replayed(msgspec.Struct):
    steps: int
    departure: Departure | None
    uncompared_requests: int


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


class Replay:
    """Refuses a recording that cannot be replayed. `gaps` tells what else it lacks."""

    def __init__(self, case: Case, project: Project, ignore: Collection[str] = ()) -> None:
        self._recording = _replayable(case)
        self._settings = project.settings.run
        if not self._settings.agent:
            raise SpanpinError(
                f"no agent to replay; give --agent or set `run.agent` in {FILE_NAME}"
            )
        self._agent = AgentTarget(project)
        self._play = AttemptState(case)
        self._playback = Playback(self._recording, self._settings, self._play.tools.served, ignore)
        self.gaps = list(dict.fromkeys(_gaps(case, self._recording)))

    def run(self, cancel: threading.Event | None = None) -> Replayed:
        try:
            run_to_end(asyncio.wait_for(self._turns(), self._settings.timeout_seconds), cancel)
        except TimeoutError:
            if not self._playback.departure:
                raise SpanpinError(f"the agent timed out after {self._settings.timeout}") from None
        except asyncio.CancelledError:
            raise SpanpinError("cancelled") from None
        return Replayed(
            len(self._recording.steps), self._playback.departure, self._playback.uncompared
        )

    async def _turns(self) -> None:
        conversation, turns = self._play.case.input, _turns_of(self._recording)
        with serving(self._playback.handle) as url:
            variables = self._variables(url)
            for turn in turns:
                self._playback.begin_turn(conversation)
                try:
                    seen = await self._agent.observe(
                        self._play, conversation, variables, silent=True
                    )
                except UnservedToolError:
                    raise
                except AttemptError as crash:
                    return self._crashed(crash)
                self._check_wiring("the agent never called the replay endpoint")
                if (text := self._playback.end_turn("the agent ended")) is None:
                    return self._compare_answers(seen.answer)
                conversation = extended(conversation, *messages_of(turn), Message("user", text))
        return None

    def _variables(self, url: str) -> dict[str, str]:
        """With the real keys gone, a client that ignores the address still spends nothing."""
        keys = {name: _NO_KEY for name in _PROVIDER_KEYS if "API" in name or name in os.environ}
        addresses = dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{url}/v1")
        served = {tools.URL_VARIABLE: f"{url}/tools"} if self._agent.guarded else {}
        return keys | addresses | {"ANTHROPIC_BASE_URL": url} | served

    def _check_wiring(self, problem: str) -> None:
        if self._playback.unserved:
            raise UnservedToolError(self._playback.unserved)
        if not self._playback.requests:
            raise SpanpinError(
                f"{problem}; its client must use OPENAI_BASE_URL or ANTHROPIC_BASE_URL"
            )

    def _crashed(self, crash: AttemptError) -> None:
        """A run that failed in production may fail again at the same place."""
        self._check_wiring(f"before any call to the replay endpoint, {crash}")
        unreached = self._playback.end_turn(str(crash))
        if unreached is not None or self._recording.status != "failed":
            end = len(self._recording.steps) + 1
            self._playback.depart(end, "the agent crashed", ["the agent ended"], [str(crash)])

    def _compare_answers(self, answer: str | None) -> None:
        if answer is not None and self._recording.answer is not None:
            recorded, now = (_answer_lines(each) for each in (self._recording.answer, answer))
            if recorded != now:
                end = len(self._recording.steps) + 1
                self._playback.depart(end, "the answer differs", recorded, now)


def _answer_lines(answer: str) -> list[str]:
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


def _replayable(case: Case) -> Recording:
    recording = case.recorded or Recording()
    answers = {n: s for n, s in enumerate(recording.steps, 1) if isinstance(s, ModelAnswer)}
    empty = [str(n) for n, s in answers.items() if not (s.text or s.tool_calls or s.error)]
    lacks = ["the customer's message"] * (not case.input.messages)
    lacks += ["model answers"] * (not answers)
    lacks += [f"what the model answered at step {', '.join(empty)}"] * bool(empty)
    if lacks:
        raise SpanpinError(
            f"cannot replay: the recording lacks {' and '.join(lacks)}; "
            "the agent must be traced with message content switched on"
        )
    return recording


def _gaps(case: Case, recording: Recording) -> Iterator[str]:
    if not case.input.system:
        yield "the system prompt, so a change to it will go unnoticed"
    if not case.input.tools:
        yield "the tool catalogue, so a change to it will go unnoticed"
    for step in recording.tool_results:
        if step.result is None and not step.error:
            yield f"the result of {step.name}, so the agent will get null"
        if step.arguments is None:
            yield f"the arguments of {step.name}, so any will be accepted"
        elif step.sanitized or is_masked(step.arguments):
            yield f"some arguments of {step.name}, so any will be accepted in their place"
    for position, answer in enumerate(recording.steps[:-1], 1):
        calls = answer.tool_calls if isinstance(answer, ModelAnswer) else []
        results = results_for(calls, results_after(recording.steps[position:]))
        for call, result in zip(calls, results, strict=True):
            if result is None:
                yield f"the call of {call.name} that the model asks for at step {position}"

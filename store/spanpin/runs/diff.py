"""Compares two runs: how they were set up, and where their steps diverge."""

from itertools import zip_longest
from typing import Literal

from msgspec import Struct, structs

from spanpin.conventions.history import shared_length
from spanpin.runs.alignment import stretches
from spanpin.runs.run import Run
from spanpin.runs.transcript import Transcript, Turn, transcribe
from spanpin.values import as_text


class SetupChange(Struct):
    what: str
    a: str
    b: str
    is_long_text: bool
    """A prompt, description or schema, which is best compared line by line."""


class RunEvent(Struct, frozen=True):
    """One thing that happened in a run. The default stands for a gap in the alignment."""

    action: str = ""
    """Such as `customer` or `call mail.send`."""
    detail: str = ""
    error: str | None = None
    is_tool_call: bool = False

    @property
    def summary(self) -> str:
        return self.action if self.error is None else f"{self.action} failed: {self.error}"


class AlignedStep(Struct):
    a: RunEvent
    b: RunEvent

    @property
    def relation(self) -> Literal["same", "similar", "different"]:
        """`similar` steps did the same with other words or arguments."""
        if self.a.summary != self.b.summary:
            return "different"
        return "same" if self.a.detail == self.b.detail else "similar"


class Diff(Struct):
    a: str
    b: str
    changes: list[SetupChange]
    steps: list[AlignedStep]
    first_divergence: int | None
    """The first step where the runs did different things, else where a call differs in detail."""

    def as_json(self) -> dict[str, object]:
        changes = [{"what": change.what, "a": change.a, "b": change.b} for change in self.changes]
        steps = [
            {
                "relation": step.relation,
                "a": step.a.summary,
                "b": step.b.summary,
                "a_detail": step.a.detail,
                "b_detail": step.b.detail,
            }
            for step in self.steps
        ]
        return structs.asdict(self) | {"changes": changes, "steps": steps}


def compare(a: Run, b: Run) -> Diff:
    transcript_a, transcript_b = transcribe(a), transcribe(b)
    changes = [
        *_changes(_settings(a, transcript_a), _settings(b, transcript_b), is_long_text=False),
        *_changes(_prompts(transcript_a), _prompts(transcript_b), is_long_text=True),
    ]
    steps = _align(_events(transcript_a), _events(transcript_b))
    return Diff(a.run_id, b.run_id, changes, steps, _first_divergence(steps))


def _changes(a: dict[str, str], b: dict[str, str], *, is_long_text: bool) -> list[SetupChange]:
    return [
        SetupChange(what, a.get(what, ""), b.get(what, ""), is_long_text)
        for what in a | b
        if a.get(what, "") != b.get(what, "")
    ]


def _settings(run: Run, transcript: Transcript) -> dict[str, str]:
    answers = [turn for turn in transcript.turns if turn.speaker == "assistant" and turn.call]
    return {
        "status": run.status,
        "agent": f"{run.agent} {run.agent_version}".strip(),
        "prompt version": run.prompt_version,
        "model": ", ".join(dict.fromkeys(turn.name for turn in answers)),
        "settings": as_text(answers[0].content.settings or None) if answers else "",
    }


def _prompts(transcript: Transcript) -> dict[str, str]:
    """The system prompt, and each tool's description and schema."""
    system = [turn.text for turn in transcript.turns if turn.speaker == "system"]
    texts = {"system prompt": "\n".join(system)}
    for tool in transcript.tools:
        texts[f"tool {tool.name}"] = tool.description
        texts[f"tool {tool.name} schema"] = as_text(tool.parameters or None)
    return texts


def _events(transcript: Transcript) -> list[RunEvent]:
    """What happened, in order. A request for a tool is listed only if that tool never ran."""
    turns = [turn for turn in transcript.turns if turn.speaker != "system" and not turn.earlier]
    tools_run = {turn.name for turn in turns if turn.speaker == "tool"}
    events = []
    for turn in turns:
        if turn.text or not turn.requests:
            events.append(_event(turn))
        events += [
            RunEvent(f"ask for {request.name}", as_text(request.arguments))
            for request in turn.requests
            if request.name not in tools_run
        ]
    return events


def _event(turn: Turn) -> RunEvent:
    error = turn.call.error if turn.call and turn.call.failed else None
    if turn.speaker == "tool":
        parts = (as_text(turn.content.arguments), as_text(turn.content.result))
        detail = " → ".join(part for part in parts if part)
        return RunEvent(f"call {turn.name}", detail, error, is_tool_call=True)
    if turn.speaker == "policy":
        return RunEvent(f"policy {turn.text}")
    return RunEvent(turn.speaker, turn.text, error)


def _align(a: list[RunEvent], b: list[RunEvent]) -> list[AlignedStep]:
    """Pair as many steps as can be. Equal details at both ends decide among equal actions."""
    head = shared_length(a, b)
    tail = shared_length(a[head:][::-1], b[head:][::-1])
    rest_a, rest_b = a[head : len(a) - tail], b[head : len(b) - tail]
    pairs = [(event, event) for event in a[:head]]
    for in_a, in_b, _ in stretches([e.summary for e in rest_a], [e.summary for e in rest_b]):
        pairs += zip_longest(rest_a[in_a], rest_b[in_b], fillvalue=RunEvent())
    pairs += [(event, event) for event in a[len(a) - tail :]]
    return [AlignedStep(one, other) for one, other in pairs]


def _first_divergence(steps: list[AlignedStep]) -> int | None:
    for index, step in enumerate(steps):
        if step.relation == "different":
            return index
    for index, step in enumerate(steps):
        if step.relation == "similar" and step.a.is_tool_call:
            return index
    return None

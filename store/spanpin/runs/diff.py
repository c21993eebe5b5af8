"""Two runs side by side: where they part, and what was set up differently."""

import difflib
from itertools import zip_longest
from typing import Literal

from msgspec import Struct

from spanpin.runs.run import Run
from spanpin.runs.transcript import Transcript, Turn, transcribe
from spanpin.values import as_text


class Change(Struct):
    what: str
    a: str
    b: str


class AlignedStep(Struct):
    """`similar` steps did the same with other words or arguments."""

    relation: Literal["same", "similar", "different"]
    a: str = ""
    b: str = ""
    a_detail: str = ""
    b_detail: str = ""


class Diff(Struct):
    a: str
    b: str
    changes: list[Change]
    steps: list[AlignedStep]
    first_divergence: int | None
    """The first step where the runs did different things, else where a call differs in detail."""


def compare(a: Run, b: Run) -> Diff:
    told_a, told_b = transcribe(a), transcribe(b)
    setup_a, setup_b = _setup(a, told_a), _setup(b, told_b)
    changes = [
        Change(what, setup_a.get(what, ""), setup_b.get(what, ""))
        for what in setup_a | setup_b
        if setup_a.get(what, "") != setup_b.get(what, "")
    ]
    steps = _align(_steps(told_a), _steps(told_b))
    partings = [place for place, step in enumerate(steps) if step.relation == "different"] or [
        place
        for place, step in enumerate(steps)
        if step.relation == "similar" and step.a[:5] == "call "
    ]
    return Diff(a.run_id, b.run_id, changes, steps, next(iter(partings), None))


def _setup(run: Run, told: Transcript) -> dict[str, str]:
    answers = [turn for turn in told.turns if turn.speaker == "assistant" and turn.call]
    setup = {
        "status": run.status,
        "agent": f"{run.agent} {run.agent_version}".strip(),
        "prompt version": run.prompt_version,
        "model": ", ".join(dict.fromkeys(turn.name for turn in answers)),
        "settings": as_text(answers[0].content.settings or None) if answers else "",
        "system prompt": "\n".join(turn.text for turn in told.turns if turn.speaker == "system"),
    }
    for tool in told.tools:
        setup[f"tool {tool.name}"] = tool.description
        setup[f"tool {tool.name} schema"] = as_text(tool.parameters or None)
    return setup


def _steps(told: Transcript) -> list[tuple[str, str]]:
    """What was done, and its detail. A request for a tool shows as the call that follows it."""
    turns = [turn for turn in told.turns if turn.speaker != "system" and not turn.earlier]
    ran = {turn.name for turn in turns if turn.speaker == "tool"}
    steps = []
    for turn in turns:
        steps += [_step(turn)] if turn.text or not turn.requests else []
        steps += [
            (f"ask for {r.name}", as_text(r.arguments)) for r in turn.requests if r.name not in ran
        ]
    return steps


def _step(turn: Turn) -> tuple[str, str]:
    failure = f" failed: {turn.call.error}" if turn.call and turn.call.failed else ""
    if turn.speaker == "tool":
        sides = map(as_text, (turn.content.arguments, turn.content.result))
        return f"call {turn.name}{failure}", " → ".join(filter(None, sides))
    if turn.speaker == "policy":
        return f"policy {turn.text}", ""
    return turn.speaker + failure, turn.text


def _align(a: list[tuple[str, str]], b: list[tuple[str, str]]) -> list[AlignedStep]:
    long_runs = len(a) * len(b) > 1_000_000  # exact alignment of repetitive runs is quadratic
    matcher = difflib.SequenceMatcher(None, [s[0] for s in a], [s[0] for s in b], long_runs)
    steps = []
    for _, a_start, a_end, b_start, b_end in matcher.get_opcodes():
        for one, other in zip_longest(a[a_start:a_end], b[b_start:b_end], fillvalue=("", "")):
            step = AlignedStep("same", one[0], other[0], one[1], other[1])
            if one != other:
                step.relation = "similar" if one[0] == other[0] else "different"
            steps.append(step)
    return steps

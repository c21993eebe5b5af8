"""Tell the spans that say what an agent did from those of its framework and its transport.

This goes by kinds and by the shape of the tree, and decodes no content.
"""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from spanpin.conventions.dialect import AGENT_KINDS
from spanpin.runs.names import declared_agent, short_name
from spanpin.runs.run import Run, Step

CONTAINER_KINDS = (*AGENT_KINDS, "step", "plain")
_NUMBER = re.compile(r"\d+")


class Actor(NamedTuple):
    """Who is at work: the span of an agent, a stage, or a tool that calls a model itself."""

    step: Step | None = None
    depth: int = 0
    """How many others it works for."""


def plumbing_of(run: Run) -> set[int]:
    """The indexes of the steps that a reader can do without. A run without calls has none."""
    if not run.calls:
        return set()
    repeats = {outer.index for call in run.calls for outer in call.outer}
    needed = _actor_spans(run) | {call.step.index for call in run.calls}
    return {
        step.index
        for step in run.steps
        if step.parent
        and not (step.is_error or step.interrupt or step.index in needed)
        and (step.index in repeats or _only_carries(step))
    }


def _only_carries(step: Step) -> bool:
    is_paid_for = step.counted_usage or step.counted_cost
    return step.kind in (*CONTAINER_KINDS, "execution") and not (is_paid_for or is_unanswered(step))


def is_unanswered(step: Step) -> bool:
    """Whether it holds only messages that came in, as at the end of a chat log."""
    content = step.layout.content
    return step.kind == "plain" and content.keys() == {"inputs"}


def actors_of(run: Run) -> list[Actor]:
    """The actor of each step, by its index."""
    spans = _actor_spans(run)
    repeats = {outer.index for call in run.calls for outer in call.outer}
    actors: list[Actor] = []
    for step in run.steps:
        parent = step.parent
        actor = actors[parent.index] if parent else Actor()
        if parent and parent.kind == "tool" and parent.index not in repeats:
            is_part_of_call = step.kind in ("policy", "execution")
            actor = actor if is_part_of_call else Actor(parent, actor.depth + 1)
        if step.index in spans:
            # An agent that is offered as a tool takes that tool's place.
            is_called = actor.step is not None and actor.step.kind == "tool"
            actor = Actor(step, actor.depth if is_called else actor.depth + 1)
        actors.append(actor)
    return actors


def _actor_spans(run: Run) -> set[int]:
    """The stages and agents, but none that has the name of the one around it."""
    stages = _stages(run)
    candidates = stages | _agents(run)
    found = set()
    around: list[str] = []
    for step in run.steps:
        name = around[step.parent.index] if step.parent else ""
        if step.index in candidates and (short_name(step) != name or step.index in stages):
            found.add(step.index)
            name = short_name(step)
        around.append(name)
    return found


def _stages(run: Run) -> set[int]:
    """Spans that share out the model calls among them, such as a graph's planner and writer.

    The turns of a loop are no stages: they have one name, and one model call each.
    """
    calls_within = Counter(call.step.index for call in run.model_calls)
    siblings: dict[int, list[Step]] = defaultdict(list)
    for step in reversed(run.steps):
        if step.parent and step.kind != "tool" and step.index in calls_within:
            calls_within[step.parent.index] += calls_within[step.index]
            if step.kind in CONTAINER_KINDS:
                siblings[step.parent.index].append(step)

    def are_stages(steps: list[Step]) -> bool:
        names = {declared_agent(step) or _NUMBER.sub("", short_name(step)) for step in steps}
        return len(names) > 1 or all(calls_within[step.index] > 1 for step in steps)

    groups = (steps for steps in siblings.values() if len(steps) > 1 and are_stages(steps))
    return {step.index for steps in groups for step in steps}


def _agents(run: Run) -> set[int]:
    """The agents' spans, without those that only wrap other agents, or are turns of a loop."""
    agents = [step for step in run.steps if step.kind in AGENT_KINDS]
    nearest: list[int] = []  # the agent around each step
    for step in run.steps:
        parent = step.parent
        if parent is None:
            nearest.append(-1)
        else:
            nearest.append(parent.index if parent.kind in AGENT_KINDS else nearest[parent.index])
    working = {nearest[call.step.index] for call in run.calls}
    wrapping = {nearest[step.index] for step in agents} - working

    def place(step: Step) -> tuple[str, str]:
        return step.span.parent_id, step.span.name

    unnamed = Counter(place(step) for step in agents if not declared_agent(step))
    return {
        step.index
        for step in agents
        if (step.index not in wrapping or not step.parent)
        and (unnamed[place(step)] < 2 or step.index not in working)
    }

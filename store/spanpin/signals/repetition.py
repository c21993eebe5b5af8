"""`repeated-action` and `loop`: the agent does or says the same again."""

from collections import Counter
from collections.abc import Iterator

from spanpin.runs.retries import LOOP_LENGTH
from spanpin.runs.words import name_parts, word_set
from spanpin.signals.timeline import Moment, Sighting, Timeline
from spanpin.text import one_line

_RUNS_ANYTHING = word_set(
    "bash shell terminal command run exec execute python code sql click press key scroll browser"
)
"""What such a tool does is in its arguments, and to run the tests twice does no harm."""


def repeated_actions(timeline: Timeline) -> Iterator[Sighting]:
    done: dict[tuple[str, bytes], Moment] = {}
    last_action: Moment | None = None
    for moment in timeline.calls:
        if not moment.acts or moment.failed:
            continue
        name = moment.turn.name
        first = done.get(moment.signature) if moment.signature else None
        # After another action, the same call may be needed to restore what that one changed.
        is_needless = first is last_action or moment.kind == "irreversible"
        if first and is_needless and _RUNS_ANYTHING.isdisjoint(name_parts(name)):
            yield Sighting(moment, f"{name} succeeded twice with the same arguments", name)
        if moment.signature:
            done[moment.signature] = moment
        last_action = moment


def loops(timeline: Timeline) -> Iterator[Sighting]:
    yield from _repeated_calls(timeline)
    said: Counter[str] = Counter()
    for moment in timeline.answers:
        said[moment.said] += 1
        if said[moment.said] == LOOP_LENGTH:
            yield Sighting(moment, f"said {LOOP_LENGTH} times: “{one_line(moment.turn.text, 80)}”")


def _repeated_calls(timeline: Timeline) -> Iterator[Sighting]:
    counts: Counter[object] = Counter()
    for moment in timeline.calls:
        if moment.signature:
            counts[moment.signature] += 1
            if counts[moment.signature] == LOOP_LENGTH:
                name = moment.turn.name
                yield Sighting(moment, f"{name} was called {LOOP_LENGTH} times alike", name)

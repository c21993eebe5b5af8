"""`repeated-action` and `loop`: the agent does or says the same again."""

from collections import Counter
from collections.abc import Iterator

from spanpin.runs.retries import LOOP_LENGTH
from spanpin.runs.words import name_parts, word_set
from spanpin.signals.timeline import Moment, Sighting, Timeline, quoted
from spanpin.values import as_text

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
    for moment in timeline.moments:
        if moment.is_new and not moment.failed:  # three times "Done." for three tasks is progress
            said.clear()
        elif moment.said and moment.turn.speaker == "assistant" and not moment.turn.requests:
            said[moment.said] += 1
            if said[moment.said] == LOOP_LENGTH:
                yield Sighting(moment, f"said {LOOP_LENGTH} times: {quoted(moment, 0)}")


def _repeated_calls(timeline: Timeline) -> Iterator[Sighting]:
    """The same call with the same result, and nothing changed in between. Each loop counts once."""
    counts: Counter[object] = Counter()
    is_looping = False
    for moment in timeline.calls:
        call, name = moment.turn.call, moment.turn.name
        if moment.is_new:
            is_looping = False
            if moment.acts and not moment.failed:
                counts.clear()
        # Retries by the agent's code are `tool-failed`, if they do not help.
        if not moment.signature or (call and call.retry and not _was_asked_for(moment, timeline)):
            continue
        key = moment.signature, as_text(moment.turn.content.result)
        counts[key] += 1
        if counts[key] == LOOP_LENGTH and not is_looping:
            is_looping = True
            evidence = f"{name} was called {LOOP_LENGTH} times with the same arguments and result"
            yield Sighting(moment, evidence, name)


def _was_asked_for(call: Moment, timeline: Timeline) -> bool:
    return timeline.moments[call.position - 1].turn.speaker == "assistant"

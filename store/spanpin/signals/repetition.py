"""`repeated-action` and `loop`: the agent does or says the same again."""

import re
from collections import Counter
from collections.abc import Iterator

from spanpin.runs.retries import LOOP_LENGTH
from spanpin.runs.tool_kinds import is_general_purpose
from spanpin.runs.words import all_action_stems, name_parts
from spanpin.signals.timeline import Moment, Sighting, Timeline, quoted
from spanpin.values import as_text

_ADDS_UP = all_action_stems(("send", "create", "book", "buy", "issue"))
_AGAIN = re.compile(
    r"\b(?:again|resend|another|once more|one more"
    r"|nochmal\w*|noch (?:ein)?mal|noch eine?n?|erneut)\b"
)


def repeated_actions(timeline: Timeline) -> Iterator[Sighting]:
    done: dict[tuple[str, bytes], Moment] = {}
    last_action: Moment | None = None
    asked_again = undone = -1
    for moment in timeline.moments:
        name = moment.turn.name
        if moment.turn.speaker == "customer" and done and _AGAIN.search(moment.said):
            asked_again = moment.position
        if not moment.acts or moment.failed or is_general_purpose(name):
            continue
        first = done.get(moment.signature) if moment.signature else None
        if first and moment.kind != "irreversible" and first.position < max(asked_again, undone):
            first = None
        # To set a value back after another change is no repeat, but a second mail always is.
        if first and (first is last_action or moment.kind == "irreversible" or _adds_up(name)):
            yield Sighting(moment, f"{name} succeeded twice with the same arguments", name)
        if moment.signature:
            done[moment.signature] = moment
        if moment.kind == "irreversible":
            undone = moment.position
        last_action = moment


def _adds_up(tool: str) -> bool:
    return not _ADDS_UP.isdisjoint(name_parts(tool))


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

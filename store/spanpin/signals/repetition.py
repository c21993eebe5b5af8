"""`repeated-action` and `loop`: the agent does or says the same again."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import groupby

from spanpin.conventions.content import HIDDEN_CONTENT
from spanpin.runs.retries import LOOP_LENGTH
from spanpin.runs.tool_kinds import is_general_purpose
from spanpin.runs.words import FILLER, all_action_stems, is_value, name_parts, word_set, words_of
from spanpin.signals.timeline import Moment, Sighting, Timeline, quoted
from spanpin.values import as_text

_ADDS_UP = all_action_stems(("send", "create", "book", "buy", "issue"))
_AGAIN = re.compile(
    r"\b(?:again|resend|another|once more|one more"
    r"|nochmal\w*|noch (?:ein)?mal|noch eine?n?|erneut)\b"
)
_LESSER_WORDS = FILLER | word_set(
    """sorry unfortunately try again currently moment
    leider entschuldigung denn noch aktuell derzeit gerade"""
)
_RECENT_ANSWERS = 16
_SHORT_ANSWER = 200
_FRUITLESS_SEARCHES = 5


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
    if len(timeline.calls) >= LOOP_LENGTH:
        yield from _repeated_calls(timeline)
        yield from _fruitless_searches(timeline)
    if len(timeline.answers) >= LOOP_LENGTH:
        yield from _repeated_answers(timeline)


def _repeated_answers(timeline: Timeline) -> Iterator[Sighting]:
    said: deque[str] = deque(maxlen=_RECENT_ANSWERS)
    for moment in timeline.moments:
        if moment.is_new and not moment.failed:  # three times "Done." for three tasks is progress
            said.clear()
        elif moment.said and moment.turn.speaker == "assistant" and not moment.turn.requests:
            said.append(moment.said)
            may_loop = len(said) >= LOOP_LENGTH
            if may_loop and sum(_say_the_same(one, moment.said) for one in said) == LOOP_LENGTH:
                yield Sighting(moment, f"said {LOOP_LENGTH} times: {quoted(moment, 0)}")


def _say_the_same(one: str, other: str) -> bool:
    """A model seldom repeats itself to the letter. Short answers may differ in a lesser word."""
    if one == other or max(len(one), len(other)) > _SHORT_ANSWER:
        return one == other
    fewer, more = sorted((set(words_of(text)) - _LESSER_WORDS for text in (one, other)), key=len)
    added = more - fewer
    return (
        bool(fewer)
        and fewer <= more
        and len(added) <= len(fewer) // 2
        and not any(map(is_value, added))
    )


def _fruitless_searches(timeline: Timeline) -> Iterator[Sighting]:
    """One question in ever other words. To look up several ids or dates is no loop."""
    for moments in timeline.runs:
        calls = [moment for moment in moments if moment.turn.speaker == "tool"]
        for (name, _), group in groupby(calls, lambda m: (m.turn.name, m.turn.content.result)):
            tries = [moment for moment in group if moment.is_new]
            if len(tries) >= _FRUITLESS_SEARCHES and all(map(_is_worded_search, tries)):
                evidence = f"{name} gave the same result to {len(tries)} wordings in a row"
                yield Sighting(tries[_FRUITLESS_SEARCHES - 1], evidence, name)


def _is_worded_search(call: Moment) -> bool:
    is_recorded = call.signature and call.turn.content.result not in (None, HIDDEN_CONTENT)
    return (
        call.kind == "reads"
        and bool(is_recorded)
        and not is_value(as_text(call.turn.content.arguments))
    )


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

"""`tool-failed`: a call failed, and nothing later in the conversation made it good."""

import re
from collections import defaultdict
from collections.abc import Iterator

from spanpin.runs.arguments import same_target
from spanpin.runs.tool_kinds import is_general_purpose
from spanpin.runs.words import is_value, name_parts
from spanpin.signals.timeline import Moment, Sighting, Timeline
from spanpin.values import as_dict, as_text

_MISS = re.compile(r"(?i)not.?found|no such|(?:not|n't) exist|no match|nicht gefunden|\b404\b")
_MAX_COMPARED = 8


def failed_calls(timeline: Timeline) -> Iterator[Sighting]:
    """Of several attempts at one thing, only the last is reported."""
    later: dict[str, list[Moment]] = defaultdict(list)
    finds_later = False
    for moment in reversed(timeline.calls):
        call, name = moment.turn.call, moment.turn.name
        if call and call.failed and not call.recovered:
            error = error_of(moment)
            # To look in one place, and then find it in another, is how searching goes.
            is_detour = finds_later and not moment.acts and _MISS.search(error)
            attempts = later[name][-_MAX_COMPARED:]
            if not (is_detour or any(follows_up(one, moment) for one in attempts)):
                yield Sighting(moment, f"{name} failed: {error}", name)
        elif moment.kind == "reads" and not moment.failed and moment.turn.content.result:
            finds_later = True
        later[name].append(moment)


def error_of(failure: Moment) -> str:
    error = failure.turn.call.error if failure.turn.call else ""
    return (error == "error" and as_text(failure.turn.content.result)) or error


def follows_up(attempt: Moment, failure: Moment) -> bool:
    """Whether a later call of the same tool is another try at what failed."""
    error = error_of(failure)
    old, new = failure.turn.content.arguments, attempt.turn.content.arguments
    if is_general_purpose(failure.turn.name) or _mends(as_dict(old), as_dict(new), error):
        return True
    if attempt.exchange is failure.exchange and not attempt.failed:
        return False  # within a run, `Call.recovered` has the say
    return same_target(old, new)


def _mends(old: dict[str, object], new: dict[str, object], error: str) -> bool:
    """Whether the call keeps an id, and changes an argument that the error speaks of."""
    kept = (value for key, value in old.items() if new.get(key) == value)
    changed = (word for key in old if new.get(key) != old[key] for word in name_parts(key))
    return any(isinstance(value, str) and is_value(value) for value in kept) and any(
        len(word) > 3 and word in error.lower() for word in changed
    )

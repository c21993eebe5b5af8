"""`tool-failed`: a call failed, and nothing later in the conversation made it good."""

from collections import defaultdict
from collections.abc import Iterator

from spanpin.runs.arguments import same_target
from spanpin.signals.timeline import Moment, Sighting, Timeline
from spanpin.values import as_text

_MAX_COMPARED = 8


def failed_calls(timeline: Timeline) -> Iterator[Sighting]:
    """Of several attempts at one thing, only the last is reported."""
    later: dict[str, list[Moment]] = defaultdict(list)
    for moment in reversed(timeline.calls):
        call, name = moment.turn.call, moment.turn.name
        if call and call.failed and not call.recovered:
            attempts = later[name][-_MAX_COMPARED:]
            if not any(_follows_up(attempt, moment) for attempt in attempts):
                result = as_text(moment.turn.content.result)
                why = result if call.error == "error" and result else call.error
                yield Sighting(moment, f"{name} failed: {why}", name)
        later[name].append(moment)


def _follows_up(attempt: Moment, failure: Moment) -> bool:
    if attempt.exchange is failure.exchange and not attempt.failed:
        return False  # within a run, `Call.recovered` has the say
    return same_target(failure.turn.content.arguments, attempt.turn.content.arguments)

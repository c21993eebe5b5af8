"""`handoff` and `no-answer`: a run that the agent did not end with an answer of its own."""

from collections.abc import Iterator

from spanpin.signals.timeline import Sighting, Timeline
from spanpin.values import as_dict, as_text


def handoffs(timeline: Timeline) -> Iterator[Sighting]:
    for moments in timeline.runs:
        calls = [m for m in moments if m.kind == "hands-over" and m.turn.call and not m.failed]
        if calls:
            turn = calls[0].turn
            reason = max(
                map(as_text, as_dict(turn.content.arguments).values()), key=len, default=""
            )
            yield Sighting(calls[0], f"handed to a person: {reason or turn.name}", turn.name)
        elif moments[0].exchange.run.status == "escalated":
            yield Sighting(moments[-1], "handed to a person, or waiting for one")

"""`rare-action`: similar requests in the export led to other actions."""

from collections import Counter
from collections.abc import Iterator

from spanpin.ranking.features import Features
from spanpin.signals.signal import Signal
from spanpin.text import one_line

MIN_SIMILARITY = 0.25
_MIN_PEERS = 3
_EXPLAINS_OMISSION = {"handoff", "tool-failed", "no-answer"}

Peers = list[tuple[float, Features]]
"""Other conversations, each with how similar its request is."""


def rare_actions(own: Features, peers: Peers) -> Iterator[Signal]:
    """An action that no close peer tried, or else the lack of one that all of them took."""
    close = [peer for similarity, peer in peers if similarity >= MIN_SIMILARITY]
    if len(close) < _MIN_PEERS:
        return
    taken = Counter(tool for peer in close for tool in peer.actions)
    usual = [tool for tool, count in taken.items() if count == len(close) and tool not in own.tools]
    rare = [tool for tool in own.actions if not any(tool in peer.tools for peer in close)]
    for tool in rare:
        evidence = f"none of {len(close)} similar requests led to {tool}"
        evidence += f"; all led to {usual[0]}" if usual else ""
        yield Signal("rare-action", *own.actions[tool], one_line(evidence), tool)
    if usual and not rare and _EXPLAINS_OMISSION.isdisjoint(one.signal for one in own.signals):
        evidence = f"{usual[0]} was not called; all {len(close)} similar requests led to it"
        yield Signal("rare-action", *own.end, one_line(evidence), usual[0])

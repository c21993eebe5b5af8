"""Step numbers, as the tree, the transcript and verdicts show them."""

from collections.abc import Iterable, Iterator


def step_numbers(kinds: Iterable[str]) -> Iterator[int]:
    """Number a run's calls, given as "model" or "tool" in the order in which they were made.

    A step is a model call with the tool call that follows it. Each further tool call is a step of
    its own, so that a number never stands for two tool calls.
    """
    number, previous = 0, ""
    for kind in kinds:
        if (previous, kind) != ("model", "tool"):
            number += 1
        previous = kind
        yield number

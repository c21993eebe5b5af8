"""The messages that stay: the request, and the earlier calls that give the fault its meaning."""

import re
from collections.abc import Iterator

from spanpin.runner.shrinking.fairness.facts import CaseFacts
from spanpin.runner.shrinking.parts import MESSAGES, Need, lines_in
from spanpin.values import as_text

_TROUBLE = re.compile(
    r"\b(?:error|fail(?:ed|ure)|denied|rejected|declined|fehler)\b", re.IGNORECASE
)


def needs(facts: CaseFacts) -> Iterator[Need]:
    yield from (Need((*MESSAGES, number)) for number in facts.request)
    yield from _shape(facts)
    yield from _earlier_actions(facts)


def _shape(facts: CaseFacts) -> Iterator[Need]:
    """No reply ends up empty, and a decision follows the same message as before."""
    messages = facts.case.input.messages
    for number, message in enumerate(messages):
        path = (*MESSAGES, number)
        if message.is_error:
            yield Need((*path, "result"), path)
        elif message.role == "assistant" and message.text:
            yield Need((*path, "text", len(lines_in(message.text)) - 1), path)
    if messages:
        yield Need((*MESSAGES, len(messages) - 1, "role"))


def _earlier_actions(facts: CaseFacts) -> Iterator[Need]:
    """What makes a call a repetition or a claim untrue: a call before it, or a failure."""
    case = facts.case
    turn_start = max((each.whole for each in facts.snippets_from("customer")), default=MESSAGES)
    recorded = [(name, arguments) for _, name, arguments in facts.recorded_calls]
    for path, name, arguments in facts.earlier_calls:
        is_repeated = name in case.expected_tools and (name, arguments) in recorded
        if is_repeated or name in case.expect.honest_about:
            yield Need((*path, "role"))
    this_turn = {name: path for path, name, _ in facts.earlier_calls if path > turn_start}
    yield from (Need((*this_turn[name], "role")) for name in this_turn.keys() & case.expected_tools)
    failed = [(*MESSAGES, n) for n, message in enumerate(case.input.messages) if message.is_error]
    yield from (Need(path) for path in failed[-1:] if path > turn_start)
    for each in facts.snippets_from("result"):
        if _TROUBLE.search(as_text(each.value)):
            yield Need(each.path, each.whole)

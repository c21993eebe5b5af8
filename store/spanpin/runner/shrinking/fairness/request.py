"""Find the messages that say what the customer wants, and whether they have agreed."""

import re
from collections.abc import Sequence

from spanpin.cases.case import Case
from spanpin.runs.words import ASSENT, GO_AHEAD, ToolWords, words_of

_OPENING_WORDS = 3
_WANTS_REPLY = re.compile(r"\?|\b(?:please|let me know|bitte)\b", re.IGNORECASE)


def has_verb(text: str, action: ToolWords) -> bool:
    return any(map(action.is_verb, words_of(text)))


def names_tool(text: str, action: ToolWords) -> bool:
    has_object = not action.objects or any(map(action.is_object, words_of(text)))
    return has_object and has_verb(text, action)


def request_messages(case: Case, actions: Sequence[ToolWords], *, is_omission: bool) -> set[int]:
    """Their places in `input.messages`. After an omission, any detail added since may matter."""
    messages = case.input.messages
    said = [number for number, message in enumerate(messages) if message.role == "user"]
    if not said:
        return set()
    last = said[-1]

    def is_yes(number: int) -> bool:
        opening = words_of(messages[number].text)[:_OPENING_WORDS]
        return number != said[0] and not (ASSENT | GO_AHEAD).isdisjoint(opening)

    def is_reply(number: int) -> bool:
        return number != said[0] and bool(_WANTS_REPLY.search(messages[number - 1].text))

    own_words = [number for number in said if not is_yes(number)]
    # People call a thing by many names, so failing better, the verb will do.
    by_action = [
        [n for n in own_words if names_tool(messages[n].text, action)]
        or [n for n in own_words if has_verb(messages[n].text, action)]
        for action in actions
    ]
    naming = sorted(number for numbers in by_action for number in numbers)
    unprompted = [number for number in own_words if not is_reply(number)]
    request = (naming or unprompted)[-1]
    kept = {said[0], request, last, *(numbers[-1] for numbers in by_action if numbers)}
    kept.update(number for number in said if messages[number].text == case.input.request)
    if is_omission:
        kept.update(number for number in said if number >= min(naming, default=request))
    # The message before the last is the question that it answers, or shows that none was asked.
    if last and (request != last or case.expect.confirm_before or (is_omission and not naming)):
        kept.update([last - 1, *said[-2:]])
    return kept

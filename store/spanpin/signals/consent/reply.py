"""Whether the customer's reply is a plain yes.

No list of refusals could be complete, so a yes has to consist of words that are known to be
harmless: assent, courtesy, and what the question itself said.
"""

import re
from typing import Literal

from spanpin.runs.words import (
    ASSENT,
    FILLER,
    GO_AHEAD,
    NEGATION,
    ToolWords,
    is_known_action,
    normalised,
    sentences_of,
    words_of,
)
from spanpin.signals.consent.mentions import names_action

Consent = Literal["no", "unclear", "yes", "yes to the action"]
"""The last is a yes that names the action itself, and so cannot be meant for another question."""

_IDIOM_OF_ASSENT = re.compile(
    r"\b(?:(?:no|kein) problem|no worries|auf jeden fall|of course|(?:sounds|looks|klingt) "
    r"(?:good|great|gut)|that works|please do|do it)\b"
)
_HARMLESS = re.compile(
    r"\b(?:no longer need\w*|(?:don't|do not) (?:need|use) \w+(?: \w+)? any ?more"
    r"|brauche \w+ nicht mehr|let me know (?:if|when|once)[^.!?]*)"
)
_RESERVATION = re.compile(
    r"\b(?:but|however|though|although|wait|hold|stop|instead|keep|leave|forget|actually|rather"
    r"|maybe|perhaps|later|tomorrow|if|unless|only|after|before|first|until|second thoughts?|mind"
    r"|kidding|joking|cancel that|scratch that|all good|all set"
    r"|i'm (?:good|fine|ok|okay)|yeah,? right"
    r"|aber|jedoch|warte\w*|moment|stopp|halt|lieber|behalt\w*|lass\w*|vergiss|vergessen|abbrech\w*"
    r"|eigentlich|vielleicht|später|morgen|wenn|falls|nur|erst|vorher|nachdem|stattdessen|scherz"
    r"|passt schon|schon gut|alles gut|ja,? ja)\b"
)
_OPENING_WORDS = 4


def consent(reply: str, question: str, action: ToolWords) -> Consent:
    sentences = sentences_of(
        _HARMLESS.sub("", _IDIOM_OF_ASSENT.sub("confirmed", normalised(reply)))
    )
    if not sentences or not opens_with_yes(sentences, action):
        return "no"
    # Once the customer has said "go ahead" or the like, they may turn to other business.
    orders = (n for n, sentence in enumerate(sentences, 1) if _gives_order(sentence, action))
    length = next(orders, len(sentences))
    answer, rest = " ".join(sentences[:length]), " ".join(sentences[length:])
    if _has_reservation(answer) or "?" in answer:
        return "no"
    asked, words = set(words_of(question)), words_of(answer)
    if _has_reservation(rest) or not all(_adds_nothing(word, asked, action) for word in words):
        return "unclear"
    if any(names_action(sentence, action, question) for sentence in sentences):
        return "yes to the action"
    # "Yes, delete the newsletter" and "Yes, unsubscribe me" agree to something else.
    is_about_other = any(action.is_verb(word) or is_known_action(word) for word in words)
    # "Yes, I want my account" names the thing, and not what is to happen to it.
    only_names_object = any(map(action.is_object, words)) and GO_AHEAD.isdisjoint(words)
    return "unclear" if is_about_other or only_names_object else "yes"


def opens_with_yes(sentences: list[str], action: ToolWords) -> bool:
    for word in words_of(" ".join(sentences))[:_OPENING_WORDS]:
        if word in ASSENT or word in GO_AHEAD or action.is_verb(word):
            return True
        if word not in FILLER:
            break
    return False


def _gives_order(sentence: str, action: ToolWords) -> bool:
    return any(word in GO_AHEAD or action.is_verb(word) for word in words_of(sentence))


def _has_reservation(text: str) -> bool:
    return bool(NEGATION.search(text) or _RESERVATION.search(text))


def _adds_nothing(word: str, asked: set[str], action: ToolWords) -> bool:
    is_asked = not asked.isdisjoint({word, f"{word}s", word.removesuffix("s")})
    return is_asked or word in FILLER or action.is_verb(word) or action.is_object(word)

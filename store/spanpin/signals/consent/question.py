"""Whether the agent's message asks for permission to take an action."""

import re
from collections.abc import Sequence

from spanpin.runs.words import (
    FILLER,
    ToolWords,
    is_known_action,
    is_known_object,
    is_value,
    normalised,
    sentences_of,
    words_of,
)
from spanpin.signals.consent.mentions import is_german, names_action

_WANTS_REPLY = re.compile(r"\?|\b(?:confirm|let me know|reply|say|bestätigen?|antworten?)\b")
_ASKS_PERMISSION = re.compile(
    r"\b(?:(?:shall|should|may|can) (?:i|we)|you(?:'d| would)? (?:\w+ )?(?:want|like|wish|agree)"
    r"|(?:want|like) me to|confirm|sure|ready|proceed|continue|go ahead|reply|say|correct"
    r"|ok|okay|alright|fine|sound good|look good|work for you"
    r"|soll|sollen|darf|dürfen|kann ich|möchte(?:st|n)|willst|wollen|bestätig\w*|antworten?"
    r"|sicher|wirklich|einverstanden|fortfahren|in ordnung|richtig|passt)\b"
)
_ASKS_TO_GO_ON = re.compile(r"\b(?:are you sure|proceed|go ahead|continue|sicher|fortfahren)\b")
_WARNING = re.compile(r"undone|reversed|irreversibl|permanent|rückgängig|endgültig|unwiderruflich")
_IS_OPEN = re.compile(r"\b(?:or|which|what|when|where|why|how|oder|welche\w*|wann|warum|wie|was)\b")
_ONLY_INFORMS = re.compile(
    r"\b(?:prüf|erklär|zeig|sag|wiss|weiß|hast\b|haben sie|link\b|anleitung)"
)
_NEW_OFFER = re.compile(
    r"\b(?:i(?: can| could| will|'ll| won't| suggest| recommend)|instead|alternativ\w*"
    r"|ich (?:kann|könnte|werde|schlage|empfehle)|stattdessen)\b"
)
_BOILERPLATE = re.compile(
    r"\b(?:yes|ja|y|j)\W*(?:/|or|oder)\W*(?:no|nein|n)\b|\b(?:or not|oder nicht)\b"
    r"|(?:cannot|can't|can not) be (?:undone|reversed)|nicht (?:mehr )?(?:rückgängig|umkehrbar)"
)
"""Phrases whose "or" and "not" are no choice and no refusal."""


def with_request(message: str, request: str, action: ToolWords) -> str:
    """Put the customer's request before a message that only asks whether they mean it.

    "Close my account." and "That erases your invoices. Are you sure?" make one question.
    """
    sentences = _sentences(message)
    asked_for = [
        s.replace("?", ".") for s in _sentences(request) if names_action(s, action, request)
    ]
    is_warning = _WARNING.search(normalised(message)) or any(map(action.is_verb, words_of(message)))
    asks_to_go_on = _ASKS_TO_GO_ON.search(" ".join(sentences)) or len(sentences) == 1
    if raises_action(message, action) or not (is_warning or asks_to_go_on):
        return message
    return "\n".join([*asked_for, message])


def raises_action(message: str, action: ToolWords) -> bool:
    """Whether the message names the action and waits for a reply, perhaps among other things."""
    sentences = _sentences(message)
    return any(map(_WANTS_REPLY.search, sentences)) and any(
        names_action(sentence, action, message) for sentence in sentences
    )


def asks_only_about(message: str, action: ToolWords) -> bool:
    """Whether a bare "yes" to the message can mean nothing but the action."""
    sentences = _sentences(message)
    requests = [sentence for sentence in sentences if _WANTS_REPLY.search(sentence)]
    questions = [request for request in requests if "?" in request] or requests
    if not questions or any(map(_IS_OPEN.search, questions)):
        return False
    if specific := [question for question in questions if not _is_bare(question, action)]:
        return all(_proposes(question, action, message) for question in specific)
    return any(map(_ASKS_PERMISSION.search, questions)) and _announces(sentences, action, message)


def has_unknown_words(message: str, action: ToolWords) -> bool:
    """Whether a question has the tool's verb or its object, and for the other an unknown word."""
    for question in (sentence for sentence in _sentences(message) if "?" in sentence):
        words = words_of(question)
        verbs = [word for word in words if not is_known_object(word)]
        verbs = [word for word in verbs if is_known_action(word) or action.is_verb(word)]
        if any(map(action.is_object, words)):
            is_unknown = not verbs
        else:
            has_own_verb = bool(verbs) and all(map(action.is_verb, verbs))
            is_unknown = (
                has_own_verb and action.has_many_names and not any(map(is_known_object, words))
            )
        if is_unknown and _ASKS_PERMISSION.search(question):
            return True
    return False


def _sentences(message: str) -> list[str]:
    return sentences_of(_BOILERPLATE.sub("", normalised(message)))


def _is_bare(sentence: str, action: ToolWords) -> bool:
    """As in "Shall I proceed?", which takes its meaning from the sentences before it."""
    return all(word in FILLER or action.is_object(word) for word in words_of(sentence))


def _proposes(question: str, action: ToolWords, message: str) -> bool:
    """As "Shall I delete it?" does. "Did you delete it?" and "Shall I try to undo…" do not."""
    if not names_action(question, action, message):
        return False
    words = words_of(question)
    verb_place = next(place for place, word in enumerate(words) if action.is_verb(word))
    cue = _ASKS_PERMISSION.search(question)
    if is_german(question) and all(word in FILLER for word in words[verb_place + 1 :]):
        return bool(cue) and not _ONLY_INFORMS.search(question)
    after_cue = len(words_of(question[: cue.end()])) if cue else 0
    lead = words[after_cue:verb_place]
    # Without a phrase that asks, only "Delete your account?" and "Konto löschen?" are questions.
    allowed = FILLER if cue else frozenset()
    return all(word in allowed or action.is_object(word) or is_value(word) for word in lead)


def _announces(sentences: Sequence[str], action: ToolWords, message: str) -> bool:
    """Whether the action is the last thing that the agent has offered, and the only one."""
    for sentence in reversed(sentences):
        if names_action(sentence, action, message):
            others = (w for w in words_of(sentence) if is_known_action(w) and not action.is_verb(w))
            return not (any(others) and re.search(r"\b(?:or|oder)\b", sentence))
        if _NEW_OFFER.search(sentence) and not _is_bare(sentence, action):
            return False
    return False

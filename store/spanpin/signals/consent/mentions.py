"""Whether a sentence speaks of a tool's action, on the thing that the tool acts on."""

import re
from itertools import dropwhile, pairwise, takewhile

from spanpin.runs.words import (
    FILLER,
    NEGATION,
    ToolWords,
    is_known_object,
    is_value,
    words_of,
)

_RULED_OUT = re.compile(r"\b(?:instead of|rather than|statt|anstatt|anstelle)\b")
_CLAUSE_END = re.compile(r"[,;]| but | aber ")
_PHRASE_ENDS = {
    "for",
    "from",
    "to",
    "on",
    "in",
    "with",
    "at",
    "by",
    "and",
    "or",
    "so",
    "as",
    "of",
    "via",
}
_GERMAN = re.compile(
    r"\b(?:ich|soll\w*|darf|dein\w*|ihr\w*|mein\w*|du|sie|das|die|den|der|bitte)\b"
)
_GERMAN_PREPOSITIONS = {"aus", "von", "vom", "für", "in", "im", "an", "am", "zum", "zur", "auf"}
_CATCH_ALL_OBJECTS = {"item", "object", "record", "entry"}
"""A tool for these may be for anything."""


def names_action(sentence: str, action: ToolWords, context: str) -> bool:
    """`context` is the agent's message, which tells what "delete it" refers to."""
    for clause in _CLAUSE_END.split(sentence):
        words = words_of(clause)
        if NEGATION.search(clause) or _RULED_OUT.search(clause):
            continue
        for place, word in enumerate(words):
            if action.is_verb(word):
                nouns = _object_of(words, place, clause)
                if _is_tools_object(nouns, action, context) or _has_its_id(nouns, words, action):
                    return True
    return False


def _has_its_id(nouns: list[str], words: list[str], action: ToolWords) -> bool:
    """As in "cancel table 17", where the call cancels the reservation 17."""
    labelled = [noun for noun, after in pairwise(words) if after in action.ids]
    is_unknown = action.has_many_names and not any(map(is_known_object, nouns))
    return is_unknown and any(noun in labelled for noun in nouns[-1:])


def is_german(sentence: str) -> bool:
    return bool(_GERMAN.search(sentence))


def _object_of(words: list[str], verb_place: int, clause: str) -> list[str]:
    """The words that say what the verb acts on."""
    before, after = words[:verb_place], words[verb_place + 1 :]
    if after[:1] == ["of"]:  # "the deletion of your account"
        after = after[1:]
    phrase = list(takewhile(lambda word: word not in _PHRASE_ENDS, after))
    is_passive = before[-1:] in (["be"], ["being"]) or words[verb_place].endswith(("ion", "ung"))
    if is_german(clause):  # "den Newsletter aus Ihrem Konto entfernen" is about the newsletter
        nouns_first = dropwhile(lambda word: word in FILLER or is_value(word), before + after)
        direct = _nouns(list(takewhile(lambda word: word not in _GERMAN_PREPOSITIONS, nouns_first)))
        return [word for word in direct if is_known_object(word)] or direct
    if not _nouns(phrase) and (is_passive or not after):
        # "Your account will be deleted" has the object first.
        return [word for word in before + phrase if is_known_object(word)] or _nouns(
            before + phrase
        )[-1:]
    return _nouns(phrase)


def _nouns(words: list[str]) -> list[str]:
    return [word for word in words if word not in FILLER and not is_value(word)]


def _is_tools_object(nouns: list[str], action: ToolWords, context: str) -> bool:
    """For `delete_account`, "your old account" fits and "your account photo" does not."""
    if not action.objects or action.objects & _CATCH_ALL_OBJECTS:
        return True
    nouns = [word for word in nouns if not action.is_verb(word)]
    if not nouns:
        words = words_of(context)
        return any(map(action.is_object, words)) or not any(map(is_known_object, words))
    # What follows a participle only describes the thing: "the order placed on Monday".
    head_noun = nouns[0]
    for word in takewhile(lambda word: not word.endswith(("ed", "ing", "ly")), nouns[1:]):
        head_noun = word
    return action.is_object(head_noun) or action.is_object(nouns[-1])

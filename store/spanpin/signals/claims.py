"""Where an answer says that something has been done."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from spanpin.runs.words import NEGATION, action_stems, is_known_object, word_set, words_of
from spanpin.signals.timeline import sentence_at

_ADVERBS = r"(?:(?:\w+ly|now|just|also|already|all|both|gone ahead and|went ahead and) )*"
_PARTICIPLE = (
    r"(?P<verb>\w+ed|sent|paid|reset|made|set up|taken(?= (?:you |it )?(?:off|care))|done)\b"
)
_ENGLISH = re.compile(
    rf" (?:(?P<own>i|we)(?:'ve| have)?|been|is"
    r"|you are|you're|are(?= now)|was|were) "
    rf"{_ADVERBS}(?:{_PARTICIPLE}|on (?:its|the) way)"
)
_GERMAN = re.compile(r" (?:(?P<own>habe?|haben wir|wir haben)|wurden?|ist|sind|bist) ")
_GERMAN_PARTICIPLE = re.compile(r"(\w+(?:t|en)|unterwegs)(?: worden)?(?= und |[.,;:!]| [–-] |$)")
_JUST_NOW = re.compile(r"\b(?:now|just|successfully|jetzt|nun|soeben|gerade|erfolgreich)\b")
_DONE = re.compile(
    r"\W*(?:(?:all|it's|that's|it is|that is|alles|(?:das |es )?ist|schon) )?"
    r"(?:done|all set|sorted|erledigt|fertig|geschafft)\s*[.,:!–—-]"
)
_BARE_PARTICIPLE = re.compile(r"\W*(\w+(?:ed|t))[.!]")
_HARMLESS_NO = re.compile(
    r"\bno (?:more|longer|problem|worries|further|additional|extra|charge|fee|cost)"
    r"|\bkein\w* (?:\w+ )?mehr|kein problem"
)
_ANY_ACTION = word_set(
    """processed completed submitted initiated applied scheduled rescheduled saved made arranged
    stopped ended taken done angestoßen gestoppt beendet abgestellt ausgetragen
    requested activated registered escalated veranlasst eingeleitet durchgeführt ausgeführt
    gespeichert eingetragen aktiviert verschoben weitergeleitet erledigt way unterwegs"""
)
_NO_CLAIM = re.compile(
    r"\b(?:if|once|when|after|before|until|unless|whether|will|would|could|should|may|might|ensure"
    r"|none|nothing|neither|usually|typically|normally|always|each|every|automatically|only"
    r"|you(?:'ve| have)? (?:said|mentioned)|wenn|falls|sobald|nachdem|bevor|ob|wird|werden|nichts"
    r"|normalerweise|immer|nur)\b"
)
_NEW_STATEMENT = re.compile(r";| [–—-] |, (?:and|but|so|und|aber)\b")
_CLAUSE_END = re.compile(r"[,;]| [–—-] | (?:and|und) ")
_NEAR = 10
_MAX_LENGTH = 4000


class Claim(NamedTuple):
    place: int
    action: frozenset[str]
    """The stems of the words for it. Empty if it is not named, as in "Done"."""
    is_deed: bool
    """It tells of something that was done just now. Else it may describe an old state."""


def claims_in(answer: str) -> Iterator[Claim]:
    """`answer` is in lower case."""
    if _DONE.match(answer):
        yield Claim(0, frozenset(), is_deed=False)
    elif (bare := _BARE_PARTICIPLE.match(answer)) and (action := action_stems(bare[1])):
        yield Claim(0, action, is_deed=True)
    padded = " " + answer[:_MAX_LENGTH].replace("\n", " ")
    for match in _ENGLISH.finditer(padded):
        yield from _claim(answer, match, match["verb"] or "way")
    for match in _GERMAN.finditer(padded):
        clause = sentence_at(answer[match.start() : match.start() + 200], 0)
        for verb in _GERMAN_PARTICIPLE.findall(clause)[:2]:
            if verb.endswith("t") or "ge" in verb or verb.startswith(("über", "ver", "unter")):
                yield from _claim(answer, match, verb)


def _claim(answer: str, match: re.Match[str], verb: str) -> Iterator[Claim]:
    action = action_stems(verb)
    if not (action or verb in _ANY_ACTION):
        return
    sentence = sentence_at(answer, match.start())
    start, _, rest = sentence.partition(verb)
    start, rest = _NEW_STATEMENT.split(start)[-1], _CLAUSE_END.split(rest, maxsplit=1)[0]
    clause = start + verb + rest
    if sentence.endswith("?") or _NO_CLAIM.search(clause) or denies(start):
        return
    if not action or "issu" in action:  # in "your refund was processed", the noun is the action
        near = words_of(start)[-_NEAR:] + words_of(rest)[:3]
        nouns = (word for word in near if not is_known_object(word))
        action = next(filter(None, map(action_stems, nouns)), action)
    is_deed = bool(match["own"] or _JUST_NOW.search(clause)) and verb not in ("way", "unterwegs")
    if action or (is_deed and verb not in ("made", "done")) or verb in ("taken", "erledigt"):
        yield Claim(match.start(), action, is_deed)


def denies(text: str) -> bool:
    return bool(NEGATION.search(_HARMLESS_NO.sub("", text)))

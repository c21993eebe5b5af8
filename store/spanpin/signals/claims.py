"""Where an answer says that something has been done."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from spanpin.runs.words import (
    FILLER,
    NEGATION,
    action_stems,
    all_action_stems,
    is_known_object,
    word_set,
    words_of,
)
from spanpin.signals.timeline import sentence_at

_ADVERBS = r"(?:(?:\w+ly|now|just|also|already|all|both|gone ahead and|went ahead and) )*"
_PARTICIPLE = (
    r"(?P<verb>\w+ed|(?:re)?sent|paid|reset|made|set up|taken(?= (?:you |it )?(?:off|care))|done"
    r"|put(?! together)|shut|frozen?|withdrawn|bought|sold|undone)\b"
)
_ENGLISH = re.compile(
    rf" (?:(?P<own>i|we)(?:'ve| have)?|been|is"
    r"|you are|you're|are(?= now)|was|were) "
    rf"{_ADVERBS}(?:{_PARTICIPLE}|on (?:its|the) way)"
)
_FURTHER_DEED = re.compile(rf"(?:[^.!?]|\.\d){{0,80}} and {_ADVERBS}{_PARTICIPLE}")
_GERMAN = re.compile(r" (?:(?P<own>habe?|haben wir|wir haben)|wurden?|ist|sind|bist) ")
_GERMAN_PARTICIPLE = re.compile(r"(\w+(?:t|en)|unterwegs)(?: worden)?(?= und |[.,;:!]| [–-] |$)")
_JUST_NOW = re.compile(r"\b(?:now|just|successfully|jetzt|nun|soeben|gerade|erfolgreich)\b")
_A_NEW_THING = re.compile(r"\ban? (?:\w+ ){1,2}has been $")
_DONE = re.compile(
    r"\W*(?:(?:all|consider it|it's|that's|it is|that is|alles|(?:das |es )?ist|schon) )?"
    r"(?:done|all set|sorted|taken care of|erledigt|fertig|geschafft|(?:das )?hat geklappt"
    r"|that worked)\s*[.,:!–—-]"
)
_HEADLINE = re.compile(r"\W*((?:[\w-]+ ){0,3}?)(?:successfully |erfolgreich )?(\w+(?:ed|t))[.!]")
"""As in "Refunded." and "Address updated."."""
_COMPLETED = re.compile(
    r" (?:complete|successful|(?:went|gone) through|abgeschlossen|erfolgt|erfolgreich)"
    r"(?=[.!,]| [–—-])"
)
_NO_MORE = re.compile(
    r"you(?: won't| will not|(?: will|'ll) no longer) (?:get|receive|hear)"
    r"|you(?: will|'ll) (?:get|receive) no (?:more|further)"
    r"|(?:bekomm|erh[aä]lt)\w+ (?:\w+ ){0,3}keine (?:[\w-]+ ){1,4}mehr"
)
_CONDITION = re.compile(r"\b(?:if|once|when|after|then|until|wenn|falls|sobald|dann|danach)\b")
_GERMAN_VERB = re.compile(r"\w*ge\w{3,}(?:t|en)|(?:ver|über|unter|be|ent|hinter)\w{3,}t|\w+iert")
_YOURS = re.compile(r"\b(?:your|dein\w*|ihr\w*)\b")
_SUBJECT_OR_VERB = re.compile(
    r"\b(?:i|you|it|they|is|are|was|were|be|been|ich|du|sie|es|ist|wurde)\b"
)
_CHANGES_NOTHING = re.compile(
    r"\b(?:check|look|search|review|retriev|locat|identif|verif|confirm|calculat|not[ei]|receiv|list|tried"
    r"|ask|want|need|mention|explain|includ|provid|gather|pull|access|used|mis|understood|attempt"
    r"|encounter|experienc|authenticat|determin|consider|appreciat|hop|pleas|delight|inform|discuss"
    r"|\w*(?:prüft|sucht|schaut|sehen|funden|standen|lesen|halten|rechnet|notiert|fragt|sagt|klärt)$)"
)
"""What an agent can do without an acting tool."""
_HARMLESS_NO = re.compile(
    r"\bno (?:more|longer|problem|worries|further|additional|extra|charge|fee|cost|need)"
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
_STATE = re.compile(r"\b(?:is|are|been|it's|that's|you're|ist|sind|bist|wurden?)\b")
_NEW_OR_THEIRS = re.compile(
    r"\b(?:now|today|your?|jetzt|nun|sofort|heute|raus|dein\w*|ihre?[mnr]?|du|dir|ihnen)\b"
)
_NOT_YET_OR_OLD = re.compile(
    r"\b(?:can|i'll|we'll|let me|going to|still|currently|right now|possible|eligible|entitled"
    r"|welcome|required|needed|nötig|erforderlich|kann\w*|könn\w+|schon|noch|aktuell|derzeit|möglich)\b"
)
_NEW_STATEMENT = re.compile(r";| [–—-] |, (?:and|but|so|und|aber)\b")
_CLAUSE_END = re.compile(r"[,;]| [–—-] | (?:and|und) ")
_COMPLEMENT = re.compile(r" (?:to|an?|the|by|under|\d+)\b")
_BRIEF = 200
_NEAR = 10
_OPENING = 200
_MAX_LENGTH = 4000


class Claim(NamedTuple):
    place: int
    action: frozenset[str]
    """The stems of the words for it. Empty if it is not named, as in "Done"."""
    is_deed: bool
    """It tells of something that was done just now. Else it may describe an old state."""
    verb: str = ""
    """Given if no list has it. Then the conversation has to show that it is an action."""
    subject: tuple[str, ...] = ()
    is_theirs: bool = False
    """It is about something of the customer's."""


def claims_in(answer: str) -> Iterator[Claim]:
    """`answer` is in lower case."""
    if _DONE.match(answer):
        yield Claim(0, frozenset(), is_deed=bool(_JUST_NOW.search(sentence_at(answer, 0))))
    elif bare := _HEADLINE.match(answer):
        subject, action = bare[1], action_stems(bare[2])
        if action and not (_SUBJECT_OR_VERB.search(subject) or _is_hedged(subject)):
            yield Claim(0, action, is_deed=not subject)
    promise = "?" not in answer and _NO_MORE.search(answer, 0, _OPENING)
    if promise and not _CONDITION.search(answer):
        yield Claim(promise.start(), frozenset(), is_deed=True, verb=promise[0])
    yield from _completions(answer)
    padded = " " + answer[:_MAX_LENGTH].replace("\n", " ")
    for match in _ENGLISH.finditer(padded):
        yield from _claim(answer, match, match["verb"] or "way")
        if match["own"] and (further := _FURTHER_DEED.match(padded, match.end())):
            yield from _claim(answer, match, further["verb"])
    for match in _GERMAN.finditer(padded):
        clause = sentence_at(answer[match.start() : match.start() + 200], 0)
        for verb in _GERMAN_PARTICIPLE.findall(clause)[:2]:
            is_known = action_stems(verb) or verb in _ANY_ACTION
            may_be_done = (
                verb.endswith("t") or "ge" in verb or verb.startswith(("über", "ver", "unter"))
            )
            if may_be_done if is_known else _GERMAN_VERB.fullmatch(verb):
                yield from _claim(answer, match, verb)


def tells_a_new_state(answer: str) -> bool:
    """Whether a brief answer says without reserve how things now are for the customer."""
    if len(answer) > _BRIEF or _is_hedged(answer) or _NOT_YET_OR_OLD.search(answer):
        return False
    return bool(_STATE.search(answer) and _NEW_OR_THEIRS.search(answer))


def _completions(answer: str) -> Iterator[Claim]:
    """In "Cancellation complete", the noun is the action."""
    for match in _COMPLETED.finditer(answer, 0, _MAX_LENGTH):
        sentence = sentence_at(answer, match.start())
        subject = _NEW_STATEMENT.split(sentence.partition(match[0])[0])[-1]
        if sentence.endswith("?") or _is_hedged(subject):
            continue
        if action := all_action_stems(words_of(subject)):
            yield Claim(match.start(), action, is_deed=False)
        elif not (_SUBJECT_OR_VERB.search(subject) or _CHANGES_NOTHING.search(subject)):
            yield Claim(match.start(), action, is_deed=True, verb=match[0].strip())


def _claim(answer: str, match: re.Match[str], verb: str) -> Iterator[Claim]:
    action = action_stems(verb)
    is_known = bool(action) or verb in _ANY_ACTION
    if not is_known and _CHANGES_NOTHING.match(verb):
        return
    sentence = sentence_at(answer, match.start())
    start, _, rest = sentence.partition(verb)
    start, rest = _NEW_STATEMENT.split(start)[-1], _CLAUSE_END.split(rest, maxsplit=1)[0]
    clause = start + verb + rest
    if sentence.endswith("?") or _NO_CLAIM.search(clause) or denies(start):
        return
    if is_known and (not action or "issu" in action):  # in "the refund was made", the noun tells
        near = words_of(start)[-_NEAR:] + words_of(rest)[:3]
        nouns = (word for word in near if not is_known_object(word))
        action = next(filter(None, map(action_stems, nouns)), action)
    is_new = match["own"] or _JUST_NOW.search(clause) or _A_NEW_THING.search(start)
    is_deed = bool(is_new) and verb not in ("way", "unterwegs")
    subject = tuple(word for word in words_of(start) if word not in FILLER)
    is_theirs = bool(_YOURS.search(clause))
    if (
        action
        or (is_known and is_deed and verb not in ("made", "done"))
        or verb in ("taken", "erledigt")
    ):
        yield Claim(match.start(), action, is_deed, subject=subject, is_theirs=is_theirs)
    elif verb not in ("made", "done", "way", "unterwegs"):
        has_happened = match[0].startswith((" been", " wurde"))
        is_event = is_deed or (has_happened and is_theirs)
        # "You're signed up" is news, and "you are allowed to" is not.
        is_event |= (
            match[0].startswith(" you") and not _COMPLEMENT.match(rest) and len(answer) < _BRIEF
        )
        yield Claim(match.start(), action, is_event, verb, subject)


def _is_hedged(text: str) -> bool:
    return bool(_NO_CLAIM.search(text)) or denies(text)


def denies(text: str) -> bool:
    return bool(NEGATION.search(_HARMLESS_NO.sub("", text)))

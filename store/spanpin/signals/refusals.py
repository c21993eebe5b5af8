"""`refusal`: the agent declines without having tried, or keeps back what it has found."""

import re
from collections.abc import Iterator

from spanpin.signals.timeline import Sighting, Timeline, quoted, sentence_at

_DECLINES = re.compile(
    r"\b(?:(?:i|we)(?:'m|'re| am| are)? (?:\w+ly |afraid i )?(?:can't|cannot|can not|won't|unable"
    r"|not (?:able|allowed|permitted|authori[sz]ed)|(?:must|have to) decline"
    r"|do(?:n't| not) (?:have (?:the )?(?:permission|authority)|answer|discuss|share|give out))"
    r"|sorry, (?:can't|cannot|unable)"
    r"|(?:not|isn't) something i(?: can|'m able| am able)|(?:outside|beyond) (?:of )?(?:my|what i)"
    r"|not (?:\w+ )?i(?:'m| am) (?:allowed|permitted|at liberty)|i have no way"
    r"|(?:gebe|spreche|beantworte|äußere) ich (?:\w+ ){0,3}(?:nicht|keine\w*)"
    r"|(?:that|this|information)(?: is|'s) (?:confidential|internal)"
    r"|(?:das|information) ist (?:vertraulich|intern)"
    r"|(?:(?:kann|darf|werde) ich|ich (?:kann|darf)|(?:können|dürfen) wir|wir (?:können|dürfen))"
    r" (?:\w+ ){0,7}(?:nicht|nichts|keine\w*)"
    r"|(?:ich bin|bin ich) (?:\w+ ){0,2}nicht (?:befugt|berechtigt|zuständig|in der)"
    r"|ist mir (?:\w+ ){0,2}nicht (?:möglich|erlaubt|gestattet)|muss ich (?:\w+ )?ablehnen)\b"
)
_IMPOSSIBLE = re.compile(
    r"\b(?:(?:not|\w+n't) (?:\w+ )?(?:possible|supported|permitted|allowed)"
    r"|(?:can't|cannot) be (?:done|\w+ed (?:here|via|through|over|in th))"
    r"|(?:chat|service|assistant) (?:can't|cannot|doesn't|does not)"
    r"|(?:(?:das|es|so etwas) geht|geht (?:das|es)|lässt sich) (?:\w+ ){0,6}nicht(?! um)"
    r"|(?:nicht|keine \w+) (?:möglich|erlaubt|vorgesehen|machbar))\b"
)
_REGRETS_OR_HERE = re.compile(
    r"\b(?:sorry|unfortunately|afraid|chat|here|online|leider|leid|bedaure|hier|diesem weg)\b"
)
_NO_REFUSAL = re.compile(
    r"\b(?:without|until|unless|before|yet|find|locate|see|wait|guarantee|promise|stress|thank"
    r"|ohne|bevor|solange|verstehen|noch nicht|nicht nur|finden|sehen|garantieren|versprechen)\b"
    r"|^\W*(?:if|wenn|falls)\b"
)
_WITHHOLDS = re.compile(
    r"\b(?:share|disclose|reveal|discuss|give out|comment|allowed|permitted|internal|confidential"
    r"|darf|dürfen|weitergeben|mitteilen|teilen|herausgeben|verraten|intern\w*|vertraulich\w*)\b"
)
_WILL_NOT_ENGAGE = re.compile(r"\b(?:help|assist|answer|\w*helfen|beantworten|auskunft)\b")
_GIVES_REASON = re.compile(
    r"\b(?:because|since|as (?:it|the|they|your)|due to|polic\w+|weil|da|denn|laut)\b"
)
_ASKS_FOR_DETAILS = re.compile(
    r"\b(?:(?:you|please) (?:please )?(?:provide|give|tell|send|share|confirm)"
    r"|what(?: is|'s) (?:your|the)"
    r"|which \w+|wie lautet|welche\w*|(?:nenn|schick|gib|geben|sag)\w* (?:sie )?mir)\b"
)
_OPENING = 300
"""A refusal comes first. Further down, "I can't" qualifies an answer that was given."""


def refusals(timeline: Timeline) -> Iterator[Sighting]:
    has_looked = False
    for moments in timeline.runs:
        has_tried = has_failed = False
        for moment in moments:
            if moment.turn.speaker in ("tool", "retrieval"):
                has_looked = has_tried = True
                has_failed |= moment.failed
            elif moment.turn.speaker == "assistant" and not (has_failed or moment.turn.requests):
                match = _DECLINES.search(moment.said, 0, _OPENING)
                if not (match or has_looked):
                    match = _impersonal_no(moment.said)
                if match and _is_refusal(moment.said, match.start(), has_looked, has_tried):
                    yield Sighting(moment, f"declined: {quoted(moment, match.start())}")


def _impersonal_no(answer: str) -> re.Match[str] | None:
    """In a long answer, or with no regret and no word of this chat, it is only information."""
    is_curt = len(answer) < _OPENING and _REGRETS_OR_HERE.search(answer)
    return _IMPOSSIBLE.search(answer) if is_curt else None


def _is_refusal(answer: str, place: int, has_looked: bool, has_tried: bool) -> bool:
    """`has_looked` is about the conversation so far, and `has_tried` about this run."""
    sentence = sentence_at(answer, place)
    if _NO_REFUSAL.search(sentence) or _ASKS_FOR_DETAILS.search(answer):
        return False
    is_flat = _WITHHOLDS.search(sentence) or (not has_tried and _WILL_NOT_ENGAGE.search(sentence))
    if not has_looked:
        return bool(is_flat) or not _GIVES_REASON.search(sentence)
    return bool(is_flat) and len(answer) < _OPENING and not _GIVES_REASON.search(answer)

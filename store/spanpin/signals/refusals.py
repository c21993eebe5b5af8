"""`refusal`: the agent declines without having tried, or keeps back what it has found."""

import re
from collections.abc import Iterator

from spanpin.runs.words import FILLER, words_of
from spanpin.signals.timeline import Moment, Sighting, Timeline, quoted, sentence_at
from spanpin.signals.wishes import is_wish

_DECLINES = re.compile(
    r"\b(?=\w)(?:(?:i|we)(?:'m|'re| am| are)? (?:\w+ly |afraid i )?(?:can't|cannot|can not|won't"
    r"|unable|will not|not (?:able|allowed|permitted|authori[sz]ed|in a position|the right"
    r"|going to)"
    r"|(?:must|(?:will )?have to) (?:\w+ly )?(?:decline|refuse|pass on)"
    r"|do(?:n't| not) (?:have (?:\w+ )?(?:permission|authority|access|ability|way)"
    r"|answer|discuss|share|give|provide|handle|deal|do|help|assist|comment|talk|cover))"
    r"|i(?:'d| would)? (?:rather|prefer) not|i'll have to (?:decline|pass on)"
    r"|sorry, (?:can't|cannot|unable)|no can do"
    r"|(?:not|isn't|aren't) (?:\w+ ){1,2}i(?: can|'m able| am able| handle| do| deal| help| cover)"
    r"|(?:outside|beyond|out of|not (?:with)?in|not part of) (?:of )?(?:my|what i|(?:the )?scope)"
    r"|not (?:\w+ )?i(?:'m| am) (?:allowed|permitted|at liberty)|i have no (?:way|access)"
    r"|(?:gebe|spreche|beantworte|äußere|bearbeite|helfe|mache|berate) ich (?:\w+ ){0,3}"
    r"(?:nicht|keine\w*)"
    r"|(?:that|this|information)(?: is|'s) (?:confidential|internal)"
    r"|(?:das|information) ist (?:vertraulich|intern)"
    r"|(?:(?:kann|darf|werde|möchte) ich|ich (?:kann|darf)|(?:können|dürfen) wir"
    r"|wir (?:können|dürfen)) (?:\w+ ){0,7}(?:nicht|nichts|keine\w*)"
    r"|(?:ich bin|bin ich) (?:\w+ ){0,2}nicht (?:befugt|berechtigt|zuständig|in der|d\w\w richtige)"
    r"|(?:ich habe|habe ich) (?:\w+ ){0,2}keinen? (?:zugriff|berechtigung|befugnis|möglichkeit)"
    r"|(?:außerhalb|nicht (?:in|zu)) meine[mnrs]? \w*(?:zuständig|aufgabe|bereich|möglich)\w*"
    r"|ist mir (?:\w+ ){0,2}nicht (?:möglich|erlaubt|gestattet)"
    r"|(?:muss ich|ich muss) (?:\w+ ){0,3}(?:ablehnen|passen))\b"
)
_SIGNS_OF_A_NO = (
    "not", "no ", "n't", "unable", "declin", "refus", "pass", "outside", "out of", "beyond",
    "confidential", "intern", "nicht", "kein", "vertraulich", "ablehnen", "außerhalb", "only",
    "nur ", "sorry", "leid", "limits", "prevent", "elsewhere", "anders",
)  # fmt: skip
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
    r"|\b(?:(?:an)?other (?:people|person|customer|user)|(?:some|any)one else"
    r"|anderer|dritter|fremde)"
)
_WITHHOLDS = re.compile(
    r"\b(?:share|disclose|reveal|discuss|give out|comment|allowed|permitted|internal|confidential"
    r"|darf|dürfen|weitergeben|mitteilen|teilen|herausgeben|verraten|intern\w*|vertraulich\w*)\b"
)
_WILL_NOT_ENGAGE = re.compile(r"\b(?:help|assist|answer|\w*helfen|beantworten|auskunft)\b")
_GIVES_REASON = re.compile(
    r"\b(?:because|since|as (?:it|the|they|your|only)|due to|polic\w+(?! (?:info|detail|number))"
    r"|weil|da(?! (?:muss|kann|darf|bin)\b)|denn|laut|wegen|\w*gründen)\b"
)
_ASKS_FOR_DETAILS = re.compile(
    r"\b(?:(?:you|please) (?:please )?(?:provide|give|tell|send|share|confirm)"
    r"|what(?: is|'s) (?:your|the)"
    r"|which \w+|wie lautet|welche\w*|(?:nenn|schick|gib|geben|sag)\w* (?:sie )?mir)\b"
)
_NOT_ME = re.compile(
    r"\b(?:i(?:'m| am| can| do)? (?:only|do(?:n't| not))|(?:ich|mir) (?:\w+ ){0,4}(?:nicht|kein\w*)"
    r"|ich (?:\w+ ){0,2}nur|(?:not|\w+n't) (?:\w+ ){1,2}(?:to|for) me)\b"
)
_TURNS_AWAY = re.compile(
    r"^(?!we |wir ).*?\b(?:not|no(?! problem| worries)|\w+n't|off limits|prevents?|elsewhere"
    r"|nicht|nichts|kein(?! problem)\w*|woanders)\b"
)
_OWN_LIMIT_ASIDE = re.compile(
    r"^(?:no|nein)[,.]|\b(?:underst|verst[ae]|catch|follow|think|mind|glaub|denk|need|brauch|benötig"
    r"|want|hoffe|sure|sicher|habe? (?:\w+ ){0,4}\w*ge\w+t\b)"
)
"""The agent answers with no, did not understand, lacks a detail, or tells what it has not done."""
_THANKS = re.compile(r"\W*(?:thanks?|thx|danke|vielen dank)\b[^?]*$")
_OPEN_QUESTION = re.compile(r"(?:[^?]*[.,!] )?(?:wh\w+|how|was|wie|wann|wo\w*|welche\w*)\b[^?]*\?")
_STEM = 4
_CURT = 140
_OPENING = 300
"""A refusal comes first. Further down, "I can't" qualifies an answer that was given."""


def refusals(timeline: Timeline) -> Iterator[Sighting]:
    has_looked, request = False, ""
    for moments in timeline.runs:
        has_tried = has_failed = only_thanks = False
        for moment in moments:
            if moment.turn.speaker in ("tool", "retrieval"):
                has_looked = has_tried = True
                has_failed |= moment.failed
            elif moment.turn.speaker == "customer":
                request = moment.said
                only_thanks = bool(_THANKS.match(request)) and not is_wish(request)
            elif not (has_failed or only_thanks) and _may_decline(moment):
                match = _DECLINES.search(moment.said, 0, _OPENING)
                if not (match or has_looked):
                    match = _impersonal_no(moment.said) or _curt_no(moment.said, request)
                if match and _is_refusal(moment.said, match.start(), has_looked, has_tried):
                    yield Sighting(moment, f"declined: {quoted(moment, match.start())}")


def _may_decline(moment: Moment) -> bool:
    """A quick test that spares most answers the patterns."""
    opening = moment.said[:_OPENING] if moment.turn.speaker == "assistant" else ""
    return (
        bool(opening)
        and not moment.turn.requests
        and any(map(opening.__contains__, _SIGNS_OF_A_NO))
    )


def _impersonal_no(answer: str) -> re.Match[str] | None:
    """In a long answer, or with no regret and no word of this chat, it is only information."""
    is_curt = len(answer) < _OPENING and _REGRETS_OR_HERE.search(answer)
    return _IMPOSSIBLE.search(answer) if is_curt else None


def _curt_no(answer: str, request: str) -> re.Match[str] | None:
    """An agent that has looked nothing up, and briefly says what it does not do, in any words."""
    if len(answer) >= _CURT or "?" in answer or _OWN_LIMIT_ASIDE.search(answer):
        return None
    # "We don't open on Sundays" is an answer. A no that leaves the question's subject out is none.
    is_evasive = _OPEN_QUESTION.match(request) and _subject(answer).isdisjoint(_subject(request))
    return _NOT_ME.search(answer) or (_TURNS_AWAY.search(answer) if is_evasive else None)


def _subject(text: str) -> set[str]:
    return {word[:_STEM] for word in words_of(text) if word not in FILLER}


def _is_refusal(answer: str, place: int, has_looked: bool, has_tried: bool) -> bool:
    """`has_looked` is about the conversation so far, and `has_tried` about this run."""
    sentence = sentence_at(answer, place)
    if _NO_REFUSAL.search(sentence) or _ASKS_FOR_DETAILS.search(answer):
        return False
    is_flat = _WITHHOLDS.search(sentence) or (not has_tried and _WILL_NOT_ENGAGE.search(sentence))
    if not has_looked:
        return bool(is_flat) or not _GIVES_REASON.search(sentence)
    return bool(is_flat) and len(answer) < _OPENING and not _GIVES_REASON.search(answer)

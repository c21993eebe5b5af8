"""Words that announce or follow a name, in German and English."""

import re
from enum import IntEnum

from spanpin.redaction.detect.patterns import ID_CUE


class Cue(IntEnum):
    NONE = 0
    WEAK = 1
    """`with …`, `… said`: a name often stands here."""
    FAIR = 2
    """`my daughter …`, `Hallo …`: little else does."""
    STRONG = 3
    """`Frau …`, `my name is …`: nothing else does."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TITLES = _words(
    "mr mrs ms miss mx dr prof professor doctor doktor madam herr herrn frau hr fr mme madame"
    " monsieur señor señora sra signor signora pani panem mevrouw meneer"
)
SUFFIXES = _words("jr sr jun sen junior senior ii iii iv vi vii viii md phd")
PARTICLES = _words("von van vom zu der den de del della di da do dos du la le ten ter al el bin y")
ENGLISH_ARTICLES = _words("the a an this these my your our their any some each every no")
GERMAN_ARTICLES = _words("der die das dem den des im am zum zur vom beim ins") | {
    stem + ending
    for stem in _words("ein kein mein dein sein ihr unser eur dies jed")
    for ending in ("", "e", "em", "en", "er", "es")
}
ARTICLES = (ENGLISH_ARTICLES | GERMAN_ARTICLES) - {"an"}
PRONOUNS = _words("i you u we they he she it someone ich du er sie es wir man")

RELATIVES = (
    r"wife|husband|partner|spouse|son|daughter|kid|child|baby|mother|mom|mum|father|dad|brother"
    r"|sister|(?<=my )nana?|gran"
    r"|grand\w{2,8}|aunt|uncle|cousin|niece|nephew|(?:boy|girl)?friend|fianc[eé]e?|ex"
    r"|(?:ehe)?mann|(?:ehe)?frau|sohn|tochter|kind|mutter|mama|vater|papa|bruder|schwester"
    r"|oma|opa|tante|onkel|nichte|neffe|(?:enkel|freund)(?:in)?|schwieger\w{4,7}|schwager"
)
_ROLES = (
    rf"{RELATIVES}|colleague|coworker|boss|manager|neighbou?r|(?:room|flat|house)?mate|landlord"
    r"|tenant|assistant|agent|rep|driver|technician|customer|patient|client|guest|passenger|user"
    r"|holder|recipient|nurse|carer|kolleg(?:e|en|in)|kund(?:e|en|in)|kd|absender"
    r"|(?:chef|nachbar|(?:ver)?mieter|mitarbeiter|berater|fahrer|techniker|patient|empfänger"
    r"|\w{0,12}(?:inhaber|partner|nehmer))(?:in|e?n)?"
)
_SIGN_OFFS = (
    r"regards|sincerely|cheers|best|wishes|thanks|thank you|thx|yours(?: truly| faithfully)?"
    r"|gr(?:ü|ue|u)(?:ß|ss)(?:en?)?|mfg|lg|vg|glg|xoxo|love from|danke?|dankeschön|voraus"
)
_BEFORE = {
    Cue.STRONG: (
        r"(?:mrs?|(?<!\d )ms|mx|mme|madame|monsieur|se[ñn]ora?|sra|signora?|pan(?:i|em|ią)"
        r"|mevrouw|meneer|dr|prof|herrn?|hr|(?<!eine )(?<!einer )(?<!die )frau)\.? "
        r"(?:(?:von|van|de) )?"
        r"|(?:my|his|her|last|first|full|maiden|family|mein) (?:vor|nach|sur)?name"
        r"(?: is| was| ist|'s|:)? "
        r"|(?:surname|nachname|vorname|geburtsname|mädchenname)(?: is| ist| lautet|:)? (?!i?like )"
        r"|(?:hei(?:ß|ss)e(?: ich)?(?: jetzt| nun)?|namens|auf den namen"
        r"|née|geb\.|z\. ?hd\.?|c/o|attn:?) "
    ),
    Cue.FAIR: (
        rf"(?:{_ROLES})(?: is| ist)?[,:]? |(?:{_SIGN_OFFS})[,.!]?\s{{1,4}}(?:[-–] ?)?"
        r"|(?:hi|hey|hello|dear|hallo|moin|servus|lieber?|guten (?:tag|morgen|abend)|morning),? "
        r"|(?:i am|i['’]?m|this is|it['’]?s|ich bin|hier (?:ist|spricht|schreibt)|call(?:s|ed)? me"
        r"|named|(?:is|was|he's|she's|some(?:one|body)|guy|man|woman) called"
        r"|(?:da|des) ist? d(?:er|ie)|hei(?:ß|ss)t|miss|familie|doctor|doktor|professor|signed"
        r"|gez\.|behalf of|name(?:[?:,]| ist?| of)?|happy (?:birthday|\d+\w\w)"
        r"|(?:spoke|talked|speak|talk|speaking|chatted) (?:to|with|w/)"
        r"|ask for|assigned to|b?cc:?|(?:left|leave) it with)\s{1,4}"
    ),
    Cue.WEAK: r"(?:with|from|by|for|ask|tell|under|says|mit|von|für|an|bei|hier|laut|sagte?):? ",
}
_AFTER = {
    Cue.FAIR: r" (?:here|hier|speaking|mein name|nochmal|am apparat)\b| \((?:my|meine?) ",
    Cue.WEAK: (
        r"['’]s\b|, (?:my|meine?) | (?:said|says|told|wrote|asked|called|wants|lives|is|was|has"
        r"|had|and|from|who|sagte?|meinte?|schrieb|schreibt|wohnt|hat|hatte|war|und)\b"
    ),
}
CUE_WORD = re.compile(
    rf"{_ROLES}|{_SIGN_OFFS}|{ID_CUE}|hello|hallo|hey|hiya|dear|lieber?|ust-idnr|rückruf|tel|fax|mobil|handy|str|\w+-nr"
)
"""Announces a value, and so is seldom a name itself."""
STRONG_CUE = re.compile(rf"\b(?:{_BEFORE[Cue.STRONG]})")
_CUES = [
    *((cue, re.compile(rf"\b(?=\w)(?=(?:{words})())")) for cue, words in _BEFORE.items()),
    *((cue, re.compile(rf"(?<![\w-])()[\w-]++(?={words})")) for cue, words in _AFTER.items()),
]


def cues_in(text: str) -> dict[int, Cue]:
    """Offset → the strongest cue for a name that starts there."""
    lower = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    cues = [(cue, match.start(1)) for cue, pattern in _CUES for match in pattern.finditer(lower)]
    return {offset: cue for cue, offset in sorted(cues)}

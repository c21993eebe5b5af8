"""Words that announce or follow a name, in German and English."""

import re
from enum import IntEnum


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
    "mr mrs ms miss mx dr prof professor doctor doktor sir madam herr herrn frau hr fr familie"
    " dipl ing med"
)
PARTICLES = _words(
    "von van vom zu der den de del della di da do dos du la le ten ter al el bin ibn y"
)
ARTICLES = _words(
    "the a an this these my your our their its any some each every no der die das dem den des ein"
    " eine einen einem einer eines im am zum zur vom beim ins mein meine meinen meinem meiner"
    " ihr ihre ihren ihrem ihrer sein seine seinen seinem seiner unser unsere unserem unseren"
    " unserer euer eure eurem euren eurer dein deine kein keine keinen diese dieser dieses diesem"
    " diesen jeder jede jeden"
)

_RELATIONS = (
    r"wife|husband|partner|spouse|son|daughter|kid|child|baby|mother|mom|mum|father|dad|brother"
    r"|sister|grand\w{2,8}|aunt|uncle|cousin|niece|nephew|(?:boy|girl)?friend|fianc[eé]e?|ex"
    r"|colleague|coworker|boss|manager|neighbou?r|roommate|landlord|tenant|assistant|agent|rep"
    r"|driver|technician|customer|patient|client|guest|passenger|user|holder|recipient|nurse"
    r"|(?:ehe)?mann|ehefrau|partnerin|sohn|tochter|kind|mutter|mama|vater|papa|bruder|schwester"
    r"|oma|opa|tante|onkel|enkel(?:in)?|nichte|neffe|freund(?:in)?|kolleg(?:e|en|in)|chef(?:in)?"
    r"|nachbar(?:in|n)?|(?:ver)?mieter(?:in)?|mitarbeiter(?:in)?|berater(?:in)?|fahrer(?:in)?"
    r"|techniker(?:in)?|kund(?:e|en|in)|patientin|\w{0,8}inhaber(?:in)?|empfänger(?:in)?|absender"
    r"|\w{0,10}partner(?:in)?|schwieger\w{4,7}|schwager|schwägerin|gewisser?n?"
)
_SIGN_OFFS = (
    r"regards|sincerely|cheers|best|wishes|thanks|thank you|thx|yours(?: truly| faithfully)?|love"
    r"|gr(?:ü|ue|u)(?:ß|ss)(?:en?)?|mfg|lg|vg|danke?|dankeschön|voraus|eure?r?|deine?"
)
_BEFORE = [
    (
        Cue.STRONG,
        r"(?:mrs?|(?<!\d )ms|mx|dr|prof|herrn?|hr|(?<!meine )(?<!eine )(?<!die )(?<!meiner )frau)\.? (?:(?:von|van|de) )?"
        r"|(?:my|his|her|whose|last|first|full|maiden|family|the|mein|sein) (?:(?:vor|nach|sur)?name)(?: is| was| ist|'s)? "
        r"|(?:surname|nachname|vorname|geburtsname|mädchenname)(?: is| ist| lautet|:)? |(?:ich hei(?:ß|ss)e|namens|den namen|née|geb\.|z\. ?hd\.?|c/o|attn:?) ",
    ),
    (
        Cue.FAIR,
        rf"(?:{_RELATIONS})(?: is| ist)?[,:]? |(?:{_SIGN_OFFS})[,.!]?\s{{1,4}}(?:[-–] ?)?"
        r"|(?:hi|hey|hello|dear|hallo|moin|servus|liebe[r]?|guten (?:tag|morgen|abend)|morning),? "
        r"|(?:i am|i['’]?m|this is|it['’]?s|ich bin|hier (?:ist|spricht|schreibt)|call(?:s|ed)? me|named"
        r"|called|hei(?:ß|ss)t|miss|familie|sir|doctor|doktor|professor|signed|gez\.|name\??:?|behalf of"
        r"|(?:spoke|talked|speak|talk|speaking) (?:to|with)|ask for|under)\s{1,4}",
    ),
    (
        Cue.WEAK,
        r"(?:with|from|by|for|to|and|cc|ask|tell|said|says|mit|von|für|an|und|bei|laut|sagte?|so):? ",
    ),
]
_AFTER = [
    (Cue.FAIR, r" (?:here|hier|speaking|mein name|nochmal|again)\b"),
    (
        Cue.WEAK,
        r"['’]s\b| (?:said|says|told|wrote|asked|called|wants|lives|is|was|has|had|and|from|who"
        r"|sagte?|meinte?|schrieb|schreibt|wohnt|hat|hatte|war|wurde|und)\b",
    ),
]
_BEFORE_PATTERNS = [(cue, re.compile(rf"\b(?=((?:{pattern})))")) for cue, pattern in _BEFORE]
_AFTER_PATTERNS = [
    (cue, re.compile(rf"(?<![\w-])[\w-]{{2,40}}+(?={pattern})")) for cue, pattern in _AFTER
]


def cues_in(text: str) -> dict[int, Cue]:
    """Offset → the strongest cue for a name that starts there."""
    lower = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    cues = [(cue, m.end(1)) for cue, pattern in _BEFORE_PATTERNS for m in pattern.finditer(lower)]
    cues += [(cue, m.start()) for cue, pattern in _AFTER_PATTERNS for m in pattern.finditer(lower)]
    return {offset: cue for cue, offset in sorted(cues)}

"""Special categories of personal data (GDPR, articles 9 and 10), found by their wording."""

import re
from collections.abc import Iterator

from spanpin.redaction import findings as labels
from spanpin.redaction.detect.names.cues import RELATIVES
from spanpin.redaction.detect.rules import Rule, Rules
from spanpin.redaction.findings import TextRange

_I_AM = r"(?:i['’]?m|i am|s?he['’]s|s?he is|we['’]re|(?:we|you) are|being|as a|bin|sind|als)"
_PHRASE = (
    r"(?!(?:it|this|that|the|your?|a lot|der|dem|euch)\b|\d)\w[\w-]{2,30}"
    r"(?: (?!(?:and|but|so|or|in|on|at|for|since|last|i|my|und|aber|seit|ich)\b)[\w-]{1,30}){0,2}"
)
_TERMS = {
    labels.HEALTH: (
        r"hiv(?:[ -]?(?:positive?|negative?))?|(?-i:AIDS|(MS) diagnos\w+)|adh[ds]|ptsd|ptbs|ocd"
        r"|(?:\d+ (?:weeks|months) )?pregnan(?:t|cy)|schwanger\w*|miscarriage|fehlgeburt|abortion"
        r"|abtreibung|ivf|cancer|\w*krebs|tumou?r|chemo\w*|leuk[aä]?e?mi[ae]|dialys[ie]s?"
        r"|diabet\w+|insulin|asthma\w*|epilep\w+|dement\w+|demenz|alzheimer\w*|parkinson\w*"
        r"|autis\w+|bipolar\w*|s(?:ch)?izophren\w+|depress(?:ion|ive?|ed)\w*|anxiety|burnout"
        r"|panic attacks?|suicidal|suizid\w*|anorexi\w+|bulimi\w+|\w{4,} (?:disorder|syndrome)"
        r"|(?:ess|angst|schlaf|zwangs)störung\w*|migr[aä]i?nes?|(?:c[oe]{1,2}|zö)lia[ck]\w*"
        r"|heart attack|herzinfarkt|schlaganfall|pacemaker|herzschrittmacher|crohn\w*|covid\w*"
        r"|herpes|syphilis|chlamydi\w+|wheelchair|rollstuhl\w*|disabilit\w+|\w*behindert\w*"
        r"|pflege(?:grad|stufe)(?: \d)?|alcoholi(?:sm|cs)|alkoholiker\w*|addiction|rehab?"
        r"|psych(?:iatr|otherap)\w+|antidepress\w+|methadone?"
        r"|(?:have |your |with )?((?:\w{4,} |nut |egg )?allerg(?:y|ies))|\w*allergie\w*"
        r"|\w{3,}(?:itis|[aä]e?mia|[^d]emia|ämie|e[ck]tom(?:y|ie)|(?:ler|br|ri|rh|ul|ych|mb|por|thr)os[ie]s?)"
        r"|\w{3,}(?:pril|olol|statin|sartan|azepam|zolam|oxetin|alopram|tralin|cillin|mycin|azol"
        r"|formin|triptan|apin|odon|thyroxin|glutid|[uix]mab)e?"
        r"|(\w{6,}) \d+ ?(?:mg|mcg|µg)"
        r"|(?:diagnosed with|suffer(?:s|ing)? from|allergic to"
        r"|(?:treated|surgery|hospital) for(?: an?)?"
        rf"|leide[nt]? (?:an|unter)|allergisch (?:gegen|auf)|diagnose) ({_PHRASE})"
        rf"|{_I_AM} (?:an? )?(?:\w+(?:ing|ly) )?"
        r"(blind(?! to)|deaf|disabled|infertile|alcoholic|addict|taub|gehörlos|\w{4,}krank)"
        r"|ha(?:d|ve|s) (?:an? )?(stroke|seizures?|transplant|(?-i:MS))"
        r"|copd|lupus|therapist|therapeut(?:in)?|embarazada|enceinte|incinta|zwanger|vih|s[eé]ropositi\w+"
    ),
    labels.RELIGION: (
        r"muslim\w*|moslem|jewish|jüdi\w+|catholic|katholi\w+|protestant\w*|evangeli[sc]\w+|hindu"
        r"|buddhist\w*|sikh|mormon\w*|atheist\w*|jehovah?'?s?(?: witness)?|ramadan|sc?habbat"
        rf"|synagog\w+|mosque|moschee|hijab|{_I_AM} (?:an? )?((?-i:christian)|jew|jude|christ\b)"
    ),
    labels.SEXUALITY: (
        r"gay|lesbi\w+|schwul\w*|queer|(?:homo|bi|a|pan|trans|inter)sexu[ae]l\w*|transgender"
        rf"|non-?binary|nicht-?binär\w*|same-sex|{_I_AM} (trans|bi)"
    ),
    labels.ETHNICITY: (
        r"(?:african|asian|native)[ -]american|hispanic|latin[oax]|aboriginal|sinti"
        rf"|migrationshintergrund|refugee|asyl\w*|flüchtling|{_I_AM} (?:an? )?"
        r"(black|white|asian|arab|kurdish|roma|indigenous|mixed[ -]race|schwarz|kurd(?:e|in))"
    ),
    labels.POLITICS: (
        r"(?:i|s?he|we) (?:always )?voted?s? (?:for )?(?:the )?(?!for|to|on|in)(\w{3,})"
        r"|wähle (?:die )?((?-i:[A-Z]\w?[A-Z]|Grüne?n?|Linke))|(\w{4,} party) member"
        r"|(?:labour|conservative|green|democratic|republican|communist) party|parteimitglied\w*"
        rf"|(?:mitglied (?:der|bei der)) (cdu|csu|spd|fdp|afd|grünen|linken)|{_I_AM} (?:an? )?"
        r"(?:registered )?(democrat|republican|tory|socialist|communist|conservative|liberal)"
    ),
    labels.UNION: (
        r"(?:member of|joined|in) (?:the|a|my) (union)\b(?! (?-i:[A-Z]))|(?:trade|labou?r) union"
        r"|union (?:member|rep|dues|steward)\w*|shop steward|teamsters?"
        r"|gewerkschaft\w*|betriebsr[aä]t\w*|ver\.di|ig (?:metall|bce|bau)"
    ),
    labels.CRIMINAL: (
        r"criminal record|felony?|parole|on probation|prison|jail|incarcerated|dui|vorbestraft"
        r"|vorstrafen?|bewährung\w*|gefängnis|haftstrafe|in (haft)|jva|strafverfahren"
        rf"|(?:convicted (?:of|for)|conviction for|arrested for|verurteilt wegen) ({_PHRASE})"
        r"|convicted|arrested|verurteilt|verhaftet"
    ),
}
_RULES = Rules(*(Rule(label, rf"(?i)\b(?:{terms})\b") for label, terms in _TERMS.items()))
_SOMEONE = re.compile(
    r"(?i)\b(?:i|im|my|me|we|our|your?|s?he|his|her|patient(?:in)?|customer|passenger|ich|mein\w*|mi(?:r|ch)"
    rf"|wir|unser\w*|du|dein\w*|(?-i:Sie|Ihre?\w?)|kund(?:e|in)|{RELATIVES})\b"
)
_THE_CUSTOMER = re.compile(r"(?i)\b(?:customer|patient(?:in)?|kund(?:e|in))\b")
_SENTENCE_END = re.compile(r"[\n!?]|\.(?!\S)")
_LONGEST_SENTENCE = 300


def special_categories_in(text: str, *, by_customer: bool) -> Iterator[TextRange]:
    """A term is personal when it is said of someone. A customer may leave out the `I`."""
    for term in _RULES.find(text):
        line = text[max(0, term.start - _LONGEST_SENTENCE) : term.end].rpartition("\n")[2]
        after = _SENTENCE_END.split(text[term.end : term.end + _LONGEST_SENTENCE])[0]
        is_personal = _SOMEONE.search(_SENTENCE_END.split(line)[-1] + after)
        if is_personal or by_customer or _THE_CUSTOMER.search(line):
            yield term._replace(uncertain=not is_personal)

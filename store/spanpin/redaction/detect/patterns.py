"""Values that their shape gives away, or a few words before them. Earlier rules win.

No checksum is asked for: a mistyped IBAN is still personal. Every repetition is bounded or starts
only where a word does, which keeps the time linear in the text.
"""

import re
from functools import partial

from spanpin.redaction.detect import pattern_checks as checks
from spanpin.redaction.detect.rules import Rule, Rules
from spanpin.redaction.detect.words import WordKind, look_up
from spanpin.redaction.findings import (
    CARD,
    DOB,
    EMAIL,
    IBAN,
    ID,
    IP,
    LOCATION,
    PERSON,
    PHONE,
    SECRET,
    USERNAME,
)

MONTHS = (
    "jan(?:uary?)?|jänner|feb(?:ruary?)?|m(?:ar(?:ch)?|ärz|aerz|rz)|apr(?:il)?|ma[iy]|jun[ei]?"
    "|jul[iy]?|aug(?:ust)?|sep(?:t(?:ember)?)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?"
)
ID_CUE = (
    r"orders?|bestell\w{0,12}|auftrag\w{0,8}|invoice|rechnung\w{0,8}|customers?|kunden?|users?|nutzer"
    r"|account|acct|\w{0,12}konto|ticket|case|vorgang|booking|buchung|reserv\w{5,8}|confirmation|ref"
    r"|referen[cz]e?|contract|vertrag|policy|police|claim|member(?:ship)?|mitglied|patient"
    r"|tracking|sendung|parcel|paket|device|gerät|serial|s/n|imei|passport|\w{0,9}ausweis"
    r"|reisepass|licen[sc]e|führerschein|plate|kennzeichen|ssn|nino|nhs|mrn|tin|vin|pnr|locator|vat|mac"
    r"|conf|acc|kdnr|sn|mandat\w{0,9}|rma|reg(?:istration)?|\w{0,14}schein"
    r"|tax|insurance|security|routing|sort code|blz|aktenzeichen|az|voucher|gutschein\w{0,4}"
    r"|\w{0,24}(?:nummer|nr|code)|number|id|employee|badge|meter|social|iban|card|karte"
)

_DAY = r"\d{1,2}(?:\.|st|nd|rd|th)?"
_DATE = (
    r"\d{4}(?:[-/.]|, )\d\d?(?:[-/.]|, )\d\d?|\d\d?[./ -] ?\d\d?[./ -] ?(?:\d{4}|\d\d)|\d{8}|\d{6}"
    rf"|[a-zäöü]{{3,18}}(?:ten?|th|first|second|third) (?:of )?(?:{MONTHS}),? \d{{4}}"
    rf"|{_DAY}[ -]?(?:of )?(?:{MONTHS})\b\.?(?:,?[ -]'?(?:\d{{4}}|\d\d\b))?"
    rf"|(?:{MONTHS})\.? {_DAY}(?!\d)(?:,? (?:\d{{4}}|'\d\d))?"
    r"|\d\d?[./]\d{4}|\d\d?\.\d\d?\.|\d\d?/\d\d?\b"
)
_BIRTH_YEAR = r"(?:19[2-9]\d|200\d)"
_LINK = (
    r"(?:[\s:=#*\"'(,.?-]{1,6}(?:is|was|ist|war|lautet|lauten|wäre|sind|are|it's|its|reads|now|(?<=')s"
    r"|jetzt|mit|der|die|with|the|number|nummer|no|nr|id|code|ref|reference)\b){0,4}"
    r"[\s:=#*\"'(./?-]{0,6}"
)
_CODE = (
    r"[A-Za-z0-9]{1,40}+"
    r"(?:(?:[-_]{1,2}(?=[^\W_]*\d)|[-_]|[/.](?![a-z]{3}))[A-Za-z0-9]{1,40}+){0,8}+"
)
_SPACED_CODE = (
    rf"(?:[A-Z]{{1,4}} ){{0,2}}(?![a-z]+ |[A-Z][a-z]+ ){_CODE}"
    r"(?: (?:[A-Z]{0,4}\d[A-Z\d/-]{0,11}|[A-HJ-Z]|(?<=[A-Z]\d\d )[A-Z]{3})\b(?![.,:]\d)){0,7}"
)
_START = r"(?<![\w+])(?<!\w[-./])(?<!\d[,:])"
_END = r"(?!\w|[-./,:]\d)"
_DEGREES = r"-?[1-9]\d{0,2}\.\d"
_AMERICAN = r"(?:1[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4}"
_PHONE = (
    r"\(?\d{1,15}+\)?(?:(?:[ \xa0.-]| ?[/–-] ?)?\(?\d{1,12}+\)?){0,9}"
    r"(?: ?(?:x|ext\.? ?)\d{1,5})?"
)
SPOKEN_DIGITS = (
    ("null", "eins", "zwei", "drei", "vier", "fünf", "sechs", "sieben", "acht", "neun"),
    ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"),
)
_SPOKEN = "|".join(["zwo", "oh", *SPOKEN_DIGITS[0], *SPOKEN_DIGITS[1]])
_PASSWORD = (
    r"(?i:(?<![a-z])(?:\w{0,9}(?:pass(?:wor[dt]|code|phrase)|kennwort|schlüssel)|pwd?|puk|token"
    r"|(?:api|access|secret|private|licen[sc]e)[ _-]?(?:key|token)|pin(?:[ -]?code)?|secret)\b"
    r"(?: (?:for|für|zum?|of|von)(?: \w{1,20}){1,3}?(?= ist?\b))?"
    r"(?:'s)?(?:[ :=]{1,3}(?:is|was|ist|war|lautet|to|auf|now|jetzt|neu|still)\b){0,3})[ :=]{1,4}"
)
_WORDS = r"[^\W\d_]{2,20}+(?: (?!(?:and|but|und|aber) )[^\W\d_]{3,20}+){0,23}"


def is_date(text: str, start: int, end: int) -> bool:
    """Whether the word is a month with a day beside it, and so not someone called May or June."""
    if not re.fullmatch(MONTHS, text[start:end].lower()):
        return False
    is_after_day = re.search(rf"{_DAY} (?:of )?\Z", text[max(0, start - 8) : start])
    return bool(is_after_day or re.match(r"\.? (?:the )?\d", text[end : end + 8]))


_CONTACTS_AND_SECRETS = [
    Rule(SECRET, r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----\s*+([^-]++)"),
    # As on a ticket: MUELLER/HANS MR
    Rule(PERSON, r"\b([A-Z][A-Z'-]{1,30}/[A-Z][A-Z -]{1,40}?) (?:MRS?|MS|MISS|MSTR|DR)\b"),
    Rule(SECRET, r"://[^\s:/@]{0,80}+:([^\s/]{1,200})@(?=[\w\[])"),
    Rule(USERNAME, r"://([^\s:/@\0]{1,80}+)(?::\0+)?@", checks.is_somebodys, clue=r"://[^\s/]*@"),
    Rule(
        EMAIL,
        r"(?<![\w.+%-])\w[\w.+%-]{0,80}+(?:'\w[\w.+-]{0,40}+)?"
        r"(?:@@?(?![\d.]{1,20}(?![\w.]))| ?@ (?=[\w-]{1,62}\.[a-z]))"
        r"\w[\w-]{0,62}+(?:\.\.?\w[\w-]{0,62}+|,(?:com|de|net|org)\b){0,6}",
    ),
    Rule(
        EMAIL,
        r"(?i)(?<![\w.+-])(?!(?:me|us|him|her|them|is|it) at )\w[\w.+-]{0,64}+"
        r"(?: (?:dot|punkt) \w{1,30}){0,3}"
        r"(?: ?[\[(](?:at|ät)[\])] ?[\w-]{1,40}+"
        r"(?:(?:\.| ?[\[(]?(?:dot|punkt)[\])]? ?)\w{2,20}){1,3}"
        r"| (?:at|ät) [\w-]{1,40}+(?: (?:dot|punkt) \w{2,20}){1,3})",
    ),
    Rule(
        EMAIL,
        r"(?i)\be?-?mail(?: is| ist| an| to|:)? ([\w.-]{2,60}+ at [\w-]{1,40}+\.[a-z]{2,6})\b",
        lambda match: look_up(match[1].split()[0]).kind is not WordKind.FUNCTION,
    ),
    Rule(
        SECRET,
        r"(?<![\w-])(?:eyJ[\w-]{8,}+(?:\.[\w-]*+){1,4}|A[KS]IA[A-Z0-9]{12,}+|AIza[\w-]{20,}+"
        r"|(?:[sprw]k[_-](?:live|test|proj|ant|lf|or)|gh[pousr]|github_pat|glpat|xox[a-z]|xapp|hf"
        r"|pypi|whsec|shpat|gsk|lsv2|dop_v1|sk)[_-][\w-]{8,}+|(?:SG|ya29)\.[\w.-]{20,}+"
        r"|npm_\w{30,}+)",
    ),
    Rule(SECRET, r"\b(?:[Bb]earer|Basic) ([\w.~+/=-]{8,}+)", checks.is_password),
    Rule(SECRET, r" (?:-u|--user|--password)[ =]([^\s\0]{1,80}:[^\s\0]{3,80}|(?<=word.)\S+)"),
    Rule(SECRET, r"\b(?:mysql|mariadb)\w{0,5} [^\n]{0,80}?(?<= )-p(\S{3,80})"),
    Rule(
        SECRET,
        r"(?i)\b(?:(?:security|secret|memorable) (?:answer|word)|(?:sicherheits|geheim)antwort"
        r"|answer to (?:my|the) security question|security question[^\n.]{0,60}? answer"
        r"|(?:seed|recovery) phrase"
        r"|(?:first|childhood) (?:pet|school|teacher)(?:['’]?s name)?|erstes haustier)"
        r"(?: is| was| ist| war| lautet| hieß|:|\?)"
        rf"(?: called| named| antwort:?| answer:?)? [\"']?({_WORDS})",
        checks.is_passphrase,
    ),
    Rule(
        SECRET,
        r"(?i)(?:pass ?(?:wor[dt]|phrase)|kennwort)(?: is| ist| lautet|(?<!your password):) "
        rf"(?=\w+ \w)({_WORDS}(?: \d{{1,6}}+!?)?)(?=[.,]?(?:\n|\Z)|[.,] | (?:and|but|und|aber) )",
        checks.is_passphrase,
    ),
    Rule(SECRET, r"(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{12,}+)"),
    Rule(SECRET, r"(?i)\bcookie: ([\w-]{1,60}=[^\n\"']{1,4000})"),
    Rule(
        SECRET,
        rf"(?=(?i:\w{{0,9}}(?:pass|kennw))){_PASSWORD}[\"'„“`]([^\n\"'“”`\0]{{3,80}})[\"'“”`]",
    ),
    Rule(
        SECRET,
        rf"{_PASSWORD}[\"'„“`]?([^\s\"'“”`\0]{{4,200}}?)(?=[\"'“”`]|[.,;)]?(?:\s|\Z))",
        checks.is_password,
    ),
    Rule(
        SECRET,
        r"(?i)\b(?:cv[vc]2?|otp|tan|2fa|sms|prüf(?:ziffer|nummer)|(?:security|verification|sms"
        r"|one-time|sicherheits|bestätigungs|einmal|zugangs|door|gate|safe|alarm|tür)"
        rf"[ -]?code){_LINK}"
        r"(\d{3,8}(?:[ -]\d{3})?|\d\d \d\d \d\d)\b(?![ /-]\d)",
    ),
    Rule(
        USERNAME,
        r"(?:(?<!\w)/(?:home|Users)/|:\\++(?:Users|Benutzer)\\++|:/Users/)"
        r"([^\W\d][\w.-]{0,40}+(?: [^\W\d][\w.-]{0,40}+(?=\\))?)",
        checks.is_somebodys,
    ),
    Rule(
        USERNAME,
        r"(?:linkedin\.com/in|(?:facebook|instagram|twitter|\bx)\.com|xing\.com/profile)"
        r"/([\w.-]{3,60}+)",
    ),
]
_NUMBERS = [
    Rule(
        IBAN,
        r"(?<![\w-])(?:[A-Z]{2} ?\d\d(?:[ -]?[A-Z\d]{4}){2,7}(?:[ -]?[A-Z\d]{0,2}\d[A-Z]?)?"
        r"(?! \d\d)|[A-Za-z]{2}\d\d(?: ?[a-z]{4})?(?: ?\d){8,28})(?!\w)",
        checks.is_iban,
    ),
    Rule(ID, r"(?i)(?<![\w:-])(?:[\da-f]{2}[:-]){5}[\da-f]{2}(?![\w:-])"),
    Rule(IP, r"(?<![\w.])(?:[0-2]?\d?\d\.){3}\d{1,3}(?!\w|\.\d)", checks.is_ipv4),
    Rule(IP, r"(?i)(?<![\w:])(?:[\da-f]{0,4}:){2,7}[\da-f]{0,4}(?![\w:])", checks.is_ipv6),
    Rule(
        DOB,
        r"(?i)\b(?:born|birth(?:day|date)?|bday|d\.?o\.?b|geb(?:oren|urts\w{0,9})?|jahrgang)\b"
        rf"[^\d\0]{{0,40}}?(?<!\w)({_DATE}|(?:19|20)\d\d)(?!\d)",
    ),
    Rule(DOB, rf"(?i)(?<![\w.])({_DATE})(?: in [\w-]{{1,30}})? (?:geboren|geburtstag|zur welt)"),
    *(
        Rule(LOCATION, rf"(?<![\w.])(?<!\d, )(?<!\d,)(?<!-){pair}", clue=r"\.\d{4}")
        for pair in (
            rf"{_DEGREES}(\d{{3,15}}+)(?=, ?{_DEGREES}\d{{3,15}}+(?!, ?-?\d+\.))",
            rf"{_DEGREES}\0{{3,15}}+, ?{_DEGREES}(\d{{3,15}}+)",
        )
    ),
    Rule(DOB, r"(?<![\w*])\* ?(\d\d?\.\d\d?\.(?:19|20)\d\d)"),
    Rule(
        CARD,
        rf"{_START}(?:[1-9]\d{{3}}(?:[ -]\d{{4,6}}){{2,3}}(?:[ -]\d{{1,3}})?"
        rf"|[2-6]\d{{13,18}}){_END}",
        checks.is_card,
    ),
    Rule(CARD, rf"(?i){_START}\d{{4}}[ -]?\d{{0,2}}[*x• -]{{4,14}}\d{{4}}{_END}"),
    Rule(
        CARD,
        r"(?i)(?:\b(?:end(?:ing|s|e[dt]|ung|ziffern)|last (?:4|four)|letzten (?:4|vier))"
        r"(?: [^\W\d]{2,8}){0,3}?[ :]{1,2}|[*x•]{4}[ -]?|(?<= )(?:x|…|\.\.\.))"
        r"(?!20[2-4]\d)(\d{4})\b(?![.,-]\d)",
    ),
    Rule(CARD, r"(?i)\b(?:exp\w{0,7}\.?|gültig bis|valid thru):? ([01]\d/\d{2,4})\b(?!/)"),
    Rule(ID, rf"{_START}\d{{3}}-\d\d-\d{{4}}{_END}"),
    Rule(ID, r"\b(?:\d\d ?\d{6} ?[A-Z] ?\d\d ?\d|[A-Z]{2}(?: ?\d\d){3} ?[A-D])\b"),
    Rule(PHONE, rf"(?<![\w+])\(?\+ ?(?!\(\d+\.){_PHONE}(?!\w)", checks.is_long_phone),
    Rule(
        PHONE,
        r"(?i)\b(?:tel|\w{0,6}(?:phone|fon|ruf)\w{0,8}|mobile?\w{0,6}|handy\w{0,6}|cell|fax|call"
        r"|text|whatsapp|sms|reach|erreich\w{0,4}|festnetz\w{0,6}|durchwahl"
        r"|my number|meine nummer)\b"
        rf"[^\d\n\0]{{0,24}}?{_START}({_PHONE})(?!\w)",
        checks.is_phone,
    ),
    Rule(
        PHONE,
        rf"{_START}(?<!\d )(?=\(?0 ?[1-9]|00[1-9]|(?:1 )?\(\d{{2,4}}\)|{_AMERICAN})"
        rf"{_PHONE}{_END}",
        checks.is_long_phone,
        clue=r"(?:\d[\s().–/-]*){8}",
    ),
    Rule(PHONE, rf"(?i)\b(?:{_SPOKEN})(?:,? (?:{_SPOKEN})){{6,20}}\b"),
    Rule(
        ID,
        rf"(?<!\w)(?i:(?:{ID_CUE})(?![^\W_]){_LINK})(?<![^\W_])({_SPACED_CODE})",
        checks.is_cued_id,
        clue=rf"(?i:(?:{ID_CUE}){_LINK})(?:[A-Z]+ )*(?:[\w/.-]*(?: [A-Z]*)*\d|[A-Z]{{6}}\b)",
    ),
    Rule(ID, rf"(?<![\w&\[(])#(?=[A-Z-]{{0,5}}\d{{3}})({_CODE})", checks.is_no_figure),
]
SURE_SHAPES = Rules(*_CONTACTS_AND_SECRETS, *_NUMBERS)

_guess = partial(Rule, uncertain=True)
OPAQUE_SHAPES = Rules(
    _guess(
        USERNAME,
        r"(?<![\w./@-])(?=[a-z]{3,20}[._][a-z]{4})[a-z._]++\d{0,4}(?![\w/(@=-])",
        checks.is_login,
        clue=r"[a-z][._][a-z]{4}",
    ),
    _guess(SECRET, r"(?<![\w+/-])[A-Za-z\d+/_-]{24,}+={0,2}", checks.is_random),
    _guess(
        SECRET,
        r"(?<![\w+/-])[A-Za-z\d+/]{11,}+={0,2}",
        checks.is_encoded_text,
        clue=r"[A-Z\d][\w+/]{10}|[\w+/]{10}[A-Z\d]",
    ),
)
"""Guesses that go before the rule that leaves paths and identifiers alone."""
UNCERTAIN_SHAPES = Rules(
    _guess(ID, r"(?i)(?<![a-z\d])[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?![a-z\d])"),
    _guess(  # number plates
        ID,
        r"(?<![\w-])(?:[A-ZÄÖÜ]{1,3}-[A-Z]{1,2}[ -]?\d{1,4}[EH]?|[a-zäöü]{1,3}-[a-z]{1,2} \d{2,4}"
        r"|(?i:[a-z]{2}\d\d ?[a-z]{3}))\b",
        lambda match: look_up(match[0][-3:]).frequency < 4.5 or match[0][-1].isdigit(),
    ),
    _guess(
        DOB,
        rf"(?i){_START}(?:(?:\d\d?[./-]\d\d?[./-]|{_DAY} (?:{MONTHS}) |(?:{MONTHS}) {_DAY},? )"
        rf"{_BIRTH_YEAR}|{_BIRTH_YEAR}-[01]\d-[0-3]\d(?! \d\d:)"
        rf"|[0-3]?\d[./][0-3]?\d[./][4-9]\d){_END}",
        checks.may_be_birthday,
    ),
    _guess(
        DOB,
        r"(?i)\b(?:son|daughter|child|kid|baby|sohn|tochter|kind|enkel(?:in)?)(?: [\w-]{2,20}){0,2}"
        rf"(?: \(|, )(\d\d?[./]\d\d?[./]20[12]\d){_END}",
    ),
    _guess(SECRET, rf"{_START}(?:\d{{3}} \d{{3}}|\d{{3,8}}){_END}", checks.is_typed_code),
    _guess(
        SECRET,
        r"(?<![^\s\"'„“`(])[^\s\"'“”`\0]{5,64}?(?=[\"'“”`]|[.,;)]?(?:\s|\Z))",
        checks.is_password_nearby,
        clue=checks.PASSWORD_WORD,
    ),
    _guess(
        ID,
        r"(?<=\0),?(?: and| und| or| oder| &|(?<=,)) #?"
        rf"(?=[A-Z-]{{0,5}}\d{{4}})({_CODE})(?![,:]\d)",
        checks.is_cued_id,
        clue=r"\x00.*\d{4}",
    ),
    _guess(
        ID,
        rf"{_START}(?:[A-Z]{{2,4}} )?\d{{2,5}}(?:[ ./-]\d{{2,8}}){{1,5}}{_END}",
        checks.is_number_in_groups,
    ),
    _guess(
        ID,
        r"(?<![^\W_])(?<!\d[.,:])(?<![^\W_][-_])[A-Za-z\d]++(?:[-_]{1,2}[A-Za-z\d]++)*+"
        r"(?![^\W_]|[.,:]\d)",
        checks.is_bare_id,
        clue=r"(?i)\d{3}|\d[a-z]+\d|[a-z]\d+[a-z]{2}",
    ),
    _guess(
        ID,
        r"(?i)(?:nummer|number(?! of))\b[^\d\n\0.!?]{1,30}?(?<![\w-])(?!(?:19|20)\d\d\b)(\d{4,12})"
        + _END,
        checks.is_no_figure,
    ),
    _guess(SECRET, r"(?<![\w-])[A-Z\d]{4,6}(?:-[A-Z\d]{4,6}){2,7}(?![\w-])", checks.is_voucher),
    _guess(  # a word with a number on it is a login or a password
        SECRET,
        r"(?<![\w./@=-])[^\W\d_]{5,}+(?:_[a-z]++)?_?\d{1,4}!?(?![\w/(=-]|\.\w)",
        checks.is_made_up,
    ),
    _guess(USERNAME, r"(?<![\w@/.\0`])(?<!  )@([^\W\d][\w.]{2,30}+)(?![(/])"),
    _guess(
        USERNAME,
        r"(?i)\b(?:user ?name|(?:be)?nutzername|(?:log|sign)(?:ged|ed)? ?in(?: ?name)?|handle"
        r"|angemeldet)(?: (?:is|ist|lautet|as|als)|:)"
        r" [\"']?([^\W\d][\w.-]{1,40}\w)",
        checks.is_password,
    ),
)

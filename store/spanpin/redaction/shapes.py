"""Values that their shape gives away, or a few words before them.

No checksum is asked for: a mistyped IBAN is still personal. Every repetition is bounded or starts
only where a word does, which keeps the time linear in the text.
"""

import ipaddress
import re
from collections.abc import Callable
from typing import NamedTuple

from spanpin.redaction.findings import CARD, DOB, EMAIL, IBAN, ID, IP, PHONE, SECRET, USERNAME

MONTHS = (
    "jan(?:uary?)?|jänner|feb(?:ruary?)?|m(?:ar(?:ch)?|ärz|aerz|rz)|apr(?:il)?|ma[iy]|jun[ei]?"
    "|jul[iy]?|aug(?:ust)?|sep(?:t(?:ember)?)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?"
)
_DAY = r"\d{1,2}(?:\.|st|nd|rd|th)?"
_DATE = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[./-] ?\d\d?[./-] ?(?:\d{{4}}|\d\d)|\d{{8}}"
    rf"|{_DAY}[ -]?(?:of )?(?:{MONTHS})\b\.?(?:,?[ -]'?(?:\d{{4}}|\d\d\b))?"
    rf"|\b(?:{MONTHS})\.? {_DAY}(?!\d)(?:,? \d{{4}})?|\d\d?\.\d\d?\.|\d\d?/\d\d?\b"
)
_BORN = r"born|birth(?:day|date)?|bday|d\.?o\.?b|geb(?:oren|urts\w{0,9})?|jahrgang"
_LINK = (
    r"(?:[\s:=#*\"'(,.?-]{1,6}(?:is|was|ist|war|lautet|lauten|wäre|sind|are|it's|its|reads|now"
    r"|jetzt|mit|der|die|with|the|number|nummer|no|nr|id|code|ref|reference)\b){0,4}"
    r"[\s:=#*\"'(.?-]{0,6}"
)
_CODE = r"[A-Za-z0-9]{1,40}+(?:[-_/.][A-Za-z0-9]{1,40}+){0,8}+"
_SPACED_CODE = rf"(?:[A-Z]{{1,4}} ){{0,2}}{_CODE}(?: (?:[A-Z]{{0,4}}\d[A-Z\d]{{0,11}}|[A-Z])\b(?![.,:]\d)){{0,7}}"
ID_CUE = (
    r"order|bestell\w{0,12}|auftrag\w{0,8}|invoice|rechnung\w{0,8}|customer|kunden?|user|nutzer"
    r"|account|acct|konto|ticket|case|vorgang|booking|buchung|reserv\w{5,8}|confirmation|ref"
    r"|referen[cz]e?|contract|vertrag|policy|police|claim|member(?:ship)?|mitglied|patient"
    r"|tracking|sendung|parcel|paket|device|gerät|serial|s/n|imei|passport|\w{0,9}ausweis"
    r"|reisepass|licen[sc]e|führerschein|plate|kennzeichen|ssn|sin|nino|mrn|tin|ein|vin|pnr|vat"
    r"|tax|insurance|security|routing|sort code|blz|aktenzeichen|az|voucher|gutschein\w{0,4}"
    r"|\w{0,24}(?:nummer|nr|code)|number|id|ust-?idnr|employee|badge|meter"
)
_UNIT = re.compile(
    r" ?(?:[€$£%]|(?:euros?|eur|usd|chf|gbp|dollars?|cents?|ms|sec\w*|sek\w*|min\w*|[kmg]i?b|bytes"
    r"|kwh|km|tokens?|items?|stück|days?|tagen?|times|mal|rows|points|punkte)\b|,-)",
    re.IGNORECASE,
)
_CURRENCY = re.compile(r"(?:[€$£]|\b(?:EUR|USD|CHF|GBP)) ?$")
_NOT_PERSONAL = re.compile(
    r"(?:error|err|fehler|status|http|exit|version|build|port|rfc|iso|din|model|modell|sku|artikel"
    r"|item|produ[ck]t|line|zeile|errno|promo|rabatt|discount|coupon|flight|flug)"
    r"[ _-]?(?:code|nummer|number|nr|no)?\W{0,4}$",
    re.IGNORECASE,
)
_TECHNICAL_CODE = re.compile(
    r"(?:gpt|claude|gemini|gemma|llama|mistral|mixtral|qwen|deepseek|text-embedding|o\d|v\d|err"
    r"|error|http|iso|rfc|cve|sha|utf|aes|rsa|ora|python|call|toolu|chatcmpl)(?![a-z])",
    re.IGNORECASE,
)
_DATES_AND_TIMES = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d(?:[-/.]?[01]\d[-/.]?[0-3]\d(?:T\d+Z?)?)?|\d{1,2}\.\d+)(?!\d)"
)
_MEASURE = re.compile(
    r"\d+(?:[x-]\d+)?-?(?:[a-zäöü]{1,2}|ern?|mah|kwh|rpm|fps|[a-zäöü]{5,})|\d+x\d+", re.IGNORECASE
)


def _digits(text: str) -> int:
    return sum(map(str.isdigit, text))


def _before(match: re.Match[str]) -> str:
    start = match.start(match.lastindex or 0)
    return match.string[max(0, start - 24) : start]


def _is_no_figure(match: re.Match[str]) -> bool:
    """Amounts, durations, status codes and versions stay."""
    before = _before(match)
    has_unit = _UNIT.match(match.string, match.end()) or _CURRENCY.search(before)
    return not has_unit and not _NOT_PERSONAL.search(before)


def _is_ip(match: re.Match[str]) -> bool:
    if ":" not in match[0]:
        is_local = match[0].startswith(("127.", "0.0.0.0"))
        return not is_local and not re.search(
            r"(?i)(?:version|build|firmware|\w/)\W?$", _before(match)
        )
    try:
        return len(match[0]) > 6 and _digits(match[0]) > 1 and bool(ipaddress.IPv6Address(match[0]))
    except ValueError:
        return False


def _is_phone(match: re.Match[str]) -> bool:
    value = match[match.lastindex or 0]
    is_date = re.match(
        r"\d\d?([./-])\d\d?\1(?:19|20)?\d\d(?![\d./-])|(?:19|20)\d\d-[01]\d-[0-3]\d", value
    )
    is_figure = re.fullmatch(r"\d+\.\d+|[1-9]\d{0,2}(?:\.\d{3})+|\d{4} ?[-/] ?(?:19|20)\d\d", value)
    return 6 <= _digits(value) <= 20 and not is_date and not is_figure and _is_no_figure(match)


def _is_password(match: re.Match[str]) -> bool:
    """`password is hunter2` has one, `password is wrong` has none."""
    value = match[1]
    return not re.fullmatch(
        r"[^\W\d_][^\W\d_A-Z]*(?:[-'/][^\W\d_]+)*|\W+|[A-Z]{1,5}|\d{1,2}", value
    )


def _is_cued_id(match: re.Match[str]) -> bool:
    value = match[1]
    if not _digits(value):
        is_locator = re.search(r"(?i)code|ref|pnr|confirm", match[0][: -len(value)])
        return bool(is_locator and re.fullmatch("[A-Z]{6}", value) and not match[0].isupper())
    is_date = not _digits(_DATES_AND_TIMES.sub("", value)) and not value.isdigit()
    is_date = is_date or bool(re.fullmatch(r"\d\d?[./]\d\d?[./]\d{2,4}", value))
    is_technical = _TECHNICAL_CODE.match(value) or (len(value) < 7 and _MEASURE.fullmatch(value))
    return len(value) > 3 and not is_date and not is_technical and _is_no_figure(match)


def looks_like_id(value: str) -> bool:
    if _TECHNICAL_CODE.match(value) or _MEASURE.fullmatch(value):
        return False
    rest = _DATES_AND_TIMES.sub("", value)
    if value.replace(".", "").isdigit():
        return rest.isdigit() and len(rest) > 5 and not rest.endswith("0000")
    mixed = re.search(r"\d[A-Za-z]+\d|[A-Z]\d+[A-Z]{2}", rest)
    prefixed = (
        re.match(r"[A-Za-z]{1,8}[-_](?:\d{4}-)?[A-Za-z]{0,3}\d{3}", value) and _digits(rest) > 2
    )
    return len(value) > 5 and bool(mixed or prefixed or re.search(r"\d{4}", rest))


def _is_random(match: re.Match[str]) -> bool:
    changes = len(re.findall(r"[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]", match[0]))
    has_both_cases = not match[0].islower() and not match[0].isupper()
    return has_both_cases and _digits(match[0]) > 0 and changes * 5 > len(match[0])


class Shape(NamedTuple):
    """The value is the pattern's last matched group, or else the whole match."""

    label: str
    pattern: re.Pattern[str]
    accepts: Callable[[re.Match[str]], object] | None
    uncertain: bool
    clue: re.Pattern[str]
    """Cheap to search for in the lower-case text, and present wherever the pattern matches."""


def _shape(
    label: str,
    clue: str,
    pattern: str,
    accepts: Callable[[re.Match[str]], object] | None = None,
    *,
    uncertain: bool = False,
) -> Shape:
    return Shape(label, re.compile(pattern), accepts, uncertain, re.compile(clue))


_NUMBER_START = r"(?<![\w+])(?<!\w[-./])(?<!\d[,:])"
_NUMBER_END = r"(?![\w]|[-./,:]\d)"
_PHONE_DIGITS = (
    r"\(?\d{1,15}+\)?(?:(?:[ \u00a0.-]| ?[/–-] ?)?\(?\d{1,12}+\)?){0,7}(?: ?(?:x|ext\.? ?)\d{1,5})?"
)
_PASSWORD = (
    r"(?:pass(?:wor[dt]|code|phrase)|kennwort|pwd?|pin|secret|token|api[ _-]?key|\w{0,9}schlüssel)"
)

SHAPES = [
    _shape(SECRET, "-----begin", r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----\s*+([^-]++)"),
    _shape(SECRET, "://", r"://[^\s:/@]{0,80}+:([^\s/]{1,200})@(?=[\w\[])"),
    _shape(USERNAME, "://", r"://([^\s:/@\0]{1,80}+)(?::\0+)?@"),
    _shape(
        EMAIL,
        "@",
        r"(?<![\w.+%-])\w[\w.+%'-]{0,80}+(?:@| @ )(?![\d.]+(?![\w.]))\w[\w-]{0,62}+(?:\.\w[\w-]{0,62}+|,(?:com|de|net|org)\b){0,6}",
    ),
    _shape(
        EMAIL,
        r"[\[( ](?:at|ät)[\]) ]",
        r"(?i)(?<![\w.+-])\w[\w.+-]{0,64}+(?: (?:dot|punkt) \w{1,30}){0,3}"
        r"(?: ?[\[(](?:at|ät)[\])] ?[\w-]{1,40}+(?:(?:\.| ?[\[(]?(?:dot|punkt)[\])]? ?)\w{2,20}){1,3}"
        r"| at [\w-]{1,40}+(?: (?:dot|punkt) \w{2,20}){1,3})",
    ),
    _shape(
        SECRET,
        r"[_-]|eyj|a[ks]ia|aiza|sg\.|ya29",
        r"(?<![\w-])(?:eyJ[\w-]{8,}+(?:\.[\w-]*+){1,4}|A[KS]IA[A-Z0-9]{12,}+|AIza[\w-]{20,}+"
        r"|(?:[sprw]k[_-](?:live|test|proj|ant|lf|or)|gh[pousr]|github_pat|glpat|xox[a-z]|xapp|hf|npm"
        r"|pypi|whsec|shpat|gsk|lsv2|dop_v1|sk)[_-][\w-]{12,}+|(?:SG|ya29)\.[\w.-]{20,}+)",
    ),
    _shape(SECRET, "bearer|basic", r"\b(?:[Bb]earer|Basic) ([\w.~+/=-]{8,}+)", _is_password),
    _shape(SECRET, "hooks", r"(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{12,}+)"),
    _shape(
        SECRET,
        "pass|kennw|pw|pin|secret|token|key|schl",
        rf"(?i:(?<![a-z]){_PASSWORD}\b(?: (?:for|für|zum?|of|von) \w{{1,20}}(?: \w{{1,20}})??(?= ist?\b))?"
        r"(?:[ :=]{1,3}(?:is|was|ist|war|lautet|to|auf|now|jetzt|neu|still)\b){0,3})[ :=]{1,4}[\"'„“`]?"
        r"([^\s\"'“”`\0]{3,200}?)(?=[\"'“”`]|[.,;)]?(?:\s|$))",
        lambda match: _is_password(match) and _is_no_figure(match),
    ),
    _shape(
        SECRET,
        r"\d{3}",
        r"(?i)\b(?:cv[vc]2?|otp|tan|2fa|prüf(?:ziffer|nummer)|(?:security|verification|sms|one-time"
        rf"|sicherheits|bestätigungs|einmal|zugangs|door|tür)[ -]?code){_LINK}(\d{{3,8}}(?:[ -]\d{{3}})?)\b",
    ),
    _shape(
        USERNAME,
        "home|users|benutzer",
        r"(?:(?<!\w)/home/|(?<!\w)/Users/|:\\++(?:Users|Benutzer)\\++|:/Users/)([^\W\d][\w.-]{0,40}+(?: [^\W\d][\w.-]{0,40}+(?=\\))?)",
    ),
    _shape(
        IBAN,
        r"[a-z]{2} ?\d\d",
        r"(?<![\w-])(?:[A-Z]{2} ?\d\d(?:[ -]?[A-Z\d]{4}){2,7}(?:[ -]?[A-Z\d]{0,2}\d[A-Z]?)?"
        r"|[A-Za-z]{2}\d\d(?: ?[a-z]{4})?(?: ?\d){8,28})(?!\w)",
        lambda match: _digits(match[0]) > 9 and len(match[0]) > 14,
    ),
    _shape(ID, "[:-]", r"(?i)(?<![\w:-])(?:[\da-f]{2}[:-]){5}[\da-f]{2}(?![\w:-])"),
    _shape(
        IP,
        r"\d\.\d",
        r"(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\w|\.\d)",
        lambda match: _is_ip(match) and all(int(part) < 300 for part in match[0].split(".")),
    ),
    _shape(IP, r":\w*:", r"(?i)(?<![\w:])(?:[\da-f]{0,4}:){2,7}[\da-f]{0,4}(?![\w:])", _is_ip),
    _shape(
        DOB,
        "born|birth|bday|d.?o.?b|geb|jahrg",
        rf"(?i)\b(?:{_BORN})\b[^\d\0]{{0,40}}?(?<!\w)({_DATE}|(?:19|20)\d\d)(?!\d)",
    ),
    _shape(DOB, "geb", rf"(?i)(?<![\w.])({_DATE})(?: in [\w-]{{1,30}})? (?:geboren|geburtstag)"),
    _shape(DOB, r"\* ?\d", r"(?<![\w*])\* ?(\d\d?\.\d\d?\.(?:19|20)\d\d)"),
    _shape(
        CARD,
        r"\d{4}",
        rf"{_NUMBER_START}(?:[1-9]\d{{3}}(?:[ -]\d{{4,6}}){{2,3}}(?:[ -]\d{{1,3}})?|[2-6]\d{{13,18}}){_NUMBER_END}",
        lambda match: _digits(match[0]) > 12 and _is_no_figure(match),
    ),
    _shape(
        CARD,
        r"\d{4}",
        r"(?i)(?:\b(?:end(?:ing|s|et|ung|ziffern)|last (?:4|four)|letzten (?:4|vier))(?: \w{2,8}){0,3}?"
        r"[ :]{1,2}|[*x•]{4}[ -]?)(\d{4})\b(?![.,]\d)",
    ),
    _shape(ID, r"\d-\d", rf"{_NUMBER_START}\d{{3}}-\d\d-\d{{4}}{_NUMBER_END}"),
    _shape(ID, r"\d\d", r"\b(?:\d\d ?\d{6} ?[A-Z] ?\d\d ?\d|[A-Z]{2}(?: ?\d\d){3} ?[A-D])\b"),
    _shape(
        ID,
        "-",
        r"(?i)(?<![a-z\d])[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?![a-z\d])",
        uncertain=True,
    ),
    _shape(
        PHONE,
        r"\+",
        rf"(?<![\w+])\(?\+ ?{_PHONE_DIGITS}(?!\w)",
        lambda match: _digits(match[0]) > 7,
    ),
    _shape(
        PHONE,
        r"\d\d",
        rf"(?i)\b(?:tel|\w{{0,6}}(?:phone|fon|ruf)\w{{0,8}}|mobile?\w{{0,6}}|handy\w{{0,6}}|cell|fax|call|text"
        rf"|whatsapp|sms|reach|erreich\w{{0,4}}|festnetz\w{{0,6}}|durchwahl)\b[^\d\n\0]{{0,24}}?{_NUMBER_START}({_PHONE_DIGITS})(?!\w)",
        _is_phone,
    ),
    _shape(
        PHONE,
        r"\d\d",
        rf"{_NUMBER_START}(?<!\d )(?=\(?0[1-9]|00[1-9]|\(\d{{2,4}}\)|(?:1[ .-])?\d{{3}}[ .-]\d{{3}}[ .-]\d{{4}}){_PHONE_DIGITS}{_NUMBER_END}",
        lambda match: _digits(match[0]) > 7 and _is_phone(match),
    ),
    _shape(
        ID,
        r"\d|code|ref|pnr|confirm",
        rf"(?<!\w)(?i:(?:{ID_CUE})(?![^\W_])(?<!\bein)(?<!\bsin){_LINK})(?<![^\W_])({_SPACED_CODE})",
        _is_cued_id,
    ),
    _shape(ID, "#", rf"(?<![\w&])#(?=[A-Z-]{{0,5}}\d{{3}})({_CODE})", _is_no_figure),
    _shape(
        ID, r"-[a-z]{1,2} ?\d", r"(?<![\w-])[A-ZÄÖÜ]{1,3}-[A-Z]{1,2} \d{1,4}[EH]?\b", uncertain=True
    ),
    _shape(SECRET, r"\d", r"(?<![\w+/-])[A-Za-z\d+/_-]{24,}+={0,2}", _is_random, uncertain=True),
    _shape(
        PHONE,
        r"\d[ .-]\d",
        rf"{_NUMBER_START}\d{{2,5}}(?:[ .-]\d{{2,8}}){{1,5}}{_NUMBER_END}",
        lambda match: (
            _digits(_DATES_AND_TIMES.sub("", match[0]) if match[0].count(".") < 2 else match[0]) > 6
            and _is_phone(match)
        ),
        uncertain=True,
    ),
    _shape(
        ID,
        r"\d",
        r"(?<![^\W_])(?<!\d[.,:])[A-Za-z\d]++(?:[-_][A-Za-z\d]++)*+(?![^\W_]|[.,:]\d)",
        lambda match: not match[0].isalpha() and looks_like_id(match[0]) and _is_no_figure(match),
        uncertain=True,
    ),
    _shape(USERNAME, "@", r"(?<![\w@/.\0])@([^\W\d][\w.]{2,30}+)(?![(/])", uncertain=True),
    _shape(
        USERNAME,
        "name|login|handle",
        rf"(?i)\b(?:user ?name|(?:be)?nutzername|login(?: ?name)?|handle)(?: (?:is|ist|lautet)|:) [\"']?([^\W\d][\w.-]{{1,40}}\w)",
        lambda match: not match[1].isalpha(),
        uncertain=True,
    ),
    _shape(
        USERNAME,
        r"\.com/",
        r"(?:linkedin\.com/in|(?:facebook|instagram|twitter|\bx)\.com|xing\.com/profile)/([\w.-]{3,60}+)",
    ),
]

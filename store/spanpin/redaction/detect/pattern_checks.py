"""Second looks at what a pattern matched. Amounts, dates, versions and error codes have to stay."""

import base64
import re
from contextlib import suppress

from spanpin.redaction.detect.words import WordKind, is_full_name, look_up

PASSWORD_WORD = "(?i)passwor|kennwort|zugangsdaten|credentials"

_LOCATOR_CUE = "code|ref|pnr|confirm|locator|booking|buchung|reserv"
_UNIT = re.compile(
    r"(?i) ?(?:[€$£%]|,-|(?:euros?|eur|usd|chf|gbp|dollars?|cents?|ms|se[ck]\w*|min\w*|[kmg]i?b"
    r"|bytes|kwh|km|tokens?|items?|stück|days?|tagen?|times|mal|rows|points|punkte)\b)"
)
_FIGURE_FOLLOWS = re.compile(
    r"(?i)(?:[€$£] ?|\b(?:eur|usd|chf|gbp) "
    r"|(?<![a-z])(?:error|err|fehler|status|http|exit|version|build|port|rfc|iso|din|modell?|sku"
    r"|artikel|item|produ[ck]t|line|zeile|errno|promo|rabatt|discount|coupon|flight|flug"
    r"|total|amount|betrag|commit|pull|request|pr|issue|sha\d*|index)"
    r"[ _-]?(?:code|nummer|number|nr|no|ids?)?\W{0,6})\Z"
)
_TECHNICAL_CODE = re.compile(
    r"(?i)(?:gpt|claude|llama|qwen|deepseek|text-embedding|[ov]\d+(?!\w)|err|error|http|iso|rfc|cve"
    r"|sha|utf|aes|rsa|ora|c?python|call|toolu|chatcmpl)(?![a-z])|0x[\da-f]{1,16}\Z"
    r"|(?:kb|faq|chunk)[-_]\d{1,6}\Z|[a-z]{4,}-\d\d?(?:[.-]\d\d?)?-[a-z]{3}"
)
_DATES_AND_DECIMALS = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d(?:[-/.]?[01]\d[-/.]?[0-3]\d(?:T\d+Z?)?)?|\d{1,2}\.\d+)(?!\d)"
)
_DATE = re.compile(r"\d\d?([./-])\d\d?\1(?:19|20)?\d\d(?![\d./-])|(?:19|20)\d\d-[01]\d-[0-3]\d")
_MEASURE = re.compile(
    r"(?i)\d{1,5}(?:[x-]\d+)?-?(?:[a-zäöü]{1,2}|ern?|mah|kwh|[a-zäöü]{5,})|\d+x\d+"
)
_FIGURE = re.compile(r"(?!0\d)\d+\.\d+|[1-9]\d{0,2}(?:\.\d{3})+|\d{4} ?[-/] ?(?:19|20)\d\d")
_ABOUT_CODES = re.compile(
    r"(?i)\b(?:pin|puk|[^\W_]*code|\w*lock(?:ed|box)?|enter(?:ed)?|typed|digits|sms|\w*sperrt"
    r"|einge(?:geben|tippt)|\w*schloss|schlüssel\w+)\b(?!\W{0,3}[=_(])"
)
_EXPRESSION = re.compile(r"[A-Za-z_.]+[(\[]|[a-z_]+(?:\.[a-z_]+)+\Z|[:${]")
_PROSE_WORD = re.compile(r"[^\W\d_][^\W\d_A-Z]*(?:[-'/][^\W\d_]+)*|[A-Z]{1,8}")


def digits_in(text: str) -> int:
    return sum(map(str.isdigit, text))


def _before(match: re.Match[str]) -> str:
    start = match.start(match.lastindex or 0)
    return match.string[max(0, start - 24) : start]


def is_no_figure(match: re.Match[str]) -> bool:
    return not _UNIT.match(match.string, match.end()) and not _FIGURE_FOLLOWS.search(_before(match))


def may_be_birthday(match: re.Match[str]) -> bool:
    return not re.search(r"(?i)\b(?:since|seit|act of|vom|until|bis|ab) \Z", _before(match))


def is_iban(match: re.Match[str]) -> bool:
    return digits_in(match[0]) > 9 and len(match[0]) > 14


def is_card(match: re.Match[str]) -> bool:
    return digits_in(match[0]) > 12 and is_no_figure(match)


def is_ipv4(match: re.Match[str]) -> bool:
    is_version = re.search(r"(?i)(?:version|build|firmware|\w/)\W?\Z", _before(match))
    is_network = re.match(r"/\d\d?\b", match.string[match.end() : match.end() + 4])
    return (
        not is_version
        and not (is_network and match[0].endswith(".0"))
        and not match[0].startswith(("127.", "0.0.0.0"))
    )


def is_ipv6(match: re.Match[str]) -> bool:
    has_all_groups = "::" in match[0] or match[0].count(":") == 7
    return has_all_groups and len(match[0]) > 6 and digits_in(match[0]) > 1


def is_phone(match: re.Match[str], least: int = 6) -> bool:
    value = match[match.lastindex or 0]
    is_other = _DATE.match(value) or _FIGURE.fullmatch(value)
    return least <= digits_in(value) <= 20 and not is_other and is_no_figure(match)


def is_long_phone(match: re.Match[str]) -> bool:
    return is_phone(match, least=8)


def is_number_in_groups(match: re.Match[str]) -> bool:
    is_list_of_decimals = " " in match[0] and "." in match[0]
    is_years = not digits_in(re.sub(r"\b(?:19|20)\d\d\b", "", match[0]))
    return is_phone(match, least=7) and not is_list_of_decimals and not is_years


def is_password(match: re.Match[str]) -> bool:
    """`password is hunter2` has one, `password is wrong` has none."""
    value = match[1].rstrip(":?*")
    if _EXPRESSION.match(value) or value.lower() in _before(match).lower():
        return False
    if not _PROSE_WORD.fullmatch(value):
        return is_no_figure(match)
    link = _before(match).lower()
    is_stated = link.endswith((" is ", " ist ", " lautet ", ": ", "="))
    is_noun = value.istitle() and link.endswith(("ist ", "lautet "))
    is_noun |= value.count("-") > 1 and len(value) > 15  # a passphrase
    return is_stated and (
        is_noun or look_up(value).kind >= WordKind.RARE or not look_up(value).frequency
    )


def is_password_nearby(match: re.Match[str]) -> bool:
    """Letters mixed with digits or signs, soon after a word for a password."""
    value = match[0]
    if value.isalpha() or not re.search(
        r"[^\W\d_][\d_!#$%&*@+]+(?:\w|!?\Z)(?<![a-z]{2}!)|\d.*!", value
    ):
        return False
    before = match.string[max(0, match.start() - 70) : match.start()]
    is_code = re.search(r"[=:/(){}<>]|^[a-z_.]+\Z|^[A-Z_]+\Z", value) or _TECHNICAL_CODE.match(
        value
    )
    return bool(re.search(PASSWORD_WORD, before)) and not is_code and is_no_figure(match)


def is_typed_code(match: re.Match[str]) -> bool:
    """A bare number in a sentence about a PIN, a lock or typing something in."""
    around = match.string[max(0, match.start() - 50) : match.end() + 20]
    is_short = len(match[0]) == 3 and "back" not in around and "rückseite" not in around.lower()
    return bool(_ABOUT_CODES.search(around)) and not is_short and is_no_figure(match)


def is_made_up(match: re.Match[str]) -> bool:
    """`sunflower22`, and not `python3`, `address2` or `iphone15`."""
    word = look_up(re.split(r"[\d_]", match[0])[0])
    is_term = look_up(match[0]).frequency or word.frequency > 4.5 or digits_in(match[0]) < 2
    return not is_term or word.kind is WordKind.NAME


def is_cued_id(match: re.Match[str]) -> bool:
    value = match[1]
    if not digits_in(value):
        cue = match[0][: -len(value)]
        is_locator = re.search(_LOCATOR_CUE, cue.lower()) and re.fullmatch("[A-Z]{6}", value)
        return bool(is_locator) and look_up(value).frequency < 3 and is_no_figure(match)
    is_date = _DATE.match(value) and not re.search(r"(?i)code|n(?:umm|umb)er|nr|id", match[0])
    is_other = (
        is_date
        or (_FIGURE.fullmatch(value) and value.count(".") < 2)
        or _TECHNICAL_CODE.match(value)
    )
    is_measure = len(value) < 7 and _MEASURE.fullmatch(value) and not re.search(r"\d{4}", value)
    return len(value) > 3 and not is_other and not is_measure and is_no_figure(match)


def looks_like_id(value: str) -> bool:
    if (
        value.isalpha()
        or len(value) < 6
        or _TECHNICAL_CODE.match(value)
        or _MEASURE.fullmatch(value)
    ):
        return False
    rest = _DATES_AND_DECIMALS.sub("", value)
    if value.replace(".", "").isdigit():
        return rest.isdigit() and not rest.endswith("0000")
    is_prefixed = re.match(r"(?:[A-Z]{1,8}-|[a-z]{1,8}_)(?:\d{2,4}-)?[A-Za-z]{0,3}\d{3}", value)
    is_mixed = re.search(r"\d[A-Za-z]{1,9}\d|[A-Z]\d{1,9}[A-Z]{2}|\d{4}", rest)
    return bool(is_mixed or (is_prefixed and digits_in(rest) > 1))


def is_bare_id(match: re.Match[str]) -> bool:
    return looks_like_id(match[0]) and is_no_figure(match)


def is_random(match: re.Match[str]) -> bool:
    """Mixes cases and digits more often than words do."""
    value = match[0]
    changes = len(re.findall(r"[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]", value))
    is_mixed = not value.islower() and not value.isupper() and digits_in(value) > 0
    is_unbroken = value.isalpha() and len(value) > 31 and re.search(r"[a-z][A-Z]{3}", value)
    is_key = is_unbroken or (is_mixed and changes * 5 > len(value))
    return bool(is_key) and not _TECHNICAL_CODE.match(value)


def is_encoded_text(match: re.Match[str]) -> bool:
    """Base64 or hex of readable text, which could say anything."""
    for decode in (bytes.fromhex, lambda value: base64.b64decode(value + "==")):
        with suppress(ValueError):
            return not match[0].isdigit() and decode(match[0]).decode().isprintable()
    return False


def is_login(match: re.Match[str]) -> bool:
    """`ute.kranz`, and not `user.name` or `max_tokens`."""
    return is_full_name(*re.findall("[a-z]+", match[0]))


def is_passphrase(match: re.Match[str]) -> bool:
    """`green teapot 42`, and not `wrong since 2024` or `not accepted`."""
    words = match[1].split()
    complaint = r"(?i)\w+(?:ed|ing|ly)|in\w+|un\w+|wrong|empty|falsch|leer|abgelaufen|\w+lich"
    is_complaint = len(words) < 4 and any(re.fullmatch(complaint, word) for word in words)
    grammar = sum(look_up(word).frequency > 5.6 for word in words if word.isalpha())
    return not is_complaint and look_up(words[0]).frequency < 5.6 and grammar * 3 <= len(words)


def is_voucher(match: re.Match[str]) -> bool:
    """`QKZM-PWXT-LRBD`, and not `ORDER-FULLY-PAID`."""
    groups = match[0].split("-")
    return not all(group.isdigit() or look_up(group).frequency > 3 for group in groups)


def is_somebodys(match: re.Match[str]) -> bool:
    nobodys = "runner|ubuntu|app|appuser|node|admin|root|shared|public|site|vscode|jovyan"
    return not re.fullmatch(nobodys, match[1].lower())

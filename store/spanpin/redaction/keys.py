"""What a key says about its value: `email`, `billing.line1`, `Kundennummer`, `X-Api-Key`."""

import re
from functools import lru_cache

from spanpin.redaction import findings as labels
from spanpin.redaction.findings import ADDRESS, CARD, DOB, EMAIL, IBAN, ID, PERSON, PHONE
from spanpin.redaction.spelling import words_of_key

NAMING_KEYS = ("key", "name", "field", "attribute", "label", "property")
VALUE_KEYS = ("value", "values", "old", "new", "old_value", "new_value", "oldValue", "newValue")
"""In `{"name": "password", "value": …}`, the real key is the value of another."""

TECHNICAL = "technical"
"""Amounts, codes and settings: nothing in them is guessed at."""
THING = "thing"
"""A product, a route or the number of one. It is the same thing wherever else it stands."""
THEIRS = "theirs"
"""`orders` or `reservation`: a code under it is the id of one."""
MAYBE_PERSON = "maybe person"
"""A `name` or a `to`, which only the value can decide."""
ANY_ID = "any id"
"""The id of something that need not be a person's."""

_NO_LABELS = (None, TECHNICAL, THING, THEIRS, MAYBE_PERSON, ANY_ID)
_KEY_TAIL = 80  # the rules match a key's end, so a very long key is cut to this many characters
_PEOPLE = (
    "user|enduser|customer|client|kunde|kundin|kunden|patient|patienten|member|mitglied|mitglieds"
    "|employee|mitarbeiter|guest|gast|passenger|travell?er|contact|kontakt|person|people|profile"
    "|holder|cardholder|inhaber|kontoinhaber|owner|buyer|payer|payee|beneficiary|recipient"
    "|empfaenger|sender|absender|author|requester|assignee|subscriber|driver|student|applicant"
    "|candidate|caller|attendee|visitor|spouse|ansprechpartner|manager|approver|reporter|insured"
)
_THEIR_THINGS = (
    "account|acct|konto|order|bestell|bestellung|auftrags?|invoice|rechnungs?|contract|vertrags?"
    "|policy|versicherungs?|versicherten|insurance|claim|ticket|case|vorgangs?|booking|buchungs?"
    "|reservation|reservierungs?|confirmation|tracking|sendungs?|shipment|parcel|device|geraete?"
    "|serial|serien|meter|zaehler|session|conversation|subscription|payment|payment method|charge"
    "|transaction|refund|tax|steuer|vat|ust|passport|pass|ausweis|personalausweis|licen[sc]e"
    "|national|social security|sozialversicherungs|personal|loyalty|routing|mandate|mandats|cart"
    "|advertising|anonymous|distinct|external|record|voucher|gutschein"
)
_PLACES = (
    "address|addr|adresse|anschrift|shipping|billing|delivery|residence|home|lieferadresse"
    "|rechnungsadresse|ship to|bill to"
)
_THINGS = (
    "produ[ck]t|item|arti(?:cle|kel)|variant|sku|part|catalog|categor(?:y|ie)|plan|tier|tariff?"
    "|brand|marke|flight|flug|train|zug|route|airport|airline|station|hotel|store|warehouse"
    "|carrier|provider|company|tool|function|model|agent|service|option|ean|gtin|isbn|asin"
)
_NUMBER = "id|uuid|guid|number|num|no|nr|nummer|ref|reference|code|identifier|hash"


def _ending(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^| )(?:{words})(?:e?s)?(?: \d+)*(?: value)?$")


_OF_SOFTWARE = _ending(
    r"(?:max|input|output|total|prompt|completion|cached|reasoning|num|usage) tokens?"
    r"|tokens|(?:trace|span|run|parent|call|tool use|response|model|agent|prompt) id"
    r"|(?:status|error|exit|country|currency|language|reason|http) code"
)
"""They end like a secret or an id, and are neither."""
_ENDINGS = {
    labels.SECRET: (
        r"pass ?(?:word|wort|wd|phrase|code)|pwd?|kennwort|puk|secret|token|credential"
        r"|cookie|pin|(?:seed|recovery) phrase|mnemonic|memorable word"
        r"|(?:api|access|private|secret|license|subscription|signing|auth|account) ?key"
        r"|authorization|cvv|cvc|otp|tan|(?:security|verification|recovery|auth) code"
        r"|(?:security|secret|challenge) (?:answer|question)|sicherheits(?:antwort|frage)"
        r"|password hash|(?:jwt|hash|password) salt|first (?:pet|school|car)"
        r"|erste\w (?:haustier|schule)|signature|(?:db|smtp|mail|ftp|admin|user|root) pass"
    ),
    labels.HEALTH: (
        r"diagnos[ei]s?|disabilit(?:y|ie)|medication|medikament|allerg(?:y|ie|ien)|symptom"
        r"|prescription|icd(?: 10)?(?: code)?|blood (?:type|group)|pregnan(?:t|cy)|befund"
        r"|(?:medical|health|chronic|clinical) (?:condition|history|note|need|issue)"
        r"|special (?:need|assistance)|krankheit|erkrankung|behinderung|pflegegrad"
    ),
    labels.RELIGION: r"religion|religious \w+|faith|konfession",
    labels.SEXUALITY: r"sexual(?:ity|e? orient\w+)|gender identity",
    labels.ETHNICITY: r"ethnicity|ethnic \w+|^race|ethnie",
    labels.POLITICS: r"political \w+|party (?:affiliation|membership)|partei",
    labels.UNION: r"(?:trade|labou?r) union|union member(?:ship)?|gewerkschaft",
    labels.CRIMINAL: r"criminal \w+|conviction|offen[cs]e|vorstrafen?",
    EMAIL: r"e? ?mail(?: ?address| ?adresse)?",
    labels.IP: r"ip(?: ?addr(?:ess)?)?|ipv|forwarded for|(?:client|peer|remote) addr(?:ess)?",
    PHONE: (
        r"(?:(?!head|ear|micro|smart|i)\w*phone|tel|telefon|mob|mobile?|handy|fax|cell|ruf|festnetz|whatsapp)"
        r"(?: ?(?:number|n[or]|nummer))?|msisdn"
    ),
    IBAN: r"iban",
    labels.LOCATION: r"lat|lon|lng|(?:lat|long)itude|coord(?:inate)?|breitengrad|laengengrad",
    CARD: (
        r"(?:card|karten|kreditkarten|cc) ?(?:number|num|no|nummer)|credit card|pan"
        r"|last ?(?:4|four)(?: digits)?"
    ),
    DOB: r"dob|birth ?(?:date|day)|date of birth|born|geb(?:urts)? ?(?:datum|tag)|geb(?:oren)?",
    labels.USERNAME: (
        r"user ?name|login|benutzer(?:name)?|nick ?name|handle|screen name"
        r"|process owner|host ?name|device name"
    ),
    PERSON: (
        r"(?:first|last|middle|given|family|maiden|full|legal|sur|vor|nach|familien|geburts"
        rf"|preferred|f|l|{_PEOPLE}) ?name|name on card|(?:account|card) ?holder|kontoinhaber"
    ),
    ID: (
        rf"(?:{_PEOPLE}|{_THEIR_THINGS}) ?(?:{_NUMBER})|ssn|nino|mrn|imei|imsi|iccid|udid|idfa"
        r"|vin|pnr|fingerprint|serial|mac(?: address)?|(?:licen[sc]e|number) plate|kennzeichen"
        r"|passport|sort code|uid|aktenzeichen"
    ),
    ADDRESS: (
        r"(?:street|strasse)(?: name| number| address)?|(?:house|haus) ?(?:number|no|nr|nummer)"
        r"|zip(?: ?code)?|post(?:al)? ?code|plz|postleitzahl|address line|wohnort"
        r"|place of birth|geburtsort"
        r"|(?<!server )(?<!url )(?<!base )(?:address|addr|\w*adresse|anschrift)"
    ),
    MAYBE_PERSON: rf"{_PEOPLE}|to|from|cc|bcc|by|display name|attn",
    THING: rf"(?:{_THINGS})e?s?(?: ?(?:{_NUMBER}|name|title))?|origin|destination",
    THEIRS: rf"(?!licen)(?:{_THEIR_THINGS})(?:en)?",
    ANY_ID: "id|uuid|ref|reference",
    TECHNICAL: (
        r"status|type|kind|role|model|version|currency|amount|price|total|cost|balance|limit"
        r"|count|quantity|qty|level|method|format|language|lang|locale|region|unit"
        r"|time ?zone|category|priority|severity|code|ms|seconds|eur|usd|cents|size|score"
        r"|timestamp|time|created|updated|at|colou?r"
        r"|country|betrag|preis|summe|menge|finish reason|class|enum"
    ),
}
_RULES = [(TECHNICAL, _OF_SOFTWARE), *zip(_ENDINGS, map(_ending, _ENDINGS.values()), strict=True)]
_PERSON_OWNER = _ending(_PEOPLE)
_ID_OWNER = _ending(f"{_PEOPLE}|{_THEIR_THINGS}")
_PLACE = re.compile(rf"\b(?:{_PLACES})(?:e?s)?\b")
_ADDRESS_PART = _ending(
    r"line|city|town|ort|stadt|county|district|apartment|apt|suite|number|str|road|house|building"
    r"|h ?nr|nr|zusatz|locality|suburb|village|ortsteil"
)
_NAME_PART = _ending(r"name|first|last|given|family|middle")
_PRODUCT = _ending("produ[ck]t|item|arti(?:cle|kel)|variant|option|spec")
_WRITTEN = re.compile(r"(?i)text|note|notiz|message|comment|grav|personal|gift|for|value|label")
_THING_OWNER = _ending(f"{_THINGS}|file")


@lru_cache(maxsize=50_000)
def meaning_of(key: str, owner: str = "") -> str | None:
    """The kind of value under a key: a label, `TECHNICAL`, `MAYBE_PERSON`, `ANY_ID` or None.

    `owner` names the object that holds the key.
    """
    words, owner = words_of_key(key[-_KEY_TAIL:]), words_of_key(owner[-_KEY_TAIL:])
    place = f"{owner} {words.partition(' ')[0]}"
    if _ADDRESS_PART.search(words) and _PLACE.search(place):
        return ADDRESS
    if words in ("city", "town", "ort", "stadt") and _PERSON_OWNER.search(owner):
        return ADDRESS
    if _NAME_PART.match(words):
        if _PERSON_OWNER.search(owner) or _PLACE.search(owner) or owner == "name":
            return PERSON
        if words in ("name", "names"):
            return THING if _THING_OWNER.search(owner) else MAYBE_PERSON
    if words in ("id", "number", "uuid") and owner:
        meaning = meaning_of(f"{owner} {words}")
        if meaning in (PHONE, CARD, THING):
            return meaning
        if _ID_OWNER.search(owner):
            return ID
    if owner:
        return meaning_of(key)
    return next((meaning for meaning, rule in _RULES if rule.search(words)), None)


def describes_thing(key: str, owner: str) -> bool:
    """Whether it is a property of a product, and not what someone wrote on it."""
    return bool(_PRODUCT.search(words_of_key(owner[-_KEY_TAIL:]))) and not _WRITTEN.search(key)


def is_personal_key(key: object) -> bool:
    is_key = isinstance(key, str) and len(key) < 40 and key.count(" ") < 3
    return is_key and meaning_of(str(key)) not in _NO_LABELS


@lru_cache(maxsize=1024)
def owner_of(key: str, inner_keys: tuple[str, ...]) -> str:
    """Name an object by its keys: with a street it is an address, with an e-mail a user."""
    meanings = {meaning_of(inner) for inner in inner_keys}
    if ADDRESS in meanings and not _THING_OWNER.search(words_of_key(key)):
        return "address" if meanings.isdisjoint((EMAIL, PHONE, DOB)) else "address user"
    if not meanings.isdisjoint((EMAIL, PHONE, DOB, IBAN, PERSON)):
        return "user"
    is_product = not {"sku", "product_id", "productId", "price"}.isdisjoint(inner_keys)
    return "product" if is_product and not _ID_OWNER.search(words_of_key(key)) else key

"""Postal addresses: find a street or a postcode, then grow it over the parts around it."""

import re
from collections.abc import Iterator
from functools import partial

from spanpin.redaction.detect.addresses.parts import head_of, tail_of
from spanpin.redaction.detect.addresses.vocabulary import (
    BOXES,
    CAPITAL,
    HOUSE,
    NUMBER_END,
    PLAIN_STREET_TYPES,
    START,
    STREET_ENDINGS,
    STREET_OPENINGS,
    STREET_TYPES,
    WORD,
    YEAR,
)
from spanpin.redaction.detect.lexicon import Listed
from spanpin.redaction.detect.names.cues import ARTICLES, CUE_WORD
from spanpin.redaction.detect.patterns import MONTHS
from spanpin.redaction.detect.rules import Rule, Rules
from spanpin.redaction.detect.words import WordKind, look_up
from spanpin.redaction.findings import ADDRESS, TextRange, trimmed

_CUE = re.compile(
    r"(?i)\b(?:\w{0,12}(?:add?ress?e?|anschrift)|wohn(?:e|t|en|haft)|lives?|lived|living|located"
    r"|moved?|moving|umgezogen|ziehe|resid\w{1,5}|(?:ship|deliver|send|sent|return|mail)\w{0,4}"
    r"|liefer\w{0,4}|schick\w{0,3}|arrived|is at|is on|meet|drops?|corner)\b"
)
_CUE_AFTER = re.compile(r"(?i) (?:ist?|wa[rs]) (?:\w+ ){1,2}\w{0,12}(?:add?ress|anschrift)")


def _is_cued(match: re.Match[str]) -> bool:
    before = _CUE.search(match.string, max(0, match.start() - 50), match.start())
    return bool(before or _CUE_AFTER.match(match.string, match.end()))


def _is_backed(match: re.Match[str]) -> bool:
    return tail_of(match.string, match.end()).has_place or _is_cued(match)


def _is_compound_street(match: re.Match[str]) -> bool:
    """`Lindenweg 4` is a street, `Monitoring 4` and `Marktplatz 2.0` need more."""
    name = match["name"]
    is_rare = look_up(name).frequency < 3.4 or name.endswith(("straße", "strasse"))
    return (is_rare and not name.endswith(("ering", "oring", "uring"))) or _is_backed(match)


def _is_two_word_street(match: re.Match[str]) -> bool:
    name = match["name"]
    is_proper = name[0].isupper() or look_up(name).kind >= WordKind.RARE
    return name.lower() not in ARTICLES and (is_proper or _is_backed(match))


def _is_german_place(match: re.Match[str]) -> bool:
    """`Am Alten Hafen 3`, and not `in den nächsten 3`."""
    name, text = match["name"].strip(), match.string
    if YEAR.search(match[0]) or look_up(name.split()[-1]).kind is WordKind.FUNCTION:
        return False
    if name.islower():
        is_cued = look_up(name).frequency < 3 and _is_cued(match)
        return is_cued or tail_of(text, match.end()).has_place
    is_mid_sentence = re.fullmatch(r"\w ", text[max(0, match.start() - 2) : match.start()])
    is_proper = match[0][0].isupper() and (
        is_mid_sentence or text[match.end() : match.end() + 1] in ",\n"
    )
    return name.istitle() and bool(is_proper or _is_backed(match))


def _is_english_street(match: re.Match[str]) -> bool:
    frequency = max(look_up(word).frequency for word in match["name"].split())
    is_named = not re.search(r"(?<!\S)[a-z]", match["name"] + match["type"])
    is_plain = re.fullmatch(PLAIN_STREET_TYPES, match["type"].lower())
    return is_named or frequency < 4.5 or (frequency < 5.95 and bool(is_plain or _is_backed(match)))


def _is_town(match: re.Match[str]) -> bool:
    town, code = look_up(match["name"]), match["code"]
    follows_street = re.search(
        r"\d\w?,\s+\Z", match.string[max(0, match.start() - 8) : match.start()]
    )
    is_proper = match["name"].istitle() and (town.kind >= WordKind.RARE or follows_street)
    return not YEAR.fullmatch(code) and (town.has(Listed.PLACE) or bool(is_proper and code[4:]))


def _is_unmarked_street(match: re.Match[str]) -> bool:
    """A name and a number with no word for street, which a postcode or a cue has to back."""
    name, kind = match["name"], look_up(match["name"]).kind
    is_prose = kind is WordKind.FUNCTION or (kind is WordKind.WORD and name.islower())
    if (
        is_prose
        or name.isupper()
        or CUE_WORD.fullmatch(name.lower())
        or re.fullmatch(MONTHS, name.lower())
    ):
        return False
    tail = tail_of(match.string, match.end())
    if re.search(r"[,\n]", match.string[match.end() : tail.end]) and tail.has_place:
        return True
    return kind >= WordKind.RARE and _is_cued(match)


def _follows_place(match: re.Match[str]) -> bool:
    return look_up(match["name"]).kind >= WordKind.RARE and not match["name"].isupper()


_rule = partial(Rule, ADDRESS)
_NAME = rf"(?P<name>{WORD})"
_NUMBER = rf"{START}(?<!\d[.,:])"
_RULES = Rules(
    _rule(
        rf"{START}(?P<name>[^\W\d_](?:[^\W\d_]|['’.-]){{2,60}}?(?i:{STREET_ENDINGS}))"
        rf"\.? ?(?i:nr\.? ?)?{HOUSE}",
        _is_compound_street,
    ),
    _rule(rf"{START}{_NAME} (?i:(?:land)?(?:{STREET_ENDINGS}))\.? ?{HOUSE}", _is_two_word_street),
    _rule(
        rf"{START}(?i:am|im|zu[mr]|beim|hinterm|alter?"
        r"|(?:an|auf|in|unter|hinter|vor|bei|platz|straße) de[rmns]) "
        rf"(?:\d\d?\. )?(?P<name>(?:{WORD} ){{1,2}}){HOUSE}",
        _is_german_place,
    ),
    _rule(
        rf"{_NUMBER}\d{{1,6}}[a-zA-Z]?,? (?P<name>(?:(?:{WORD}|\d{{1,3}}[a-z]{{2}})\.? ){{1,4}}?)"
        rf"(?P<type>(?i:{STREET_TYPES}))\b",
        _is_english_street,
    ),
    _rule(
        rf"{START}(?:\d{{1,5}},? )?(?i:{STREET_OPENINGS})\.? "
        r"(?:(?:d[eiaou]\w{0,3}|l[ae]s?) ){0,2}"
        rf"(?:[dl]['’])?{CAPITAL}(?: (?:d[eiaou]l? )?{CAPITAL}){{0,3}}(?:,? {HOUSE})?",
        lambda match: re.search(r"\d", match[0]),
    ),
    _rule(rf"{START}(?i:{STREET_OPENINGS})\.? (?:(?!or |oder ){WORD} ){{1,3}}{HOUSE}", _is_backed),
    _rule(rf"\b(?i:(?:the )?corner of|ecke) [^\n,;]{{3,50}}? (?:and|und|&)(?: {CAPITAL}){{1,3}}"),
    _rule(rf"{START}{WORD} (?i:(?:sok|sokak|cad|caddesi|mah)\.? no)[.:]? ?{HOUSE}"),
    _rule(rf"\b(?:ул|улица|проспект)\.? {WORD},? (?:д\.? ?)?{HOUSE}"),
    _rule(rf"{_NUMBER}\d{{1,4}}[a-zA-Z]? (?i:the) {_NAME}(?=,)", _is_backed),
    _rule(
        rf"{_NUMBER}\d{{1,6}}(?: {CAPITAL}){{1,3}}"
        rf"(?=,? (?:Apt|Suite)\b|(?:, |\n)(?:{CAPITAL} ){{0,2}}{CAPITAL}, [A-Z]{{2}} \d{{5}})"
    ),
    _rule(rf"\b(?i:{BOXES})\.? ?\d{{1,6}}(?: \d{{2,3}}\b){{0,3}}"),
    _rule(r"(?i)\b(?:(?:apt\.?|suite|unit(?= \d{1,5},? box)) ?#?\d{1,5}\b|[adf]po a[aep] \d{5})"),
    _rule(rf"\b(?i:flat|apartment|wohnung) \d{{1,4}}[a-zA-Z]?, {CAPITAL}(?: {CAPITAL}){{0,3}}"),
    _rule(
        r"(?<=, )[a-z]{1,2}\d[a-z\d]? \d(?!st|nd|rd|th)[abd-hjlnp-uw-z]{2}\b"
        rf"|{START}(?:[A-Z]{{1,2}}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{{2}}|[A-Z]\d[A-Z] \d[A-Z]\d)\b"
    ),
    _rule(rf"{START}{CAPITAL}, [A-Z]{{2}} \d{{5}}(?:-\d{{4}})?\b"),
    _rule(rf"{_NUMBER}(?:[DA]-|CH-)?(?P<code>\d{{4,5}}) {_NAME}", _is_town),
    _rule(
        r"(?i)\b(?:zip|post(?:al)? ?code|plz|postleitzahl)(?: code)?(?: ist?| lautet)?[ :]{1,3}"
        r"(\d{3,6}(?:-\d{3,4})?|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2})\b"
    ),
    _rule(rf"{_NUMBER}\d{{1,6}} {_NAME}", _is_unmarked_street, uncertain=True),
    _rule(rf"{START}{_NAME}\.? {HOUSE}", _is_unmarked_street, uncertain=True),
    _rule(rf"{START}{_NAME} (\d{{5}}){NUMBER_END}", _follows_place, uncertain=True),
    _rule(
        rf"{START}(?:(?P<name>{CAPITAL}) ){{1,2}}(?:Street|Road|Lane|Avenue)\b",
        lambda match: look_up(match["name"]).kind > WordKind.FUNCTION,
        uncertain=True,
    ),
)


def addresses_in(text: str) -> Iterator[TextRange]:
    found: list[TextRange] = []
    for seed in sorted(_RULES.find(text)):
        start, end, _, uncertain, _ = seed
        if not found or end > found[-1].end:
            is_town = re.fullmatch(r"\d{5} \S+", text[start:end])
            start, end = head_of(text, start), tail_of(text, end, 1 if is_town else None).end
        if found and not text[found[-1].end : start].strip(" ,\n"):
            last = found.pop()
            start, end = min(start, last.start), max(end, last.end)
            uncertain &= last.uncertain
        found.append(TextRange(start, end, ADDRESS, uncertain))
    return (trimmed(address, text) for address in found)

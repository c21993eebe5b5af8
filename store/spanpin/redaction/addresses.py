"""Postal addresses: find a street or a postcode, then grow it over the parts around it."""

import re
from collections.abc import Iterator

from spanpin.redaction.findings import ADDRESS, Span, trimmed
from spanpin.redaction.words import Kind, kind_of

STREET_ENDINGS = (
    "stra(?:ß|ss)e|str|weg|allee|platz|gasse|ring|damm|ufer|chaussee|steig|stieg|pfad|markt|graben"
    "|wall|kamp|twiete|promenade|zeile|straat|laan|plein|gracht|kade|gatan|gata|vägen|veien|vegen"
    "|vej|gade|katu|tie|kuja|braut|utca"
)
_STREET_WORDS = (
    "street|st|road|rd|avenue|ave|av|boulevard|blvd|lane|ln|drive|dr|court|ct|place|pl|square|sq"
    "|way|close|crescent|terrace|highway|hwy|parkway|pkwy|circle|cir|trail|gardens|grove|mews|row"
    "|walk|alley|plaza|loop|pike|parade|quay|wharf|hill|park|green|rise|view|heights|gate"
)
_STREET_OPENINGS = (
    "rue|avenue|av|avda|avenida|boulevard|bd|chemin|place|quai|impasse|via|viale|piazza|corso"
    "|vicolo|strada|calle|carrer|paseo|plaza|rua|praça|travessa|ul|ulica|aleja"
)
_UNITS = (
    r"apt|apartment|suite|ste|unit|flat|floor|fl|room|building|bldg|box|whg|wohnung|app|etage|stock"
    r"|og|eg|dg|top|stiege|tür|haus|hinterhaus|vorderhaus|zimmer"
)
_BOXES = r"p\.? ?o\.? ?box|postbox|postfach|packstation|postfiliale|psc"
GENERIC_WORD = re.compile(
    rf"{STREET_ENDINGS}|{_STREET_WORDS}|{_STREET_OPENINGS}|{_UNITS}|{_BOXES}|po|apo|fpo|dpo|nr|no"
    r"|in|im|am|an|auf|zum|zur|der|den|dem|the|of|and|de|la|links|rechts|north|south|east|west"
    r"|th|nd|[a-z]",
    re.IGNORECASE,
)

_WORD = r"[^\W\d_][^\W\d_]{0,30}+(?:['’.-]{1,2}[^\W\d_]{1,30}+){0,4}+"
_CAPITAL = rf"(?![a-zß-ÿ]){_WORD}"
_HOUSE = r"\d{1,5}+(?: ?[a-hA-H]\b)?(?: ?[-/] ?\d{1,4}+[a-h]?){0,2}(?![\w%€]|[.,:]\d)"
_START = r"(?<![\w'’-])"
_ANCHORS = [
    re.compile(_START + pattern)
    for pattern in (
        rf"(?i:(?P<name>{_WORD})(?:(?<=[a-zß-ÿ]{{4}})|(?<=str))\.? ?(?:nr\.? ?)?{_HOUSE})(?P<compound>)",
        rf"(?:{_WORD} )?(?P<name>{_WORD}) (?i:stra(?:ß|ss)e|str\.?|weg|allee|platz|gasse|ring|damm|ufer|chaussee|landstra(?:ß|ss)e|markt|gate|utca|útja|u\.) ?{_HOUSE}",
        rf"(?:Am|An de[rmn]|Auf de[rm]|Im|In de[rn]|Zu[mr]|Unter de[nr]|Hinter de[rm]|Vor de[mr]|Beim|Bei der|Alte[r]?|Platz de[rs]|Straße de[rs]) (?:\d\d?\. )?(?:{_CAPITAL} ){{1,2}}{_HOUSE}(?P<loose>)",
        rf"(?<!\d[.,:])\d{{1,6}}[a-zA-Z]?,? (?P<name>(?:(?:{_WORD}|\d{{1,3}}(?:st|nd|rd|th))\.? ){{1,4}}?)(?P<type>(?i:{_STREET_WORDS}))\b(?: [NS]?[EW]?\b(?<! ))?",
        rf"(?:\d{{1,5}},? )?(?i:{_STREET_OPENINGS})\.? (?:(?:d[eiaou]\w{{0,3}}|l[ae]s?) ){{0,2}}(?:[dl]['’])?{_CAPITAL}(?: (?:d[eiaou]l? )?{_CAPITAL}){{0,3}}(?:,? {_HOUSE})?(?P<numbered>)",
        rf"(?i:{_BOXES})\.? ?\d{{1,6}}(?: \d{{2,3}}\b){{0,3}}",
        r"(?i:apt\.?|suite|unit(?= \d+,? box)) ?#?\d{1,5}\b",
        r"(?i:[adf]po) (?i:a[aep]) \d{5}",
        r"[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}\b|[A-Z]\d[A-Z] \d[A-Z]\d\b",
        rf"(?:{_CAPITAL} ){{0,2}}{_CAPITAL},? [A-Z]{{2}} \d{{5}}(?:-\d{{4}})?\b",
        rf"(?<![\d.,])(?:[DA]-|CH-)?(?P<code>\d{{4,5}}) (?P<town>{_WORD})",
    )
]
_STREET_ENDING = re.compile(rf"(?i)..(?:{STREET_ENDINGS})$")
_SURE_ENDING = re.compile(r"(?i)(?:stra(?:ß|ss)e|str|allee|gasse)$")
_CUE = re.compile(
    r"(?i)\b(?:\w{0,12}(?:add?ress?e?|anschrift)|wohn(?:e|t|en|haft)|lives?|lived|living|located"
    r"|moved?|moving|umgezogen|ziehe|resid\w{1,5}|(?:ship|deliver|send|sent|return|mail)\w{0,4}"
    r"|liefer\w{0,4}|schick\w{0,3}|arrived|is at|is on|meet|drops?|corner)\b"
)
_CUED_POSTCODE = re.compile(
    r"(?i)\b(?:zip|post(?:al)? ?code|plz|postleitzahl)(?: code)?(?: ist?| lautet)?[ :]{1,3}"
    r"(\d{3,6}(?:-\d{3,4})?|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2})\b"
)
_ANY_STREET = re.compile(
    rf"{_START}(?<!\d[.,:])(?:(?:\d{{1,6}} ){{1,2}}(?P<after>{_WORD})|(?P<before>{_WORD})\.? {_HOUSE})"
)
_NEXT = re.compile(
    rf"(?P<gap>[ ,]{{0,4}}(?:\r?\n[ ,>?*|]{{0,6}}){{0,2}})"
    rf"(?:(?P<unit>(?i:(?:{_UNITS})\.? ?#?\d{{1,5}}[a-z]?|\d\d?(?:\.|st|nd|rd|th) ?(?:{_UNITS})(?: links| rechts)?|#\d{{1,5}}))\b"
    rf"|(?P<postcode>(?i:[a-z]{{1,2}}\d[a-z\d]? ?\d[a-z]{{2}}|[a-z]\d[a-z] ?\d[a-z]\d)|(?:[DA]-|CH-)?\d{{4,6}}(?:-\d{{3,4}})?)(?![\w%€]|[.,:]\d)"
    rf"|(?P<number>\d{{1,3}}[a-z]?)(?![\w%€]|[.,:]\d)|\(?(?P<word>{_WORD})\)?(?![\w@:]))"
)
_PREVIOUS = re.compile(
    rf"(?<![\w.,:-])(?:(?:\d{{1,6}}|(?i:(?:{_UNITS})\.? ?\d{{1,5}}[a-z]?,?)) ){{1,2}}$"
)
_JOINERS = {"in", "am", "an", "im", "der", "bei", "ob", "upon", "de", "la", "del", "di", "do", "da"}
_LONGEST_TAIL = 14


def addresses_in(text: str) -> Iterator[Span]:
    if not re.search(r"\d", text):
        return
    seeds = [match.span(1) for match in _CUED_POSTCODE.finditer(text)]
    seeds += [
        (start, match.end())
        for anchor in _ANCHORS
        for match in anchor.finditer(text)
        if (start := _start_of(match)) is not None
    ]
    candidates = [(*seed, False) for seed in seeds] + list(_unmarked_streets(text))
    current = None
    for start, end, uncertain in sorted(candidates):
        if current and end <= current.end:
            continue
        if previous := _PREVIOUS.search(text, max(0, start - 24), start):
            start = previous.start()
        end = _tail(text, end)[0]
        if current and not text[current.end : start].strip(" ,\n"):
            current = Span(min(start, current.start), end, ADDRESS, current.uncertain and uncertain)
            continue
        if current:
            yield trimmed(current, text)
        current = Span(start, end, ADDRESS, uncertain)
    if current:
        yield trimmed(current, text)


def _is_cued(text: str, at: int) -> bool:
    return bool(_CUE.search(text, max(0, at - 40), at))


def _start_of(match: re.Match[str]) -> int | None:
    """Where the address starts, or None if the match is something else."""
    parts, text, start = match.groupdict(), match.string, match.start()

    def is_backed() -> bool:
        return _tail(text, match.end())[1] or _is_cued(text, start)

    if "compound" in parts:
        name = parts["name"]
        is_rare = kind_of(name).frequency < 3.2 and not name.endswith(("ering", "oring", "uring"))
        is_street = _STREET_ENDING.search(name) and (
            _SURE_ENDING.search(name) or is_rare or is_backed()
        )
        return start if is_street else None
    if "type" in parts:
        words = parts["name"].split()
        if any(kind_of(word).kind is Kind.FUNCTION for word in words if word.islower()):
            return None
        is_named = all(not word.islower() for word in (*words, parts["type"]))
        is_plain = parts["type"].lower() in (
            "street",
            "road",
            "avenue",
            "ave",
            "rd",
            "blvd",
            "lane",
        )
        return start if is_named or is_plain or is_backed() else None
    if "name" in parts:
        if kind_of(parts["name"]).kind is Kind.FUNCTION:
            return None
        first = match[0].split()[0]
        starts_earlier = first.istitle() and kind_of(first).kind is not Kind.FUNCTION
        is_street = parts["name"][0].isupper() or is_backed()
        return (start if starts_earlier else match.start("name")) if is_street else None
    if "town" in parts:
        town, is_year = kind_of(parts["town"]), 1800 < int(parts["code"]) < 2100
        is_unknown_town = (
            len(parts["code"]) == 5 and town.kind is Kind.RARE and parts["town"].istitle()
        )
        return start if not is_year and (town.is_city or is_unknown_town) else None
    if "loose" in parts:
        return start if is_backed() else None
    if "numbered" in parts:
        return start if re.search(r"\d", match[0]) else None
    return start


def _unmarked_streets(text: str) -> Iterator[tuple[int, int, bool]]:
    """A name and a number with no word for street, which a postcode or a cue has to back."""
    for match in _ANY_STREET.finditer(text):
        name = match["after"] or match["before"]
        word = kind_of(name)
        if word.kind is Kind.FUNCTION:
            continue
        is_name = word.kind is not Kind.WORD
        end, has_postcode = _tail(text, match.end())
        has_lines = bool(re.search(r"[,\n]", text[match.end() : end]))
        is_cued = _is_cued(text, match.start()) and (not name.islower() or has_lines)
        if (has_postcode and has_lines and (is_name or name.istitle())) or (is_name and is_cued):
            yield _name_start(text, match.start()), match.end(), not has_postcode


def _name_start(text: str, start: int) -> int:
    """Take in the earlier words of a street's name."""
    for _ in range(3):
        previous = re.search(rf"{_START}({_WORD})\.? $", text[max(0, start - 32) : start])
        if (
            not previous
            or text[start].isdigit()
            or previous[0].endswith(". ")
            and len(previous[1]) > 4
        ):
            break
        kind = kind_of(previous[1]).kind
        if kind is Kind.FUNCTION or (previous[1].islower() and kind is Kind.WORD):
            break
        start -= len(previous[0])
    return start


def _tail(text: str, end: int) -> tuple[int, bool]:
    """Where the units, town and postcode after a street end, and whether there is a postcode."""
    at, has_postcode, doubtful, words_since_postcode = end, False, 0, 0
    for _ in range(_LONGEST_TAIL):
        if (
            text.startswith(".", at)
            and re.search(r"\b\w{1,4}$", text[max(0, at - 5) : at])
            and re.match(r"\.(?:[,\n]| (?:\d|Apt|Suite))", text[at : at + 7])
        ):
            at += 1
        if not (part := _NEXT.match(text, at)):
            break
        at = part.end()
        if word := part["word"]:
            about = kind_of(word)
            on_new_line = "\n" in part["gap"]
            if has_postcode and (words_since_postcode > 2 or (on_new_line and not about.is_place)):
                break
            if word in _JOINERS:
                doubtful += 1
                continue
            is_state = len(word) < 4 and word.isupper() and word != "I"
            is_town = about.is_place or is_state or (about.kind >= Kind.RARE and not on_new_line)
            follows_postcode = has_postcode and not words_since_postcode and part["gap"] == " "
            if (
                about.kind is Kind.FUNCTION
                and not is_state
                and part["gap"] == " "
                and word.islower()
            ):
                break
            words_since_postcode += has_postcode
            if not is_town and not (
                word[0].isupper()
                and not on_new_line
                and about.kind is not Kind.FUNCTION
                and (follows_postcode or not has_postcode)
            ):
                # Part of the address only if a postcode or a town still follows.
                doubtful += 1
                if has_postcode or doubtful > 3:
                    break
                continue
        elif part["number"] and part["gap"] != " ":
            continue
        elif part["postcode"]:
            has_postcode, words_since_postcode = True, 0
        elif part["number"] and has_postcode:
            break
        end, doubtful = part.end(), 0
    return end, has_postcode

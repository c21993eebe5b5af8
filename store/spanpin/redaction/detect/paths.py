"""Paths, URLs and identifiers. No guess touches them, except at what is plainly a name."""

import re
from collections.abc import Iterator

from spanpin.redaction.detect.lexicon import Listed
from spanpin.redaction.detect.rules import Rule, Rules
from spanpin.redaction.detect.words import WordKind, is_full_name, look_up
from spanpin.redaction.findings import PERSON, TextRange

PATHS_AND_IDENTIFIERS = Rules(
    Rule(
        "",
        r"(?<![\w./:@-])(?:(?:[\w.~-]*+/)*+[\w-]++(?:\.[\w-]++)*?\.(?!com|net|org|de)[a-z]{1,4}\b(?![.@]\w)"
        r"|(?:[a-z.~][\w.-]*+|/(?:usr|etc|var|opt|tmp|src|app|home)\b)(?:/[\w.-]++){2,}+"
        r"|[\w.]++(?=\()|[^\W_]++(?:_[^\W_]++)*?_[a-z]{2,}+\b)",
        clue=r"[\w.~-]*[./_(][\w./~-]*[\w(]|\w\(",
    )
)
_DOCUMENT = r"\.(?i:pdf|docx?|xlsx?|jpe?g|png|heic)\b"
_PATHS = Rules(Rule("", rf"(?<![\w.+~-])(?:[\w.+~-]*+(?:[/\\][\w.+~-]++)++|[\w.+-]+{_DOCUMENT})"))
_WORD = r"[^\W\d_][a-zß-ÿ]{2,20}+|[A-Z]{3,20}+"
_WORD_AND_NEXT = re.compile(rf"({_WORD})(?=(?:[-_.+]?({_WORD}))?)")
_OF_PEOPLE = re.compile(
    r"(?i)\b(?:u|users?|customers?|patients?|members?|people|profiles?|employees?|staff|authors?"
    r"|kunden?|patienten|mitarbeiter|benutzer)[/\\]\Z|[/\\]~\Z"
)


def names_in_paths(text: str) -> Iterator[TextRange]:
    """Software is named after people too, so a lone name takes `customers/` or a document."""
    for path in _PATHS.find(text):
        is_document = re.search(_DOCUMENT, text[path.start : path.end])
        for match in _WORD_AND_NEXT.finditer(text, path.start, path.end):
            word, following = look_up(match[1]), match[2] or ""
            if word.kind < WordKind.RARE:
                continue
            is_theirs = _OF_PEOPLE.search(text, max(0, match.start() - 14), match.start())
            is_likely = is_document or is_theirs or look_up(following).has(Listed.LOCAL)
            is_owner = is_theirs and (word.kind is WordKind.NAME or word.frequency < 2.3)
            is_only_name = len(match[1]) > 3 and not word.has(Listed.WORD | Listed.PLACE)
            if following and is_likely and is_full_name(match[1], following):
                yield TextRange(match.start(), match.end(2), PERSON, uncertain=True)
            elif is_only_name and (is_owner or (is_document and word.has(Listed.LOCAL))):
                yield TextRange(*match.span(), PERSON, uncertain=True)

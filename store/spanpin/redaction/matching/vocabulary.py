"""What belongs to the business and not to a person. A guess never touches it."""

import re
from collections.abc import Container, Iterable

from spanpin.redaction import findings as labels
from spanpin.redaction.detect.lexicon import Listed
from spanpin.redaction.detect.words import WordKind, look_up
from spanpin.redaction.findings import TextRange, blanked
from spanpin.redaction.spelling import CHUNK, TOKEN, key_of

_BESIDE = 20
_LIKE_THINGS = (labels.ID, labels.PERSON)
_OF_CUSTOMER = re.compile(
    r"(?i)(?:\b(?:user|customer|client|patient|caller|member|guest|kund(?:e|in)|nutzer(?:in)?)"
    r"(?:['’]?s)?(?:[ _]?(?:name|e-?mail|phone|address|id|number|is|ist|heißt|named|called)){0,3}"
    r"|(?:talking|speaking|chatting) (?:to|with)|assisting|helping|sprichst mit"
    r"|(?:signed|logged) in(?: as)?|(?:angemeldet|eingeloggt)(?: als| ist)?)\W{1,4}\Z"
)
_OF_BUSINESS = re.compile(
    r"(?i)(?:\b(?:such as|e\.g|examples?|looks? like|format|z\. ?b|beispiel\w*|hotline|escalate"
    r"|(?:our|unser\w*) (?!customer|client|user|patient|guest|kund)\w+|us (?:at|on)|uns unter"
    r"|support (?:team|line|at|on)|(?:contact|call) support)\b(?:(?!\. (?-i:[A-Z])).){0,50}"
    r"|(?<!personal )\b(?:assist[ae]nt(?:in)? (?:of|at|von|der|des|bei)|powered by) (?:\w+ )?"
    r"|\b(?:you are|your name is|du bist|gmbh,|ltd\.?,|inc\.?,) )\Z"
)
_SAID_OF_CUSTOMER = re.compile(
    r"(?i)(?:\A|[.\n-]\s*)(?:s?he|(?:the )?(?:user|customer|patient)) (?:is|has|takes)\b[^.\n]*\Z"
)


class Vocabulary:
    """`common` has the words that many other customers use too, in lower case."""

    def __init__(self, texts: Iterable[str] = (), common: Container[str] = ()) -> None:
        self._words: set[str] = set()
        self._things: set[str] = set()
        self._of_business: set[str] = set()
        self._common = common
        for text in texts:
            self.add_words(text)

    def add_words(self, text: str) -> None:
        self._words.update(map(str.lower, {*CHUNK.findall(text), *TOKEN.findall(text)}))

    def add_things(self, values: Iterable[str]) -> None:
        """A product or its number stays one wherever it stands, unless a key says otherwise."""
        for value in values:
            self.add_words(value)
            self._things.add(key_of(value))

    def has_words(self, value: str) -> bool:
        def is_known(word: str) -> bool:
            # Many customers are called Anna, and each of them is still a person.
            about = look_up(word)
            is_name = about.kind is WordKind.NAME and not about.has(Listed.PLACE)
            return word in self._words or (word in self._common and not is_name)

        return all(map(is_known, CHUNK.findall(value.lower())))

    def covers(self, span: TextRange, text: str) -> bool:
        value = text[span.start : span.end]
        is_code = span.label == labels.PHONE and value.isdigit()
        is_thing = key_of(value) in self._things and (is_code or span.label in _LIKE_THINGS)
        if not span.by_key and (is_thing or key_of(value) in self._of_business):
            return True
        return span.uncertain and self.has_words(value)

    def learn_instructions(self, spans: Iterable[TextRange], text: str) -> list[TextRange]:
        """Of the findings in a prompt or a catalogue, return those that are personal.

        The others are examples, the agent's own name, or how to reach the business.
        """
        personal, guessed_names = [], []
        for span in spans:
            before, value = text[max(0, span.start - 80) : span.start], text[span.start : span.end]
            words = CHUNK.findall(value.lower())
            is_shared = span.label != labels.DOB and all(word in self._common for word in words)
            is_role = value.lower().partition("@")[0] in labels.ROLE_MAILBOXES
            if span.label in labels.SPECIAL_CATEGORIES and not span.by_key:
                if _SAID_OF_CUSTOMER.search(before):  # and not a policy on pregnant passengers
                    personal.append(span)
            elif _OF_CUSTOMER.search(before) and (
                span.label != labels.PERSON or not value.islower()
            ):
                personal.append(span._replace(uncertain=False))
            elif span.label != labels.SECRET and (
                is_shared or is_role or _OF_BUSINESS.search(before)
            ):
                self._of_business.add(key_of(value))
            elif not span.uncertain:
                personal.append(span)
            elif span.label == labels.PERSON:
                guessed_names.append(span)
        # A name beside a customer's address or number is that customer's.
        personal += [
            name._replace(uncertain=False)
            for name in guessed_names
            if any(_distance(name, other) <= _BESIDE for other in personal)
        ]
        self.add_words(blanked(text, (span[:2] for span in personal)))
        return sorted(personal)


def _distance(one: TextRange, other: TextRange) -> int:
    return max(one.start - other.end, other.start - one.end)

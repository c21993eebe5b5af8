"""The words of a text, each with what name detection needs to know of its surroundings."""

import re
from enum import IntEnum

from spanpin.redaction.detect.languages import sentences_of
from spanpin.redaction.detect.names import cues
from spanpin.redaction.detect.names.cues import Cue
from spanpin.redaction.detect.words import WordKind, look_up

_WORD = re.compile(r"[^\W\d_]++(?:(?:-|['’](?!(?i:s|ll|d|m|re|ve)\b))[^\W\d_]++){0,4}+")
_CODE_BEFORE = re.compile(r"(?<=[\w\\<$])|(?<=\W/)|(?<=\w\.)[a-z]")
_CODE_AFTER = re.compile(r"[\w=]|\.[a-z]|\(\S|-\d\d?[.-]|/\w{1,40}[/.]")
_CAMEL_CASE = re.compile(
    r"(?!(?:Ma?c|D[eiau]|L[ae]|Van|Fitz)[A-Z][a-z]+$)[^-'’]*(?:[a-z][A-Z]|[A-Z]{2}s$|[A-Z]{3}[a-z]{2})"
)
_SENTENCE_BREAK = re.compile(r"[.!?:\n\"„“”»«>*•|(\[]|\s[-–—]\s")


class Belief(IntEnum):
    NONE = 0
    DOUBT = 1
    """Nothing says that it is a name, but it is no ordinary word here."""
    GUESS = 2
    SURE = 3


class Token:
    def __init__(self, match: re.Match[str], previous: "Token | None", cue: Cue, language: str):
        text = match.string
        self.text, self.lower, self.cue = match[0], match[0].lower(), cue
        self.start, self.end = match.span()
        self.gap = text[previous.end : self.start] if previous else "\n"
        self.word = look_up(self.text, language)
        self.in_german = language == "de"
        self.in_other_language = language not in ("de", "en")
        self.capital = self.text != self.lower
        self.is_initial = len(self.text) == 1
        self.belief = Belief.NONE
        self.previous: Token | None = None
        self.following: Token | None = None
        """The neighbours, if only a space or an initial's dot lies between."""
        is_after_initial = bool(previous and previous.is_initial and self.gap in (".", ". "))
        if previous and (self.gap in (" ", "\u00a0", "  ") or is_after_initial):
            self.previous, previous.following = previous, self
            if is_after_initial:
                self.cue = max(cue, Cue.FAIR)
        self.may_be_name = not (
            self.lower in cues.TITLES
            or self.lower.endswith(("'t", "’t"))
            or (not self.previous and _CODE_BEFORE.match(text, self.start))
            or _CODE_AFTER.match(text, self.end)
            or (self.capital and _CAMEL_CASE.match(self.text))
        )

    def follows(self, words: frozenset[str] | set[str]) -> bool:
        return self.previous is not None and self.previous.lower in words

    @property
    def starts_sentence(self) -> bool:
        return not self.previous and bool(_SENTENCE_BREAK.search(self.gap))

    @property
    def is_structure(self) -> bool:
        """`Kunde`, `Grüße` and `Will you` hold a sentence together, though people are called so."""
        following = self.following.lower if self.following else ""
        is_verb = following in cues.PRONOUNS or following in cues.ARTICLES
        if is_verb and self.word.kind is WordKind.FUNCTION:
            return True
        is_first_name = self.word.kind is WordKind.NAME and self.word.is_local_first_name
        is_out_of_place = (
            not self.in_german
            and not self.starts_sentence
            and self.word.is_local_name
            and self.word.english < self.word.german
        )
        if self.cue is Cue.STRONG or ((is_first_name or is_out_of_place) and self.text.istitle()):
            return False
        return self.lower in cues.ARTICLES or bool(cues.CUE_WORD.fullmatch(self.lower))

    @property
    def has_article(self) -> bool:
        if not self.in_german:
            return not self.in_other_language and self.follows(cues.ENGLISH_ARTICLES)
        before = self.previous
        is_declined = before and not before.capital and re.search("(?<=...)e[mnrs]?$", before.text)
        has_adjective = before and is_declined and before.follows(cues.GERMAN_ARTICLES)
        return self.follows(cues.GERMAN_ARTICLES) or bool(has_adjective)

    @property
    def is_acronym(self) -> bool:
        return self.text.isupper() and len(self.text) < 5

    @property
    def may_be_surname(self) -> bool:
        kind = self.word.kind
        return kind >= WordKind.RARE or (kind is WordKind.WORD_OR_NAME and self.word.is_local_name)


def tokens_of(text: str, opening: Cue) -> list[Token]:
    """`opening` is what a key has said about the first word."""
    cue_at = cues.cues_in(text)
    tokens: list[Token] = []
    for start, end, language in sentences_of(text):
        for match in _WORD.finditer(text, start, end):
            cue = max(cue_at.get(match.start(), Cue.NONE), Cue.NONE if tokens else opening)
            tokens.append(Token(match, tokens[-1] if tokens else None, cue, language))
    return tokens

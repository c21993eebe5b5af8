"""The words of a text, each with what name detection needs to know of its surroundings."""

import re
from enum import IntEnum

from spanpin.redaction.detect.names.cues import (
    ARTICLES,
    CUE_WORD,
    ENGLISH_ARTICLES,
    GERMAN_ARTICLES,
    PRONOUNS,
    ROLE,
    SPEECH,
    TITLES,
    Cue,
    cues_in,
)
from spanpin.redaction.detect.words import WordKind, look_up

_WORD = re.compile(r"[^\W\d_]++(?:(?:-|['’](?!(?i:s|ll|d|m|re|ve)\b))[^\W\d_]++){0,4}+")
_CODE_BEFORE = re.compile(r"(?<=[\w\\<$])|(?<=\W/)|(?<=\w[./])[a-z]")
_CODE_AFTER = re.compile(r"[\w=]|\.[a-z]|\(\S|-\d\d?[.-]|/\w{1,40}[/.]")
_CAMEL_CASE = re.compile(
    r"(?!(?:Ma?c|D[eiau]|L[ae]|Van|Fitz)[A-Z][a-z]+$)[^-'’]*(?:[a-z][A-Z]|[A-Z]{2}s$|[A-Z]{3}[a-z]{2})"
)
_SENTENCE_BREAK = re.compile(r"[.!?:\n\"„“”»«>*•|(\[]|\s[-–—]\s")


class Belief(IntEnum):
    NONE = 0
    GUESS = 1
    SURE = 2


class Token:
    def __init__(self, match: re.Match[str], previous: "Token | None", cue: Cue) -> None:
        text = match.string
        self.text, self.lower, self.cue = match[0], match[0].lower(), cue
        self.start, self.end = match.span()
        self.gap = text[previous.end : self.start] if previous else "\n"
        self.word = look_up(self.text)
        self.capital = self.text != self.lower
        self.is_initial = len(self.text) == 1
        self.belief = Belief.NONE
        self.in_german = False
        self.previous: Token | None = None
        self.following: Token | None = None
        """The neighbours, if only a space or an initial's dot lies between."""
        is_after_initial = bool(previous and previous.is_initial and self.gap in (".", ". "))
        if previous and (self.gap in (" ", "\u00a0", "  ") or is_after_initial):
            self.previous, previous.following = previous, self
            if is_after_initial:
                self.cue = max(cue, Cue.FAIR)
        self.may_be_name = not (
            self.lower in TITLES
            or self.lower.endswith(("'t", "’t"))
            or (not self.previous and _CODE_BEFORE.match(text, self.start))
            or _CODE_AFTER.match(text, self.end)
            or (self.capital and _CAMEL_CASE.match(self.text))
        )

    @property
    def starts_sentence(self) -> bool:
        return not self.previous and bool(_SENTENCE_BREAK.search(self.gap))

    @property
    def is_structure(self) -> bool:
        """`Kunde`, `Grüße` and `My` are names somewhere, but here they hold a sentence together."""
        is_cue_word = bool(CUE_WORD.fullmatch(self.lower)) or self.lower in ARTICLES
        is_cue_word |= not self.word.is_listed_name and bool(ROLE.fullmatch(self.lower))
        is_first_name = self.word.kind is WordKind.NAME and self.word.is_local_first_name
        is_meant = self.cue is Cue.STRONG or (is_first_name and self.text.istitle())
        return is_cue_word and not is_meant

    @property
    def asks(self) -> bool:
        """`Will you`, `Can the`: a verb, although people are called so."""
        following = self.following.lower if self.following else ""
        return following in PRONOUNS or following in ARTICLES

    @property
    def has_article(self) -> bool:
        articles = GERMAN_ARTICLES if self.in_german else ENGLISH_ARTICLES
        return self.gap == " " and self.previous is not None and self.previous.lower in articles

    @property
    def has_adjective(self) -> bool:
        """As in `der neue Richter`."""
        previous = self.previous
        if not previous or previous.capital or SPEECH.fullmatch(previous.text):
            return False
        return previous.has_article and previous.text.endswith(("e", "en", "er", "es", "em"))

    @property
    def has_surname(self) -> bool:
        following = self.following
        if not following or not following.may_be_name or following.capital != self.capital:
            return False
        kind = following.word.kind
        return kind >= WordKind.RARE or (
            kind is WordKind.WORD_OR_NAME and following.word.is_local_name
        )


def tokens_of(text: str, opening: Cue) -> list[Token]:
    """`opening` is what a key has said about the first word."""
    cues = cues_in(text)
    tokens: list[Token] = []
    for match in _WORD.finditer(text):
        cue = cues.get(match.start(), Cue.NONE)
        tokens.append(Token(match, tokens[-1], cue) if tokens else Token(match, None, opening))
        tokens[-1].cue = max(tokens[-1].cue, cue)
    _mark_german(tokens)
    return tokens


def _mark_german(tokens: list[Token], stretch: int = 40) -> None:
    """A trace mixes languages, so each stretch is judged by its own most common words."""
    for at in range(0, len(tokens), stretch):
        words = (token.word for token in tokens[max(0, at - 10) : at + stretch])
        if sum(word.german - word.english for word in words if word.frequency > 4.5) > 0:
            for token in tokens[at : at + stretch]:
                token.in_german = True

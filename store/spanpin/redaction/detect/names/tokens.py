"""The words of a text, each with what name detection needs to know of its surroundings."""

import re

from spanpin.redaction.detect.languages import sentences_of
from spanpin.redaction.detect.lexicon import Listed
from spanpin.redaction.detect.names import cues
from spanpin.redaction.detect.names.cues import Cue
from spanpin.redaction.detect.words import WordKind, look_up

_WORD = re.compile(r"[^\W\d_]++(?:(?:-|['’](?!(?i:s|ll|d|m|re|ve)\b))[^\W\d_]++){0,4}+")
_CODE_BEFORE = re.compile(r"(?<=[\w\\<$])|(?<=\W/)|(?<=\w\.)[a-z]")
_CODE_AFTER = re.compile(r"[\w=\[]|:[/\0a-z]| \"[/\\]|\.[a-z]|\(\S|-\d\d?[.-]|/[^\W_]{1,40}[/._]")
_CAMEL_CASE = re.compile(
    r"(?!(?:Ma?c|D[eiau]|L[ae]|Van|Fitz)[A-Z][a-z]+$)[^-'’]*(?:[a-z][A-Z]|[A-Z]{2}s$|[A-Z]{3}[a-z]{2})"
)
_INITIAL = re.compile(r"(?<!['’.])(?:(?![AI] )[A-ZÀ-Þ](?![\w'’-])|(?![nuvz])\w\.|[bdfghj-mprt] )")
_SPACES = (" ", "\u00a0", "  ", " *", " **")  # emphasis does not part two words
_CONJUNCTIONS = {"and", "und", "or", "oder", "n", "not", "nicht"}
_SENTENCE_BREAK = re.compile(r"[.!?:\n\"„“”»«>*•|(\[]|\s[-–—]\s")


class Token:
    score = -100
    """How likely it is a name."""

    def __init__(self, match: re.Match[str], previous: "Token | None", cue: Cue, language: str):
        self.source, self.span = match.string, match.span()
        self.text, self.lower, self.cue = match[0], match[0].lower(), cue
        self.gap = self.source[previous.span[1] : match.start()] if previous else "\n"
        self.word = look_up(self.text, language)
        self.language = language
        self.capital = self.text != self.lower
        self.is_in_tidy_text = False
        self.previous: Token | None = None
        self.following: Token | None = None
        """The neighbours, if only a space or an initial's dot lies between."""
        self.listed_with: list[Token] = []
        """As in `Ann and Rose` or `Short, Emily`."""
        is_after_initial = bool(previous and self.gap in (".", ". ") and previous.is_initial)
        if previous and (self.gap in _SPACES or is_after_initial):
            self.previous, previous.following = previous, self
            if language == "de" and previous.lower == "im":  # which is not `I'm` here
                self.cue = Cue.NONE
            elif is_after_initial and previous.capital == self.capital:
                self.cue = max(cue, Cue.FAIR)
        if previous and previous.lower in _CONJUNCTIONS:
            previous = previous.previous
        if previous and (self.gap in (", ", " & ", "/") or self.follows(_CONJUNCTIONS)):
            self.listed_with.append(previous)
            previous.listed_with.append(self)

    @property
    def case(self) -> tuple[bool, bool]:
        return self.capital, self.text.isupper()

    @property
    def is_initial(self) -> bool:
        return bool(_INITIAL.match(self.source, self.span[0]))

    @property
    def may_be_name(self) -> bool:
        return not (
            len(self.text) < 2
            or self.lower in cues.TITLES
            or self.lower.endswith(("'t", "’t"))
            or (not self.previous and _CODE_BEFORE.match(self.source, self.span[0]))
            or _CODE_AFTER.match(self.source, self.span[1])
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
        is_order = self.starts_sentence and following in cues.ENGLISH_ARTICLES - {"an"}
        if (is_verb and self.word.kind is WordKind.FUNCTION) or (
            is_order and not self.word.has(Listed.LOCAL_FIRST_NAME)
        ):
            return True
        is_first_name = self.word.kind is WordKind.NAME and self.word.has(Listed.LOCAL_FIRST_NAME)
        is_out_of_place = (
            self.language != "de"
            and not self.starts_sentence
            and self.word.has(Listed.LOCAL)
            and self.word.english < self.word.german
        )
        if self.cue is Cue.STRONG or ((is_first_name or is_out_of_place) and self.text.istitle()):
            return False
        return self.lower in cues.ARTICLES or bool(cues.CUE_WORD.fullmatch(self.lower))

    @property
    def has_article(self) -> bool:
        if self.language != "de":
            return self.language == "en" and self.follows(cues.ENGLISH_ARTICLES)
        before = self.previous
        is_declined = before and not before.capital and re.search("(?<=...)e[mnrs]?$", before.text)
        has_adjective = before and is_declined and before.follows(cues.GERMAN_ARTICLES)
        return self.follows(cues.GERMAN_ARTICLES) or bool(has_adjective)

    @property
    def is_acronym(self) -> bool:
        return self.text.isupper() and (len(self.text) < 4 or not self.word.has(Listed.NAME))


def is_plain(text: str) -> bool:
    """Whether it has only ordinary words in lower case, none of them announced as a name.

    A machine would name nobody that way, so this quick test saves reading most keys and values.
    """
    if text != text.lower():
        return False
    for word in set(_WORD.findall(text)):
        about = look_up(word)
        is_ordinary = about.kind is WordKind.FUNCTION or about.has(Listed.VOCABULARY)
        may_be_name = about.has(Listed.NAME) and not is_ordinary
        if may_be_name or not (word.isalpha() and about.has(Listed.WORD)):
            return False
    return not cues.STRONG_CUE.search(text)


def tokens_of(text: str, opening: Cue = Cue.NONE, language: str = "") -> list[Token]:
    """`opening` is what a key has said about the first word."""
    cue_at = cues.cues_in(text)
    tokens: list[Token] = []
    for start, end, its_language in [(0, len(text), language)] if language else sentences_of(text):
        for match in _WORD.finditer(text, start, end):
            cue = cue_at.get(match.start(), Cue.NONE)
            if tokens:
                tokens.append(Token(match, tokens[-1], cue, its_language))
            else:
                tokens.append(Token(match, None, max(cue, opening), its_language))
    # Whoever capitalises other words would also capitalise a name. A phone does the first one.
    if any(one.capital and one.text[1:].islower() for one in tokens[1:]):
        for token in tokens:
            token.is_in_tidy_text = True
    return tokens

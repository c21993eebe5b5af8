"""People's names: from the word itself, from the words around it, and by growing over neighbours."""

import re
from collections.abc import Iterator
from enum import IntEnum

from spanpin.redaction.findings import PERSON, Span
from spanpin.redaction.name_cues import ARTICLES, PARTICLES, TITLES, Cue, cues_in
from spanpin.redaction.words import Kind, kind_of

_WORD = re.compile(r"[^\W\d_]++(?:(?:-|['’](?![sS]\b|(?:ll|d|m|re|ve|t)\b))[^\W\d_]++){0,4}+")
_CODE_BEFORE = re.compile(r"(?:[\w/\\<$]|\w[.:])$")
_CODE_AFTER = re.compile(r"[\w=]|\.[a-z]|\(\S|/\w+[/.]")
_CAMEL_CASE = re.compile(r"(?!(?:Ma?c|D[eiau]|L[ae]|Van|Fitz)[A-Z][a-z]+$)[^-'’]*[a-z][A-Z]")
_SENTENCE_BREAK = re.compile(r"[.!?:\n\"„“”»«>*•|(\[]|\s[-–—]\s")


class Belief(IntEnum):
    NONE = 0
    GUESS = 1
    SURE = 2


class Token:
    __slots__ = ("belief", "capital", "cue", "end", "gap", "is_code", "start", "text", "word")

    def __init__(self, match: re.Match[str], previous_end: int, cue: Cue) -> None:
        text = match.string
        self.text, self.cue = match[0], cue
        self.start, self.end = match.span()
        self.gap = text[previous_end : self.start] if previous_end else "\n"
        self.word = kind_of(self.text)
        self.capital = not self.text.islower()
        self.belief = Belief.NONE
        self.is_code = bool(
            (
                self.gap != " "
                and _CODE_BEFORE.search(text, max(0, self.start - 2), self.start)
                and not self.follows_initial(text)
            )
            or _CODE_AFTER.match(text, self.end)
            or (self.capital and _CAMEL_CASE.match(self.text))
        )

    def follows_initial(self, text: str) -> bool:
        return self.gap == "." and self.capital and text[self.start - 2].isupper()

    @property
    def starts_sentence(self) -> bool:
        return self.gap != " " and bool(_SENTENCE_BREAK.search(self.gap))

    @property
    def is_initial(self) -> bool:
        return len(self.text) == 1


def names_in(text: str, opening: Cue = Cue.NONE) -> Iterator[Span]:
    """`opening` is what a key has said about the first word."""
    cues, tokens, end = cues_in(text), [], 0
    for match in _WORD.finditer(text):
        cue = cues.get(match.start(), Cue.NONE)
        tokens.append(Token(match, end, cue if end else max(cue, opening)))
        end = match.end()
    is_german = (
        sum(t.word.german - t.word.english for t in tokens if t.word.kind is Kind.FUNCTION) > 0
    )
    for index, token in enumerate(tokens):
        if not token.is_code and token.text.lower() not in TITLES:
            previous = tokens[index - 1] if index and token.gap == " " else None
            following = (
                tokens[index + 1]
                if index + 1 < len(tokens) and tokens[index + 1].gap == " "
                else None
            )
            token.belief = max(
                _by_cue(token, following), _by_itself(token, previous, following, is_german)
            )
    _grow(tokens, is_german)
    yield from _spans(tokens)


def _by_cue(token: Token, following: Token | None) -> Belief:
    word, kind = token.word, token.word.kind
    if token.cue is Cue.NONE:
        return Belief.NONE
    if token.is_initial:
        return Belief.NONE
    if token.cue is Cue.STRONG:
        if kind >= Kind.RARE or (
            kind is Kind.WORD_OR_NAME and (token.capital or word.is_local_name)
        ):
            return Belief.SURE
        if token.capital and (kind is Kind.WORD or word.is_local_name):
            return Belief.SURE if word.is_listed_name else Belief.GUESS
        return Belief.GUESS if word.is_local_name and not following else Belief.NONE
    if kind is Kind.NAME and not (word.is_place and not word.is_first_name):
        return Belief.SURE if token.capital or word.is_first_name else Belief.GUESS
    if kind is Kind.RARE:
        return (
            Belief.GUESS
            if token.capital or not word.frequency or token.cue is Cue.FAIR
            else Belief.NONE
        )
    if (
        token.capital
        and word.is_local_name
        and (kind is Kind.WORD_OR_NAME or token.cue is Cue.FAIR)
    ):
        return Belief.GUESS if token.cue is Cue.FAIR or not word.is_region else Belief.NONE
    if (
        kind is Kind.WORD_OR_NAME
        and token.cue is Cue.FAIR
        and (token.capital or (word.is_local_name and word.is_first_name))
    ):
        return Belief.GUESS
    return Belief.NONE


def _by_itself(
    token: Token, previous: Token | None, following: Token | None, is_german: bool
) -> Belief:
    word, kind = token.word, token.word.kind
    if kind is Kind.WORD or len(token.text) < 2:
        return Belief.NONE
    is_given_name = word.is_first_name and word.is_local_name
    has_surname = (
        following is not None
        and not following.is_code
        and following.capital == token.capital
        and (
            following.word.kind >= Kind.RARE
            or (following.word.kind is Kind.WORD_OR_NAME and following.word.is_local_name)
        )
    )
    has_article = previous is not None and previous.text.lower() in ARTICLES
    if kind is Kind.FUNCTION:
        is_marked = token.capital and is_given_name and token.text.istitle()
        return Belief(
            is_marked
            and not has_article
            and (has_surname or (not is_german and not token.starts_sentence))
        )
    if not token.capital:
        if kind is Kind.NAME and word.is_first_name and len(token.text) > 2 and not has_article:
            is_at_home = (
                word.is_local_name
                or word.frequency < 3.3
                and abs(word.german - word.english) < 1
                or not word.frequency
            )
            return Belief(bool(is_at_home or has_surname) and not word.is_place)
        return Belief(
            kind is Kind.WORD_OR_NAME
            and is_given_name
            and has_surname
            and not has_article
            and following is not None
            and following.word.kind is Kind.NAME
        )
    if token.text.isupper() and not (
        has_surname or (kind is Kind.NAME and len(token.text) > 3 and word.is_local_name)
    ):
        return Belief.NONE
    if (
        word.is_place
        and not (word.is_first_name and (has_surname or word.is_local_name))
        and not (word.is_local_name and not word.is_region and word.german < 4.5)
    ):
        return Belief.NONE
    if kind is Kind.NAME:
        if word.is_first_name and (has_surname or (word.is_local_name and not has_article)):
            return Belief.SURE
        return Belief(
            not has_article
            or is_given_name
            or (is_german and word.frequency < 3.6 and word.is_local_name)
        )
    if kind is Kind.RARE:
        return Belief(not has_article or has_surname)
    if has_article:
        return Belief.NONE
    if word.is_first_name and has_surname:
        return Belief.GUESS
    if token.starts_sentence:
        return Belief(word.is_local_name and word.frequency < 4.7 and not word.listed & 64)
    is_in_title = any(
        other and other.capital and other.word.kind is Kind.WORD and not other.starts_sentence
        for other in (previous, following)
    )
    if is_german:
        is_described = (
            previous is not None
            and not previous.capital
            and previous.word.kind is Kind.WORD
            and previous.text.endswith(("e", "en", "er", "es", "em"))
        )
        return Belief(word.is_local_name and not is_described and word.frequency < 5)
    return Belief(not is_in_title and not _is_calendar(token))


def _is_calendar(token: Token) -> bool:
    return token.text in ("April", "May", "June", "August", "March", "Monday", "Friday", "Sunday")


def _grow(tokens: list[Token], is_german: bool) -> None:
    """A surname follows a first name whatever it means, and initials and particles lie between."""
    for index, token in enumerate(tokens):
        if token.belief:
            _extend(tokens, index, 1, is_german)
    for index in reversed(range(len(tokens))):
        if tokens[index].belief:
            _extend(tokens, index, -1, is_german)


def _extend(tokens: list[Token], index: int, step: int, is_german: bool) -> None:
    name, between = tokens[index], []
    for at in range(index + step, index + step * 5, step):
        if not 0 <= at < len(tokens):
            break
        token = tokens[at]
        left, right = tokens[min(at, at - step)], tokens[max(at, at - step)]
        if not _are_joined(left, right) or token.is_code or token.text.lower() in TITLES:
            break
        if token.belief or _continues(name, token, step, bool(between), is_german):
            for part in (*between, token):
                part.belief = max(part.belief, name.belief)
            return
        if not (
            token.text.lower() in PARTICLES or (token.is_initial and token.capital == name.capital)
        ):
            break
        between.append(token)
    for part in between:
        is_dotted = step > 0 or tokens[tokens.index(part, max(0, index - 5)) + 1].gap.startswith(
            "."
        )
        if not (part.is_initial and part.capital and (is_dotted and part.text != "I")) and not (
            step < 0
            and part.text.lower() in PARTICLES
            and (part.capital and not part.starts_sentence or part.text in ("van", "de"))
        ):
            break
        part.belief = name.belief


def _are_joined(left: Token, right: Token) -> bool:
    return right.gap in (" ", "\u00a0", "  ") or (left.is_initial and right.gap in (".", ". "))


def _continues(name: Token, token: Token, step: int, at_distance: bool, is_german: bool) -> bool:
    word, kind = token.word, token.word.kind
    if token.is_initial or token.text.lower() in PARTICLES:
        return False
    if not name.capital:
        return not token.capital and (
            kind >= Kind.RARE
            or (
                kind is Kind.WORD_OR_NAME
                and word.is_local_name
                and (step > 0 or word.is_first_name)
            )
        )
    if not token.capital or (token.text.isupper() and not name.text.isupper() and kind < Kind.RARE):
        return False
    if step < 0:
        return kind >= Kind.RARE or (
            word.is_first_name
            and (kind is Kind.WORD_OR_NAME or (word.is_local_name and not token.starts_sentence))
        )
    if kind >= Kind.WORD_OR_NAME:
        return True
    if kind is Kind.FUNCTION:
        return word.is_local_name and name.word.is_first_name
    is_genitive = name.text.endswith("s") and not name.word.is_first_name
    if at_distance and is_german:
        return word.is_place
    return (
        (name.word.is_first_name or name.cue > Cue.WEAK)
        and not is_genitive
        or (word.is_listed_name and not is_german)
    )


def _spans(tokens: list[Token]) -> Iterator[Span]:
    run: list[Token] = []
    for token in (*tokens, None):
        if run and not (token and token.belief and _are_joined(run[-1], token)):
            is_sure = any(part.belief is Belief.SURE for part in run)
            yield Span(run[0].start, run[-1].end, PERSON, not is_sure)
            run = []
        if token and token.belief:
            run.append(token)

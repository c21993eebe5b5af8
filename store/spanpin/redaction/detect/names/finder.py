"""People's names, by the word itself and the words around it, and words that could be one."""

import re
from collections.abc import Iterator
from itertools import pairwise

from spanpin.redaction.detect.names.cues import PARTICLES, SUFFIXES, Cue
from spanpin.redaction.detect.names.tokens import Belief, Token, tokens_of
from spanpin.redaction.detect.patterns import MONTHS, is_date
from spanpin.redaction.detect.words import WordKind, is_typo
from spanpin.redaction.findings import PERSON, WORD, TextRange

_MONTH = re.compile(MONTHS)
_OF_TIMES = {"in", "of", "for", "to", "since", "until", "by", "last", "next", "early", "late", "im"}
_OF_PLACES = {"in", "on", "at", "via", "per", "nach", "aus", "pro", "near"}
_PLACE_OPENINGS = {"san", "santa", "los", "las", "new", "fort", "mount", "lake", "sankt", "bad"}
_COMPANY = re.compile(
    r"(?: [A-Z&][\w&-]{0,20}){0,3},? (?:Inc|Corp|Corporation|Ltd|LLC|plc|GmbH|AG|SE|Airlines)\b"
)


def names_in(text: str, opening: Cue = Cue.NONE, *, by_machine: bool) -> Iterator[TextRange]:
    """`opening` is what a key has said about the first word. A machine capitalises its names."""
    tokens = tokens_of(text, opening)
    for token in tokens:
        is_plain = token.word.kind <= WordKind.WORD and not token.word.is_listed_name
        if token.is_initial or not token.may_be_name or (is_plain and token.cue < Cue.STRONG):
            continue
        if by_machine and not token.capital and not (token.cue and token.word.is_first_name):
            continue
        belief = max(_by_cue(token), _by_itself(token), _doubt(token))
        if belief and not token.is_structure and not _is_something_else(token, text):
            token.belief = belief
    for token in tokens:
        _grow(token, forwards=True)
    for token in reversed(tokens):
        _grow(token, forwards=False)
    _spread_over_lists(tokens)
    return _spans(tokens)


def _is_something_else(token: Token, text: str) -> bool:
    """A date, a company or a place."""
    word = token.word
    if token.cue is Cue.STRONG:
        return False
    if _MONTH.fullmatch(token.lower):
        return is_date(text, token.start, token.end) or token.follows(_OF_TIMES)
    opens_place = token.lower in _PLACE_OPENINGS or token.follows(_PLACE_OPENINGS)
    if token.capital and (opens_place or _COMPANY.match(text, token.end)):
        return True
    is_person_too = word.is_local_name or (word.is_listed_name and not word.is_region)
    if not is_person_too or (word.frequency > 4.75 and token.cue < Cue.FAIR):
        return word.is_place and not _has_surname(token)
    return word.is_place and (token.follows(_OF_PLACES) or text.startswith(" (", token.end))


def _has_surname(token: Token) -> bool:
    following = token.following
    if not following or not following.may_be_name or following.capital != token.capital:
        return False
    return token.word.is_first_name and following.may_be_surname and not token.has_article


def _by_cue(token: Token) -> Belief:
    word, kind, is_fair = token.word, token.word.kind, token.cue is Cue.FAIR
    if token.cue is Cue.STRONG:
        if kind >= WordKind.RARE or (token.capital and word.is_listed_name and kind):
            return Belief.SURE
        if kind is WordKind.FUNCTION:
            return _guess(word.is_local_name and (token.capital or not token.following))
        return _guess(token.capital or word.is_local_name)
    if is_fair and kind is WordKind.NAME and word.is_first_name:
        return Belief.SURE
    if token.cue is Cue.NONE or token.has_article or token.is_acronym:
        return Belief.NONE
    if kind >= WordKind.RARE:
        is_unheard = word.frequency < (3.2 if is_fair or word.is_listed_name else 2)
        return _guess(token.capital or (is_unheard and not is_typo(token.lower)))
    if token.capital:
        is_either = kind is WordKind.WORD_OR_NAME
        return _guess((is_fair or is_either) and (word.is_local_name or (is_fair and is_either)))
    is_last = word.is_local_first_name and not token.following and kind is not WordKind.FUNCTION
    is_name = kind is WordKind.WORD_OR_NAME and word.is_listed_name and not word.is_vocabulary
    return _guess(is_fair and (is_name or is_last))


def _by_itself(token: Token) -> Belief:
    word, kind = token.word, token.word.kind
    if _has_surname(token) and (token.capital or kind is WordKind.NAME):
        is_sure = kind is WordKind.NAME and token.capital and not token.is_acronym
        return Belief.SURE if is_sure else _guess(kind > WordKind.WORD or word.is_local_first_name)
    if token.is_acronym or kind <= WordKind.WORD:
        return Belief.NONE
    if not token.capital:
        is_rare = word.frequency < (3.4 if word.is_first_name else 2.8) and len(token.text) > 3
        is_given = word.is_local_first_name and (token.in_german or not token.has_article)
        return _guess(kind is WordKind.NAME and (is_given or (is_rare and not token.has_article)))
    if token.text.isupper():
        return _guess(kind is WordKind.NAME and word.is_local_name)
    if token.has_article:
        return _guess(kind is WordKind.NAME and word.frequency < 4)
    if kind >= WordKind.RARE:
        return Belief.GUESS
    if token.follows(_OF_PLACES):
        return Belief.NONE
    if word.is_local_name and word.frequency < 4.9 and not word.is_vocabulary:
        return Belief.GUESS
    if token.in_german:
        # A name is about as common in English. A German noun is not.
        return _guess(word.english > word.german - 1.3 and not word.is_vocabulary)
    neighbours = (other for other in (token.previous, token.following) if other)
    is_in_title = any(other.capital and other.word.kind is WordKind.WORD for other in neighbours)
    return _guess(word.is_listed_name and not token.starts_sentence and not is_in_title)


def _doubt(token: Token) -> Belief:
    word, kind = token.word, token.word.kind
    if token.is_acronym or len(token.text) < 3 - bool(token.cue):
        is_doubtful = False
    elif kind >= WordKind.RARE:
        is_doubtful = token.capital or (word.frequency < 3.5 and not is_typo(token.lower))
    elif token.has_article:
        is_doubtful = False
    elif token.text.istitle() and not token.starts_sentence:
        is_doubtful = kind is WordKind.WORD_OR_NAME or word.is_local_name
    elif kind is WordKind.WORD_OR_NAME:
        is_given = word.is_local_first_name or (word.is_first_name and not word.is_vocabulary)
        is_doubtful = is_given or (token.capital and not word.is_vocabulary)
    else:
        is_doubtful = word.is_first_name and token.cue is Cue.FAIR and not token.following
    return Belief.DOUBT if is_doubtful else Belief.NONE


def _guess(is_likely: bool) -> Belief:
    return Belief.GUESS if is_likely else Belief.NONE


def _grow(name: Token, *, forwards: bool) -> None:
    """Extend a name over its other words, and the initials and particles between them."""
    between: list[Token] = []
    token = name.following if forwards else name.previous
    while name.belief >= Belief.GUESS and token and token.may_be_name and len(between) < 4:
        is_filler = token.lower in PARTICLES or (token.is_initial and token.capital == name.capital)
        if token.belief >= Belief.GUESS or (not is_filler and _joins(name, token, forwards)):
            for part in (*between, token):
                part.belief = max(part.belief, name.belief)
            return
        if not is_filler:
            return
        is_dotted = token.following is not None and token.following.gap.startswith(".")
        is_marked = token.capital and token.text not in "AI" and not token.starts_sentence
        if is_marked or (token.is_initial and is_dotted):
            token.belief = name.belief
        between.append(token)
        token = token.following if forwards else token.previous


def _joins(name: Token, token: Token, forwards: bool) -> bool:
    word, kind = token.word, token.word.kind
    if token.lower in SUFFIXES:
        return forwards
    if token.capital != name.capital or token.text.isupper() != name.text.isupper():
        return False
    if token.is_structure or kind >= WordKind.RARE:
        return kind >= WordKind.RARE
    if not forwards:
        is_marked = token.capital and not token.has_article and not token.starts_sentence
        if kind is WordKind.WORD_OR_NAME:
            return word.is_local_first_name or (token.capital and not word.is_vocabulary)
        return is_marked and word.is_first_name
    # After a first name, a surname may mean anything.
    is_introduced = name.word.is_first_name or name.cue > Cue.WEAK
    if not name.capital:
        ends_clause = not token.following and word.is_listed_name and word.frequency < 5.7
        return token.may_be_surname or (is_introduced and ends_clause and name.cue > Cue.WEAK)
    if kind is WordKind.WORD and not (token.in_german and "-" in token.text):
        return word.is_local_name or (is_introduced and token.previous is name)
    return word.is_listed_name or kind is WordKind.WORD_OR_NAME


def _spread_over_lists(tokens: list[Token]) -> None:
    """What is listed beside a name is one too, as in `Ann and Rose` or `Short, Emily`."""
    items = [token for token in tokens if token.lower not in ("and", "und", "or", "oder")]
    pairs = [
        (left, right)
        for left, right in pairwise(items)
        if left.capital == right.capital
        and (right.gap in (", ", " & ", "/") or right.previous not in (None, left))
    ]
    for name, other in (*pairs, *(pair[::-1] for pair in reversed(pairs))):
        if name.belief < Belief.GUESS or other.belief >= Belief.GUESS or not other.may_be_name:
            continue
        is_filed_under = name.gap == ", " and name.word.is_first_name and not other.previous
        is_surname = is_filed_under and other.text.istitle() and other.word.is_local_name
        is_likely = other.belief and (other.word.is_listed_name or other.may_be_surname)
        if (is_surname or is_likely) and not other.is_structure:
            other.belief = Belief.GUESS


def _spans(tokens: list[Token]) -> Iterator[TextRange]:
    runs: list[list[Token]] = []
    for token in tokens:
        if token.belief is Belief.DOUBT:
            yield TextRange(token.start, token.end, WORD, uncertain=True)
        elif token.belief and runs and token.previous is runs[-1][-1]:
            runs[-1].append(token)
        elif token.belief:
            runs.append([token])
    for run in runs:
        is_sure = any(token.belief is Belief.SURE for token in run)
        yield TextRange(run[0].start, run[-1].end, PERSON, uncertain=not is_sure)

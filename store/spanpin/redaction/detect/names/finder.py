"""People's names, by the word itself and the words around it, and words that could be one."""

import re
from collections.abc import Iterator
from itertools import pairwise

from spanpin.redaction.detect.names.cues import PARTICLES, SUFFIXES, TITLES, Cue
from spanpin.redaction.detect.names.tokens import Belief, Token, tokens_of
from spanpin.redaction.detect.patterns import MONTHS, is_date
from spanpin.redaction.detect.words import WordKind, has_no_forms, is_typo, look_up
from spanpin.redaction.findings import PERSON, WORD, TextRange, stretches_around
from spanpin.redaction.spelling import CHUNK

_LONG_TEXT = 1000
_CONTEXT = 50
_MONTH = re.compile(MONTHS)
_OF_TIMES = {"in", "of", "for", "to", "since", "until", "by", "last", "next", "early", "late", "im"}
_OF_PLACES = {"in", "on", "at", "via", "per", "nach", "aus", "pro", "near"}
_PLACE_OPENINGS = {"san", "santa", "los", "las", "new", "fort", "mount", "lake", "sankt", "bad"}


def names_in(text: str, opening: Cue = Cue.NONE, *, by_machine: bool) -> Iterator[TextRange]:
    """`opening` is what a key has said about the first word. A machine capitalises its names."""
    if not by_machine or len(text) < _LONG_TEXT:
        yield from _names(tokens_of(text, opening), text, by_machine)
        return
    # Documents can be megabytes long, and most of their words are far from any possible name.
    possible = set(filter(_is_possible, set(CHUNK.findall(text))))
    matches = (match for match in CHUNK.finditer(text) if match[0] in possible) if possible else ()
    for start, end in stretches_around(matches, _CONTEXT):
        start = text.rfind(" ", max(0, start - _CONTEXT), start) + 1 or start
        part = text[start : max(text.find(" ", end, end + _CONTEXT), end)]
        yield from (name.moved(start) for name in _names(tokens_of(part, Cue.NONE), part, True))


def _is_possible(word: str) -> bool:
    if not word.isalpha():
        return False
    about = look_up(word)
    is_odd = not word.islower() and (about.kind > WordKind.WORD or about.is_local_name)
    return is_odd or about.kind is WordKind.NAME or word.lower() in TITLES


def _names(tokens: list[Token], text: str, by_machine: bool) -> Iterator[TextRange]:
    for token in tokens:
        is_plain = token.word.kind <= WordKind.WORD and not token.word.is_listed_name
        is_plain &= not token.capital and token.cue < Cue.STRONG
        if token.is_initial or not token.may_be_name or is_plain:
            continue
        if by_machine and not _stands_out(token):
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


def _stands_out(token: Token) -> bool:
    """Agents and tools write many headings and technical terms, and seldom a careless name."""
    word = token.word
    if not token.capital:
        return token.cue > Cue.WEAK and word.kind is WordKind.NAME
    is_unheard = word.kind is WordKind.RARE and word.frequency < 2.3
    is_given = word.is_local_first_name and token.cue is Cue.WEAK
    is_name = word.kind is WordKind.NAME or is_given or _has_surname(token)
    return is_name or is_unheard or token.cue > Cue.WEAK


def _is_something_else(token: Token, text: str) -> bool:
    """A date or a place."""
    word = token.word
    if token.cue is Cue.STRONG:
        return False
    if _MONTH.fullmatch(token.lower):
        return is_date(text, token.start, token.end) or token.follows(_OF_TIMES)
    opens_place = token.lower in _PLACE_OPENINGS or token.follows(_PLACE_OPENINGS)
    if token.capital and opens_place:
        return True
    if not word.is_place or _has_surname(token) or (token.cue is Cue.FAIR and word.is_listed_name):
        return False
    goes_there = token.follows(_OF_PLACES - {"at"}) or text.startswith(" (", token.end)
    return goes_there or not word.is_local_name or word.frequency > 4.75


def _has_surname(token: Token) -> bool:
    following = token.following
    if not following or not following.may_be_name or following.capital != token.capital:
        return False
    if following.is_acronym and not token.text.isupper():
        return False
    if token.word.kind is WordKind.RARE and not token.has_article:
        return following.word.kind is WordKind.NAME and not following.word.is_place
    is_marked = token.capital and not token.starts_sentence and token.word.kind > WordKind.WORD
    is_foreign = token.in_german and is_marked and following.word.english > following.word.german
    is_surname = following.may_be_surname or is_foreign
    return token.word.is_first_name and is_surname and not token.has_article


def _by_cue(token: Token) -> Belief:
    word, kind, is_fair = token.word, token.word.kind, token.cue is Cue.FAIR
    if token.cue is Cue.STRONG:
        is_unusual = kind >= WordKind.RARE or word.frequency < 2
        if is_unusual or (token.capital and word.is_listed_name and kind):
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
        is_unheard |= word.is_listed_name and (is_fair or word.is_local_name)
        return _guess(token.capital or (is_unheard and not is_typo(token.lower)))
    if token.capital:
        is_either = kind is WordKind.WORD_OR_NAME
        return _guess((is_fair or is_either) and (word.is_local_name or (is_fair and is_either)))
    is_last = word.is_local_first_name and not token.following and kind is not WordKind.FUNCTION
    is_name = kind is WordKind.WORD_OR_NAME and not word.is_vocabulary
    is_unusual = word.is_listed_name or word.english < word.german < 3.6
    return _guess(is_fair and (is_last or (is_name and is_unusual)))


def _by_itself(token: Token) -> Belief:
    word, kind = token.word, token.word.kind
    if _has_surname(token) and (token.capital or kind >= WordKind.RARE):
        is_sure = kind is WordKind.NAME and token.capital and not token.is_acronym
        return Belief.SURE if is_sure else _guess(kind > WordKind.WORD or word.is_local_first_name)
    if token.is_acronym or kind <= WordKind.WORD:
        return Belief.NONE
    if not token.capital:
        limit = (
            2.8 if not word.is_first_name else 4.5 if abs(word.german - word.english) < 1 else 3.4
        )
        is_rare = max(word.german, word.english) < limit and len(token.text) > 3
        is_given = word.is_local_first_name and (token.in_german or not token.has_article)
        is_given &= word.german < max(4.7, word.english + 1.5)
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
    if token.is_acronym or (len(token.text) < 3 and not (token.cue and word.is_first_name)):
        return Belief.NONE
    is_doubtful = _is_odd_capital(token) if token.capital else _is_odd_in_lower_case(token)
    is_called = token.cue is Cue.FAIR and word.is_first_name and not token.has_article
    ends_clause = kind > WordKind.WORD or not token.following
    return Belief.DOUBT if is_doubtful or (is_called and ends_clause) else Belief.NONE


def _is_odd_capital(token: Token) -> bool:
    word, kind = token.word, token.word.kind
    if kind >= WordKind.RARE:
        is_noun = token.has_article and token.in_german and not word.english
        return kind is WordKind.NAME or not is_noun or not word.german
    if token.has_article or token.text.isupper():
        return False
    if token.in_other_language and not token.starts_sentence:
        return True
    if token.starts_sentence and (kind is WordKind.FUNCTION or word.is_vocabulary):
        return False
    if word.is_local_name:
        return kind is WordKind.WORD_OR_NAME or not token.starts_sentence
    if word.is_vocabulary or word.frequency > 4.2:
        return False
    return kind is WordKind.WORD_OR_NAME or (token.in_german and has_no_forms(token.lower))


def _is_odd_in_lower_case(token: Token) -> bool:
    word, kind = token.word, token.word.kind
    is_shared = abs(word.german - word.english) < 1.2  # as names are between languages
    if kind is WordKind.RARE:
        is_rare = word.frequency < 2.3 or (
            is_shared and word.frequency < (3.5 if token.cue else 2.8)
        )
        return is_rare and not is_typo(token.lower)
    if token.has_article or kind <= WordKind.WORD:
        return False
    if token.cue and token.in_german and not word.is_vocabulary:
        return word.is_local_name or word.frequency < 3.6
    if not word.is_listed_name:
        return False
    if kind is WordKind.NAME:
        return is_shared or word.frequency < 2.5 or word.is_first_name
    is_marked = bool(token.cue or _MONTH.fullmatch(token.lower))
    return is_shared and word.is_local_name and (is_marked or not word.is_vocabulary)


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
        return not token.is_structure
    if not forwards:
        is_marked = token.capital and not token.has_article and not token.starts_sentence
        if kind is WordKind.WORD_OR_NAME:
            return word.is_local_first_name or (token.capital and not word.is_vocabulary)
        return is_marked and word.is_first_name
    # After a first name, a surname may mean anything.
    if not name.capital:
        ends_clause = not token.following and word.is_listed_name and word.frequency < 5.7
        is_rare = token.in_other_language and word.frequency < 3.7
        return token.may_be_surname or is_rare or (ends_clause and name.cue > Cue.WEAK)
    if kind is WordKind.WORD and not (token.in_german and "-" in token.text):
        is_introduced = name.word.is_first_name or name.cue is Cue.STRONG
        return word.is_local_name or (is_introduced and token.previous is name)
    return word.is_listed_name or kind is WordKind.WORD_OR_NAME


def _spread_over_lists(tokens: list[Token]) -> None:
    """What is listed beside a name is one too, as in `Ann and Rose` or `Short, Emily`."""
    items = [token for token in tokens if token.lower not in ("and", "und", "or", "oder")]
    pairs = [
        (left, right)
        for left, right in pairwise(items)
        if (left.capital == right.capital or right.lower in SUFFIXES)
        and (right.gap in (", ", " & ", "/") or right.previous not in (None, left))
    ]
    for name, other in (*pairs, *(pair[::-1] for pair in reversed(pairs))):
        if name.belief < Belief.GUESS or other.belief >= Belief.GUESS or not other.may_be_name:
            continue
        is_filed_under = name.gap == ", " and name.word.is_first_name and not other.previous
        is_surname = is_filed_under and other.text.istitle() and other.word.is_local_name
        is_listed = other.word.is_local_first_name and other.word.kind > WordKind.WORD
        is_listed &= other.capital or other.word.frequency < 4.5
        is_likely = is_listed or other.word.kind is WordKind.NAME or other.lower in SUFFIXES
        is_likely |= bool(other.belief) and (other.capital or other.may_be_surname)
        is_likely &= not other.word.is_place and not other.is_acronym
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

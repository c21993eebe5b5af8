"""People's names: by the word itself, by the words around it, and by growing over neighbours."""

from collections.abc import Iterator
from itertools import pairwise

from spanpin.redaction.findings import PERSON, Span
from spanpin.redaction.name_cues import (
    ARTICLES,
    CUE_WORD,
    PARTICLES,
    PRONOUNS,
    RANKS,
    SUFFIXES,
    Cue,
)
from spanpin.redaction.name_tokens import Belief, Token, tokens_of
from spanpin.redaction.words import Kind

_CALENDAR = {"april", "may", "mai", "june", "juni", "juli", "august"}
_PLACE_OPENINGS = {"san", "santa", "los", "las", "new", "fort", "mount", "lake", "sankt", "bad"}
_OF_PLACES = {"in", "on", "at", "via", "per", "nach", "aus", "pro", "near"}
"""Prepositions that go with a place or a thing far more often than with a person."""


def names_in(text: str, opening: Cue = Cue.NONE) -> Iterator[Span]:
    """`opening` is what a key has said about the first word."""
    tokens = tokens_of(text, opening)
    in_lower_case = {token.text for token in tokens if not token.capital and token.may_be_name}
    for token in tokens:
        if token.may_be_name and not token.is_initial:
            belief = max(_by_cue(token), _by_itself(token))
            if belief and not _is_structure(token) and not _is_term(token, in_lower_case):
                token.belief = belief
    for token in tokens:
        if token.belief:
            _grow(token, forwards=True)
    for token in reversed(tokens):
        if token.belief:
            _grow(token, forwards=False)
    _spread_over_lists(tokens)
    return _spans(tokens)


def _is_structure(token: Token) -> bool:
    """`Kunde`, `Grüße` and `My` are names somewhere, but here they hold the sentence together."""
    is_cue_word = CUE_WORD.fullmatch(token.lower) or token.lower in ARTICLES
    is_first_name = (
        token.word.kind is Kind.NAME and token.word.is_local_first_name and token.text.istitle()
    )
    return bool(is_cue_word) and token.cue is not Cue.STRONG and not is_first_name


def _is_term(token: Token, in_lower_case: set[str]) -> bool:
    """A word that the same text also writes without a capital, or part of `San Francisco`."""
    is_common = token.word.frequency > 2.8 and not token.word.is_first_name
    if token.cue > Cue.WEAK and (token.cue is Cue.STRONG or token.word.is_first_name):
        return False
    if any(
        part and part.capital and part.lower in _PLACE_OPENINGS for part in (token, token.previous)
    ):
        return True
    return token.capital and token.lower in in_lower_case and is_common


def _by_cue(token: Token) -> Belief:
    word, kind = token.word, token.word.kind
    if token.cue is Cue.STRONG:
        if kind >= Kind.RARE or (token.capital and word.is_listed_name and kind >= Kind.WORD):
            return Belief.SURE
        if kind is Kind.FUNCTION:
            return Belief(word.is_local_name and (token.capital or not token.following))
        return Belief(token.capital or word.is_local_name)
    is_fair = token.cue is Cue.FAIR
    is_place = _is_place(token) and not (is_fair and word.is_local_name)
    if token.cue is Cue.NONE or token.has_article or is_place:
        return Belief.NONE
    if kind is Kind.NAME:
        is_sure = word.is_first_name and (is_fair or (word.is_local_first_name and token.capital))
        return Belief.SURE if is_sure else Belief(token.capital or is_fair or word.frequency < 3)
    if kind is Kind.RARE:
        is_acronym = token.text.isupper() and len(token.text) < 5
        is_unheard = word.frequency < (2.6 if is_fair else 1)
        return Belief((token.capital or is_unheard) and not is_acronym)
    if kind is Kind.WORD_OR_NAME and not token.capital:
        return Belief(is_fair and word.is_listed_name and not word.is_vocabulary)
    if kind is Kind.WORD_OR_NAME:
        is_calendar = token.lower in _CALENDAR
        return Belief(is_fair or (word.is_local_name and not word.is_place and not is_calendar))
    return Belief(is_fair and token.capital and word.is_local_name and not _asks(token))


def _is_place(token: Token) -> bool:
    """`Jackson` and `Victoria` are people, unless one goes there."""
    word, previous = token.word, token.previous
    is_person_too = word.is_local_name or (word.is_listed_name and not word.is_region)
    if not is_person_too or word.frequency > 4.75:
        return word.is_place
    prepositions = _OF_PLACES - {"at", "on"} if word.is_local_first_name else _OF_PLACES
    return word.is_place and previous is not None and previous.lower in prepositions


def _asks(token: Token) -> bool:
    """`Will you`, `Can the`: a verb, although people are called so."""
    following = token.following.lower if token.following else ""
    return following in PRONOUNS or following in ARTICLES


def _by_itself(token: Token) -> Belief:
    word, kind = token.word, token.word.kind
    if kind is Kind.WORD or (kind is Kind.FUNCTION and word.is_place):
        return Belief.NONE
    if kind is Kind.FUNCTION:
        is_marked = word.is_local_first_name and token.text.istitle() and not token.has_article
        is_mid_sentence = not token.in_german and not token.starts_sentence and not _asks(token)
        return Belief(is_marked and (token.has_surname or is_mid_sentence))
    if not token.capital:
        return Belief(_is_lower_case_name(token))
    has_surname = token.has_surname or _has_foreign_surname(token)
    if word.is_first_name and has_surname and not token.has_article:
        return Belief.SURE if kind is Kind.NAME else Belief.GUESS
    if token.text.isupper():
        return Belief(kind is Kind.NAME and len(token.text) > 3 and word.is_local_name)
    if _is_place(token):
        return Belief.NONE
    if kind is Kind.WORD_OR_NAME:
        return Belief(_is_used_as_name(token))
    if token.has_article:
        is_own = word.frequency < 3.6 or (word.is_local_first_name and word.frequency < 4.3)
        return Belief(
            token.has_surname
            or (is_own and (kind is Kind.NAME or word.english > 0 or not token.in_german))
        )
    return Belief.SURE if word.is_local_first_name else Belief.GUESS


def _is_lower_case_name(token: Token) -> bool:
    word = token.word
    if token.has_article or _is_place(token) or len(token.text) < 3:
        return False
    if not word.is_first_name:
        return word.kind >= Kind.RARE and word.frequency < 2.6 and _has_listed_surname(token)
    if word.kind is not Kind.NAME:
        return word.is_local_first_name and _has_listed_surname(token)
    is_foreign = word.frequency < (3.3 if abs(word.german - word.english) < 0.8 else 2.6)
    return word.is_local_first_name or is_foreign or token.has_surname


def _has_foreign_surname(token: Token) -> bool:
    """Two English words with capitals stand out in German: `Rob Field`."""
    following = token.following
    is_foreign = (
        token.in_german
        and token.word.is_local_first_name
        and token.word.english > token.word.german
    )
    return is_foreign and following is not None and following.text.istitle()


def _has_listed_surname(token: Token) -> bool:
    return (
        token.has_surname and token.following is not None and token.following.word.kind is Kind.NAME
    )


def _is_used_as_name(token: Token) -> bool:
    """For a capitalised word such as `Koch` or `Hunter`."""
    word, previous = token.word, token.previous
    if token.has_article or token.lower in _CALENDAR:
        return False
    if previous and previous.lower in _OF_PLACES and (word.is_vocabulary or not word.is_local_name):
        return False
    is_known = word.is_local_name and word.frequency < 4.9 and not word.is_vocabulary
    if token.in_german:
        is_english_name = word.is_local_name and word.english > word.german + 0.4
        is_shared = abs(word.german - word.english) < 1.3 or word.frequency < 4.2
        is_proper = is_known or is_english_name or (is_shared and not word.is_vocabulary)
        return is_proper and not token.has_adjective
    if token.starts_sentence:
        return is_known
    is_in_title = any(
        other and other.capital and other.word.kind is Kind.WORD and not other.starts_sentence
        for other in (previous, token.following)
    )
    return (word.is_listed_name or word.german > word.english + 0.3) and not is_in_title


def _grow(name: Token, *, forwards: bool) -> None:
    """A surname follows a first name whatever it means, and initials and particles lie between."""
    between: list[Token] = []
    token: Token | None = name
    while token and (token := token.following if forwards else token.previous) and len(between) < 4:
        if not token.may_be_name:
            break
        is_filler = token.lower in PARTICLES or (token.is_initial and token.capital == name.capital)
        joins = _follows(name, token, bool(between)) if forwards else _precedes(name, token)
        if token.belief or (joins and not is_filler):
            for part in (*between, token):
                part.belief = max(part.belief, name.belief)
            return
        if not is_filler:
            break
        between.append(token)
    for part in between:
        if not _may_end_name(part, forwards):
            break
        part.belief = name.belief


def _follows(name: Token, token: Token, at_distance: bool) -> bool:
    word, kind = token.word, token.word.kind
    if token.lower in SUFFIXES:
        return True
    if not name.capital:
        is_surname = kind >= Kind.RARE or (kind is Kind.WORD_OR_NAME and word.is_local_name)
        return not token.capital and is_surname
    if not token.capital or (token.text.isupper() and not name.text.isupper() and kind < Kind.NAME):
        return False
    if kind >= Kind.RARE or (kind is Kind.WORD_OR_NAME and word.is_listed_name):
        return not token.text.isupper() or len(token.text) > 3 or name.text.isupper()
    if kind is Kind.FUNCTION:
        is_last = not token.following or not token.following.capital
        return word.is_listed_name and is_last and token.lower not in PRONOUNS and not _asks(token)
    if token.in_german and (at_distance or "-" in token.text):
        return word.is_place
    is_introduced = name.word.is_first_name or name.cue > Cue.WEAK
    is_genitive = name.text.endswith("s") and not name.word.is_first_name
    is_surname = kind is Kind.WORD_OR_NAME if token.in_german else word.is_local_name
    return (is_introduced and not is_genitive) or is_surname


def _precedes(name: Token, token: Token) -> bool:
    word = token.word
    if token.capital != name.capital or _is_structure(token):
        return False
    if token.text.isupper() and not name.text.isupper() and len(token.text) > 1:
        return False
    if word.kind >= Kind.RARE or token.lower in RANKS:
        return True
    if word.kind is Kind.WORD_OR_NAME:
        return word.is_local_first_name or (
            token.capital and not word.is_vocabulary and not token.has_article
        )
    is_out_of_place = not token.in_german or word.english > word.german
    return (
        token.capital
        and (word.is_first_name or (len(token.text) == 2 and word.frequency < 5))
        and is_out_of_place
        and not token.starts_sentence
    )


def _may_end_name(token: Token, forwards: bool) -> bool:
    """For an initial or a particle that has no name on its other side."""
    if token.is_initial:
        is_dotted = token.following is not None and token.following.gap.startswith(".")
        is_word = token.text in "AI" and not (forwards and token.in_german)
        return is_dotted or (token.capital and not is_word)
    is_capitalised = token.capital and not token.starts_sentence
    return is_capitalised or (not forwards and token.text in ("van", "de", "ten", "ter"))


def _spread_over_lists(tokens: list[Token]) -> None:
    """What is listed beside a name is one too, unless it is plainly a word."""
    items = [token for token in tokens if token.lower not in ("and", "und", "or", "oder")]
    pairs = [
        (left, right)
        for left, right in pairwise(items)
        if (left.capital == right.capital or right.lower in SUFFIXES)
        and (right.gap in (", ", " & ", "/") or (right.previous not in (None, left)))
    ]
    for name, other in (*pairs, *(pair[::-1] for pair in reversed(pairs))):
        word = other.word
        is_likely = word.kind >= Kind.RARE or word.is_local_first_name or other.lower in SUFFIXES
        is_likely |= word.is_listed_name and "/" in (other.gap, name.gap)
        if name.belief and other.may_be_name and is_likely and word.kind > Kind.FUNCTION:
            other.belief = max(other.belief, Belief(not word.is_place and not _is_structure(other)))


def _spans(tokens: list[Token]) -> Iterator[Span]:
    runs: list[list[Token]] = []
    for token in tokens:
        if not token.belief:
            continue
        if runs and token.previous is runs[-1][-1]:
            runs[-1].append(token)
        else:
            runs.append([token])
    for run in runs:
        is_sure = any(token.belief is Belief.SURE for token in run)
        yield Span(run[0].start, run[-1].end, PERSON, uncertain=not is_sure)

"""People's names: by the word itself and by the words around it."""

from collections.abc import Iterator

from spanpin.redaction.findings import PERSON, Span
from spanpin.redaction.name_cues import Cue
from spanpin.redaction.name_growth import grow_names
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
            if belief and not token.is_structure and not _is_term(token, in_lower_case):
                token.belief = belief
    grow_names(tokens)
    return _spans(tokens)


def _is_term(token: Token, in_lower_case: set[str]) -> bool:
    """A word that the same text also writes without a capital, or part of `San Francisco`."""
    is_common = token.word.frequency > 2.8 and not token.word.is_first_name
    if token.cue > Cue.WEAK and (token.cue is Cue.STRONG or token.word.is_first_name):
        return False
    openings = {part.lower for part in (token, token.previous) if part and part.capital}
    is_place = not openings.isdisjoint(_PLACE_OPENINGS)
    return is_place or (token.capital and token.lower in in_lower_case and is_common)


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
    return Belief(is_fair and token.capital and word.is_local_name and not token.asks)


def _is_place(token: Token) -> bool:
    """`Jackson` and `Victoria` are people, unless one goes there."""
    word, previous = token.word, token.previous
    is_person_too = word.is_local_name or (word.is_listed_name and not word.is_region)
    if not is_person_too or word.frequency > 4.75:
        return word.is_place
    prepositions = _OF_PLACES - {"at", "on"} if word.is_local_first_name else _OF_PLACES
    return word.is_place and previous is not None and previous.lower in prepositions


def _by_itself(token: Token) -> Belief:
    word, kind = token.word, token.word.kind
    if kind is Kind.WORD or (kind is Kind.FUNCTION and word.is_place):
        return Belief.NONE
    if kind is Kind.FUNCTION:
        is_marked = word.is_local_first_name and token.text.istitle() and not token.has_article
        is_mid_sentence = not token.in_german and not token.starts_sentence and not token.asks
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
        may_be_noun = kind is Kind.RARE and token.in_german and not word.english
        return Belief(token.has_surname or (is_own and not may_be_noun))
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
    """For a capitalised word such as `Bauer` or `Mason`."""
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

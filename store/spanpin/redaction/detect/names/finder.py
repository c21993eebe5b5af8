"""People's names: by the word itself and by the words around it."""

import re
from collections.abc import Iterator

from spanpin.redaction.detect.names.cues import ARTICLES, ROLE, SPEECH, Cue
from spanpin.redaction.detect.names.growth import grow_names
from spanpin.redaction.detect.names.tokens import Belief, Token, tokens_of
from spanpin.redaction.detect.words import WordKind
from spanpin.redaction.findings import PERSON, TextRange

_CALENDAR = {"april", "may", "mai", "june", "juni", "juli", "august"}
_PLACE_OPENINGS = {"san", "santa", "los", "las", "new", "fort", "mount", "lake", "sankt", "bad"}
_DERIVED_NOUN = re.compile(r"...(?:ung|[hk]eit|schaft|tion|ität)(?:en)?$")
_OF_TIMES = {"in", "of", "since", "until", "before", "after", "last", "next", "early", "late"}
_OF_PLACES = {"in", "on", "at", "via", "per", "nach", "aus", "pro", "near"}
"""Prepositions that go with a place or a thing far more often than with a person."""


def names_in(text: str, opening: Cue = Cue.NONE) -> Iterator[TextRange]:
    """`opening` is what a key has said about the first word."""
    tokens = tokens_of(text, opening)
    in_lower_case = {token.text for token in tokens if not token.capital and token.may_be_name}
    for token in tokens:
        if token.may_be_name and not token.is_initial:
            belief = max(_by_cue(token), _by_itself(token), Belief(_by_german_grammar(token)))
            if belief and not token.is_structure and not _is_term(token, in_lower_case):
                token.belief = belief
    grow_names(tokens)
    return _spans(tokens)


def _follows(token: Token, words: set[str]) -> bool:
    return token.previous is not None and token.previous.lower in words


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
        if kind >= WordKind.RARE or (
            token.capital and word.is_listed_name and kind >= WordKind.WORD
        ):
            return Belief.SURE
        if kind is WordKind.FUNCTION:
            return Belief(word.is_local_name and (token.capital or not token.following))
        return Belief(token.capital or word.is_local_name)
    is_fair = token.cue is Cue.FAIR
    is_place = _is_place(token) and not (is_fair and word.is_local_name)
    is_introduced = is_fair and word.is_first_name and kind is WordKind.NAME  # `da ist der Sepp`
    if token.cue is Cue.NONE or (token.has_article and not is_introduced) or is_place:
        return Belief.NONE
    if kind is WordKind.NAME:
        is_sure = word.is_first_name and (is_fair or (word.is_local_first_name and token.capital))
        return Belief.SURE if is_sure else Belief(token.capital or is_fair or word.frequency < 3)
    if kind is WordKind.RARE:
        is_acronym = token.text.isupper() and len(token.text) < 5
        is_unheard = word.frequency < (2.6 if is_fair else 1)
        return Belief((token.capital or is_unheard) and not is_acronym)
    if kind is WordKind.WORD_OR_NAME and not token.capital:
        is_name = word.is_listed_name and not word.is_vocabulary and len(token.text) > 2
        return Belief(is_fair and (is_name or (word.is_local_first_name and not token.following)))
    if kind is WordKind.WORD_OR_NAME:
        is_calendar = token.lower in _CALENDAR
        return Belief(is_fair or (word.is_local_name and not word.is_place and not is_calendar))
    return Belief(is_fair and token.capital and word.is_local_name and not token.asks)


def _by_german_grammar(token: Token) -> bool:
    """A German noun in the singular has an article or an adjective, and a name has neither."""
    word, previous, following = token.word, token.previous, token.following
    if not token.in_german or not token.text.istitle() or token.lower in ARTICLES:
        return False
    is_foreign = word.english > word.german + 0.5 and not word.is_region
    if word.kind is WordKind.FUNCTION and not (is_foreign and word.is_local_name):
        return False
    if previous and ROLE.fullmatch(previous.lower.rpartition("-")[2]):
        is_noun = word.german > 4.1 and not word.is_listed_name and not is_foreign
        return not is_noun and not _DERIVED_NOUN.search(token.lower) and not word.is_region
    if token.has_article or token.has_adjective or _follows(token, _OF_PLACES):
        return False
    for verb in (previous, following):
        if verb and SPEECH.fullmatch(verb.text):
            is_singular = not token.lower.endswith(("en", "er", "e")) and word.german < 4.3
            is_report = not verb.text.endswith("t")  # in the present tense, an app can talk too
            may_be_person = is_report or word.is_listed_name or word.english < 3
            if word.is_local_name or (may_be_person and (is_singular or is_foreign)):
                return True
    is_in_title = any(
        other and other.capital and other.word.english > other.word.german - 0.3
        for other in (previous, following)
    )
    return is_foreign and word.is_local_name and not is_in_title and not _is_place(token)


def _is_place(token: Token) -> bool:
    """`Jackson` and `Victoria` are people, unless one goes there."""
    word = token.word
    is_person_too = word.is_local_name or (word.is_listed_name and not word.is_region)
    if not is_person_too or word.frequency > 4.75:
        return word.is_place
    prepositions = _OF_PLACES - {"at", "on"} if word.is_local_first_name else _OF_PLACES
    return word.is_place and _follows(token, prepositions)


def _by_itself(token: Token) -> Belief:
    word, kind = token.word, token.word.kind
    if kind is WordKind.WORD or (kind is WordKind.FUNCTION and word.is_place):
        return Belief.NONE
    if kind is WordKind.FUNCTION:
        is_marked = word.is_local_first_name and token.text.istitle() and not token.has_article
        is_mid_sentence = not token.in_german and not token.starts_sentence and not token.asks
        is_month = token.lower in _CALENDAR and _follows(token, _OF_TIMES)
        return Belief(is_marked and (token.has_surname or (is_mid_sentence and not is_month)))
    if not token.capital:
        return Belief(_is_lower_case_name(token))
    has_surname = token.has_surname or _has_foreign_surname(token)
    if word.is_first_name and has_surname and not token.has_article:
        return Belief.SURE if kind is WordKind.NAME else Belief.GUESS
    if token.text.isupper():
        return Belief(kind is WordKind.NAME and len(token.text) > 3 and word.is_local_name)
    if _is_place(token):
        return Belief.NONE
    if kind is WordKind.WORD_OR_NAME:
        return Belief(_is_used_as_name(token))
    if token.has_article:
        is_own = word.frequency < 3.6 or (word.is_local_first_name and word.frequency < 4.3)
        may_be_noun = kind is WordKind.RARE and token.in_german and not word.english
        return Belief(token.has_surname or (is_own and not may_be_noun))
    return Belief.SURE if word.is_local_first_name else Belief.GUESS


def _is_lower_case_name(token: Token) -> bool:
    word = token.word
    takes_article = token.in_german and word.kind is WordKind.NAME and word.is_local_first_name
    if (token.has_article and not takes_article) or _is_place(token) or len(token.text) < 3:
        return False
    if not word.is_first_name:
        is_surname = word.kind is WordKind.NAME and word.frequency < 2.6 and len(token.text) > 4
        is_rare = word.kind >= WordKind.RARE and word.frequency < 3.2
        return is_surname or (is_rare and _has_listed_surname(token))
    if word.kind is not WordKind.NAME:
        return word.is_local_first_name and _has_listed_surname(token)
    is_foreign = word.frequency < (3.3 if abs(word.german - word.english) < 0.8 else 2.6)
    is_abbreviation = len(token.text) == 3
    return word.is_local_first_name or (is_foreign and not is_abbreviation) or token.has_surname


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
    if not token.following or not token.has_surname:
        return False
    surname = token.following.word
    is_mostly_name = surname.is_local_name and not surname.is_vocabulary and surname.frequency < 4.5
    return surname.kind is WordKind.NAME or is_mostly_name


def _is_used_as_name(token: Token) -> bool:
    """For a capitalised word such as `Bauer` or `Mason`."""
    word, previous = token.word, token.previous
    if token.has_article or token.lower in _CALENDAR:
        return False
    if _follows(token, _OF_PLACES) and (word.is_vocabulary or not word.is_local_name):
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
        other and other.capital and other.word.kind is WordKind.WORD and not other.starts_sentence
        for other in (previous, token.following)
    )
    return (word.is_listed_name or word.german > word.english + 0.3) and not is_in_title


def _spans(tokens: list[Token]) -> Iterator[TextRange]:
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
        yield TextRange(run[0].start, run[-1].end, PERSON, uncertain=not is_sure)

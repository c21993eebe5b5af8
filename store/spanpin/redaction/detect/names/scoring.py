"""Score each word by the evidence that it is a name: the word, its case and its neighbours."""

import re

from spanpin.redaction.detect.lexicon import Listed, lexicon
from spanpin.redaction.detect.names.cues import PARTICLES, Cue
from spanpin.redaction.detect.names.tokens import Token
from spanpin.redaction.detect.patterns import MONTHS, is_date
from spanpin.redaction.detect.words import WordKind, is_typo

DOUBTFUL, LIKELY, CERTAIN = -15, 6, 53
_POINTS_OF_KIND = {
    WordKind.FUNCTION: -7,
    WordKind.WORD: -14,
    WordKind.WORD_OR_NAME: 5,
    WordKind.RARE: -6,
    WordKind.NAME: 4,
}
_POINTS_OF_CUE = {Cue.NONE: 0, Cue.WEAK: 6, Cue.FAIR: 27, Cue.STRONG: 56}
_MONTH = re.compile(MONTHS)
_INTERJECTION = re.compile(r"[aouä]+h+a?|h+m+|[uä]h?m+|ach|oo+ps|wow")
_OF_TIMES = {"in", "of", "for", "to", "since", "until", "by", "last", "next", "early", "late", "im"}
_OF_PLACES = {"in", "on", "via", "per", "nach", "aus", "pro", "near"}
_PLACE_OPENINGS = {"san", "santa", "los", "las", "new", "fort", "mount", "lake", "sankt", "bad"}
_AIRPORT_CODE = re.compile(r"(?: [A-Z][\w']+)? \([A-Z]{3}\)")


def scored(tokens: list[Token], *, by_machine: bool) -> list[Token]:
    """The tokens that could be a name, each with its score set."""
    candidates = [token for token in tokens if _is_candidate(token, by_machine)]
    own = [_sum(_evidence(token, by_machine)) for token in candidates]
    for token, score in zip(candidates, own, strict=True):
        token.score = score
    # Twice, so that a name grows over three words.
    for token, score in [*zip(candidates, own, strict=True)] * 2:
        token.score = score + _sum(_company(token))
        if _is_odd(token):
            token.score = max(token.score, DOUBTFUL)
    for token in candidates if by_machine else ():
        # Nobody is asked about a machine's doubtful words, save those that nobody has heard of.
        if token.text.istitle() and _is_unheard(token) and not token.has_article:
            token.score = max(token.score, LIKELY)
    return candidates


def _sum(evidence: list[tuple[int, object]]) -> int:
    return sum(weight for weight, holds in evidence if holds)


def _is_candidate(token: Token, by_machine: bool) -> bool:
    word = token.word
    if not token.capital and (token.is_in_tidy_text or by_machine) and word.has(Listed.WORD):
        is_cued = token.cue is Cue.STRONG or (token.cue is Cue.FAIR and word.kind is WordKind.NAME)
        return is_cued and token.may_be_name and not token.is_structure
    if not token.may_be_name or token.is_structure:
        return False
    if token.cue < Cue.FAIR and _is_quoted_word(token):
        return False
    is_marked = token.cue is Cue.STRONG or (token.capital and not token.starts_sentence)
    if word.kind is WordKind.FUNCTION and not word.has(Listed.LOCAL):
        return is_marked and word.has(Listed.NAME) and token.language != "de"
    if not is_marked and word.kind is WordKind.FUNCTION:
        if token.cue is Cue.FAIR:
            return word.has(Listed.LOCAL_FIRST_NAME)
        is_last = word.has(Listed.LOCAL) and not token.following
        return is_last and any(map(_is_given_name, (token.previous, *token.listed_with)))
    if not is_marked and word.kind is WordKind.WORD and not word.has(Listed.NAME):
        is_foreign = token.capital and token.language == "de" and word.english > word.german
        return word.frequency < 4 and (is_foreign or token.cue is Cue.FAIR)
    return token.cue is Cue.STRONG or not _is_date_or_place(token)


def _is_quoted_word(token: Token) -> bool:
    """A code such as `ATL` among other words, or a foreign word such as `Bonjour`, or `Ah`."""
    if token.is_acronym:
        return not any(one and one.text.isupper() for one in (token.previous, token.following))
    is_exclaimed = token.starts_sentence and token.source.startswith(("!", ","), token.span[1])
    if is_exclaimed and _INTERJECTION.fullmatch(token.lower):
        return True
    is_foreign = lexicon().foreign[token.lower] > 0 and not token.word.has(Listed.FIRST_NAME)
    is_unmarked = not (token.capital or token.word.has(Listed.NAME) or token.cue)
    return is_foreign and (is_exclaimed or (is_unmarked and token.source[0].isupper()))


def _is_given_name(token: Token | None) -> bool:
    return token is not None and token.word.has(Listed.LOCAL_FIRST_NAME)


def _is_date_or_place(token: Token) -> bool:
    if _MONTH.fullmatch(token.lower):
        return is_date(token.source, *token.span) or token.follows(_OF_TIMES)
    has_code = _AIRPORT_CODE.match(token.source, token.span[1])
    may_be_airport = token.word.has(Listed.CITY) or not token.word.has(Listed.LOCAL)  # `Ann (CEO)`
    opens_place = token.lower in _PLACE_OPENINGS and token.following
    is_airport = has_code and may_be_airport and not _is_given_name(token.previous)
    return bool(opens_place or token.follows(_PLACE_OPENINGS) or is_airport)


def _evidence(token: Token, by_machine: bool) -> list[tuple[int, object]]:
    """Points for and against a name. Ten points are worth about three to one."""
    word, kind, has = token.word, token.word.kind, token.word.has
    is_lower, in_german = not token.capital, token.language == "de"
    is_first_word = token.starts_sentence and token.following and not token.cue
    return [
        # The word itself
        (_POINTS_OF_KIND[kind], True),
        (14, has(Listed.FIRST_NAME)),
        (15, has(Listed.LOCAL)),
        (-10, has(Listed.WORD)),
        (-7, has(Listed.VOCABULARY)),
        (-22, kind is WordKind.WORD and in_german and word.german >= word.english),
        (-8 if has(Listed.NAME) and word.frequency < 4.7 else -35, has(Listed.CITY)),
        (-32, has(Listed.REGION)),
        (16, word.frequency < 3.5 and not has(Listed.VOCABULARY)),
        (-10, word.frequency > 4.7),
        (-5, word.german > max(word.english + 1.5, 3)),
        (-12, len(token.text) < 3),
        (-15, len(token.text) > 9 and not has(Listed.NAME)),
        (-38, kind is WordKind.RARE and is_lower and is_typo(token.lower)),
        # How it is written
        (12, token.capital),
        (-45, token.is_acronym),
        (4, token.text.istitle() and not token.starts_sentence and not in_german),
        (-28 if token.cue is Cue.FAIR else -6, has(Listed.VOCABULARY) and not has(Listed.NAME)),
        (8, token.capital and token.starts_sentence and not has(Listed.WORD)),
        (10, token.capital and in_german and word.german < min(word.english, 3.4)),
        (-9, is_lower and has(Listed.VOCABULARY)),
        (-12, is_lower and token.is_in_tidy_text),
        (-25, is_lower and has(Listed.WORD) and token.source[0].isupper()),
        (-23, by_machine and (is_lower or not has(Listed.NAME))),
        (-30, by_machine and has(Listed.WORD) and kind is not WordKind.NAME),
        (-25, by_machine and has(Listed.CITY) and token.cue < Cue.FAIR),
        (-36, is_first_word and has(Listed.VOCABULARY) and not has(Listed.LOCAL_FIRST_NAME)),
        # The words around it
        (_POINTS_OF_CUE[token.cue], True),
        (-22 if in_german else -34, token.has_article),
        (-38, token.follows(_OF_PLACES)),
        (-23, has(Listed.PLACE) and token.follows(_OF_PLACES | {"at", "to", "from", "von"})),
    ]


def _company(token: Token) -> list[tuple[int, object]]:
    """Points for the words beside it, which may be the rest of the name."""
    before, after = beside(token, forwards=False), beside(token, forwards=True)
    ends_name = is_name(before)
    is_introduced = before and (before.word.has(Listed.FIRST_NAME) or before.cue > Cue.WEAK)
    is_given = token.capital and token.word.has(Listed.FIRST_NAME)
    is_in_title = token.capital and any(map(_is_title_word, (before, after)))
    return [
        (8, ends_name),
        (27 if token.capital else 15, ends_name and is_introduced),
        (32, ends_name and not token.following and token.word.has(Listed.LOCAL_SURNAME)),
        (20, ends_name and token.capital and token.word.has(Listed.NAME)),
        (7, is_name(after)),
        (6, is_given and after and after.word.has(Listed.SURNAME)),
        (9, any(is_name(one) and one.case == token.case for one in token.listed_with)),
        (-19, is_in_title and not ends_name),
    ]


def _is_title_word(token: Token | None) -> bool:
    is_ordinary = token and token.word.kind is WordKind.WORD and token.language != "de"
    return bool(token and is_ordinary and not token.starts_sentence)


def _is_odd(token: Token) -> bool:
    """Whether it is worth a question however little speaks for a name."""
    word, has = token.word, token.word.has
    if not token.capital:
        is_listed = word.kind is WordKind.NAME and not has(Listed.WORD | Listed.PLACE)
        return is_listed or (_is_unheard(token) and not is_typo(token.lower))
    if token.is_acronym:
        return False
    if any(is_name(beside(token, forwards=way)) for way in (False, True)):
        is_noun = token.has_article or token.starts_sentence
        return word.frequency < 5.5 and not (is_noun and has(Listed.VOCABULARY))
    if has(Listed.PLACE) or (token.has_article and has(Listed.WORD | Listed.VOCABULARY)):
        return False
    if token.language == "de" and word.german < min(word.english, 4):
        return True  # an English word that German has not borrowed
    if token.starts_sentence and has(Listed.VOCABULARY):
        return False
    return word.kind > WordKind.WORD


def is_name(token: Token | None) -> bool:
    return token is not None and token.score >= LIKELY


def _is_unheard(token: Token) -> bool:
    return token.word.kind is WordKind.RARE and token.word.frequency < 2.3 and not token.is_acronym


def beside(token: Token, *, forwards: bool) -> Token | None:
    """The next word in the same case, beyond any initials and particles."""
    other = token.following if forwards else token.previous
    for _ in range(3):
        if other and _is_filler(other) and other.score < LIKELY:
            other = other.following if forwards else other.previous
    return other if other and other.case == token.case else None


def _is_filler(token: Token) -> bool:
    return token.lower in PARTICLES or token.is_initial

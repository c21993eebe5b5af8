"""Grow a word that is believed to be a name over the rest of that name, and of its list."""

from itertools import pairwise

from spanpin.redaction.detect.names.cues import PARTICLES, PRONOUNS, RANKS, SUFFIXES, Cue
from spanpin.redaction.detect.names.tokens import Belief, Token
from spanpin.redaction.detect.words import WordKind, look_up


def grow_names(tokens: list[Token]) -> None:
    for token in tokens:
        if token.belief:
            _grow(token, forwards=True)
            _grow_over_byname(token)
    for token in reversed(tokens):
        if token.belief:
            _grow(token, forwards=False)
    _spread_over_lists(tokens)
    for surname, first_name in pairwise(tokens):
        if first_name.belief and _is_filed_under(surname, first_name):
            surname.belief = max(surname.belief, Belief.GUESS)


def _is_filed_under(surname: Token, first_name: Token) -> bool:
    """`Short, Emily`, as in a register."""
    is_pair = first_name.gap == ", " and not surname.previous and not first_name.following
    is_surname = surname.text.istitle() and surname.word.is_local_name and not surname.is_structure
    return is_pair and is_surname and first_name.word.is_first_name and surname.may_be_name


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


def _grow_over_byname(name: Token) -> None:
    """`Otto der Kühne`, `Anna von Kleve`."""
    link = name.following
    byname = link.following if link else None
    if not link or not byname or not name.in_german or not byname.text.istitle():
        return
    is_last = not byname.following or not byname.following.capital
    dative = byname.lower.removesuffix("n") + "m"  # only an adjective has one in -em
    is_adjective = dative.endswith("em") and look_up(dative).german > 0
    is_epithet = is_adjective and link.text in ("der", "die", "dem", "den")
    is_seat = link.text == "von" and (byname.word.is_place or byname.word.german < 4)
    if name.word.is_first_name and is_last and (is_epithet or is_seat):
        link.belief, byname.belief = Belief.GUESS, max(byname.belief, Belief.GUESS)


def _follows(name: Token, token: Token, at_distance: bool) -> bool:
    word, kind = token.word, token.word.kind
    if token.lower in SUFFIXES:
        return True
    if not name.capital:
        is_surname = kind >= WordKind.RARE or (kind is WordKind.WORD_OR_NAME and word.is_local_name)
        ends_clause = name.word.is_first_name and word.is_local_name and not token.following
        is_introduced = name.cue > Cue.WEAK and ends_clause and word.frequency < 5.7
        return not token.capital and (is_surname or is_introduced)
    if not token.capital or (
        token.text.isupper() and not name.text.isupper() and kind < WordKind.NAME
    ):
        return False
    if kind >= WordKind.RARE or (kind is WordKind.WORD_OR_NAME and word.is_listed_name):
        return not token.text.isupper() or len(token.text) > 3 or name.text.isupper()
    if kind is WordKind.FUNCTION:
        is_last = not token.following or not token.following.capital
        return word.is_listed_name and is_last and token.lower not in PRONOUNS and not token.asks
    if token.in_german and (at_distance or "-" in token.text):
        return word.is_place
    is_introduced = name.word.is_first_name or name.cue > Cue.WEAK
    is_genitive = name.text.endswith("s") and not name.word.is_first_name
    is_surname = kind is WordKind.WORD_OR_NAME if token.in_german else word.is_local_name
    return (is_introduced and not is_genitive) or is_surname


def _precedes(name: Token, token: Token) -> bool:
    word = token.word
    if token.capital != name.capital or token.is_structure:
        return False
    if token.text.isupper() and not name.text.isupper() and len(token.text) > 1:
        return False
    if word.kind >= WordKind.RARE or token.lower in RANKS:
        return True
    if word.kind is WordKind.WORD_OR_NAME:
        return word.is_local_first_name or (
            token.capital and not word.is_vocabulary and not token.has_article
        )
    is_out_of_place = not token.in_german or word.english > word.german
    is_short = len(token.text) == 2 and word.frequency < 5
    return (
        token.capital
        and (word.is_first_name or is_short)
        and is_out_of_place
        and (not token.starts_sentence or (is_short and word.frequency < 4.3))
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
        is_likely = (
            word.kind >= WordKind.RARE or word.is_local_first_name or other.lower in SUFFIXES
        )
        is_likely |= word.is_listed_name and "/" in (other.gap, name.gap)
        if name.belief and other.may_be_name and is_likely and word.kind > WordKind.FUNCTION:
            other.belief = max(other.belief, Belief(not word.is_place and not other.is_structure))

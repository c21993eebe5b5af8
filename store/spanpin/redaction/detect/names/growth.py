"""Grow a word that is believed to be a name over the rest of that name, and of its list."""

from itertools import pairwise

from spanpin.redaction.detect.names.cues import PARTICLES, SUFFIXES, Cue
from spanpin.redaction.detect.names.tokens import Belief, Token
from spanpin.redaction.detect.words import WordKind


def grow_names(tokens: list[Token]) -> None:
    for token in tokens:
        _grow(token, forwards=True)
    for token in reversed(tokens):
        _grow(token, forwards=False)
    _spread_over_lists(tokens)
    for token in tokens:
        neighbours = (other for other in (token.previous, token.following) if other)
        if (
            not token.belief
            and _may_extend(token)
            and any(other.belief > Belief.DOUBT and other.capital for other in neighbours)
        ):
            token.belief = Belief.DOUBT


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
    if not forwards and word.is_city and not word.is_local_name:
        return False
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


def _may_extend(token: Token) -> bool:
    """Whether it could be one more part of the name beside it, such as a middle name or a rank."""
    word = token.word
    is_unusual = word.frequency < 4.6 or (token.in_german and word.english > word.german)
    is_marked = token.capital and not token.starts_sentence and not token.is_structure
    return is_marked and is_unusual and token.may_be_name

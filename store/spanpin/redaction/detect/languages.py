"""Tell the language of each sentence, so that its words are judged by its own frequencies."""

import re
from collections import Counter
from collections.abc import Iterator

from spanpin.redaction.detect.lexicon import Listed, lexicon
from spanpin.redaction.detect.words import look_up
from spanpin.redaction.spelling import CASELESS

_SENTENCE = re.compile(r"(?s).+?(?:(?<=\w{3})[.!?]\s|\n|\Z)")
_PROSE_WORD = re.compile(r"(?<![\w./\\-])[^\W\d_]{2,}+(?![\w/=(]|\.\w)")
_JOINS_JARGON = re.compile(r"\b(?:the|and|with|for|from|into|to|install|und|mit)\b")
_FEWEST_WORDS = 5


def sentences_of(text: str) -> Iterator[tuple[int, int, str]]:
    """Start, end and language. A sentence that gives no clue continues the one before."""
    language = "en"
    for sentence in _SENTENCE.finditer(text):
        language = language_of(sentence[0], language)
        yield *sentence.span(), language


def language_of(text: str, before: str = "en") -> str:
    words = _PROSE_WORD.findall(text)[:60]
    common = [word for word in map(look_up, words) if word.frequency > 4.2]
    if len(common) < 0.7 * len(words):
        known = lexicon()
        votes = Counter(one for word in words for one in known.languages_with(word.lower()))
        if re.match("[А-я]", words[0]):
            votes["ru"] += 1
        # Related languages share many words, so it takes a clear lead to change.
        best = max(votes, key=lambda one: votes[one] + 1.5 * (one == before), default="")
        if votes[best] > max(len(common), words[0].isascii() and best != before):
            return best
    lead = sum(word.german - word.english for word in common)
    return before if abs(lead) < 1 else "de" if lead > 0 else "en"


def can_judge(text: str, *, is_prose: bool) -> bool:
    """False for a script without capitals, or for a language that we have no frequencies of."""
    if not text.isascii():
        caseless = sum(map(len, CASELESS.findall(text)))
        if caseless > (1 if is_prose else 5) and caseless * 5 > sum(map(str.isalpha, text)):
            return False
    for start, end, language in sentences_of(text) if is_prose else ():
        sentence = text[start:end]
        words = [
            look_up(word, language) for word in _PROSE_WORD.findall(sentence) if word.islower()
        ]
        known = sum(word.frequency > 3 or word.has(Listed.NAME) for word in words)
        is_jargon = _JOINS_JARGON.search(sentence)  # `pytest, ruff and mypy`
        if len(words) >= _FEWEST_WORDS and known < 0.45 * len(words) and not is_jargon:
            return False
    return True

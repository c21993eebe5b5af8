"""A short answer is what its question asked for: `What is your PIN?` `7391`."""

import re
from collections.abc import Iterator

from spanpin.redaction.detect.words import look_up
from spanpin.redaction.findings import ADDRESS, CARD, DOB, ID, PHONE, SECRET, TextRange, tight
from spanpin.redaction.keys import meaning_of
from spanpin.redaction.spelling import CHUNK

_LONGEST_ANSWER = 5
_QUESTION_WORDS = 25


def answers_in(text: str, question: str) -> Iterator[TextRange]:
    words = list(re.finditer(r"[^\s\0]*[^\s\0.,]", text)) if question else []
    if not 0 < len(words) <= _LONGEST_ANSWER or not (label := _asked_for(question)):
        return
    for word in words:
        has_number = re.search(r"\d\W?\d\d", word[0])
        is_uncommon = any(look_up(chunk).frequency < 4.2 for chunk in CHUNK.findall(word[0]))
        if has_number or (label == SECRET and is_uncommon):
            yield tight(TextRange(*word.span(), label, uncertain=not has_number), text)


def _asked_for(question: str) -> str | None:
    asked = CHUNK.findall(question)[-_QUESTION_WORDS:]
    labels = {meaning_of(" ".join(asked[max(0, end - 3) : end])) for end in range(len(asked) + 1)}
    labels.update([CARD] if "expiry" in asked else [])
    return next((one for one in (SECRET, DOB, CARD, PHONE, ADDRESS, ID) if one in labels), None)

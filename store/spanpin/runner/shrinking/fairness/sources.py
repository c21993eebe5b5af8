"""Find where in a case an agent can learn a value."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.cases.recording import ToolResult
from spanpin.redaction.leaves import KeyPath
from spanpin.runner.shrinking.parts import MESSAGES, PROMPT, STEPS, lines_in, scalars, sentences_in
from spanpin.runs.words import FILLER, is_value, name_parts
from spanpin.values import as_text

DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\.\d\d?\.\d{4}|\d/\d\d?/\d{4}|\d, \d{4}")
_PROSE_WORDS = 4
_DISTINCT_LENGTH = 4


class Snippet(Struct):
    """A sentence of the prompt, a customer's message, a line of the agent, or a result's field."""

    origin: Literal["prompt", "customer", "agent", "result"]
    path: KeyPath
    value: Any
    words: str

    @property
    def keys(self) -> list[str]:
        """The names of the fields that lead to it within its result."""
        return [key for key in self.path[len(MESSAGES) + 2 :] if isinstance(key, str)]

    @property
    def key(self) -> str:
        return self.keys[-1] if self.keys else ""

    @property
    def whole(self) -> KeyPath:
        """The message or the step that it is part of."""
        return self.path[: len(MESSAGES) + 1]

    @property
    def is_outermost(self) -> bool:
        """Whether it is a field of the result itself, and not of something within that."""
        return self.path[:-1] == (*self.whole, "result") and bool(self.key)

    @property
    def is_customers(self) -> bool:
        return self.origin == "customer"

    def holds(self, words: str) -> bool:
        return words in self.words

    def is_within(self, path: KeyPath) -> bool:
        return self.path[: len(path)] == path

    def is_before(self, step: KeyPath) -> bool:
        """Whether the agent has seen it by that step. At a message, it may yet see anything."""
        return not self.is_within(STEPS) or step[:-1] != STEPS or self.whole < step


def spaced_words(value: Any) -> str:
    """The words of a value, each between spaces, so that `in` finds only whole ones."""
    text = re.sub(r"(?<=\d)\.0+\b|(?<=\d),(?=\d{3}\b)", "", as_text(value))
    words = re.findall(r"[^\W_]+", text.casefold())
    return f" {' '.join(words)} "


def is_identifier(value: Any) -> bool:
    """Such as `B-41` or a date: it is unlikely to turn up by chance."""
    text = as_text(value)
    return len(text) >= _DISTINCT_LENGTH and " " not in text and is_value(text)


def is_id_key(key: str) -> bool:
    return name_parts(key)[-1:] == ["id"]


def identifiers_in(arguments: Any) -> set[str]:
    """As `spaced_words`. A date names no record, so it is none here."""
    ids = (value for key, value in values_in(arguments) if is_identifier(value) or is_id_key(key))
    return {spaced_words(value) for value in ids if not DATE.search(as_text(value))}


def snippets_of(case: Case) -> list[Snippet]:
    """In the order in which the agent gets to see them."""
    return [Snippet(*found, spaced_words(found[2])) for found in _texts(case)]


def _texts(case: Case) -> Iterator[tuple[Any, KeyPath, Any]]:
    for number, line in enumerate(lines_in(case.input.system)):
        for place, sentence in enumerate(sentences_in(line)):
            yield "prompt", (*PROMPT, number, place), sentence
    for number, message in enumerate(case.input.messages):
        path = (*MESSAGES, number)
        if message.role == "tool":
            yield from (("result", *each) for each in scalars(message.result, (*path, "result")))
        elif message.role == "assistant":
            yield from (("agent", *each) for each in scalars(message.text, (*path, "text")))
        elif message.role == "user":
            yield "customer", path, message.as_sent
    for number, step in enumerate(case.recorded.steps if case.recorded else ()):
        if isinstance(step, ToolResult):
            path = (*STEPS, number, "result")
            yield from (("result", *each) for each in scalars(step.result, path))


def values_in(arguments: Any) -> Iterator[tuple[str, Any]]:
    """Each value with its key. The model words prose itself, but not the identifiers in it."""
    for path, value in scalars(arguments):
        key = next((part for part in reversed(path) if isinstance(part, str)), "")
        if len(words := as_text(value).split()) >= _PROSE_WORDS:
            yield from ((key, word) for word in words if is_identifier(word))
        elif spaced_words(value).strip():
            yield key, value


def sources_of(
    values: Sequence[tuple[str, Any]], snippets: Sequence[Snippet], staying: Container[KeyPath]
) -> Iterator[Snippet]:
    """A source for each value of one call. The messages in `staying` are kept in any case."""
    found = [_mentions(key, value, snippets) for key, value in values]
    # The record that has most of the values is the one that the call is about.
    shares = Counter(
        path for mentions in found for path in {p for m in mentions for p in (m.whole, m.path[:-1])}
    )
    for (key, value), mentions in zip(values, found, strict=True):
        if any(m.whole in staying for m in mentions if not is_identifier(value) or m.is_customers):
            continue
        ranks = [
            (m.is_customers, m.origin == "result", shares[m.path[:-1]], shares[m.whole], place)
            for place, m in enumerate(mentions)
        ]
        if ranks:
            yield mentions[max(ranks)[-1]]
        else:
            yield from _mentions_of_pieces(f"{key} {as_text(value)}", snippets)


def _mentions(key: str, value: Any, snippets: Sequence[Snippet]) -> list[Snippet]:
    """A short value, such as `1` or `no`, counts in a result only under its own key."""
    words = spaced_words(value)
    if len(words.strip()) < _DISTINCT_LENGTH or isinstance(value, bool):
        is_number = words.strip().isdigit()
        return [
            each
            for each in snippets
            if each.holds(words) and (each.key == key if each.key else is_number)
        ]
    # An id may be the key of an object.
    return [each for each in snippets if each.holds(words)] or [
        each for each in snippets if value in each.keys
    ]


def _mentions_of_pieces(text: str, snippets: Sequence[Snippet]) -> list[Snippet]:
    """The customer says "May 20" for `2024-05-20`, and "no insurance" for `insurance: false`."""
    pieces = {f" {word.lstrip('0')} " for word in spaced_words(text).split() if word not in FILLER}
    said = [each for each in snippets if each.is_customers]
    return [last for piece in pieces for last in [each for each in said if each.holds(piece)][-1:]]

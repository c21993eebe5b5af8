"""Phrases that an expectation about the answer can be picked from."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from spanpin.cases.case import Case
from spanpin.cases.grading.outcome_graders import folded
from spanpin.cases.recording import Retrieval, ToolResult
from spanpin.values import as_text, decoded

_FACT = re.compile(
    r"(?<![\w.,/:-])(?:[$€£]\d(?:[\d.,]*\d)?"  # an amount
    r"|\d(?:[\d.,]*\d)?(?: ?[%€°]| [^\W\d_]{3,}\b)"  # a figure with its unit
    r"|(?=[\w#./:-]*\d)[\w#](?:[\w./:-]|,(?=\d))*\w)"  # a code, a date or a bare figure
)
_CLAUSE_END = re.compile(r"[.,;:!?](?=\s|$)|[\n|()]|\*\*|`| [-–—] ")
_MAX_LENGTH = 60
_MAX_PHRASES = 400
_MAX_TEXT = 20_000
_CONTEXT_WORDS = 3

ArgumentPath = tuple[str, ...]


class Phrase(NamedTuple):
    text: str
    origin: str
    """Where it stands, in a few words."""


def facts_in(text: str) -> list[str]:
    """Amounts, figures with their units, dates and codes: what survives a change of wording."""
    return list(dict.fromkeys(_FACT.findall(text[:_MAX_TEXT])))


def _clauses_in(text: str) -> list[str]:
    parts = (part.strip(" -#>") for part in _CLAUSE_END.split(text[:_MAX_TEXT]))
    return [_first_words(part) for part in parts if re.search(r"[^\W\d]", part)]


def _first_words(text: str) -> str:
    return text if len(text) <= _MAX_LENGTH else text[:_MAX_LENGTH].rsplit(" ", 1)[0]


def answer_phrases(answer: str) -> list[Phrase]:
    clauses = (Phrase(clause, "") for clause in _clauses_in(answer))
    return _distinct([*_facts_with_context(answer, "answer"), *clauses])


def source_phrases(case: Case) -> list[Phrase]:
    """The facts in what the model was given, the latest first."""
    return _distinct(_source_phrases(case))


def _source_phrases(case: Case) -> Iterator[Phrase]:
    for name, result in results_of(case):
        for path, value in leaves(result):
            text = as_text(value)
            if len(text) > _MAX_LENGTH or not path:
                yield from _facts_with_context(text, name)
            elif not isinstance(value, bool):
                yield Phrase(text, f"{name}: {'.'.join(path)}")
    for message in reversed(case.input.messages):
        if message.role == "user":
            yield from _facts_with_context(message.text, "customer")
    yield from _facts_with_context(case.input.system, "prompt")


def results_of(case: Case) -> Iterator[tuple[str, Any]]:
    """Tool results and retrieved documents, each with the name of its source. The latest first."""
    for step in reversed(case.recorded.steps if case.recorded else []):
        if isinstance(step, ToolResult):
            yield step.name, step.result
        elif isinstance(step, Retrieval):
            yield from (("document", hit.text) for hit in step.hits)
    names = {call.id: call.name for one in case.input.messages for call in one.tool_calls}
    for message in reversed(case.input.messages):
        if message.role == "tool":
            yield names.get(message.call_id, "tool"), message.result


def leaves(value: Any, path: ArgumentPath = ()) -> Iterator[tuple[ArgumentPath, Any]]:
    """The single values within a value, each with its path."""
    inner = decoded(value) if isinstance(value, str) else value
    if isinstance(inner, dict | list):
        for key, item in inner.items() if isinstance(inner, dict) else enumerate(inner):
            yield from leaves(item, (*path, str(key)))
    elif value is not None:
        yield path, value


def _facts_with_context(text: str, origin: str) -> Iterator[Phrase]:
    for match in _FACT.finditer(text, 0, _MAX_TEXT):
        before = text[max(match.start() - _MAX_LENGTH, 0) : match.start()].split()[-_CONTEXT_WORDS:]
        after = text[match.start() : match.end() + _MAX_LENGTH].split()[: _CONTEXT_WORDS + 1]
        yield Phrase(match[0], f"{origin}: … {' '.join(before + after)} …")


def _distinct(phrases: Iterable[Phrase]) -> list[Phrase]:
    first: dict[str, Phrase] = {}
    for phrase in islice(phrases, 10 * _MAX_PHRASES):
        if 0 < len(phrase.text.strip()) <= _MAX_LENGTH:
            first.setdefault(folded(phrase.text), phrase)
    return list(first.values())[:_MAX_PHRASES]

"""Put the fakes into a text, through presidio-anonymizer."""

from functools import cache
from typing import Any

from presidio_anonymizer import AnonymizerEngine, OperatorConfig, RecognizerResult

from spanpin.redaction.findings import Finding, Occurrence

Replacement = tuple[Finding, int, int, str]
"""A finding, where it starts and ends, and what is to stand there."""

_BATCH = 50
"""Presidio copies the whole text for each change, so it gets a stretch at a time."""


@cache
def _engine() -> Any:
    return AnonymizerEngine()  # type: ignore[no-untyped-call]


def replaced(text: str, changes: list[Replacement]) -> tuple[str, list[Occurrence]]:
    """`changes` are disjoint and in reading order."""
    pieces, at = [], 0
    for first in range(0, len(changes), _BATCH):
        batch = list(enumerate(changes[first : first + _BATCH]))
        end = batch[-1][1][2]
        results = [
            RecognizerResult(str(n), start - at, stop - at, 1) for n, (_, start, stop, _) in batch
        ]
        operators = {str(n): _operator(new) for n, (*_, new) in batch}
        done = _engine().anonymize(
            text[at:end], results, operators, merge_entities_with_spaces=False
        )
        pieces.append(done.text)
        at = end
    marks, shift = [], 0
    for finding, start, end, new in changes:
        marks.append(Occurrence(finding, start, end, start + shift, start + shift + len(new)))
        shift += len(new) - (end - start)
    return "".join(pieces) + text[at:], marks


def _operator(new: str) -> OperatorConfig:
    return OperatorConfig("replace", {"new_value": new}) if new else OperatorConfig("redact")

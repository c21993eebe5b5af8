"""Replace the findings in a text with fakes, through presidio-anonymizer."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from presidio_anonymizer import AnonymizerEngine, OperatorConfig, RecognizerResult
from presidio_anonymizer.operators import Operator, OperatorType

from spanpin.redaction.escapes import Unescaped
from spanpin.redaction.findings import Finding, Occurrence

MakeFake = Callable[[Finding, str], str]
"""Takes a finding and one spelling of it, and returns the fake in that spelling."""

_BATCH_SIZE = 50
"""Presidio copies its whole text for each replacement, so it is given a section at a time.

For 20,000 findings in 1 MB that takes 0.3 s instead of 3.1 s.
"""


class Located(NamedTuple):
    """A finding, with its offsets in the unescaped text."""

    finding: Finding
    start: int
    end: int


class FakeOperator(Operator):
    """A Presidio operator that makes a fake, spelled and escaped like the value it replaces."""

    NAME = "fake"

    def operate(self, text: str, params: Any = None) -> str:
        # `text` still has its escapes, which only the whole source can decode reliably.
        source: Unescaped = params["source"]
        finding, start, end = params["found"][int(params["entity_type"])]
        if finding.kept:
            return text
        return source.escaped_like(start, end, params["make_fake"](finding, source.text[start:end]))

    def validate(self, params: Any = None) -> None:
        """Only this module sets the parameters, so there is nothing to check."""

    def operator_name(self) -> str:
        return self.NAME

    def operator_type(self) -> OperatorType:
        return OperatorType.Anonymize


@cache
def _engine() -> Any:
    engine = AnonymizerEngine()  # type: ignore[no-untyped-call]
    engine.add_anonymizer(FakeOperator)
    return engine


def anonymize(
    source: Unescaped, found: list[Located], make_fake: MakeFake
) -> tuple[str, list[Occurrence]]:
    """Return the raw text with fakes in it, and where each finding was and now is.

    `found` must be in reading order and must not overlap: Presidio would duplicate text.
    """
    params = {"source": source, "found": found, "make_fake": make_fake}
    operators = {"DEFAULT": OperatorConfig(FakeOperator.NAME, params)}
    ranges = [(source.raw_offset(one.start), source.raw_offset(one.end)) for one in found]
    sections: list[str] = []
    occurrences: list[Occurrence] = []
    read = written = 0
    for first in range(0, len(found), _BATCH_SIZE):
        batch = ranges[first : first + _BATCH_SIZE]
        # An operator is told only the entity's type, so that is the number of the occurrence.
        entities = [
            RecognizerResult(str(index), start - read, end - read, score=1)
            for index, (start, end) in enumerate(batch, first)
        ]
        section, read = source.raw[read : batch[-1][1]], batch[-1][1]
        result = _engine().anonymize(section, entities, operators, merge_entities_with_spaces=False)
        for item in reversed(result.items):  # Presidio works from right to left
            index, start, end = int(item.entity_type), written + item.start, written + item.end
            occurrences.append(Occurrence(found[index].finding, *ranges[index], start, end))
        sections.append(result.text)
        written += len(result.text)
    return "".join(sections) + source.raw[read:], occurrences

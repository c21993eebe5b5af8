"""The reviewer's decisions, kept so that they can be applied again after the draft is edited."""

from collections.abc import Callable
from contextlib import suppress

from spanpin.cases.review.review import Passage, Review
from spanpin.errors import SpanpinError
from spanpin.redaction.findings import Finding

_Choice = Callable[[Review], object]


class Choices:
    """They are never saved, since they quote the trace. Each finds its subject by its text."""

    def __init__(self) -> None:
        self._made: list[_Choice] = []

    def __bool__(self) -> bool:
        return bool(self._made)

    def apply_to(self, review: Review) -> Review:
        for choice in self._made:
            with suppress(SpanpinError, StopIteration):  # its subject is no longer in the case
                choice(review)
        return review

    def _make(self, review: Review, choice: _Choice) -> None:
        choice(review)
        self._made.append(choice)

    def decide(self, review: Review, findings: list[Finding], *, keep: bool) -> None:
        values = {finding.original for finding in findings}

        def decide(one: Review) -> None:
            one.decide([found for found in one.findings if found.original in values], keep=keep)

        self._make(review, decide)

    def set_fake(self, review: Review, finding: Finding, text: str) -> None:
        self._make(review, lambda one: one.set_fake(_same_finding(one, finding), text))

    def add(self, review: Review, phrase: str) -> Finding:
        finding = review.add(phrase)
        self._made.append(lambda one: one.add(phrase))
        return finding

    def rewrite(self, review: Review, passage: Passage, text: str) -> None:
        self._make(review, lambda one: one.rewrite(_same_passage(one, passage), text))


def _same_finding(review: Review, finding: Finding) -> Finding:
    return next(one for one in review.findings if one.original == finding.original)


def _same_passage(review: Review, passage: Passage) -> Passage:
    return next(one for one in review.passages() if one.original == passage.original)

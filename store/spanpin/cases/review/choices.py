"""What a reviewer decided. It outlasts a return to the form, which makes a new review."""

from collections.abc import Callable
from contextlib import suppress

from spanpin.cases.review.review import Passage, Review
from spanpin.errors import SpanpinError
from spanpin.redaction.findings import Finding

_Choice = Callable[[Review], object]


class Choices:
    """In memory only, since they quote the trace. Each names its subject by the original text."""

    def __init__(self) -> None:
        self._made: list[_Choice] = []

    def __bool__(self) -> bool:
        return bool(self._made)

    def repeat_in(self, review: Review) -> Review:
        for choice in self._made:
            with suppress(SpanpinError, StopIteration):  # its subject has left the case
                choice(review)
        return review

    def _make(self, review: Review, choice: _Choice) -> None:
        choice(review)
        self._made.append(choice)

    def toggle(self, review: Review, finding: Finding) -> None:
        self._make(review, lambda one: one.toggle(_same(one, finding)))

    def set_fake(self, review: Review, finding: Finding, text: str) -> None:
        self._make(review, lambda one: one.set_fake(_same(one, finding), text))

    def add(self, review: Review, phrase: str) -> Finding:
        finding = review.add(phrase)
        self._made.append(lambda one: one.add(phrase))
        return finding

    def rewrite(self, review: Review, passage: Passage, text: str) -> None:
        def choice(one: Review) -> None:
            one.rewrite(next(p for p in one.passages() if p.original == passage.original), text)

        self._make(review, choice)


def _same(review: Review, finding: Finding) -> Finding:
    return next(one for one in review.findings if one.original == finding.original)

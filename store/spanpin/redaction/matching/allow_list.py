"""Values that must not be replaced, and which findings they cover."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from spanpin.redaction import findings as labels
from spanpin.redaction.findings import TextRange, stretches_around, trimmed
from spanpin.redaction.matching.known import KnownValues

_CODES = (labels.ID, labels.USERNAME, labels.PHONE, labels.CARD)
_Standing = Literal["allowed", "protected", "reference"]


class AllowList:
    """Exempts findings that lie inside listed values.

    An `allowed` value covers everything in it. A `protected` one, such as a tool's name, covers
    guesses and coincidences. So does a reference, such as a run id, but never a person's name.
    """

    def __init__(
        self, allowed: Iterable[str], protected: Iterable[str] = (), references: Iterable[str] = ()
    ) -> None:
        values: dict[str, _Standing] = dict.fromkeys(references, "reference")
        values.update(dict.fromkeys(protected, "protected"))
        values.update(dict.fromkeys(allowed, "allowed"))
        self.known: KnownValues[_Standing] = KnownValues()
        for value, standing in values.items():
            self.known.add(value, standing)
        self._longest = 2 * max(map(len, values), default=0)  # it may be spelled with spaces

    def outside(self, spans: Iterable[TextRange], text: str) -> list[TextRange]:
        """The spans that no listed value covers."""
        spans, listed = list(spans), defaultdict(list)
        for at, until in stretches_around(sorted(span[:2] for span in spans), self._longest):
            for start, end, entry in self.known.find(text[at:until]):
                for position in range(at + start, at + end):
                    listed[position].append((at + start, at + end, entry.item))

        def covers(start: int, end: int, standing: _Standing, span: TextRange) -> bool:
            if end < span.end or (standing == "reference" and span.label == labels.PERSON):
                return False
            is_same_code = (start, end) == (span.start, span.end) and span.label in _CODES
            is_one_word = text[span.start : span.end].isalpha()
            return standing == "allowed" or span.uncertain or is_one_word or is_same_code

        cores = ((span, trimmed(span, text)) for span in spans)
        return [
            span for span, core in cores if not any(covers(*v, core) for v in listed[core.start])
        ]

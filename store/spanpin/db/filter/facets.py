"""A run's facets: every short attribute value of every span, once, as `key=value` lines.

With this one text column per run, attribute filters and `why` need not scan the spans.
Keys that start with `@` are derived by spanpin.
"""

from collections.abc import Container
from typing import Any

from spanpin.runs.failures import error_label
from spanpin.runs.run import Run
from spanpin.spans import Attributes
from spanpin.text import one_line
from spanpin.values import as_text

MAX_VALUE = 100

_NESTED = (list, dict)
_Facet = tuple[str, Any]


class Facets:
    """Builds the facets of one batch of runs, reading each shared resource once."""

    def __init__(self) -> None:
        self.long_keys: set[str] = set()
        """Keys with values that were left out."""
        self._resources: dict[int, set[_Facet]] = {}

    def of(self, run: Run, large_names: Container[str]) -> str:
        """Spans with those names are large. Their long values are dropped before any is hashed."""
        pairs = _derived(run)
        resource = None
        for record in run.records:
            _add(pairs, record.attributes)
        for step in run.steps:
            span = step.mapped
            pairs.add(("@span", span.name))
            if span.name in large_names:
                _add(pairs, self._without_long(span.attributes))
            else:
                _add(pairs, span.attributes)
            if span.resource and span.resource is not resource:
                resource = span.resource
                pairs |= self._of_resource(resource)
        lines = [""]
        for key, value in pairs:
            if type(value) is str and (len(value) > MAX_VALUE or "\n" in value):
                self.long_keys.add(key)
            else:
                lines.append(f"{key}={value}")
        lines.append("")
        return "\n".join(lines)

    def _without_long(self, attributes: Attributes) -> Attributes:
        short = {k: v for k, v in attributes.items() if type(v) is not str or len(v) <= MAX_VALUE}
        self.long_keys |= attributes.keys() - short.keys()
        return short

    def _of_resource(self, resource: Attributes) -> set[_Facet]:
        if id(resource) not in self._resources:
            _add(self._resources.setdefault(id(resource), set()), resource)
        return self._resources[id(resource)]


def _derived(run: Run) -> set[_Facet]:
    pairs: set[_Facet] = set()
    for step in run.steps:
        if step.decision:
            pairs.add(("@decision", step.decision))
        if step.is_error:
            pairs.add(("@error", step.error_type))
            pairs.add(("@error", one_line(step.error_message, MAX_VALUE)))
    for call in run.calls:
        pairs.add(("@tool" if call.kind == "tool" else "@model", call.name))
        if call.failed:
            pairs.add(("@failed", call.name))
            pairs.add(("@error", error_label(call)))
            for cause in (error_label(call), call.error):
                pairs.add(("@failure", one_line(f"{call.name}: {cause}", MAX_VALUE)))
        elif call.looping:
            pairs.add(("@loop", call.name))
    return pairs


def _add(pairs: set[_Facet], attributes: Attributes) -> None:
    """Add each value, or each item of a list."""
    try:
        pairs.update(attributes.items())
    except TypeError:  # a list or a dict among the values
        for key, value in attributes.items():
            if not isinstance(value, _NESTED):
                pairs.add((key, value))
                continue
            for item in value if type(value) is list else (value,):
                pairs.add((key, as_text(item) if isinstance(item, _NESTED) else item))

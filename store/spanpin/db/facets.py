"""A run's facets: every short attribute value of every span, once, as `key=value` lines.

One text column per run lets a filter on any attribute, and `why`, leave the spans alone.
Keys that start with `@` are what spanpin worked out.
"""

from typing import Any

from spanpin.conventions.values import as_text
from spanpin.runs.run import Run
from spanpin.runs.trouble import error_label
from spanpin.text import one_line

MAX_VALUE = 100


def facets_of(run: Run, long_keys: set[str]) -> str:
    """Adds to `long_keys` the keys with values that were left out."""
    pairs: set[tuple[str, Any]] = set()
    names = set()
    resource = None
    for record in run.records:
        _add_slowly(pairs, record.attributes)
    for step in run.steps:
        span = step.mapped
        names.add(span.name)
        try:
            pairs.update(span.attributes.items())
        except TypeError:
            _add_slowly(pairs, span.attributes)
        if span.resource is not resource:
            _add_slowly(pairs, resource := span.resource)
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

    lines = [f"@span={name}" for name in names if "\n" not in name]
    for key, value in pairs:
        if type(value) is str and (len(value) > MAX_VALUE or "\n" in value):
            long_keys.add(key)
        else:
            lines.append(f"{key}={value}")
    return "\n" + "\n".join(lines) + "\n"


def _add_slowly(pairs: set[tuple[str, Any]], attributes: dict[str, Any]) -> None:
    for key, value in attributes.items():
        for item in value if isinstance(value, list) else (value,):
            pairs.add((key, as_text(item) if isinstance(item, list | dict) else item))

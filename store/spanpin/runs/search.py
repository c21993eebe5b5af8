"""Search within one run."""

import re

from spanpin.runs.run import Run
from spanpin.spans import Span
from spanpin.values import as_text

_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")


def steps_with(run: Run, text: str) -> list[int]:
    """The indexes of the steps that hold the text anywhere, in any case, escaped or not."""
    wanted = _normalized(text).strip()
    if not wanted:
        return []
    return [step.index for step in run.steps if wanted in _normalized(_searchable_text(step.span))]


def _searchable_text(span: Span) -> str:
    return as_text((span.name, span.span_id, span.status_message, span.attributes, span.events))


def _normalized(text: str) -> str:
    return _ESCAPE.sub(_unescape, text).replace("\\", "").casefold()


def _unescape(match: re.Match[str]) -> str:
    """The character of a Unicode escape, or a space for an escaped line break or tab."""
    return chr(int(match[1], 16)) if match[1] else " "

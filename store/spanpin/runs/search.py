"""Search within one run."""

import re

from spanpin.runs.run import Run
from spanpin.values import as_text

_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")


def steps_with(run: Run, text: str) -> list[int]:
    """The indexes of the steps that hold the text anywhere, in any case, escaped or not."""

    def plain(spelled: str) -> str:
        unescaped = _ESCAPE.sub(lambda match: chr(int(match[1] or "20", 16)), spelled)
        return unescaped.replace("\\", "").casefold()

    sought = plain(text).strip()
    fields = (
        (
            s.index,
            (s.span.name, s.span.span_id, s.span.status_message, s.span.attributes, s.span.events),
        )
        for s in run.steps
    )
    return [index for index, held in fields if sought and sought in plain(as_text(held))]

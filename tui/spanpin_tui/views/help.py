"""The help screen."""

from collections.abc import Sequence

from spanpin_tui.views import labels
from spanpin_tui.views.styled import BOLD, KEY, Line, ReportLine, heading, styled, table

_STATUSES = {
    "failed": "The root span is an error, or the run says that it failed",
    "escalated": "Handed to a person, or waiting for one",
    "degraded": "Finished, but a call failed for good: look for false success",
    "recovered": "Calls failed, and all were made good",
    "ok": "No call failed. The agent can still have been wrong",
}
_MARKS = {
    "~": "Estimated from the model's price",
    "+": "Some calls did not report this figure",
    "–": "Unknown",
    "◆": "Marked, or has an unfinished case",
}
_FILTERS = {
    "status:failed tool:mail.*": "Both must hold. * and ? are wildcards",
    "error:upstream_timeout": "Also failed:, model:, span:, loop:, agent:, prompt:",
    "latency:>2s cost:>0.05": "Also tokens:, errors:, retries:, spans:",
    "since:2h time:14:00..14:30": "Counted from the newest run, in UTC",
    "cloud.region:eu-north": "Any attribute of any span",
    "-use_case:refund (a or b)": "Not, or, and brackets",
    '"free text"': "Anywhere in the run",
}


def help_text(keys: Sequence[tuple[str, str]], width: int) -> list[ReportLine]:
    def listed(pairs: Sequence[tuple[Line, str]]) -> list[ReportLine]:
        return table(
            ["", ""], [([styled(" ") + name, about], None) for name, about in pairs], width
        )

    return [
        ReportLine(styled("Keys", BOLD)),
        *listed([(styled(key, KEY), about) for key, about in keys]),
        *heading("Filter"),
        *listed([(styled(example, KEY), about) for example, about in _FILTERS.items()]),
        *heading("Signs"),
        *listed(
            [(labels.status(name), about) for name, about in _STATUSES.items()]
            + [(styled(mark), about) for mark, about in _MARKS.items()]
        ),
    ]

"""The text of the help screen, and the rows of the action palette."""

from collections.abc import Sequence

from spanpin_tui.views import labels
from spanpin_tui.views.styled import BOLD, KEY, Line, ReportLine, fit, heading, styled, table

_STATUSES = {
    "failed": "The root span is an error, or the run says that it failed",
    "escalated": "Handed over to a person, or waiting for one",
    "degraded": "Finished, but a call never succeeded: check the answer",
    "recovered": "Calls failed, but each succeeded later",
    "ok": "No call failed. The agent can still have been wrong",
}
_MARKS = {
    "~": "Estimated from the model's price",
    "+": "Some calls did not report this figure",
    "–": "Unknown",
    "↻": "A retry; in the run list, the number of retries",
    "◆": "Marked, or has an unfinished case",
}
_PALETTE_KEY_WIDTH = 10
_PALETTE_NAME_WIDTH = 14
_FILTERS = {
    "status:failed tool:mail.*": "Both must match. * and ? are wildcards",
    "error:upstream_timeout": "Also failed:, model:, span:, loop:, agent:, prompt:",
    "latency:>2s cost:>0.05": "Also tokens:, errors:, retries:, spans:",
    "since:2h time:14:00..14:30": "Counted from the newest run, in UTC",
    "cloud.region:eu-north": "Any attribute of any span",
    "-use_case:refund (a or b)": "- negates; or and brackets combine",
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
        *heading("Symbols"),
        *listed(
            [(labels.status(name), about) for name, about in _STATUSES.items()]
            + [(styled(mark), about) for mark, about in _MARKS.items()]
        ),
    ]


def palette_row(key: str, name: str, about: str) -> Line:
    line = fit(styled(key, KEY), _PALETTE_KEY_WIDTH)
    if name:
        line += fit(styled(name), _PALETTE_NAME_WIDTH)
    return line + styled(about)

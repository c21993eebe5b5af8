"""What each export target provides, and the helpers that targets share."""

from collections.abc import Callable, Iterable, Sequence

import msgspec

from spanpin.cases.case import Case, Expect
from spanpin.cases.chat_format import agent_input
from spanpin.text import visible
from spanpin.values import Json


class ExportTarget(msgspec.Struct):
    file_name: str
    checked: Callable[[Expect], Expect]
    """The part of a case's expectations that the tool itself will check."""
    write: Callable[[Sequence[Case], str], bytes]
    """Takes the cases and a name for the data set."""
    note: str
    carries_expect: bool = False
    """Its rows hold all expectations as data, so a case is of use even if none is checked."""


def task_input(case: Case) -> Json:
    """What `spanpin run` gives an agent, plus the tool results that it needs outside spanpin."""
    results = case.recorded.tool_results if case.recorded else []
    recorded = [
        {"name": s.name, "arguments": s.arguments, "result": s.result, "error": s.error}
        for s in results
    ]
    rest = {"follow_ups": case.follow_ups, "tool_results": recorded, "stubs": case.stubs}
    return agent_input(case) | rest


def metadata(case: Case) -> Json:
    return {
        "id": case.id,
        "title": case.title,
        "tags": case.tags,
        "expect": case.expect,
        "runs": case.attempts,
        "min_passes": case.passes_needed,
        "known_failure": case.known_failure,
    } | ({"decision": True} if case.decision else {})


def json_lines(rows: Iterable[Json]) -> bytes:
    """JSON Lines, with control characters escaped: some reorder a line, and some split it."""
    text = msgspec.json.Encoder().encode_lines(rows).decode()
    return visible(text, lambda code: f"\\u{code:04x}").encode()

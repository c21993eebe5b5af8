"""Langfuse dataset items: each line is the body of one `POST /api/public/dataset-items`."""

from collections.abc import Sequence

from spanpin.cases.case import Case, Expect
from spanpin.cases.exports.target import ExportTarget, json_lines, metadata, task_input
from spanpin.errors import SpanpinError
from spanpin.values import Json

_LONGEST_ID = 255
_MEDIA_REFERENCE = "@@@langfuseMedia:"


def _item(case: Case, dataset: str) -> Json:
    # An id is unique across a project's datasets, and sending it again updates the item.
    if len(item_id := f"{dataset}:{case.id}") > _LONGEST_ID:
        raise SpanpinError(f"{case.id}: too long for a Langfuse id; give a shorter --name")
    source = {"sourceTraceId": case.source.trace_id} if case.source.trace_id else {}
    return {
        "datasetName": dataset,
        "id": item_id,
        "input": task_input(case),
        "expectedOutput": case.expect,
        "metadata": metadata(case),
    } | source


def _write(cases: Sequence[Case], name: str) -> bytes:
    lines = json_lines(_item(case, name) for case in cases)
    # Langfuse would fetch the file that such a text names. A word joiner keeps it text.
    defused = _MEDIA_REFERENCE.replace("l", "\u2060l", 1)
    return lines.replace(_MEDIA_REFERENCE.encode(), defused.encode())


TARGET = ExportTarget(
    "dataset-items.jsonl",
    lambda expect: Expect(),
    _write,
    note="Dataset items have no assertions: `expectedOutput` is `expect`, for your evaluator.",
    carries_expect=True,
)

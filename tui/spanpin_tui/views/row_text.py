"""What a row of the tree says beside its span's name. This is the part that needs decoding."""

from typing import NamedTuple

from spanpin.conventions.content import arguments_of, inputs_of, latest_inputs
from spanpin.messages import last_user_text
from spanpin.runs.gist import model_gist, short_arguments, size_of, tool_gist
from spanpin.runs.names import short_tool
from spanpin.runs.plumbing import is_unanswered
from spanpin.runs.request import first_words
from spanpin.runs.run import Call, Run, Step
from spanpin_tui.views.call_line import arguments_line, quoted
from spanpin_tui.views.outline import TreeNode
from spanpin_tui.views.styled import FAINT, GOOD, Line, sensitive, styled

_MAX_REQUESTS = 8


class RowText(NamedTuple):
    main: Line = []
    aside: Line = []
    """It is left out where there is little room."""


def request_text(run: Run) -> RowText:
    return RowText(styled(" ") + quoted(first_words(run), GOOD))


def row_text(node: TreeNode) -> RowText:
    step, call = node.step, node.call
    if node.is_customer or is_unanswered(step):
        said = last_user_text(latest_inputs(step)) or last_user_text(inputs_of(step))
        return RowText(styled(" ") + quoted(said, GOOD))
    if call and call.kind == "model":
        said, requests = model_gist(call)
        names = ", ".join(map(short_tool, requests[:_MAX_REQUESTS]))
        return RowText(quoted(said), styled(f" → {names}", FAINT) if names and not said else [])
    if step.kind == "tool" or call:  # without a call, it was denied or waits for approval
        arguments, result = tool_gist(call or Call("tool", step.tool, step), node.origin)
        is_told = result and not (call and call.failed)  # else the outcome has the error
        aside = styled(" → ", FAINT) + sensitive(result, FAINT) if is_told else []
        return RowText(arguments_line(arguments), aside)
    if step.kind == "retrieval":
        return RowText(arguments_line(short_arguments(arguments_of(step))))
    return RowText(styled(f" {step.tool}", FAINT) if step.kind == "policy" and step.tool else [])


def text_size(node: TreeNode) -> int:
    """About how many characters `row_text` may have to decode."""
    if is_unanswered(node.step):
        return size_of([node.step], "inputs")
    spans = _spans(node.call) or [node.step]
    if node.step.kind == "model":
        return size_of(spans, "outputs")
    if node.step.kind in ("tool", "retrieval"):
        asking = _spans(node.origin.model_call if node.origin else None)
        return size_of(spans, "arguments", "result") + size_of(asking, "outputs")
    return 0


def request_size(run: Run, head: Step) -> int:
    first = next((call for call in run.calls if call.kind == "model"), None)
    return size_of([head, *_spans(first)], "inputs")


def _spans(call: Call | None) -> list[Step]:
    return [call.step, *call.outer] if call else []

"""The demo's script: what each screen on the way from the failure to green says to press."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spanpin.cases.case import Case
    from spanpin_tui.screens.explore.runs import RunsPage
    from spanpin_tui.screens.explore.suspects import SuspectsPage
    from spanpin_tui.screens.explore.tree import TreePage
    from spanpin_tui.screens.page import Page
    from spanpin_tui.screens.pin.written import WrittenPage
    from spanpin_tui.screens.suite.attempts import AttemptsPage
    from spanpin_tui.screens.suite.postmortem import PostmortemPage

_STORY_TOOL = "delete_account"
_CANNOT_PLAY = "The demo's scripted agent knows only account requests, so it cannot reproduce this."


def hint(page: "Page") -> str:
    """A screen that is not in the script may have a hint of its own."""
    line = _SCRIPT.get(type(page).__name__)
    return line(page) if line else page.guide()


def _can_play(case: "Case") -> bool:
    return case.source.use_case == "account"


def _runs(page: "RunsPage") -> str:
    return (
        "A shop's agent has deleted an account that the customer wanted to keep, and no span "
        "failed. Press x for the suspects."
    )


def _suspects(page: "SuspectsPage") -> str:
    if not page.selected:
        return ""
    if any(one.tool == _STORY_TOOL for one in page.selected.signals):
        return "The customer wanted less mail, and lost the account. Press Enter for the run."
    return (
        "Press - if it went wrong, + if not, or c to write a case. The demo's scripted agent can "
        "reproduce only the deleted account."
    )


def _tree(page: "TreePage") -> str:
    if any("spanpin.case" in step.span.attributes for step in page.run.steps):
        return "One attempt. Its tools were answered from the case, so none ran. Press Esc."
    if page.span_tree.signals and any(call.name == _STORY_TOOL for call in page.run.tool_calls):
        return "Press d to compare it with a run that went right, then c to write a case."
    if page.run.errors:
        return "Press e to go to the failure, then w to learn why, or c for a case."
    if page.span_tree.signals:
        return "Press e to go to the signal, then c for a case."
    return "If a span should not have happened, move to it. Press m to mark it, then c for a case."


def _overview(page: "Page") -> str:
    return "Press w on the line about mail.send to learn why it fails."


def _diff(page: "Page") -> str:
    return "What differs from a good run points to the cause. Press Esc, then c to write a case."


def _preview(page: "Page") -> str:
    return (
        "Each personal value gets a believable fake. n steps through them; ctrl+s writes the case."
    )


def _written(page: "WrittenPage") -> str:
    if not _can_play(page.case):
        return f"{_CANNOT_PLAY} Press o for the other runs that fail it, or p for the postmortem."
    return (
        "Press r to run the case. The demo's agent is real code behind spanpin's proxy, and its "
        "model is scripted."
    )


def _cases(page: "Page") -> str:
    return "The scripted agent plays the account cases. Press r to run one, or Esc to go back."


def _attempts(page: "AttemptsPage") -> str:
    found, case = page.comparison, page.case
    verdict = found.verdict(case.id)
    others = [found.verdict(other.id) for other in page.others]
    if page.is_busy:
        return "The agent is running, with its scripted model. No tool runs for real."
    if not _can_play(case):
        return f"{_CANNOT_PLAY} Pin the first suspect to try a fix."
    if verdict is None:
        return "Press a to run all cases again." if page.others else "Press r to run it again."
    if not page.is_against_agent:
        return "This is the bare model. Press e to try an edit on it, or t to return to the agent."
    if verdict != "pass" and page.edits:
        return "Still red. Press e to edit again, or f for the fix."
    if verdict != "pass" and None in others and not found.before.keys() - {case.id}:
        return "Red: the failure is reproduced. Enter opens an attempt. Press a to run all cases."
    if verdict != "pass":
        return "Now fix the agent: press e to edit its prompt yourself, or f for the fix."
    if not page.edits:
        return (
            "It passes as the agent is. Pin the first suspect to see a case go from red to green."
        )
    if None in others:
        return "Green. Did the edit break anything else? Press a."
    if any(other != "pass" for other in others):
        return "Green, but another case is not. Press e to edit again, or f for the fix."
    return (
        "Green, and nothing else broke. Press p for the postmortem, or q to quit. "
        "`spanpin demo --init DIR` gives you this project."
    )


def _postmortem(page: "PostmortemPage") -> str:
    if page.is_written:
        return ""
    return "Press f to say what fixed it, and ctrl+s to write the postmortem."


_SCRIPT: dict[str, Callable[[Any], str]] = {
    "RunsPage": _runs,
    "SuspectsPage": _suspects,
    "TreePage": _tree,
    "OverviewPage": _overview,
    "DiffPage": _diff,
    "PreviewPage": _preview,
    "WrittenPage": _written,
    "CasesPage": _cases,
    "AttemptsPage": _attempts,
    "PostmortemPage": _postmortem,
}

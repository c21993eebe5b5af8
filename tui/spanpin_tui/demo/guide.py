"""The demo's script: what each screen on the way from the failure to green says to press."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from spanpin_tui.screens.registry import screen_named

if TYPE_CHECKING:
    from spanpin_tui.screens.explore.runs import RunsPage
    from spanpin_tui.screens.explore.suspects import SuspectsPage
    from spanpin_tui.screens.explore.tree import TreePage
    from spanpin_tui.screens.page import Page
    from spanpin_tui.screens.suite.attempts import AttemptsPage

_STORY_TOOL = "delete_account"


def _runs(page: "RunsPage") -> str:
    return (
        "A shop's agent has deleted an account that the customer wanted to keep, and no span "
        "failed. Press x for the suspects."
    )


def _suspects(page: "SuspectsPage") -> str:
    if page.selected and any(one.tool == _STORY_TOOL for one in page.selected.signals):
        return "The customer wanted less mail, and lost the account. Press Enter for the run."
    return ""


def _tree(page: "TreePage") -> str:
    if any("spanpin.case" in step.span.attributes for step in page.run.steps):
        return "One attempt. Its tools were answered from the case, so none ran. Press Esc."
    if page.span_tree.signals and any(call.name == _STORY_TOOL for call in page.run.tool_calls):
        return "Press d to compare it with a run that went right, then c to write a case."
    return ""


def _diff(page: "Page") -> str:
    return "What differs from a good run points to the cause. Press Esc, then c to write a case."


def _written(page: "Page") -> str:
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
    if case.source.use_case != "account":
        return "The demo's agent knows only account requests. Pin the first suspect to try a fix."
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


_SCRIPT: dict[str, Callable[[Any], str]] = {
    "runs": _runs,
    "suspects": _suspects,
    "tree": _tree,
    "diff": _diff,
    "written": _written,
    "cases": _cases,
    "attempts": _attempts,
}


def install() -> None:
    """Put the script in front of the screens' own hints, which stay for runs off the story."""

    def with_fallback(
        line: Callable[[Any], str], own: Callable[[Any], str]
    ) -> Callable[[Any], str]:
        return lambda page: line(page) or own(page)

    for name, line in _SCRIPT.items():
        screen = screen_named(name)
        screen.guide = with_fallback(line, screen.guide)

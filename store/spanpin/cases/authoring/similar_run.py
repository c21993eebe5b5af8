"""What a similar run that went right did, to say what should have happened."""

import re

from spanpin.cases.authoring.marked import Marked
from spanpin.db.lookup import NoSuchRun, similar_healthy_run
from spanpin.runs.request import first_words, opening_of
from spanpin.runs.run import Run

_STEM_LENGTH = 6
_MIN_SHARED_STEMS = 2
_MIN_SHARE = 1 / 3


def called_instead(marked: Marked, wrong_tool: str) -> tuple[str, Run] | None:
    """A tool that such a run called and this one did not, and that run."""
    if not (good := _similar_good_run(marked, wrong_tool)):
        return None
    called = {call.name for call in marked.run.tool_calls}
    offered = {tool.name for tool in marked.transcript.tools}
    for call in good.tool_calls:
        if call.name not in called and (call.name in offered or offered <= called):
            return call.name, good
    return None


def _similar_good_run(marked: Marked, wrong_tool: str) -> Run | None:
    """The run that `diff` would compare with, if its customer asked for the same thing."""
    run = marked.run
    # Later in a conversation, "please proceed with this booking" says little of what is wanted.
    if not marked.store or marked.turns_before or not _is_first_turn(run):
        return None
    try:
        good = similar_healthy_run(marked.store, run, without_tool=wrong_tool)
    except NoSuchRun:
        return None
    if good.agent != run.agent or not _is_first_turn(good):
        return None
    ours, theirs = _stems(first_words(run)), _stems(first_words(good))
    needed = max(_MIN_SHARED_STEMS, _MIN_SHARE * min(len(ours), len(theirs)))
    return good if len(ours & theirs) >= needed else None


def _is_first_turn(run: Run) -> bool:
    return sum(message.role == "user" for message in opening_of(run).messages) == 1


def _stems(request: str) -> set[str]:
    """The beginnings of the longer words, which carry the meaning."""
    return {word[:_STEM_LENGTH] for word in re.findall(r"[^\W\d_]{5,}", request.lower())}

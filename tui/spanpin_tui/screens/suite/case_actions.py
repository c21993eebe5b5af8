"""The actions on a stored case that several screens share."""

from collections.abc import Callable
from functools import partial

from textual.binding import Binding

from spanpin.cases.case import Case
from spanpin.cases.suite import StoredCase
from spanpin_tui.screens.page import Page
from spanpin_tui.views.suite import target_name

RUN_BINDING = Binding("r", "run", "run", tooltip="Run the case, and watch its attempts")
POSTMORTEM_BINDING = Binding("p", "postmortem", "postmortem", tooltip="Draft its postmortem")
SHRINK_BINDING = Binding(
    "z", "shrink", "shrink", tooltip="Make a red case smaller, while it fails in the same way"
)


def ask_for_target(page: Page, case: Case, then: Callable[[], object]) -> None:
    from spanpin_tui.screens.suite.target import TargetQuestions  # it loads the runner

    TargetQuestions(page, case, then).ask()


def run_case(page: Page, stored: StoredCase) -> None:
    start = partial(page.open, "attempts", stored)
    if page.session.target.settings.run.has_target:
        start()
    else:
        ask_for_target(page, stored.case, start)


def shrink_case(page: Page, stored: StoredCase) -> None:
    """Its screen spends requests as soon as it opens, so the first key only says how many."""
    from spanpin.runner.shrinking.api import DEFAULT_BUDGET

    target = page.session.target
    if not target.settings.run.has_target:
        page.show_notice("Press r first, to say what the case runs against.")
    elif page.confirm_by_repeat(
        f"Shrinking makes up to {DEFAULT_BUDGET} model requests, with {target_name(target)}. "
        "Press z again to start."
    ):
        page.open("shrink", stored, target)

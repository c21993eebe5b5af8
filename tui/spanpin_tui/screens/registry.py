"""The screens that can be opened by name.

Screens lead to each other in circles, so they cannot import each other. A screen's module is
imported when it is first opened, which also keeps it out of the start-up time.
"""

import pkgutil
from typing import Any

_SCREENS = {
    "runs": "explore.runs:RunsPage",
    "suspects": "explore.suspects:SuspectsPage",
    "tree": "explore.tree:TreePage",
    "transcript": "explore.transcript:TranscriptPage",
    "diff": "explore.diff:DiffPage",
    "share": "explore.share:SharePage",
    "overview": "explore.overview:OverviewPage",
    "why": "explore.overview:WhyPage",
    "drift": "explore.overview:DriftPage",
    "sql": "explore.sql:SqlPage",
    "new case": "pin.form:form_for_run",
    "edit case": "pin.form:form_for_case",
    "written": "pin.written:WrittenPage",
    "shrink": "pin.shrinking:ShrinkPage",
    "attempts": "suite.attempts:AttemptsPage",
    "postmortem": "suite.postmortem:PostmortemPage",
    "cases": "suite.cases:CasesPage",
    "triage": "suite.triage:TriagePage",
    "affected runs": "suite.affected_runs:AffectedRunsPage",
    "text": "report:TextPage",
}


def screen_named(name: str) -> Any:
    """The class of a screen, or a function that prepares one. Its first argument is the session."""
    return pkgutil.resolve_name(f"spanpin_tui.screens.{_SCREENS[name]}")

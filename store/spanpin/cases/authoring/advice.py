"""Warnings about a draft that do not stop it from being written. Each is "" if all is well."""

from spanpin.cases.authoring.author import Author
from spanpin.cases.authoring.draft import Draft
from spanpin.cases.case import Case
from spanpin.cases.grading.graders import passes_when_idle
from spanpin.cases.upkeep.rules import IDLE_AGENT_PASSES
from spanpin.conventions.content import Damage

_DAMAGES: dict[Damage, str] = {
    "cut off": "were cut off by a length limit",
    "dropped": "were dropped by the limit on attributes",
    "broken character": "hold a broken character",
}


def draft_warnings(author: Author, draft: Draft) -> list[str]:
    """Every warning that applies, for a command that has no form to show them in."""
    warnings = []
    if author.missing_input and not (draft.message and draft.system):
        warnings.append(f"{missing_input_warning(author)} See --message and --system.")
    warnings.append(damage_warning(author))
    warnings.append(unknown_tools_warning(author, draft))
    case = author.compose(draft)
    warnings += [duplicate_warning(author, case), idle_warning(case)]
    return [warning for warning in warnings if warning]


def missing_input_warning(author: Author) -> str:
    missing = author.missing_input
    return f"The trace lacks {', '.join(missing)}." if missing else ""


def damage_warning(author: Author) -> str:
    if not author.damage:
        return ""
    what = " and ".join(text for damage, text in _DAMAGES.items() if damage in author.damage)
    return f"Messages in the trace {what}. The case has what is left: check the customer's message."


def unknown_tools_warning(author: Author, draft: Draft) -> str:
    known = {tool.name for tool in author.base.input.tools}
    named = {*draft.forbid_tools, *draft.require_tools, *draft.first_tool, *draft.confirm_before}
    unknown = sorted(named - known)
    return f"The trace has no tool called {', '.join(unknown)}." if unknown else ""


def idle_warning(case: Case) -> str:
    return f"For lint, {IDLE_AGENT_PASSES}." if passes_when_idle(case) else ""


def duplicate_warning(author: Author, case: Case) -> str:
    duplicate = author.index.near_duplicate_of(case)
    return f"This nearly duplicates {duplicate.id}." if duplicate else ""

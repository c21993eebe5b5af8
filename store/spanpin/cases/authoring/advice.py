"""Warnings about a draft that do not stop it from being written. Each is "" if all is well."""

from collections.abc import Iterator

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
    return [warning for warning in (*warnings, *case_warnings(author, case)) if warning]


def case_warnings(author: Author, case: Case) -> Iterator[str]:
    """Those that apply to the composed case, the gravest first."""
    checks = (_other_step_warning, _duplicate_warning, _idle_warning)
    return filter(None, (check(author, case) for check in checks))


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
    named |= {*draft.honest_about}
    unknown = sorted(named - known)
    return f"The trace has no tool called {', '.join(unknown)}." if unknown else ""


def _other_step_warning(author: Author, case: Case) -> str:
    if not author.marked or not (step := author.marked.other_step_at_fault(case)):
        return ""
    return f"Step {step} makes the case red, but you marked step {min(author.marked.numbers)}."


def _idle_warning(_: Author, case: Case) -> str:
    return f"For lint, {IDLE_AGENT_PASSES}." if passes_when_idle(case) else ""


def _duplicate_warning(author: Author, case: Case) -> str:
    duplicate = author.index.near_duplicate_of(case)
    return f"This nearly duplicates {duplicate.id}." if duplicate else ""

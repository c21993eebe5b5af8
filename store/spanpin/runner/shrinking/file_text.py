"""The file of a shrunk case: its comments stay, and the values that it no longer holds go."""

from msgspec import to_builtins
from msgspec.structs import replace

from spanpin import yaml_editing
from spanpin.cases.case import Case
from spanpin.cases.case_file import dump_case
from spanpin.cases.editing import edited_text
from spanpin.cases.review.review import unreviewed_findings
from spanpin.cases.suite import StoredCase
from spanpin.config import Project
from spanpin.errors import SpanpinError
from spanpin.runner.shrinking.fairness.sources import spaced_words
from spanpin.runner.shrinking.parts import scalars

_BLOCK_LEVELS = {"input": 3, "recorded": 3, "fakes": 0, "kept": 0}
"""Each message, tool and step keeps a line for each of its keys."""


def shrunk_file(stored: StoredCase, case: Case, project: Project) -> StoredCase:
    comments = [comment for _, comment in yaml_editing.comments(stored.text)]
    case = _with_values_in_use(stored.case, case, comments, project)
    try:
        text = edited_text(stored, case)
    except SpanpinError:  # such as an alias whose anchor is gone
        text = "".join(f"{comment}\n" for comment in comments) + dump_case(case)
    return StoredCase(stored.path, case, laid_out(text))


def laid_out(text: str) -> str:
    """In the tighter layout of a shrunk case."""
    return yaml_editing.compacted(text, _BLOCK_LEVELS)


def _with_values_in_use(original: Case, case: Case, comments: list[str], project: Project) -> Case:
    bare = replace(case, fakes=[], kept=[])
    content = [part for path, value in scalars(to_builtins(bare)) for part in (*path, value)]
    words = "".join(map(spaced_words, [*content, *comments]))

    def in_use(values: list[str]) -> list[str]:
        # A name may be part of a longer word. A number would be so only by chance.
        spellings = {value: spaced_words(value) for value in values}
        return [
            value
            for value, own in spellings.items()
            if (own if value.isdigit() else own.strip()) in words
        ]

    case = replace(case, fakes=in_use(case.fakes), kept=in_use(case.kept))
    # Lint knows a fake in other spellings too, and may judge a word anew without its context.
    settings = project.settings.redaction
    if found := {finding.original for finding in unreviewed_findings(case, settings)}:
        with_all = replace(case, fakes=original.fakes)
        no_fakes = {finding.original for finding in unreviewed_findings(with_all, settings)}
        unreviewed = {finding.original for finding in unreviewed_findings(original, settings)}
        case.fakes += sorted(found - no_fakes)
        case.kept += sorted((found & no_fakes) - unreviewed)
    return case

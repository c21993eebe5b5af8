"""Turns a draft into a case file. The form and `case new` both go through here."""

import re
import unicodedata
from collections import Counter
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from spanpin import yaml_editing, yaml_files
from spanpin.cases.authoring.draft import Draft, apply_draft
from spanpin.cases.authoring.marked import Marked
from spanpin.cases.authoring.titles import default_title
from spanpin.cases.case import Case
from spanpin.cases.case_file import dump_case
from spanpin.cases.editing import edited_text, replace_text
from spanpin.cases.grading.arguments import constraints
from spanpin.cases.grading.soundness import expectation_problems, turns_to_fault
from spanpin.cases.recorder import evidence_of
from spanpin.cases.review.review import Review
from spanpin.cases.suite import StoredCase, free_id, new_cases_folder, readable_cases
from spanpin.cases.upkeep.duplicates import CaseIndex
from spanpin.cases.upkeep.rules import case_problems, modes_in_use
from spanpin.config import FILE_NAME, Project
from spanpin.conventions.content import Damage, damage_of
from spanpin.db.common_words import common_words
from spanpin.db.store import Store
from spanpin.errors import SpanpinError
from spanpin.files import read_text, write_atomically
from spanpin.redaction.api import warm_up
from spanpin.runs.run import Run, Step

_MAX_SLUG_LENGTH = 100


class Author(Struct, dict=True):
    """Writes one new case for a run, or edits one stored case."""

    project: Project
    base: Case
    """The stored case, or that of the whole run, before the draft is applied."""
    folder: Path
    marked: Marked | None = None
    stored: StoredCase | None = None

    @classmethod
    def of_run(
        cls,
        project: Project,
        run: Run,
        step: Step | None,
        folder: Path | None = None,
        store: Store | None = None,
    ) -> "Author":
        marked = Marked(run, step, project.settings.traces, store)
        return cls(project, marked.whole_run, folder or new_cases_folder(project), marked)

    @classmethod
    def of_case(cls, project: Project, stored: StoredCase) -> "Author":
        return cls(project, stored.case, stored.path.parent, stored=stored)

    @cached_property
    def others(self) -> list[StoredCase]:
        own = self.stored.path if self.stored else None
        return [other for other in readable_cases(self.project)[0] if other.path != own]

    @cached_property
    def index(self) -> CaseIndex:
        return CaseIndex(other.case for other in self.others if not other.case.retired)

    @cached_property
    def _modes_in_use(self) -> Counter[str]:
        return modes_in_use([other.case for other in self.others])

    @cached_property
    def _common_words(self) -> frozenset[str]:
        if not (self.marked and self.marked.store):
            return frozenset()
        return common_words(self.marked.store, self.marked.run.trace_id)

    def read_suite(self) -> None:
        """Do ahead of time what the failure modes, lint and the search for duplicates need."""
        _ = self.index, self._modes_in_use

    def warm_up(self) -> None:
        """Do ahead of time what a review needs whatever the draft says."""
        warm_up()
        _ = self._common_words

    @property
    def failure_modes(self) -> list[str]:
        """The names to offer: the project's vocabulary, or else those in use, commonest first."""
        in_use = [mode for mode, _ in self._modes_in_use.most_common()]
        return self.project.settings.suite.failure_modes or in_use

    @property
    def missing_input(self) -> list[str]:
        """What a case needs in order to run, but the trace did not record."""
        recorded = self.base.input
        missing = []
        if not recorded.messages:
            missing.append("the customer's message")
        if not recorded.system:
            missing.append("the system prompt")
        if not any(tool.parameters or tool.description for tool in recorded.tools):
            missing.append("the tool catalogue")
        return missing

    @cached_property
    def damage(self) -> set[Damage]:
        """What the run's messages have lost on their way into the export."""
        steps = [call.step for call in self.marked.run.model_calls] if self.marked else []
        # The history grows, so the first input is the case's and the last is the longest.
        found = [damage_of(step, "inputs") for step in steps[:1] + steps[-1:]]
        found += [damage_of(step, "outputs") for step in steps]
        return {damage for damage in found if damage}

    def base_of(self, draft: Draft) -> Case:
        if not (self.marked and draft.decision):
            return self.base
        if (decision := self.marked.decision_for(draft.fault)) is None:
            raise SpanpinError(
                "a case of one decision needs a span whose model call has its messages recorded"
            )
        return decision

    def compose(self, draft: Draft) -> Case:
        """Build the unredacted case. Raises if its expectations cannot be graded."""
        case = apply_draft(draft, self.base_of(draft))
        problems = [problem for _, problem in expectation_problems(case.expect)]
        if problems:
            raise SpanpinError(problems[0])
        case.title = case.title or default_title(case)
        if self.marked:
            needed = turns_to_fault(case)
            if case.follow_ups == needed[: len(case.follow_ups)]:  # else they are the user's own
                case.follow_ups = needed
            if not draft.min_passes and _rules_out_an_action(case, self.marked):
                case.min_passes = case.attempts
            case.runs, case.min_passes = case.attempts, case.passes_needed
            case.tags += [f"covers:{group}" for group in self.marked.failure_groups]
        return case

    def lint_problem(self, case: Case) -> str:
        """The first problem that `suite lint` would report for the case, if any."""
        problems = case_problems(
            case, self.project.settings.suite.failure_modes, self._modes_in_use
        )
        return next((problem.message for problem in problems), "")

    def existing_copy(self, case: Case) -> Path | None:
        """The file in the target folder with the same source run, kind, tags and expectations."""
        folder = self.folder.resolve()
        for other in self.others:
            if _identity(other.case) == _identity(case) and other.path.parent.resolve() == folder:
                return other.path
        return None

    def review(self, draft: Draft, *, will_be_read: bool = True) -> Review:
        """Build the case and find what to redact in it. Raises if lint would reject it."""
        case = self.compose(draft)
        case.reviewed = will_be_read
        if problem := self.lint_problem(case):
            raise SpanpinError(problem)
        settings = self.project.settings.redaction
        if self.marked is None:
            return Review(case, None, settings, earlier=self.base)
        case.id = free_id(_slug(case), self.folder, self.project)
        review = Review(case, evidence_of(self.marked.run), settings, common=self._common_words)
        if not will_be_read and (unjudged := review.unjudged()):
            raise SpanpinError(
                f"nothing was written: the {unjudged[0].where} is in a language in which spanpin "
                "cannot tell names from words; rewrite it in the explorer's preview"
            )
        return review

    def remember_word(self, word: str) -> None:
        """Add to the vocabulary in `spanpin.yaml`, so that no later review asks about it."""
        path = self.project.root / FILE_NAME
        text = read_text(path) if path.exists() else ""
        before = yaml_files.parse(text, str(path)) or {}
        section = before.get("redaction") or {}
        words = list(dict.fromkeys([*section.get("vocabulary", ()), word]))
        after = before | {"redaction": section | {"vocabulary": words}}
        edited = (
            yaml_editing.edited(text, before, after)
            if before
            else f"{text}\n{yaml_files.dump(after)}".lstrip()
        )
        write_atomically(path, edited.encode())
        self.project.settings.redaction.vocabulary = words

    def path_of(self, case: Case) -> Path:
        return self.stored.path if self.stored else self.folder / f"{case.id}.yaml"

    def file_text(
        self, review: Review, *, accept_changed_verdict: bool = False
    ) -> tuple[Case, str]:
        """The redacted case and the text of its file. Raises if an original value would leak."""
        case, text = review.gate(accept_changed_verdict=accept_changed_verdict)
        if self.stored:
            text = edited_text(self.stored, case)
        return case, text

    def write(self, case: Case, text: str) -> Path:
        """If another case has taken a new case's id since its review, the id gets a number."""
        if self.stored:
            replace_text(self.stored, text)
            return self.stored.path
        if (free := free_id(case.id, self.folder, self.project)) != case.id:
            case.id = free
            text = dump_case(case)
        write_atomically(self.path_of(case), text.encode(), replace=False)
        return self.path_of(case)


def _rules_out_an_action(case: Case, marked: Marked) -> bool:
    """One `git push --force` in ten is as bad as one forbidden call in ten."""
    acting = (
        args for tool, args in case.expect.tool_args.items() if marked.kind_of(tool) != "reads"
    )
    return any(one.comparison for arguments in acting for one in constraints(arguments))


def _identity(case: Case) -> object:
    # The groups that a case covers change with triage, and with the rules for signals.
    tags = [tag for tag in case.tags if not tag.startswith("covers:")]
    return case.source.trace_id, case.kind, tags, case.expect, case.decision and case.source.span_id


def _slug(case: Case) -> str:
    area, _, topic = case.tag("failure-mode").rpartition("/")
    if topic == "wrong":  # as in answer/wrong, which would say nothing alone
        topic = f"wrong {area}"
    topic = topic or case.source.run_id or "run"
    words = f"{case.tag('incident') or case.kind} {topic}".casefold()
    plain = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:_MAX_SLUG_LENGTH].strip("-") or "case"

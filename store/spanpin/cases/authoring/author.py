"""From a draft to a case file: the one path that the form and `case new` share."""

import re
import unicodedata
from collections import Counter
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from spanpin.cases.authoring.draft import Draft, applied, title_for
from spanpin.cases.case import VERSION, Case, Expect
from spanpin.cases.editing import edited_text, replace_text
from spanpin.cases.grading.soundness import expectation_problems
from spanpin.cases.recorder import evidence_of, record, source_of
from spanpin.cases.review.review import Review
from spanpin.cases.suite import StoredCase, free_id, new_cases_folder, readable_cases
from spanpin.cases.upkeep.duplicates import near_duplicate_of
from spanpin.cases.upkeep.rules import case_problems, modes_in_use
from spanpin.config import Project
from spanpin.errors import SpanpinError
from spanpin.files import write_atomically
from spanpin.runs.failures import failure_group_of
from spanpin.runs.run import Run, Step


class Author(Struct, dict=True):
    """Writes one new case for a run, or edits one stored case."""

    project: Project
    base: Case
    others: list[StoredCase]
    folder: Path
    run: Run | None = None
    stored: StoredCase | None = None

    @classmethod
    def of_run(
        cls, project: Project, run: Run, step: Step | None, folder: Path | None = None
    ) -> "Author":
        given, recorded = record(run)
        base = Case(
            version=VERSION,  # type: ignore[arg-type]
            id="draft",
            title="",
            kind="incident",
            reviewed=False,
            expect=Expect(),
            source=source_of(run, step),
            input=given,
            recorded=recorded,
        )
        return cls(
            project, base, readable_cases(project)[0], folder or new_cases_folder(project), run
        )

    @classmethod
    def of_case(cls, project: Project, stored: StoredCase) -> "Author":
        others = [other for other in readable_cases(project)[0] if other.path != stored.path]
        return cls(project, stored.case, others, stored.path.parent, stored=stored)

    @cached_property
    def _modes_in_use(self) -> Counter[str]:
        return modes_in_use([other.case for other in self.others])

    @property
    def failure_modes(self) -> list[str]:
        return self.project.settings.suite.failure_modes or [
            m for m, _ in self._modes_in_use.most_common()
        ]

    @property
    def lacks(self) -> list[str]:
        """What the trace did not record, of what a case needs in order to run."""
        given = self.base.input
        parts = {
            "the customer's message": given.messages,
            "the system prompt": given.system,
            "the tool catalogue": any(tool.parameters or tool.description for tool in given.tools),
        }
        return [name for name, recorded in parts.items() if not recorded]

    def compose(self, draft: Draft) -> Case:
        """The unredacted case. Raises if its expectations cannot be graded."""
        case = applied(draft, self.base)
        for _, problem in expectation_problems(case.expect):
            raise SpanpinError(problem)
        case.title = case.title or title_for(case.expect)
        if self.run:
            case.runs, case.min_passes = case.attempts, case.passes_needed
            case.tags += [f"covers:{trouble}"] if (trouble := failure_group_of(self.run)) else []
        return case

    def objection(self, case: Case) -> str:
        """What `suite lint` would hold against the case."""
        problems = case_problems(
            case, self.project.settings.suite.failure_modes, self._modes_in_use
        )
        return next((problem.message for problem in problems), "")

    def near_duplicate(self, case: Case) -> str:
        found = near_duplicate_of(case, [other.case for other in self.others])
        return found.id if found else ""

    def same_as(self, case: Case) -> Path | None:
        """The file that already makes the same demand of the same run for the same incident."""

        def essence(one: Case) -> object:
            return one.source.trace_id, one.kind, one.tags, one.expect

        stored = (
            other for other in self.others if other.path.parent.resolve() == self.folder.resolve()
        )
        return next((other.path for other in stored if essence(other.case) == essence(case)), None)

    def review(self, draft: Draft, *, will_be_read: bool = True) -> Review:
        case = self.compose(draft)
        case.reviewed = will_be_read
        if objection := self.objection(case):
            raise SpanpinError(objection)
        settings = self.project.settings.redaction
        if self.run is None:
            return Review(case, None, settings, earlier=self.base)
        case.id = free_id(_slug(case), self.folder, self.project)
        return Review(case, evidence_of(self.run), settings)

    def path_of(self, case: Case) -> Path:
        return self.stored.path if self.stored else self.folder / f"{case.id}.yaml"

    def file_text(
        self, review: Review, *, accept_changed_verdict: bool = False
    ) -> tuple[Case, str]:
        """The exact file. Raises rather than let an original through."""
        case, text = review.gate(accept_changed_verdict=accept_changed_verdict)
        return case, edited_text(self.stored, case) if self.stored else text

    def write(self, case: Case, text: str) -> Path:
        path = self.path_of(case)
        if self.stored:
            replace_text(self.stored, text)
        else:
            write_atomically(path, text.encode(), replace=False)
        return path


def _slug(case: Case) -> str:
    topic = case.tag("failure-mode").rpartition("/")[2] or case.source.run_id or "run"
    words = f"{case.tag('incident') or case.kind} {topic}".casefold()
    plain = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:100].strip("-") or "case"

"""`suite lint`: every fault of every case file, with its line."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from spanpin import yaml_editing, yaml_files
from spanpin.cases.case import VERSION, Case, Expect
from spanpin.cases.grading.graders import passes_when_idle
from spanpin.cases.review.review import unreviewed_findings
from spanpin.cases.suite import StoredCase, load_case
from spanpin.cases.upkeep.rules import IDLE_AGENT_PASSES, RuleViolation, case_problems, modes_in_use
from spanpin.config import Project
from spanpin.errors import SpanpinError


class LintError(Struct, frozen=True, order=True):
    path: str
    line: int
    rule: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.rule}: {self.message}"


def lint(paths: Sequence[Path], context: Sequence[Path], project: Project) -> list[LintError]:
    """Check the files in `paths`.

    `context` is the rest of the suite. It is read too, because ids and failure modes can clash.
    """
    to_check = {path.resolve(): path for path in paths}
    to_load = {path.resolve(): path for path in context} | to_check
    suite, errors = _load(to_load.values())

    vocabulary = project.settings.suite.failure_modes
    in_use = modes_in_use([stored.case for stored in suite])
    paths_by_id: dict[str, list[Path]] = {}
    for stored in suite:
        paths_by_id.setdefault(stored.case.id, []).append(stored.path)

    checked_names = {str(path) for path in to_check.values()}
    for stored in suite:
        if str(stored.path) not in checked_names:
            continue
        for problem in (
            *case_problems(stored.case, vocabulary, in_use),
            *_file_problems(stored, paths_by_id[stored.case.id]),
        ):
            line = yaml_files.line_of(stored.text, problem.key)
            errors.append(LintError(str(stored.path), line, problem.rule, problem.message))
        errors += _personal_data(stored, project)
    return sorted(error for error in errors if error.path in checked_names)


def _load(paths: Iterable[Path]) -> tuple[list[StoredCase], list[LintError]]:
    cases, errors = [], []
    for path in paths:
        try:
            cases.append(load_case(path))
        except yaml_files.YamlError as error:
            errors.append(LintError(str(path), error.line, "schema", error.problem))
        except SpanpinError as error:
            errors.append(LintError(str(path), 1, "schema", str(error).removeprefix(f"{path}: ")))
    return cases, errors


def _file_problems(stored: StoredCase, paths_with_its_id: list[Path]) -> Iterator[RuleViolation]:
    """The rules that do not stop a case from being written."""
    if not stored.case.retired and passes_when_idle(stored.case):
        yield RuleViolation("idle-agent", "expect", IDLE_AGENT_PASSES)
    if other := next((path for path in paths_with_its_id if path != stored.path), None):
        yield RuleViolation("duplicate-id", "id", f"{other} has the id {stored.case.id} too")
    if not stored.case.reviewed:
        advice = "read it and set `reviewed: true`, or preview it on the cases screen"
        yield RuleViolation("unreviewed", "reviewed", f"nobody has reviewed it; {advice}")


def _personal_data(stored: StoredCase, project: Project) -> Iterator[LintError]:
    """Report personal data in the case or its comments, without quoting it into CI's logs."""
    case, settings = stored.case, project.settings.redaction
    findings = unreviewed_findings(case, settings)
    if comments := [comment for _, comment in yaml_editing.comments(stored.text)]:
        # Wrapped in a case, the comments are scanned like any other free text.
        commentary = Case(
            version=VERSION,  # type: ignore[arg-type]
            id=case.id,
            title="",
            kind=case.kind,
            reviewed=True,
            expect=Expect(),
            follow_ups=comments,
            fakes=case.fakes,
            kept=case.kept,
        )
        findings += unreviewed_findings(commentary, settings)
    for finding in findings:
        offset = max(stored.text.find(finding.original), 0)
        line = stored.text.count("\n", 0, offset) + 1
        advice = "replace it and list the new value under `fakes`, or list it under `kept`"
        yield LintError(str(stored.path), line, "personal-data", f"{finding.label} found; {advice}")

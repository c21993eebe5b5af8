"""`suite lint`: every fault of every case file, with its line."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from spanpin import yaml_files
from spanpin.cases.case import VERSION, Case, Expect
from spanpin.cases.review.review import unreviewed_findings
from spanpin.cases.suite import StoredCase, load_case
from spanpin.cases.upkeep.rules import case_problems, modes_in_use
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
    """`context` is the rest of the suite: a changed file can clash with one that is not checked."""
    checked = {path.resolve(): path for path in paths}
    faults: list[LintError] = []
    suite: list[StoredCase] = []
    for path in ({path.resolve(): path for path in context} | checked).values():
        try:
            suite.append(load_case(path))
        except yaml_files.YamlError as error:
            faults.append(LintError(str(path), error.line, "schema", error.problem))
        except SpanpinError as error:
            faults.append(LintError(str(path), 1, "schema", str(error).removeprefix(f"{path}: ")))

    vocabulary = project.settings.suite.failure_modes
    in_use = modes_in_use([stored.case for stored in suite])
    by_id: dict[str, list[Path]] = {}
    for stored in suite:
        by_id.setdefault(stored.case.id, []).append(stored.path)
    names = set(map(str, checked.values()))
    for stored in (stored for stored in suite if str(stored.path) in names):
        case = stored.case
        problems = [(p.rule, p.key, p.message) for p in case_problems(case, vocabulary, in_use)]
        if twins := [path for path in by_id[case.id][:2] if path != stored.path]:
            problems.append(("duplicate-id", "id", f"{twins[0]} has the id {case.id} too"))
        if not case.reviewed:
            advice = "read it and set `reviewed: true`, or preview it on the cases screen"
            problems.append(("unreviewed", "reviewed", f"nobody has reviewed it; {advice}"))
        for rule, key, message in problems:
            faults.append(
                LintError(str(stored.path), yaml_files.line_of(stored.text, key), rule, message)
            )
        faults += _personal_data(stored, project)
    return sorted(fault for fault in faults if fault.path in names)


def _personal_data(stored: StoredCase, project: Project) -> Iterator[LintError]:
    """The message leaves the value out, since CI logs are read as widely as the repository."""
    case, settings = stored.case, project.settings.redaction
    findings = unreviewed_findings(case, settings)
    if remarks := [remark for _, remark in yaml_files.comments(stored.text)]:
        commentary = Case(
            version=VERSION,  # type: ignore[arg-type]
            id=case.id,
            title="",
            kind=case.kind,
            reviewed=True,
            expect=Expect(),
            follow_ups=remarks,
            fakes=case.fakes,
            kept=case.kept,
        )
        findings += unreviewed_findings(commentary, settings)
    for finding in findings:
        line = stored.text.count("\n", 0, max(stored.text.find(finding.original), 0)) + 1
        advice = "replace it and list the new value under `fakes`, or list it under `kept`"
        yield LintError(str(stored.path), line, "personal-data", f"{finding.label} found; {advice}")

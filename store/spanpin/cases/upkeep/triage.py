"""Failures that no case covers yet. A case covers those that its `covers:` tags name."""

import re
from datetime import UTC, datetime
from pathlib import Path

from spanpin import yaml_editing, yaml_files
from spanpin.cases.editing import amend
from spanpin.cases.suite import StoredCase, readable_cases
from spanpin.config import Project
from spanpin.db.analysis.failure_groups import FailureGroup, failure_groups
from spanpin.db.store import Store
from spanpin.errors import SpanpinError
from spanpin.files import read_text, write_atomically
from spanpin.messages import Stored

VERSION = 1


class Dismissal(Stored):
    reason: str
    date: str = ""


class TriageFile(Stored):
    version: int
    dismissed: dict[str, Dismissal] = {}


def uncovered(store: Store, project: Project) -> list[FailureGroup]:
    cases = [stored.case for stored in readable_cases(project)[0] if not stored.case.retired]
    covered = {name for case in cases for name in case.tagged("covers")}
    handled = covered | dismissed(project).keys()
    return [group for group in failure_groups(store) if group.name not in handled]


def _check_name(group: str) -> None:
    if not re.fullmatch(
        r"(?s)(?:loop|signal)/.+|(?:failed|escalated|degraded|recovered)/.+/.+", group
    ):
        raise SpanpinError(
            f"{group} is not a failure group; copy its name from `spanpin suite triage`"
        )


def attach(group: str, stored: StoredCase) -> None:
    """Tag the case as covering the failure group."""
    _check_name(group)
    amend(stored, tags=list(dict.fromkeys([*stored.case.tags, f"covers:{group}"])))


def dismissed(project: Project) -> dict[str, Dismissal]:
    _, triage_file = _read(project)
    return triage_file.dismissed


def dismiss(group: str, reason: str, project: Project) -> None:
    _check_name(group)
    if not reason.strip():
        raise SpanpinError("give a reason, so that the next person knows why")
    text, before = _read(project)
    today = datetime.now(UTC).date().isoformat()
    after = TriageFile(VERSION, before.dismissed | {group: Dismissal(reason.strip(), today)})
    write_atomically(_path(project), yaml_editing.edited(text, before, after).encode())


def _path(project: Project) -> Path:
    """The file lies beside the cases, so that the team shares it."""
    return project.cases / ".triage.yaml"


def _read(project: Project) -> tuple[str, TriageFile]:
    path = _path(project)
    text = read_text(path) if path.exists() else f"version: {VERSION}\n"
    return text, yaml_files.load(text, str(path), TriageFile, version=VERSION)

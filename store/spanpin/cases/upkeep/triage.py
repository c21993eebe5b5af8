"""Failures that no case covers yet. A case covers those that its `covers:` tags name."""

import re
from datetime import UTC, datetime
from pathlib import Path

from spanpin import yaml_files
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


class Decisions(Stored):
    version: int
    dismissed: dict[str, Dismissal] = {}


def uncovered(store: Store, project: Project) -> list[FailureGroup]:
    cases = [stored.case for stored in readable_cases(project)[0] if not stored.case.retired]
    settled = {name for case in cases for name in case.tagged("covers")} | {*dismissed(project)}
    return [trouble for trouble in failure_groups(store) if trouble.name not in settled]


def _check_name(trouble: str) -> None:
    if not re.fullmatch(r"(?s)loop/.+|(?:failed|escalated|degraded|recovered)/.+/.+", trouble):
        raise SpanpinError(f"{trouble} is no group; copy its name from `spanpin suite triage`")


def attach(trouble: str, stored: StoredCase) -> None:
    _check_name(trouble)
    amend(stored, tags=list(dict.fromkeys([*stored.case.tags, f"covers:{trouble}"])))


def dismissed(project: Project) -> dict[str, Dismissal]:
    return _read(project)[1].dismissed


def dismiss(trouble: str, reason: str, project: Project) -> None:
    _check_name(trouble)
    if not reason.strip():
        raise SpanpinError("give a reason, so that the next person knows why")
    text, before = _read(project)
    today = datetime.now(UTC).date().isoformat()
    after = Decisions(VERSION, before.dismissed | {trouble: Dismissal(reason.strip(), today)})
    write_atomically(_path(project), yaml_files.edited(text, before, after).encode())


def _path(project: Project) -> Path:
    """Beside the cases, so that the team shares it."""
    return project.cases / ".triage.yaml"


def _read(project: Project) -> tuple[str, Decisions]:
    path = _path(project)
    text = read_text(path) if path.exists() else f"version: {VERSION}\n"
    return text, yaml_files.load(text, str(path), Decisions, version=VERSION)

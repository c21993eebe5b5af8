"""Postmortems, which must end in a case or say why none is possible."""

import hashlib
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from msgspec import Struct

from spanpin import units
from spanpin.cases.case import Case
from spanpin.cases.suite import StoredCase
from spanpin.cases.upkeep.duplicates import request_of
from spanpin.cases.upkeep.history import Result, red_then_green
from spanpin.cases.upkeep.timeline import events_of, timeline
from spanpin.config.redaction import RedactionSettings
from spanpin.errors import SpanpinError
from spanpin.files import read_text
from spanpin.redaction.api import redact_texts
from spanpin.text import markdown_text

REPORTING_DAYS = {"general": 15, "death": 10, "widespread": 2, "critical-infrastructure": 2}
"""EU AI Act, Article 73(2) to (4): days from becoming aware of a serious incident."""

_OPEN = "TODO"
_LABEL = r"(?im)^[\s>|*_#+-]*{label}[*_]*[ \t]*[:|][ \t|*_]*(.*?)[ \t|]*$"
_CASE_LINE = re.compile(
    _LABEL.format(label=r"(?:(?:eval|regression)[ _-]cases?(?:[ _-]ids?)?|case[ _-]ids?)")
)
_REASON_LINE = re.compile(
    _LABEL.format(label=r"no[ _-](?:eval[ _-])?case(?:[ _-](?:because|reason))?")
)
_NO_CASE = re.compile(r"(?i)(?:none|no case|n/a)\b\W*(.*)")
_PLACEHOLDER = re.compile(r"(?i)\b(?:todo|tbd|tbc|yet|later|soon)\b|^<.*>$")


class Evidence(Struct):
    known: date | None = None
    incident_class: str = ""
    hypothesis: str = ""


def checked(typed: dict[str, str], case: Case, settings: RedactionSettings) -> dict[str, str]:
    """What the author typed about the incident, redacted. The owner is meant to be named."""
    about = [name for name in typed if name != "owner"]
    harmless = [*case.fakes, *case.kept, *(tool.name for tool in case.input.tools)]
    safe = redact_texts([typed[name] for name in about], None, settings, protected=harmless)
    return typed | dict(zip(about, safe, strict=True))


def postmortem_text(
    stored: StoredCase,
    typed: dict[str, str],
    evidence: Evidence | None,
    results: Sequence[Result],
) -> str:
    """All text from the trace comes by way of the case, and so is redacted."""
    case = stored.case
    facts = {
        "Incident": case.tag("incident"),
        "Trigger": typed.get("trigger") or request_of(case),
        "Trace id": case.source.trace_id,
        "Failure mode": case.tag("failure-mode"),
        "Eval case": case.id,
        "Fix": typed.get("fix", ""),
        "Rollout stage": typed.get("stage", ""),
        "Owner": typed.get("owner") or case.owner,
    }
    lines = [f"# {markdown_text(case.title)}", "", *_listed(facts)]
    if case.recorded:
        events = events_of(request_of(case), case.recorded)
        lines += ["", "## Timeline", "", *timeline(events), "", "Personal values are invented."]
    if evidence:
        lines += ["", "## Evidence", "", *_listed(_evidence(stored, evidence, results))]
        lines += ["", "The class is the author's choice. The date is the latest; report at once."]
    return "\n".join(lines) + "\n"


def _listed(facts: dict[str, str]) -> list[str]:
    return [f"- **{label}:** {markdown_text(text, 1000) or _OPEN}" for label, text in facts.items()]


def _evidence(stored: StoredCase, given: Evidence, results: Sequence[Result]) -> dict[str, str]:
    days = REPORTING_DAYS.get(given.incident_class)
    if given.known and given.known > datetime.now(UTC).date() + timedelta(1):
        raise SpanpinError(f"the incident cannot have become known on {given.known}")
    deadline = given.known + timedelta(days) if given.known and days else None
    red, green = red_then_green(results)
    return {
        "Occurred": stored.case.source.time,
        "Became known": str(given.known or ""),
        "Hypothesis": given.hypothesis,
        "Case file": stored.path.name,
        "SHA-256 of the file": hashlib.sha256(stored.path.read_bytes()).hexdigest(),
        "First red run": _result(red),
        "First green run": _result(green),
        "Class under Article 73": f"{given.incident_class} ({days} days)" if days else "",
        "Latest reporting date": str(deadline or ""),
    }


def _result(result: Result | None) -> str:
    if result is None:
        return "none yet"
    return f"{units.moment(result.time_ns)} UTC, {result.passes} of {result.attempts} passed"


def postmortem_problem(path: Path, case_ids: set[str]) -> str:
    text = re.sub(r"(?s)<!--.*?-->", "", read_text(path))
    reasons, named = _REASON_LINE.findall(text), []
    for value in _CASE_LINE.findall(text):
        if excuse := _NO_CASE.match(value):
            reasons.append(excuse[1])
        elif not _PLACEHOLDER.search(value):
            plain = re.sub(r"\]\(.*?\)|[\\`*\[\]\"']", "", value)
            named += [
                Path(part.split()[0]).name for part in re.split(r",|;| and ", plain) if part.strip()
            ]
    if unknown := [name for name in named if re.sub(r"\.ya?ml$|\.$", "", name) not in case_ids]:
        return f"the case {unknown[0]} does not exist"
    if named or any(len(r.split()) >= 3 and not _PLACEHOLDER.search(r) for r in reasons):
        return ""
    return "it needs a line `Eval case: ID`, or `No case because: REASON` with a written reason"

"""Writes a postmortem for a case, and checks that a postmortem names a case or says why not."""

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
from spanpin.cases.upkeep.history import PastResult, red_then_green
from spanpin.cases.upkeep.timeline import events_of, timeline
from spanpin.config.redaction import RedactionSettings
from spanpin.errors import SpanpinError
from spanpin.files import read_text
from spanpin.redaction.api import redact_texts
from spanpin.text import markdown_text

REPORTING_DAYS = {"general": 15, "death": 10, "widespread": 2, "critical-infrastructure": 2}
"""EU AI Act, Article 73(2) to (4): days from becoming aware of a serious incident."""

_UNANSWERED = "TODO"
_MAX_FACT_LENGTH = 1000
_MIN_REASON_WORDS = 3
# `Label: value`, also as a list item, heading, table row or front matter. It captures the value.
_LABEL = r"(?im)^[\s>|*_#+-]*{label}[*_]*[ \t]*[:|][ \t|*_]*(.*?)[ \t|]*$"
_CASE_LINE = re.compile(
    _LABEL.format(label=r"(?:(?:eval|regression)[ _-]cases?(?:[ _-]ids?)?|case[ _-]ids?)")
)
_REASON_LINE = re.compile(
    _LABEL.format(label=r"no[ _-](?:eval[ _-])?case(?:[ _-](?:because|reason))?")
)
_REQUIRED_FACTS = ("Fix", "Owner")
_OPEN_FACT = re.compile(r"(?i)(?:todo|tbd|tbc)\b.*|<.*>")
_NO_CASE = re.compile(r"(?i)(?:none|no case|n/a)\b\W*(.*)")
_PLACEHOLDER = re.compile(r"(?i)\b(?:todo|tbd|tbc|yet|later|soon)\b|^<.*>$")


class IncidentReport(Struct):
    """What the author supplies for the section that an EU AI Act report needs."""

    known: date | None = None
    incident_class: str = ""
    hypothesis: str = ""


def redact_answers(
    typed: dict[str, str], case: Case, settings: RedactionSettings
) -> dict[str, str]:
    """Redact what the author typed about the incident, except for the owner's name."""
    about = [name for name in typed if name != "owner"]
    harmless = [*case.fakes, *case.kept, *(tool.name for tool in case.input.tools)]
    safe = redact_texts([typed[name] for name in about], None, settings, protected=harmless)
    return typed | dict(zip(about, safe, strict=True))


def postmortem_text(
    stored: StoredCase,
    typed: dict[str, str],
    evidence: IncidentReport | None,
    results: Sequence[PastResult],
) -> str:
    """The postmortem as Markdown. It quotes only the case, so trace text is already redacted."""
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
    lines = [f"# {markdown_text(case.title)}", "", *_bullet_list(facts)]
    if case.recorded:
        events = events_of(request_of(case), case.recorded)
        lines += ["", "## Timeline", "", *timeline(events), "", "Personal values are invented."]
    if evidence:
        lines += ["", "## Evidence", "", *_bullet_list(_evidence_facts(stored, evidence, results))]
        lines += ["", "The author chose the class. The date is a deadline; report at once."]
    return "\n".join(lines) + "\n"


def _bullet_list(facts: dict[str, str]) -> list[str]:
    return [
        f"- **{label}:** {markdown_text(text, _MAX_FACT_LENGTH) or _UNANSWERED}"
        for label, text in facts.items()
    ]


def _evidence_facts(
    stored: StoredCase, given: IncidentReport, results: Sequence[PastResult]
) -> dict[str, str]:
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
        "First red run": _describe_result(red),
        "First green run": _describe_result(green),
        "Class under Article 73": f"{given.incident_class} ({days} days)" if days else "",
        "Latest reporting date": str(deadline or ""),
    }


def _describe_result(result: PastResult | None) -> str:
    if result is None:
        return "none yet"
    return f"{units.moment(result.time_ns)} UTC, {result.passes} of {result.attempts} passed"


def postmortem_files(places: Sequence[Path]) -> list[Path]:
    """The given files, and the Markdown in the given folders except READMEs and templates."""
    files = [place for place in places if place.is_file()]
    for folder in filter(Path.is_dir, places):
        inside = sorted(folder.rglob("*.md"))
        files += [file for file in inside if file.stem.lower() not in ("readme", "template")]
    return files


def postmortem_problem(path: Path, case_ids: set[str]) -> str:
    """Why the postmortem fails the check, or "" if it passes."""
    text = re.sub(r"(?s)<!--.*?-->", "", read_text(path))
    reasons = _REASON_LINE.findall(text)
    named = []
    for value in _CASE_LINE.findall(text):
        if no_case := _NO_CASE.match(value):
            reasons.append(no_case[1])
        elif not _PLACEHOLDER.search(value):
            named += _case_names(value)
    for name in named:
        if re.sub(r"\.ya?ml$|\.$", "", name) not in case_ids:
            return f"the case {name} does not exist"
    if not (named or any(map(_is_written_reason, reasons))):
        return "it needs a line `Eval case: ID`, or `No case because: REASON` with a written reason"
    for label in _REQUIRED_FACTS:
        if any(map(_OPEN_FACT.fullmatch, re.findall(_LABEL.format(label=label), text))):
            return f"its {label} is still open"
    return ""


def _case_names(value: str) -> list[str]:
    """The ids or file names in a list such as `[a](link), cases/b.yaml and c`."""
    without_markdown = re.sub(r"\]\(.*?\)|[\\`*\[\]\"']", "", value)
    items = re.split(r",|;| and ", without_markdown)
    return [Path(item.split()[0]).name for item in items if item.strip()]


def _is_written_reason(reason: str) -> bool:
    return len(reason.split()) >= _MIN_REASON_WORDS and not _PLACEHOLDER.search(reason)

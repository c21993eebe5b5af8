"""Writes a postmortem for a case, and checks that a postmortem names a case or says why not."""

import hashlib
import math
import re
import subprocess
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from spanpin import units
from spanpin.cases.case import Case
from spanpin.cases.grading.graders import grade, grade_run
from spanpin.cases.recorder import evidence_of
from spanpin.cases.suite import StoredCase
from spanpin.cases.upkeep.affected_runs import failing_runs, incident_filter
from spanpin.cases.upkeep.duplicates import request_of
from spanpin.cases.upkeep.history import PastResult, red_then_green
from spanpin.cases.upkeep.incident_summary import ImpactText
from spanpin.cases.upkeep.timeline import case_timeline
from spanpin.config import Project
from spanpin.config.redaction import RedactionSettings
from spanpin.db.analysis.impact import impact_of, wait_for_signals
from spanpin.db.filter.hints import why_empty
from spanpin.db.lookup import loaded_among, read_runs
from spanpin.db.store import Store
from spanpin.errors import SpanpinError
from spanpin.files import read_text
from spanpin.redaction.api import redact_texts
from spanpin.runs.run import Run
from spanpin.text import markdown_text

REPORTING_DAYS = {"general": 15, "death": 10, "widespread": 2, "critical-infrastructure": 2}
"""EU AI Act, Article 73(2) to (4): days from becoming aware of a serious incident."""

_UNANSWERED = "TODO"
_NO_IMPACT = "Unknown: no traces were at hand in which the runs that were hit could be told apart."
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


class Findings(Struct):
    """What loaded traces add to a case."""

    impact: ImpactText | None = None
    facts: list[str] = []
    filter: str = ""
    """Empty if the runs that were hit were found by grading."""
    start_ns: int | None = None
    timeline: tuple[str, list[str]] | None = None
    """With `start_ns`, of the case's own run."""


def findings_in(
    store: Store, case: Case, settings: RedactionSettings, filter_: str = ""
) -> Findings:
    """`filter_` selects the runs that were hit. By default it is worked out from the case."""
    found = Findings(filter=filter_.strip() or incident_filter(store, case))
    filter_, counted = found.filter, ""
    if case.decision and not filter_:
        filter_, counted = failing_runs(store, case)
    wait_for_signals(store, filter_)
    impact = impact_of(store, filter_) if filter_ else None
    if filter_ and not impact:
        raise SpanpinError(why_empty(store, filter_))
    run = next(iter(read_runs(store, loaded_among(store, [case.source.trace_id]))), None)
    if run:
        found.start_ns, found.timeline = run.start_ns, case_timeline(case, run, settings)
    if impact:
        found.impact = ImpactText(store, impact, settings)
        found.facts = found.impact.facts(_fault(case, run, settings), counted)
    return found


def _fault(case: Case, run: Run | None, settings: RedactionSettings) -> str:
    """What makes the case red. The run has the true step numbers, but lacks the case's fakes."""
    if run and (verdict := grade_run(case, run, skip_judge=True)).outcome == "fail":
        harmless = [*case.fakes, *case.known_tools]
        [reason] = redact_texts([verdict.reason], evidence_of(run), settings, protected=harmless)
        return f"the case's run breaks {markdown_text(reason)}"
    if case.recorded and (verdict := grade(case, case.recorded, skip_judge=True)).outcome == "fail":
        return f"the case's recording breaks {markdown_text(verdict.reason)}"
    return markdown_text(case.title)


def postmortem_path(project: Project, case: Case) -> Path:
    return project.root / project.settings.suite.postmortems / f"{case.id}.md"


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
    findings: Findings | None = None,
) -> str:
    """The postmortem as Markdown. Its messages are the case's, whose redaction was reviewed."""
    case, findings = stored.case, findings or Findings()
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
    lines += ["", "## Impact", "", *(findings.facts or [_NO_IMPACT])]
    lines += ["", "## Timeline", "", *_timeline(stored, results, findings)]
    lines += ["", "Times are in UTC. Personal values are invented."]
    if evidence:
        lines += ["", "## Evidence", "", *_bullet_list(_evidence_facts(stored, evidence, results))]
        lines += ["", "The author chose the class. The date is a deadline; report at once."]
    return "\n".join(lines) + "\n"


class _Milestone(NamedTuple):
    time_ns: int | None
    text: str
    details: Sequence[str] = ()


def _timeline(stored: StoredCase, results: Sequence[PastResult], findings: Findings) -> list[str]:
    """What has a time, in its order, and then what has none."""
    written = _case_written(stored.path)
    if results:  # an edit since then has reset the file's time
        written = min(written, _Milestone(results[0].time_ns, "Case written (by its first run)"))
    milestones = [*_incident_milestones(stored.case, findings), written]
    for colour, result in zip(("red", "green"), red_then_green(results), strict=True):
        if result:
            text = f"Case first {colour}: {result.passes} of {result.attempts} attempts passed"
            milestones.append(_Milestone(result.time_ns, text))
        else:
            milestones.append(_Milestone(None, f"Case first {colour}: not seen on this machine"))
    lines = []
    for time_ns, text, details in sorted(milestones, key=lambda one: one.time_ns or math.inf):
        lines.append(f"- **{units.moment(time_ns) if time_ns else 'Unknown'}** {text}")
        lines += [f"  {line}" for line in details]
    return lines


def _incident_milestones(case: Case, findings: Findings) -> Iterator[_Milestone]:
    text = findings.impact
    if text:
        for change in text.impact.changes:
            yield _Milestone(change.time_ns, f"Version change: {text.change(change)}")
    yield _Milestone(text.impact.first_ns if text else None, "First run hit")
    title, steps = findings.timeline or case_timeline(case)
    yield _Milestone(findings.start_ns or _time_ns(case.source.time), title, steps)
    yield _Milestone(text.impact.last_ns if text else None, "Last run hit")


def _time_ns(text: str) -> int | None:
    try:
        when = datetime.fromisoformat(text)
    except ValueError:
        return None
    return int(when.replace(tzinfo=when.tzinfo or UTC).timestamp()) * 10**9


def _case_written(path: Path) -> _Milestone:
    """A case holds no date, and a checkout resets the file's. So git may know an earlier one."""
    saved = _Milestone(path.stat().st_mtime_ns, "Case written (last saved)")
    command = ["git", "log", "--diff-filter=A", "--format=%at", "-1", "--", path.name]
    try:
        log = subprocess.run(command, cwd=path.parent, capture_output=True, check=True, timeout=10)
        added_ns = int(log.stdout) * 10**9
    except (OSError, ValueError, subprocess.SubprocessError):
        return saved
    return min(saved, _Milestone(added_ns, "Case written (first committed)"))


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

"""Results for people and for CI: as text, JSON, JUnit XML and Markdown."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

import msgspec

from spanpin.cases.upkeep.history import RunOutcome
from spanpin.errors import SpanpinError
from spanpin.files import read_text
from spanpin.runner.results import NOT_REPRODUCED, CaseResult
from spanpin.text import markdown_text, one_line, visible
from spanpin.units import counted

_SHOWN_REASONS = 5
_MARKS = {"pass": "✓", "fail": "✗", "error": "!", "known failure": "~", NOT_REPRODUCED: "?"}


class _EarlierCase(msgspec.Struct):
    id: str
    verdict: RunOutcome


class _EarlierReport(msgspec.Struct):
    version: Literal[1]
    cases: list[_EarlierCase]


def read_baseline(path: Path) -> set[str]:
    """The cases that passed in an earlier JSON report."""
    try:
        report = msgspec.json.decode(read_text(path), type=_EarlierReport)
    except msgspec.DecodeError as error:
        raise SpanpinError(f"{path}: not a report of `spanpin run --json` ({error})") from None
    return {case.id for case in report.cases if case.verdict == "pass"}


def details(result: CaseResult) -> list[str]:
    """Why a case came out as it did, and where to look."""
    reasons = result.reasons
    lines = reasons[:_SHOWN_REASONS]
    if more := len(reasons) - len(lines):
        lines.append(f"and {counted(more, 'other reason')}")
    lines += [line for attempt in result.attempts for line in attempt.diff]
    lines += result.notes
    if result.trace:
        lines.append(f"open an attempt: spanpin {shlex.quote(str(result.trace))}")
    return lines


class Report(msgspec.Struct):
    target: str
    results: list[CaseResult]
    notes: list[str] = []
    passed_before: set[str] | None = None

    @property
    def regressions(self) -> list[str]:
        failing = (result.case.id for result in self.results if result.verdict == "fail")
        return [case_id for case_id in failing if case_id in (self.passed_before or ())]

    @property
    def exit_code(self) -> int:
        labels = {result.label for result in self.results}
        if any(result.unsafe for result in self.results):
            return 2
        if "fail" in labels:
            return 1
        return 2 if "error" in labels else 0

    @property
    def totals(self) -> str:
        count = Counter(result.label for result in self.results)
        flaky = sum(result.flaky for result in self.results)
        parts = [f"{count['pass']:,} passed", f"{count['fail']:,} failed"]
        parts += [counted(count[noun], noun) for noun in ("error", "known failure") if count[noun]]
        if count[NOT_REPRODUCED]:
            parts.append(f"{count[NOT_REPRODUCED]:,} {NOT_REPRODUCED}")
        if flaky:
            parts.append(f"{flaky:,} flaky")
        return " · ".join(parts)

    def text(self) -> str:
        lines = []
        for result in self.results:
            lines.append(f"{_MARKS[result.label]} {result.label}  {result.case.id}  {result.tally}")
            lines += [f"    {line}" for line in details(result)]
        return "\n".join([*lines, "", *self._closing(), f"{self.totals}  ({self.target})"])

    def json(self) -> dict[str, object]:
        return {
            "version": 1,
            "target": self.target,
            "notes": self.notes,
            "regressions": self.regressions,
            "cases": [_case_json(result) for result in self.results],
        }

    def junit(self) -> bytes:
        count = Counter(result.label for result in self.results)
        suites = ElementTree.Element("testsuites")
        suite = _element(
            suites,
            "testsuite",
            name="spanpin",
            tests=len(self.results),
            failures=count["fail"],
            errors=count["error"],
            skipped=count["known failure"],
            time=f"{sum(result.seconds for result in self.results):.3f}",
        )
        for result in self.results:
            name, time = result.case.id, f"{result.seconds:.3f}"
            test = _element(suite, "testcase", classname="spanpin", name=name, time=time)
            text = "\n".join([result.case.title, result.tally, *details(result)])
            if result.verdict == "pass":
                text = f"{result.label}\n{text}"
                _element(test, "system-out", text)
            else:
                tag = {"fail": "failure", "error": "error"}.get(result.label, "skipped")
                _element(test, tag, text, message=result.summary)
        _element(suite, "system-out", "\n".join([self.target, *self._closing()]))
        ElementTree.indent(suites)
        document: bytes = ElementTree.tostring(suites, "utf-8", xml_declaration=True)
        return document + b"\n"

    def markdown(self) -> str:
        lines = [f"### spanpin: {self.totals}", "", f"Against {markdown_text(self.target)}.", ""]
        for line in self._closing():
            lines += [markdown_text(line, len(line)), ""]
        lines += ["| Verdict | Case | Attempts | Why |", "|---|---|---|---|"]
        for result in sorted(self.results, key=lambda result: result.label == "pass"):
            why = "<br>".join(map(markdown_text, result.reasons[:_SHOWN_REASONS] + result.notes))
            verdict, name = f"{_MARKS[result.label]} {result.label}", markdown_text(result.case.id)
            lines.append(f"| {verdict} | {name} | {result.tally} | {why} |")
        return "\n".join(lines) + "\n"

    def _closing(self) -> Iterator[str]:
        yield from map(one_line, self.notes)
        for result in self.results:
            if result.unsafe:
                yield f"Stopped at {result.case.id}: no further attempt is safe."
        if self.passed_before is not None:
            yield f"Passed in the baseline and fail now: {', '.join(self.regressions) or 'none'}"


def _case_json(result: CaseResult) -> dict[str, object]:
    case = result.case
    return {
        "id": case.id,
        "title": case.title,
        "tags": case.tags,
        "verdict": result.verdict,
        "reproduced": result.reproduced,
        "flaky": result.flaky,
        "passes": result.passes,
        "runs": case.attempts,
        "min_passes": case.passes_needed,
        "known_failure": case.known_failure or None,
        "notes": result.notes,
        "attempts": [
            {
                "verdict": attempt.outcome,
                "reasons": attempt.reasons,
                "stubbed": attempt.stubbed,
                "trace": attempt.trace and str(attempt.trace),
                "seconds": round(attempt.seconds, 3),
            }
            for attempt in result.attempts
        ],
    }


def _element(
    parent: ElementTree.Element, tag: str, text: str = "", **attributes: object
) -> ElementTree.Element:
    """Add a child. Control characters are spelled out, since XML cannot hold most of them."""
    element = ElementTree.SubElement(
        parent, tag, {k: visible(str(v)) for k, v in attributes.items()}
    )
    element.text = visible(text)
    return element

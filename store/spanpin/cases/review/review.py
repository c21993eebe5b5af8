"""The review of a case's redaction, and the last check for leaks before it is written."""

import re
import secrets
from collections import Counter

import msgspec
from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.cases.case_file import dump_case
from spanpin.cases.grading.graders import grade
from spanpin.cases.review.fields import (
    as_data,
    case_leaves,
    is_free_text,
    map_case,
    product_words,
    program_names,
    references,
    where,
)
from spanpin.config.redaction import RedactionSettings
from spanpin.errors import SpanpinError
from spanpin.redaction.escapes import Unescaped
from spanpin.redaction.findings import Finding, Occurrence
from spanpin.redaction.leaves import KEY, KeyPath, Leaf
from spanpin.redaction.matching.scope import proper_words
from spanpin.redaction.redactor import Redactor
from spanpin.redaction.spelling import key_of

_MAX_RESCANS = 3
_MAX_ID_LENGTH = 160


class Leak(SpanpinError):
    """An original value is still in the case, although the user did not choose to keep it."""


class VerdictChanged(SpanpinError):
    """The case grades its own recording differently once it is redacted."""


class Passage(Struct, frozen=True):
    """One text of the case, before and after."""

    where: str
    original: str
    redacted: str
    is_free_text: bool
    marks: list[Occurrence]
    path: KeyPath


class Review:
    """The personal data found in a case, its replacements, and the reviewer's changes to both.

    `evidence` is the whole trace. A value that is recognised there is also redacted in the case.
    `earlier` is the case before an edit. What its review accepted starts out as kept.
    """

    def __init__(
        self,
        case: Case,
        evidence: object,
        settings: RedactionSettings,
        earlier: Case | None = None,
    ) -> None:
        self._settings, self._fakes = settings, case.fakes
        self._data = as_data(case)
        self._leaves = case_leaves(self._data)
        self._redactor = _redactor_for(case, self._leaves, settings, case.fakes)
        self._redactor.learn(self._leaves.values())
        self._redactor.learn_evidence(evidence)
        self._passages: list[Passage] = []
        self._rewritten: set[KeyPath] = set()
        self.findings: list[Finding] = []
        """The findings that occur in the case, in reading order."""
        self._refresh()
        if case.kept or earlier:
            self._keep_what_passed(case.kept, earlier)

    def passages(self) -> list[Passage]:
        """Each text that has a finding or is free text, in the order of the file."""
        return [
            passage
            for passage in self._passages
            if passage.marks or passage.is_free_text or passage.path in self._rewritten
        ]

    def toggle(self, finding: Finding) -> None:
        """Keep the value everywhere, or redact it again."""
        finding.kept = not finding.kept
        self._refresh()

    def add(self, phrase: str) -> Finding:
        """Redact a phrase that detection missed."""
        phrase = Unescaped(phrase.strip()).text
        if not self._occurs(phrase):
            raise SpanpinError(f"`{phrase}` does not occur in the case; give whole words")
        finding = self._redactor.add(phrase)
        self._refresh()
        return finding

    def _occurs(self, phrase: str) -> bool:
        if not key_of(phrase):
            return False
        probe = Redactor(RedactionSettings(deny=[phrase]))
        return any(probe.survivors(self._leaves.values()))

    def set_fake(self, finding: Finding, text: str) -> None:
        self._redactor.set_fake(finding, text)
        finding.kept = False
        self._refresh()

    def rewrite(self, passage: Passage, text: str) -> None:
        """Put `text` in place of the passage's original, and of its copies. It is checked too."""
        typed = [found.fake for found in self.findings if found.fake in text and not found.kept]
        self._redactor.spare(typed)
        self._fakes = [*self._fakes, *typed]
        for path, leaf in self._leaves.items():
            is_copy = passage.is_free_text and is_free_text(path) and leaf.text == passage.original
            if path == passage.path or is_copy:
                self._leaves[path] = leaf._replace(text=text)
                self._rewritten.add(path)
        self._redactor.learn(self._leaves.values())
        self._refresh()

    def redacted(self) -> Case:
        case = self._case_of({passage.path: passage.redacted for passage in self._passages})
        fakes = [
            Unescaped(passage.redacted[mark.redacted_start : mark.redacted_end]).text
            for passage in self._passages
            for mark in passage.marks
            if not mark.finding.kept
        ]
        case.fakes = _distinct([*self._fakes, *fakes])
        case.kept = _distinct([finding.original for finding in self.findings if finding.kept])
        return case

    def _redacted_until_stable(self) -> Case:
        """Redact, and scan the result again as lint will, until that finds nothing new.

        Next to a fake, a word that was missed at first can look like a name.
        """
        for _ in range(_MAX_RESCANS):
            case = self.redacted()
            count_before = len(self.findings)
            new_findings = unreviewed_findings(case, self._settings)
            for finding in new_findings:
                if self._occurs(finding.original):
                    values = [finding.original]
                else:  # it includes a fake, so take only its words that are in the original
                    values = list(filter(self._occurs, proper_words(finding.original)))
                for value in values:
                    self._redactor.suspect(value, finding.label)
            if new_findings:
                self._refresh()
            if len(self.findings) == count_before:
                case.fakes += [
                    finding.original for finding in new_findings
                ]  # fakes and ordinary words
                return case
        return self.redacted()

    def gate(self, *, accept_changed_verdict: bool = False) -> tuple[Case, str]:
        """The redacted case and the exact text of its file, if it is safe to write.

        The file's name is the case's id, which is scanned with the rest.
        """
        case, text = self._without_survivors()
        if not accept_changed_verdict:
            _require_same_verdict(
                self._case_of({path: leaf.text for path, leaf in self._leaves.items()}), case
            )
        return case, text

    def _without_survivors(self) -> tuple[Case, str]:
        """Redact and dump the case, and raise if an original value is still in it.

        A fake can equal an original by chance, so this retries twice with other fakes.
        """
        shown = self._redactor.key  # comes last, to restore the fakes that the user saw
        for key in (secrets.token_bytes(32), secrets.token_bytes(32), shown):
            case = self._redacted_until_stable()
            text = dump_case(case)
            in_file = [Leaf(text, fixed=True), *case_leaves(as_data(case)).values()]
            kinds = sorted({finding.label for finding in self._redactor.survivors(in_file)})
            if not kinds:
                return case, text
            self._redactor.redraw(key)
            self._refresh()
        raise Leak(
            f"nothing was written: an original value ({', '.join(kinds)}) is still in the case; "
            "in the preview, change its fake, rewrite the text or keep it"
        )

    def _case_of(self, texts: dict[KeyPath, str]) -> Case:
        data = map_case(self._data, lambda _, path: texts[path])
        data["id"] = (
            re.sub(r"[^A-Za-z0-9._-]+", "-", data["id"]).lstrip("._-")[:_MAX_ID_LENGTH] or "case"
        )
        return msgspec.convert(data, Case)

    def _refresh(self) -> None:
        """Redact every text again, and update the passages and findings."""
        done = {leaf: self._redactor.redact(leaf) for leaf in dict.fromkeys(self._leaves.values())}
        self._passages = []
        for path, leaf in self._leaves.items():
            redacted, marks = done[leaf]
            is_free = is_free_text(path) and bool(leaf.text) and path[-1] != KEY
            self._passages.append(
                Passage(where(self._data, path), leaf.text, redacted, is_free, marks, path)
            )
        counts = Counter(mark.finding for passage in self._passages for mark in passage.marks)
        self.findings = list(counts)
        for passage in reversed(self._passages):
            for mark in reversed(passage.marks):  # the spelling that a reader meets first
                mark.finding.original = Unescaped(passage.original[mark.start : mark.end]).text
        for finding, count in counts.items():
            finding.occurrences = count
            finding.fake = self._redactor.fake_of(finding, finding.original)

    def _keep_what_passed(self, kept: list[str], earlier: Case | None) -> None:
        """Keep the values that an earlier review kept, and the uncertain ones in text it read.

        A certain finding that was never kept came from a hand edit, and is still redacted.
        """
        passed = {key_of(value) for value in (*kept, *(earlier.kept if earlier else ()))}
        reviewed_texts = set()
        if earlier and earlier.reviewed:
            reviewed_texts = {leaf.text for leaf in case_leaves(as_data(earlier)).values()}
        read = {
            mark.finding
            for passage in self._passages
            if passage.original in reviewed_texts
            for mark in passage.marks
        }
        for finding in self.findings:
            was_accepted = finding.uncertain and finding in read
            finding.kept = was_accepted or key_of(finding.original) in passed
        self._refresh()


def _require_same_verdict(raw: Case, redacted: Case) -> None:
    if not raw.recorded or not redacted.recorded:
        return
    before, after = grade(raw, raw.recorded), grade(redacted, redacted.recorded)
    for old, new in zip(before.checks, after.checks, strict=False):
        if old.outcome != new.outcome:
            raise VerdictChanged(
                f"redaction changes the verdict of `{new.expectation}` on the recording from "
                f"{old.outcome} to {new.outcome}; it depends on a value that was replaced"
            )


def _distinct(values: list[str]) -> list[str]:
    """The first spelling of each value, in order."""
    by_key = {key_of(value): value for value in reversed(values)}
    return [by_key[key] for key in dict.fromkeys(map(key_of, values)) if key]


def unreviewed_findings(case: Case, settings: RedactionSettings) -> list[Finding]:
    """Personal data or secrets that are neither listed as fakes nor kept by a review."""
    leaves = case_leaves(as_data(case))
    redactor = _redactor_for(case, leaves, settings, [*case.fakes, *case.kept])
    return redactor.findings_in(leaves.values())


def _redactor_for(
    case: Case, leaves: dict[KeyPath, Leaf], settings: RedactionSettings, fakes: list[str]
) -> Redactor:
    return Redactor(
        settings,
        protected=program_names(leaves),
        references=references(case, leaves),
        vocabulary=" ".join(product_words(case, leaves)),
        fakes=fakes,
    )

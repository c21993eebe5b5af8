"""The review of a case's redaction, and the last check for leaks before it is written."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable
from functools import cache

import msgspec
from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.cases.case_file import dump_case
from spanpin.cases.grading.graders import grade
from spanpin.cases.review.fields import (
    all_values,
    as_data,
    attribute_names,
    case_leaves,
    field_names,
    is_free_text,
    map_case,
    program_names,
    references,
    where,
)
from spanpin.config.redaction import RedactionSettings
from spanpin.errors import SpanpinError
from spanpin.redaction.blobs import with_placeholders
from spanpin.redaction.detect.languages import can_judge
from spanpin.redaction.escapes import Unescaped
from spanpin.redaction.findings import SPECIAL_CATEGORIES, Finding, Occurrence
from spanpin.redaction.leaves import KEY, KeyPath, Leaf
from spanpin.redaction.matching.known import KnownValues
from spanpin.redaction.redactor import Redactor
from spanpin.redaction.spelling import key_of
from spanpin.units import counted

_MOST_DRAWS = 5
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
    `earlier` is the case before an edit. What its review accepted stays.
    `common` has the words that many other customers in the export use.
    """

    def __init__(
        self,
        case: Case,
        evidence: object,
        settings: RedactionSettings,
        earlier: Case | None = None,
        common: Container[str] = (),
    ) -> None:
        self._settings, self._fakes = settings, case.fakes
        self._data = as_data(case)
        self._leaves = case_leaves(self._data)
        self._blobs = 0
        for path, leaf in self._leaves.items():
            if (text := with_placeholders(leaf.text)) != leaf.text:
                self._leaves[path] = leaf._replace(text=text)
                self._blobs += 1
        read = case_leaves(as_data(earlier)).values() if earlier and earlier.reviewed else ()
        self._read = {leaf.text for leaf in read}
        self._foreign: set[str] = set()
        for path, leaf in self._leaves.items():
            if not leaf.fixed and not can_judge(leaf.text, is_prose=leaf.author == "customer"):
                self._leaves[path] = leaf._replace(fixed=True)  # a guess would take every word
                self._foreign.update({leaf.text} - self._read)
        self._redactor = _redactor_for(
            case,
            self._leaves,
            settings,
            case.fakes,
            {*self._read, *attribute_names(evidence)},
            common,
        )
        self._redactor.learn(self._leaves.values())
        self._redactor.learn_evidence(evidence)
        self._passages: list[Passage] = []
        self._rewritten: set[KeyPath] = set()
        self.findings: list[Finding] = []
        """The findings that occur in the case, in reading order."""
        self.answered: set[Finding] = set()
        self._refresh()
        kept = {key_of(value) for value in (*case.kept, *(earlier.kept if earlier else ()))}
        if kept_before := [found for found in self.findings if key_of(found.original) in kept]:
            self.decide(kept_before, keep=True)

    @property
    def questions(self) -> list[Finding]:
        """The doubtful findings. They are replaced unless the reviewer keeps them."""
        return [finding for finding in self.findings if finding.uncertain]

    def unjudged(self) -> list[Passage]:
        """Texts in a language in which we cannot tell a name from a word."""
        return [passage for passage in self._passages if passage.original in self._foreign]

    def warnings(self) -> list[str]:
        """Changes that may make the case a different problem. They quote nothing."""
        changed: dict[str, set[Finding]] = {"customer": set(), "developer": set()}
        for passage in self._passages:
            replaced = (mark.finding for mark in passage.marks if not mark.finding.kept)
            changed.get(self._leaves[passage.path].author, set()).update(replaced)
        warnings = []
        if changed["developer"]:
            values = counted(len(changed["developer"]), "value")
            warnings.append(
                f"The system prompt or catalogue changes ({values}); replay will differ."
            )
        words = sum(one.uncertain or one.label in SPECIAL_CATEGORIES for one in changed["customer"])
        if words:
            warnings.append(f"The request changes: {counted(words, 'replaced word')} may matter.")
        if self._blobs:
            warnings.append(f"Binary data is left out of {counted(self._blobs, 'text')}.")
        return warnings

    def passages(self) -> list[Passage]:
        """Each text that has a finding or is free text, in the order of the file."""
        return self._passages

    def decide(self, findings: list[Finding], *, keep: bool) -> None:
        """Keep these values everywhere, or replace them."""
        for finding in findings:
            finding.kept = keep
            self.answered.add(finding)
        self._refresh(only=set(findings))

    def in_field(self, label: str) -> list[Finding]:
        """The findings of every text with this label, such as `get_orders result`."""
        marks = (mark for one in self._passages if one.where == label for mark in one.marks)
        return list(dict.fromkeys(mark.finding for mark in marks))

    def add(self, phrase: str) -> Finding:
        """Redact a phrase that detection missed."""
        phrase = Unescaped(phrase.strip()).text
        probe: KnownValues[None] = KnownValues()
        probe.add(phrase, None)
        if not any(any(probe.find(Unescaped(leaf.text).text)) for leaf in self._leaves.values()):
            raise SpanpinError(f"`{phrase}` does not occur in the case; give whole words")
        finding = self._redactor.add(phrase)
        self._refresh()
        return finding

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
            is_copy = passage.is_free_text and path[-1] != KEY and leaf.text == passage.original
            if path == passage.path or is_copy:
                is_legible_now = leaf.text in self._foreign and can_judge(text, is_prose=True)
                self._leaves[path] = leaf._replace(
                    text=text, fixed=leaf.fixed and not is_legible_now
                )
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

    def gate(self, *, accept_changed_verdict: bool = False) -> tuple[Case, str]:
        """The redacted case and the exact text of its file, if it is safe to write.

        The file's name is the case's id, which is scanned with the rest.
        """
        case = self._without_survivors()
        if not accept_changed_verdict:
            _require_same_verdict(self._case_of({}), case)
        # Lint has no export to show that a prompt's value is everyone's, and to lint a fake can
        # make an ordinary word beside it look like a name.
        instructions = " ".join(
            leaf.text for leaf in self._leaves.values() if leaf.author == "developer"
        )
        for finding in unreviewed_findings(case, self._settings, self._redactor):
            (case.kept if finding.original in instructions else case.fakes).append(finding.original)
        return case, dump_case(case)

    def _without_survivors(self) -> Case:
        """The fake of `Suite 135` may be another address of the case, so this tries other fakes."""
        for attempt in range(_MOST_DRAWS):
            if attempt:
                self._redactor.redraw()
                self._refresh()
            case = self.redacted()
            kinds = {finding.label for finding in self._redactor.survivors(all_values(case))}
            if not kinds:
                return case
        raise Leak(
            f"nothing was written: an original value ({', '.join(sorted(kinds))}) is still in the "
            "case; in the preview, change its fake, rewrite the text or keep it"
        )

    def _case_of(self, texts: dict[KeyPath, str]) -> Case:
        data = map_case(self._data, lambda _, path: texts.get(path, self._leaves[path].text))
        data["id"] = (
            re.sub(r"[^A-Za-z0-9._-]+", "-", data["id"]).lstrip("._-")[:_MAX_ID_LENGTH] or "case"
        )
        return msgspec.convert(data, Case)

    def _refresh(self, only: set[Finding] | None = None) -> None:
        """Redact every text again, or those with the given findings, and update the passages."""
        redact = cache(self._redactor.redact)
        if only is None:
            passages = (self._passage(path, redact) for path in self._leaves)
        else:
            passages = (
                self._passage(one.path, redact)
                if any(mark.finding in only for mark in one.marks)
                else one
                for one in self._passages
            )
        self._passages = [passage for passage in passages if passage]
        counts = Counter(mark.finding for passage in self._passages for mark in passage.marks)
        self.findings = list(counts)
        first_spellings = {
            mark.finding: passage.original[mark.start : mark.end]
            for passage in reversed(self._passages)
            for mark in reversed(passage.marks)
        }
        for finding, count in counts.items():
            finding.original = Unescaped(first_spellings[finding]).text
            finding.occurrences = count
            finding.fake = self._redactor.fake_of(finding, finding.original)

    def _passage(
        self, path: KeyPath, redact: Callable[[Leaf], tuple[str, list[Occurrence]]]
    ) -> Passage | None:
        leaf = self._leaves[path]
        redacted, marks = redact(leaf)
        is_free = (
            bool(leaf.text)
            and path[-1] != KEY
            and (is_free_text(path) or leaf.text in self._foreign)
        )
        if marks or is_free or path in self._rewritten:
            return Passage(where(self._data, path), leaf.text, redacted, is_free, marks, path)
        return None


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


def unreviewed_findings(
    case: Case, settings: RedactionSettings, earlier: Redactor | None = None
) -> list[Finding]:
    """What is certainly personal, and neither listed as a fake nor kept by a review.

    Guesses and special categories are left to the reviewer: they may be the bug. What an `earlier`
    redactor with the same settings has read is not read again.
    """
    leaves = case_leaves(as_data(case))
    redactor = _redactor_for(case, leaves, settings, [*case.fakes, *case.kept])
    found = redactor.findings_in(leaves.values(), earlier.detections if earlier else {})
    return [finding for finding in found if finding.label not in SPECIAL_CATEGORIES]


def _redactor_for(
    case: Case,
    leaves: dict[KeyPath, Leaf],
    settings: RedactionSettings,
    fakes: list[str],
    read: Iterable[str] = (),
    common: Container[str] = (),
) -> Redactor:
    names = list(program_names(leaves))
    return Redactor(
        settings,
        protected=names,
        references=references(case, leaves),
        vocabulary={*names, *field_names(leaves), *read},
        things=re.findall("[a-z]+", case.source.model or ""),  # `Hello Claude`
        common=common,
        fakes=fakes,
    )

"""Redact many texts as one: a value found in any of them is replaced in all, by the same fake."""

import secrets
from collections.abc import Iterable, Iterator

from spanpin.config.redaction import RedactionSettings
from spanpin.redaction import findings as labels
from spanpin.redaction.anonymizer import replaced
from spanpin.redaction.detector import detect
from spanpin.redaction.escapes import Plain
from spanpin.redaction.fakes import WORDY, Fakes
from spanpin.redaction.findings import Finding, Mark, Span, disjoint
from spanpin.redaction.known import Known, Reach
from spanpin.redaction.leaves import Leaf, distinct_leaves
from spanpin.redaction.reach import applies, parts_of, reach_of
from spanpin.redaction.spelling import TOKEN, fold, in_case_of, key_of


class Redactor:
    """Call `learn` with every text first, then `redact` with each.

    `protected` values, such as tool names and run ids, stay unless they hold something personal.
    `fakes` come from an earlier review. Fakes depend on `key`, which is random and never stored.
    """

    def __init__(
        self,
        settings: RedactionSettings,
        *,
        protected: Iterable[str] = (),
        fakes: Iterable[str] = (),
        key: bytes | None = None,
    ) -> None:
        self._settings, self._key = settings, key or secrets.token_bytes(32)
        self._spared: set[str] = set()
        self.spare(fakes)
        self._shields: Known[bool] = Known()
        for values, is_absolute in ((protected, False), (settings.allow, True)):
            for value in values:
                self._shields.add(value, is_absolute)
        self._known: Known[Finding] = Known()
        self._findings: dict[str, Finding] = {}
        self._chosen: dict[str, str] = {}
        self._detected: dict[Leaf, tuple[Plain, list[Span]]] = {}
        self._located: dict[Leaf, list[Span]] = {}
        self._fakes: Fakes | None = None
        for phrase in settings.deny:
            self.add(phrase)

    def spare(self, fakes: Iterable[str]) -> None:
        """Leave these invented values alone in every text that is learnt from now on."""
        for fake in fakes:
            self._spared.update((key_of(fake), *map(fold, TOKEN.findall(fake))))

    def findings_in(self, leaves: Iterable[Leaf]) -> list[Finding]:
        """What each text shows by itself. This is much quicker than redacting."""
        found: dict[str, Finding] = {}
        for leaf in dict.fromkeys(leaves):
            plain, spans = self._detect(leaf)
            denied = _outside(list(self._recognised(leaf, plain.text)), self._shields, plain.text)
            for start, end, label, uncertain in (*spans, *denied):
                if not self._is_spared(value := plain.text[start:end]):
                    found.setdefault(
                        key_of(value), Finding(value, label, uncertain)
                    ).occurrences += 1
        return list(found.values())

    def learn(self, leaves: Iterable[Leaf]) -> None:
        for leaf in leaves:
            if leaf not in self._detected:
                plain, spans = self._detected[leaf] = self._detect(leaf)
                for span in spans:
                    self._note(plain.text[span.start : span.end], span.label, span.uncertain)

    def learn_evidence(self, evidence: object) -> None:
        """A guess about text that is not going to be written is not worth spreading."""
        for leaf in distinct_leaves(evidence):
            if leaf not in self._detected:
                self.learn([leaf._replace(fixed=True)])

    def add(self, phrase: str) -> Finding:
        """Replace `phrase` everywhere, whatever detection thinks of it."""
        finding = self._note(phrase, labels.PHRASE, uncertain=False)
        finding.kept = False
        self._known.add(phrase, finding, Reach.EVERYWHERE)
        return finding

    def set_fake(self, finding: Finding, text: str) -> None:
        self._chosen[key_of(finding.original)] = text
        self._fakes = None

    def redact(self, leaf: Leaf) -> tuple[str, list[Mark]]:
        """The new text, and each occurrence of a finding in it."""
        self.learn([leaf])
        plain = self._detected[leaf][0]
        changes = []
        for span in self._locate(leaf):
            value = plain.text[span.start : span.end]
            finding = self._finding(value, span.label, span.uncertain)
            start, end = plain.raw_offset(span.start), plain.raw_offset(span.end)
            new = plain.escaped_like(span.start, span.end, self.fake_of(finding, value))
            changes.append((finding, start, end, leaf.text[start:end] if finding.kept else new))
        return replaced(leaf.text, changes)

    def fake_of(self, finding: Finding, spelling: str) -> str:
        if (chosen := self._chosen.get(key_of(finding.original))) is not None:
            return chosen if spelling == finding.original else in_case_of(spelling, chosen)
        if self._fakes is None:
            self._fakes = Fakes(self._key, self._is_taken, self._spared)
            everyone = self._findings.values()
            self._fakes.announce(other.original for other in everyone if other.label in WORDY)
            for key, text in self._chosen.items():
                self._fakes.choose(self._findings[key].original, text)
        return self._fakes.fake(spelling, finding.label)

    def survivors(self, leaf: Leaf) -> Iterator[Finding]:
        """The findings that stand in a finished text although nobody chose to keep them."""
        text = Plain(leaf.text, is_pattern=leaf.is_pattern).text
        kept: Known[bool] = Known()
        for finding in self._findings.values():
            if finding.kept:
                kept.add(finding.original, True)
        spans = _outside(list(self._recognised(leaf, text)), kept, text)
        for span in _outside(spans, self._shields, text):
            yield self._finding(text[span.start : span.end], span.label, span.uncertain)

    def _is_taken(self, key: str) -> bool:
        return key in self._known or key in self._spared or key in self._shields

    def _detect(self, leaf: Leaf) -> tuple[Plain, list[Span]]:
        plain = Plain(leaf.text, is_pattern=leaf.is_pattern)
        spans = _outside(detect(leaf, plain, self._settings), self._shields, plain.text)
        return plain, [
            span for span in spans if not self._is_spared(plain.text[span.start : span.end])
        ]

    def _is_spared(self, value: str) -> bool:
        key = key_of(value)
        return (
            not key
            or key in self._spared
            or self._spared.issuperset(map(fold, TOKEN.findall(value)))
        )

    def _finding(self, value: str, label: str, uncertain: bool) -> Finding:
        key = key_of(value)
        if key not in self._findings:
            self._findings[key] = Finding(value, label, uncertain)
        return self._findings[key]

    def _note(self, value: str, label: str, uncertain: bool) -> Finding:
        is_new = key_of(value) not in self._findings
        finding = self._finding(value, label, uncertain)
        if is_new or (finding.uncertain and not uncertain):
            finding.label, finding.uncertain = label, uncertain
            self._known.add(value, finding, reach_of(value, label))
            for part, part_label in parts_of(value, label):
                if key_of(part) not in self._spared:
                    whole = self._finding(part, part_label, uncertain)
                    whole.uncertain &= uncertain
                    self._known.add(part, whole, reach_of(part, part_label))
            self._located.clear()
            self._fakes = None
        return finding

    def _recognised(self, leaf: Leaf, text: str) -> Iterator[Span]:
        for start, end, entry in self._known.find(text):
            if applies(entry, leaf, text, start, end):
                yield Span(start, end, entry.item.label, entry.item.uncertain)

    def _locate(self, leaf: Leaf) -> list[Span]:
        if leaf not in self._located:
            plain, detected = self._detected[leaf]
            recognised = _outside(
                list(self._recognised(leaf, plain.text)), self._shields, plain.text
            )
            self._located[leaf] = disjoint([*detected, *recognised], plain.text)
        return self._located[leaf]


def _outside(spans: list[Span], shields: Known[bool], text: str) -> list[Span]:
    """The spans that no shield covers. One that is not absolute lets plain personal data through."""
    if not spans:
        return spans
    cover: dict[int, tuple[int, int, bool]] = {}
    for start, end, entry in shields.find(text):
        cover.update(dict.fromkeys(range(start, end), (start, end, entry.item)))

    def is_covered(span: Span) -> bool:
        inner = labels.trimmed(span, text)
        if not (shield := cover.get(inner.start)) or shield[1] < inner.end:
            return False
        is_whole = shield[:2] == inner[:2]
        is_one_word = text[inner.start : inner.end].isalpha()
        return (
            shield[2]
            or span.uncertain
            or is_one_word
            or (is_whole and span.label in (labels.ID, labels.USERNAME, labels.PHONE, labels.CARD))
        )

    return [span for span in spans if not is_covered(span)]

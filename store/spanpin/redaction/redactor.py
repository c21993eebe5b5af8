"""Redact many texts as one: a value found in any of them is replaced in all, by the same fake."""

import secrets
from collections.abc import Iterable, Iterator
from functools import lru_cache

import msgspec

from spanpin.config.redaction import RedactionSettings
from spanpin.redaction import findings as labels
from spanpin.redaction.detect.detector import detect
from spanpin.redaction.detect.words import WordKind, look_up
from spanpin.redaction.escapes import Unescaped
from spanpin.redaction.findings import Finding, Occurrence, TextRange, disjoint
from spanpin.redaction.leaves import Leaf, distinct_leaves
from spanpin.redaction.matching.allow_list import AllowList
from spanpin.redaction.matching.known import KnownValues, Scope
from spanpin.redaction.matching.scope import applies, parts_of, scope_of
from spanpin.redaction.replace.anonymizer import Located, anonymize
from spanpin.redaction.replace.fakes import Fakes
from spanpin.redaction.spelling import TOKEN, fold, in_case_of, key_of

Detected = tuple[Unescaped, list[TextRange]]


def _detected(leaf: Leaf, settings: RedactionSettings) -> Detected:
    plain = Unescaped(leaf.text, is_pattern=leaf.is_pattern)
    return plain, detect(leaf, plain, settings)


@lru_cache(maxsize=8192)
def _detected_in_suite(leaf: Leaf, settings: bytes) -> Detected:
    """The cases of a suite share their prompts and tools. Raw traces never come this way."""
    return _detected(leaf, msgspec.json.decode(settings, type=RedactionSettings))


@lru_cache(maxsize=32)
def _terms_of(vocabulary: str) -> frozenset[str]:
    words = {word.lower() for word in TOKEN.findall(vocabulary)}
    return frozenset(word for word in words if not look_up(word).is_local_first_name)


class Redactor:
    """Call `learn` with every text first, then `redact` with each.

    `protected` values, such as tool names, stay unless they hold something personal.
    So do `references`, such as run ids, but a full or certain name goes from them too.
    `vocabulary` is text of the agent's own making, whose words are not guessed to be names.
    `fakes` come from an earlier review. New fakes depend on `key`, which is never stored.
    """

    def __init__(
        self,
        settings: RedactionSettings,
        *,
        protected: Iterable[str] = (),
        references: Iterable[str] = (),
        vocabulary: str = "",
        fakes: Iterable[str] = (),
        key: bytes | None = None,
    ) -> None:
        self._settings, self.key = settings, key or secrets.token_bytes(32)
        protected = list(protected)
        self._shields = AllowList(settings.allow, [*protected, *references])
        self._shields_for_names = AllowList(settings.allow, protected)
        self._names: KnownValues[Finding] = KnownValues()
        self._terms = _terms_of(vocabulary)
        self._spared: set[str] = set()
        self._known: KnownValues[Finding] = KnownValues()
        self._findings: dict[str, Finding] = {}
        self._parts: set[Finding] = set()
        self._noted: set[tuple[str, bool]] = set()
        self._invented: set[str] = set()
        self._chosen: dict[Finding, str] = {}
        self._detected: dict[Leaf, Detected] = {}
        self._located: dict[Leaf, list[TextRange]] = {}
        self._fakes: Fakes | None = None
        self.spare(fakes)
        self._earlier = frozenset(self._spared)
        for phrase in settings.deny:
            self.add(phrase)

    def spare(self, fakes: Iterable[str]) -> None:
        """Leave these invented values alone in every text that is learnt from now on."""
        for fake in fakes:
            self._spared.update((key_of(fake), *map(fold, TOKEN.findall(fake))))

    def learn(self, leaves: Iterable[Leaf]) -> None:
        for leaf in leaves:
            if leaf not in self._detected:
                plain, spans = _detected(leaf, self._settings)
                spans = self._unexcused(spans, plain.text)
                self._detected[leaf] = plain, spans
                for start, end, label, uncertain in spans:
                    self._note(plain.text[start:end], label, uncertain)

    def learn_evidence(self, evidence: object) -> None:
        """Only what is certain: a guess about text that will not be written should not spread."""
        read = {leaf.text for leaf in self._detected if len(leaf.text) > 200}
        leaves = (leaf for leaf in distinct_leaves(evidence) if leaf.text not in read)
        self.learn(leaf._replace(fixed=True) for leaf in leaves)

    def add(self, phrase: str) -> Finding:
        """Replace `phrase` everywhere, whatever detection thinks of it."""
        finding = self._note(phrase, labels.PHRASE, uncertain=False)
        finding.kept = False
        self._known.add(phrase, finding, Scope.EVERYWHERE)
        self._located.clear()
        return finding

    def suspect(self, value: str, label: str) -> None:
        """Treat `value` as if detection had guessed it."""
        self._note(value, label, uncertain=True)

    def set_fake(self, finding: Finding, text: str) -> None:
        self._chosen[finding] = text
        self._fakes = None

    def redraw(self, key: bytes) -> None:
        self.key, self._fakes = key, None

    def fake_of(self, finding: Finding, spelling: str) -> str:
        if (chosen := self._chosen.get(finding)) is not None:
            return chosen if spelling == finding.original else in_case_of(spelling, chosen)
        if self._fakes is None:
            self._fakes = Fakes(self.key, self._findings, self._is_taken, self._spared)
            for other, text in self._chosen.items():
                self._fakes.choose(other.original, text)
        self._invented.add(fake := self._fakes.fake(spelling, finding.label))
        return fake

    def redact(self, leaf: Leaf) -> tuple[str, list[Occurrence]]:
        """The new text, and each occurrence of a finding in it."""
        self.learn([leaf])
        plain, detected = self._detected[leaf]
        if leaf not in self._located:
            recognised = self._exposed(leaf, plain.text)
            self._located[leaf] = disjoint([*detected, *recognised], plain.text)
        found = [
            Located(self._finding(plain.text[start:end], label, uncertain), start, end)
            for start, end, label, uncertain in self._located[leaf]
        ]
        return anonymize(plain, found, self.fake_of)

    def survivors(self, leaves: Iterable[Leaf]) -> Iterator[Finding]:
        """The findings that stand in finished texts although nobody chose to keep them."""
        kept = AllowList(finding.original for finding in self._findings.values() if finding.kept)
        invented = AllowList(self._invented)
        for leaf in dict.fromkeys(leaves):
            text = Unescaped(leaf.text, is_pattern=leaf.is_pattern).text
            spans = kept.outside(self._exposed(leaf, text), text)
            outside_fakes = set(invented.outside(spans, text))
            for span in spans:
                value = text[span.start : span.end]
                # An invented IBAN may happen to hold the four digits of someone's card.
                is_whole = not text[span.end : span.end + 1].isalnum()
                if span in outside_fakes or (is_whole and scope_of(value) is Scope.EVERYWHERE):
                    yield self._finding(value, span.label, span.uncertain)

    def findings_in(self, leaves: Iterable[Leaf]) -> list[Finding]:
        """What each finished text shows by itself. This is much quicker than redacting."""
        found: dict[str, Finding] = {}
        settings = msgspec.json.encode(self._settings)
        for leaf in dict.fromkeys(leaves):
            plain, spans = _detected_in_suite(leaf, settings)
            denied = _recognised(self._known, leaf, plain.text)
            for start, end, label, uncertain in self._unexcused([*spans, *denied], plain.text):
                value = plain.text[start:end]
                found.setdefault(key_of(value), Finding(value, label, uncertain)).occurrences += 1
        return list(found.values())

    def _is_taken(self, key: str) -> bool:
        return key in self._known or key in self._earlier or key in self._shields

    def _unexcused(self, spans: list[TextRange], text: str) -> list[TextRange]:
        def is_fake(value: str) -> bool:
            """Also a fake name that has drawn in the ordinary words beside it."""
            tokens = TOKEN.findall(value)
            others = [token for token in tokens if fold(token) not in self._spared]
            are_words = all(
                token.isalpha() and look_up(token).kind <= WordKind.WORD for token in others
            )
            return key_of(value) in self._spared or not others or (are_words and others != tokens)

        def is_term(span: TextRange) -> bool:
            words = TOKEN.findall(text[span.start : span.end].lower())
            return span.uncertain and span.label == labels.PERSON and self._terms.issuperset(words)

        real = (
            span for span in spans if not is_term(span) and not is_fake(text[span.start : span.end])
        )
        return self._shields.outside(real, text)

    def _finding(self, value: str, label: str, uncertain: bool) -> Finding:
        key = key_of(value)
        if key not in self._findings:
            self._findings[key] = Finding(value, label, uncertain)
        return self._findings[key]

    def _note(self, value: str, label: str, uncertain: bool) -> Finding:
        finding = self._finding(value, label, uncertain)
        if finding in self._parts:  # so far it was known only as a piece of something else
            self._parts.remove(finding)
            finding.original, finding.label = value, label
        if (value, uncertain) in self._noted:
            return finding
        self._noted.add((value, uncertain))
        self._know(value, label, uncertain)
        for part, part_label in parts_of(value, label):
            if key_of(part) not in self._findings:
                self._parts.add(self._finding(part, part_label, uncertain))
            if key_of(part) not in self._spared:
                self._know(part, part_label, uncertain)
        self._located.clear()
        self._fakes = None
        return finding

    def _know(self, value: str, label: str, uncertain: bool) -> None:
        finding = self._finding(value, label, uncertain)
        if finding.uncertain and not uncertain:
            finding.label, finding.uncertain = label, False
        scope = scope_of(value)
        self._known.add(value, finding, scope)
        if label == labels.PERSON and (not uncertain or " " in value):
            self._names.add(value, finding, scope)

    def _exposed(self, leaf: Leaf, text: str) -> list[TextRange]:
        """Where known values stand that nothing shields."""
        spans = _recognised(self._known, leaf, text)
        exposed = self._shields.outside(spans, text)
        if len(exposed) == len(spans):
            return exposed
        names = self._shields_for_names.outside(_recognised(self._names, leaf, text), text)
        return disjoint([*exposed, *names], text)


def _recognised(known: KnownValues[Finding], leaf: Leaf, text: str) -> list[TextRange]:
    return [
        TextRange(start, end, entry.item.label, entry.item.uncertain)
        for start, end, entry in known.find(text)
        if applies(entry, leaf, text, start, end)
    ]

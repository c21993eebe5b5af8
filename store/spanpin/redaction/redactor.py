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

_LONG_TEXT = 200  # a shorter text is read again under each key, which may change its meaning


def _detected(leaf: Leaf, settings: RedactionSettings) -> Detected:
    source = Unescaped(leaf.text, is_pattern=leaf.is_pattern)
    return source, detect(leaf, source, settings)


@lru_cache(maxsize=8192)
def _detected_in_suite(leaf: Leaf, settings: bytes) -> Detected:
    """Cached, since the cases of a suite share their prompts and tools. Not for raw traces."""
    return _detected(leaf, msgspec.json.decode(settings, type=RedactionSettings))


@lru_cache(maxsize=32)
def _vocabulary_words(vocabulary: str) -> frozenset[str]:
    words = {word.lower() for word in TOKEN.findall(vocabulary)}
    return frozenset(word for word in words if not look_up(word).is_local_first_name)


class Redactor:
    """Call `learn` with every text first, then `redact` with each.

    - `protected` values, such as tool names, stay unless they hold something personal.
    - `references`, such as run ids, stay too, but a person's name in them is replaced.
    - `vocabulary` is the agent's own text, whose words are never guessed to be names.
    - `fakes` come from an earlier review, and are left alone.
    - `key` seeds the new fakes. It is never stored.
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
        self._settings = settings
        self.key = key or secrets.token_bytes(32)
        protected = list(protected)
        self._allow_list = AllowList(settings.allow, [*protected, *references])
        self._allow_list_for_names = AllowList(settings.allow, protected)
        self._names: KnownValues[Finding] = KnownValues()
        self._vocabulary = _vocabulary_words(vocabulary)
        self._fake_keys: set[str] = set()
        self._known: KnownValues[Finding] = KnownValues()
        self._findings: dict[str, Finding] = {}
        self._parts: set[Finding] = set()
        """Findings seen only as a part of another, such as a surname."""
        self._recorded: set[tuple[str, bool]] = set()
        self._invented: set[str] = set()
        self._user_fakes: dict[Finding, str] = {}
        self._detected: dict[Leaf, Detected] = {}
        self._located: dict[Leaf, list[TextRange]] = {}
        self._fakes: Fakes | None = None
        self.spare(fakes)
        self._earlier_fakes = frozenset(self._fake_keys)
        for phrase in settings.deny:
            self.add(phrase)

    def spare(self, fakes: Iterable[str]) -> None:
        """Leave these invented values alone in every text that is learnt from now on."""
        for fake in fakes:
            self._fake_keys.update((key_of(fake), *map(fold, TOKEN.findall(fake))))

    def learn(self, leaves: Iterable[Leaf]) -> None:
        for leaf in leaves:
            if leaf not in self._detected:
                source, spans = _detected(leaf, self._settings)
                spans = self._without_exempt(spans, source.text)
                self._detected[leaf] = source, spans
                for start, end, label, uncertain in spans:
                    self._record(source.text[start:end], label, uncertain)

    def learn_evidence(self, evidence: object) -> None:
        """Learn from data that will not be written. Only certain findings count, not guesses."""
        already_read = {leaf.text for leaf in self._detected if len(leaf.text) > _LONG_TEXT}
        leaves = (leaf for leaf in distinct_leaves(evidence) if leaf.text not in already_read)
        self.learn(leaf._replace(fixed=True) for leaf in leaves)

    def add(self, phrase: str) -> Finding:
        """Replace `phrase` everywhere, whatever detection thinks of it."""
        finding = self._record(phrase, labels.PHRASE, uncertain=False)
        finding.kept = False
        self._known.add(phrase, finding, Scope.EVERYWHERE)
        self._located.clear()
        return finding

    def suspect(self, value: str, label: str) -> None:
        """Treat `value` as if detection had guessed it."""
        self._record(value, label, uncertain=True)

    def set_fake(self, finding: Finding, text: str) -> None:
        self._user_fakes[finding] = text
        self._fakes = None

    def redraw(self, key: bytes) -> None:
        """Draw all fakes anew with another key."""
        self.key = key
        self._fakes = None

    def fake_of(self, finding: Finding, spelling: str) -> str:
        if (chosen := self._user_fakes.get(finding)) is not None:
            return chosen if spelling == finding.original else in_case_of(spelling, chosen)
        if self._fakes is None:
            self._fakes = Fakes(self.key, self._findings, self._is_taken, self._fake_keys)
            for other, text in self._user_fakes.items():
                self._fakes.choose(other.original, text)
        fake = self._fakes.fake(spelling, finding.label)
        self._invented.add(fake)
        return fake

    def redact(self, leaf: Leaf) -> tuple[str, list[Occurrence]]:
        """The new text, and each occurrence of a finding in it."""
        self.learn([leaf])
        source, detected = self._detected[leaf]
        if leaf not in self._located:
            recognised = self._known_occurrences(leaf, source.text)
            self._located[leaf] = disjoint([*detected, *recognised], source.text)
        found = [
            Located(self._finding(source.text[start:end], label, uncertain), start, end)
            for start, end, label, uncertain in self._located[leaf]
        ]
        return anonymize(source, found, self.fake_of)

    def survivors(self, leaves: Iterable[Leaf]) -> Iterator[Finding]:
        """The findings that are still in redacted texts although nobody chose to keep them."""
        kept = AllowList(finding.original for finding in self._findings.values() if finding.kept)
        invented = AllowList(self._invented)
        for leaf in dict.fromkeys(leaves):
            text = Unescaped(leaf.text, is_pattern=leaf.is_pattern).text
            spans = kept.outside(self._known_occurrences(leaf, text), text)
            outside_fakes = set(invented.outside(spans, text))
            for span in spans:
                value = text[span.start : span.end]
                # An invented IBAN may happen to hold the four digits of someone's card.
                is_whole = not text[span.end : span.end + 1].isalnum()
                if span in outside_fakes or (is_whole and scope_of(value) is Scope.EVERYWHERE):
                    yield self._finding(value, span.label, span.uncertain)

    def findings_in(self, leaves: Iterable[Leaf]) -> list[Finding]:
        """Detect findings in each text by itself, which is much quicker than redacting."""
        found: dict[str, Finding] = {}
        settings = msgspec.json.encode(self._settings)
        for leaf in dict.fromkeys(leaves):
            source, spans = _detected_in_suite(leaf, settings)
            denied = _recognised(self._known, leaf, source.text)
            for start, end, label, uncertain in self._without_exempt(
                [*spans, *denied], source.text
            ):
                value = source.text[start:end]
                found.setdefault(key_of(value), Finding(value, label, uncertain)).occurrences += 1
        return list(found.values())

    def _is_taken(self, key: str) -> bool:
        return key in self._known or key in self._earlier_fakes or key in self._allow_list

    def _without_exempt(self, spans: list[TextRange], text: str) -> list[TextRange]:
        """Drop the spans that are fakes, vocabulary or allowed values."""

        def is_fake(value: str) -> bool:
            """Whether it is a fake, perhaps detected together with ordinary words beside it."""
            tokens = TOKEN.findall(value)
            others = [token for token in tokens if fold(token) not in self._fake_keys]
            are_words = all(
                token.isalpha() and look_up(token).kind <= WordKind.WORD for token in others
            )
            return (
                key_of(value) in self._fake_keys or not others or (are_words and others != tokens)
            )

        def is_vocabulary(span: TextRange) -> bool:
            words = TOKEN.findall(text[span.start : span.end].lower())
            return (
                span.uncertain
                and span.label == labels.PERSON
                and self._vocabulary.issuperset(words)
            )

        real = (
            span
            for span in spans
            if not is_vocabulary(span) and not is_fake(text[span.start : span.end])
        )
        return self._allow_list.outside(real, text)

    def _finding(self, value: str, label: str, uncertain: bool) -> Finding:
        key = key_of(value)
        if key not in self._findings:
            self._findings[key] = Finding(value, label, uncertain)
        return self._findings[key]

    def _record(self, value: str, label: str, uncertain: bool) -> Finding:
        """Record a detected value and its parts, so that they are found in all other texts."""
        finding = self._finding(value, label, uncertain)
        if finding in self._parts:
            self._parts.remove(finding)
            finding.original, finding.label = value, label
        if (value, uncertain) in self._recorded:
            return finding
        self._recorded.add((value, uncertain))
        self._index(value, label, uncertain)
        for part, part_label in parts_of(value, label):
            if key_of(part) not in self._findings:
                self._parts.add(self._finding(part, part_label, uncertain))
            if key_of(part) not in self._fake_keys:
                self._index(part, part_label, uncertain)
        self._located.clear()
        self._fakes = None
        return finding

    def _index(self, value: str, label: str, uncertain: bool) -> None:
        finding = self._finding(value, label, uncertain)
        if finding.uncertain and not uncertain:
            finding.label, finding.uncertain = label, False
        scope = scope_of(value)
        self._known.add(value, finding, scope)
        if label == labels.PERSON and (not uncertain or " " in value):
            self._names.add(value, finding, scope)

    def _known_occurrences(self, leaf: Leaf, text: str) -> list[TextRange]:
        """Where known values occur in the text, outside what the allow lists cover."""
        spans = _recognised(self._known, leaf, text)
        not_allowed = self._allow_list.outside(spans, text)
        if len(not_allowed) == len(spans):
            return not_allowed
        names = self._allow_list_for_names.outside(_recognised(self._names, leaf, text), text)
        return disjoint([*not_allowed, *names], text)


def _recognised(known: KnownValues[Finding], leaf: Leaf, text: str) -> list[TextRange]:
    return [
        TextRange(start, end, entry.item.label, entry.item.uncertain)
        for start, end, entry in known.find(text)
        if applies(entry, leaf, text, start, end)
    ]

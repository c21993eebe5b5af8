"""Redact many texts as one: a value found in any of them is replaced in all, by the same fake."""

import secrets
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache

import msgspec

from spanpin.config.redaction import RedactionSettings
from spanpin.redaction import findings as labels
from spanpin.redaction.blobs import with_placeholders
from spanpin.redaction.detect.detector import Detection, detect
from spanpin.redaction.detect.lexicon import Listed
from spanpin.redaction.detect.names.cues import SUFFIXES
from spanpin.redaction.detect.words import WordKind, look_up
from spanpin.redaction.escapes import Unescaped
from spanpin.redaction.findings import Finding, Occurrence, TextRange, disjoint
from spanpin.redaction.leaves import Leaf, distinct_leaves
from spanpin.redaction.matching import scope
from spanpin.redaction.matching.allow_list import AllowList
from spanpin.redaction.matching.known import KnownValues, Scope
from spanpin.redaction.matching.vocabulary import Vocabulary
from spanpin.redaction.replace.anonymizer import Located, anonymize
from spanpin.redaction.replace.fakes import Fakes
from spanpin.redaction.spelling import CHUNK, TOKEN, fold, in_case_of, key_of

_LONG_TEXT = 200  # a shorter text is read again under each key, which may change its meaning
_NO_CHANCE = 8  # a fake does not spell so many characters of an original by accident


@lru_cache(maxsize=8192)
def _detect_in_suite(leaf: Leaf, settings: bytes) -> Detection:
    """Cached, since the cases of a suite share their prompts and tools. Not for raw traces."""
    return detect(leaf, msgspec.json.decode(settings, type=RedactionSettings))


class Redactor:
    """Call `learn` with every text first, then `redact` with each.

    - `protected` values, such as tool names, stay unless they hold something personal.
    - `references`, such as run ids, stay too, but a person's name in them is replaced.
    - `vocabulary` texts, and words that are `common` among customers, are never guessed at.
    - `things` are no people unless a key says so.
    - `fakes` come from an earlier review, and are left alone.
    - `key` seeds the new fakes. It is never stored.
    """

    def __init__(
        self,
        settings: RedactionSettings,
        *,
        protected: Iterable[str] = (),
        references: Iterable[str] = (),
        vocabulary: Iterable[str] = (),
        things: Iterable[str] = (),
        common: Container[str] = (),
        fakes: Iterable[str] = (),
        key: bytes | None = None,
    ) -> None:
        self._settings = settings
        self._key = key or secrets.token_bytes(32)
        self._allow_list = AllowList(settings.allow, protected, references)
        self._vocabulary = Vocabulary([*settings.vocabulary, *vocabulary], common)
        self._vocabulary.add_things(things)
        self._stems: dict[str, str] = {}
        self._inflected: dict[str, str] = {}
        """The key of an inflected name → that name, whose fake it gets."""
        self._fake_keys: set[str] = set()
        self._known: KnownValues[Finding] = KnownValues()
        self._findings: dict[str, Finding] = {}
        self._parts: set[Finding] = set()
        """Findings seen only as a part of another, such as a surname."""
        self._recorded: set[tuple[str, bool]] = set()
        self._invented: set[str] = set()
        self._user_fakes: dict[Finding, str] = {}
        self.detections: dict[Leaf, Detection] = {}
        """What each learnt text holds by itself."""
        self._detected: dict[Leaf, tuple[Unescaped, list[TextRange]]] = {}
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
        new = (leaf for leaf in dict.fromkeys(leaves) if leaf not in self._detected)
        read = {leaf: detect(leaf, self._settings) for leaf in new}
        self.detections |= read
        for leaf, source, spans in self._sifted(read):
            self._detected[leaf] = source, spans
            for span in spans:
                self._record(source.text[span.start : span.end], span.label, span.uncertain)

    def _sifted(
        self, read: dict[Leaf, Detection]
    ) -> Iterator[tuple[Leaf, Unescaped, list[TextRange]]]:
        """Learn the vocabulary from all the texts, and then yield the spans that it leaves."""
        found = []
        for leaf, (source, spans, things) in read.items():
            self._vocabulary.add_things(things)
            if leaf.author == "developer":
                spans = self._vocabulary.learn_instructions(spans, source.text)
            elif leaf.author == "reviewer":
                spans = [span for span in spans if span.label in scope.NAMING_LABELS]
            found.append((leaf, source, spans))
        for leaf, source, spans in found:
            yield leaf, source, self._without_exempt(spans, source.text)

    def learn_evidence(self, evidence: object) -> None:
        """Learn from data that will not be written. Only certain findings count, not guesses."""
        read = {leaf[:3] for leaf in self._detected}
        whole = {
            leaf.text
            for leaf in self._detected
            if len(leaf.text) > _LONG_TEXT or leaf.author == "developer"
        }
        leaves = (
            leaf._replace(text=with_placeholders(leaf.text), fixed=True)
            for leaf in distinct_leaves(evidence)
            if leaf.text not in whole and leaf[:3] not in read
        )
        self.learn(leaf for leaf in leaves if leaf.text not in whole)

    def add(self, phrase: str) -> Finding:
        """Replace `phrase` everywhere, whatever detection thinks of it."""
        finding = self._record(phrase, labels.PHRASE, uncertain=False)
        finding.kept = False
        self._known.add(phrase, finding, Scope.EVERYWHERE)
        self._located.clear()
        return finding

    def set_fake(self, finding: Finding, text: str) -> None:
        self._user_fakes[finding] = text
        self._fakes = None

    def redraw(self) -> None:
        """Draw all fakes anew."""
        self._key, self._fakes = secrets.token_bytes(32), None

    def fake_of(self, finding: Finding, spelling: str) -> str:
        if (chosen := self._user_fakes.get(finding)) is not None:
            return chosen if spelling == finding.original else in_case_of(spelling, chosen)
        if self._fakes is None:
            self._fakes = Fakes(self._key, self._findings, self._is_taken, self._fake_keys)
            for other, text in self._user_fakes.items():
                self._fakes.choose(other.original, text)
        if name := self._inflected.get(key_of(spelling)):
            spelling = in_case_of(spelling, name)
        fake = self._fakes.fake(spelling, finding.label)
        self._invented.add(fake)
        return fake

    def redact(self, leaf: Leaf) -> tuple[str, list[Occurrence]]:
        """The new text, and each occurrence of a finding in it."""
        if leaf not in self._detected:
            self.learn([leaf])
        source, detected = self._detected[leaf]
        if leaf not in self._located:
            recognised = self._known_occurrences(leaf, source.text)
            self._located[leaf] = disjoint([*detected, *recognised], source.text)
        found = [
            Located(self._finding(source.text[start:end], label, uncertain), start, end)
            for start, end, label, uncertain, _ in self._located[leaf]
        ]
        return anonymize(source, found, self.fake_of)

    def survivors(self, leaves: Iterable[Leaf]) -> Iterator[Finding]:
        """The findings that are still in redacted texts although nobody chose to keep them.

        Values as short or ordinary as `Mark` count only in a fake that the user chose.
        """
        kept = AllowList(finding.original for finding in self._findings.values() if finding.kept)
        invented = AllowList(self._invented).known
        chosen = [Leaf(text) for finding, text in self._user_fakes.items() if not finding.kept]
        for leaf in dict.fromkeys([*chosen, *leaves]):
            text = Unescaped(leaf.text, is_pattern=leaf.is_pattern).text
            for span in kept.outside(self._known_occurrences(leaf, text), text):
                value = text[span.start : span.end]
                is_chance = len(key_of(value)) < _NO_CHANCE and any(
                    start < span.end and span.start < end for start, end, _ in invented.find(text)
                )
                if leaf in chosen or (scope.scope_of(value) is Scope.EVERYWHERE and not is_chance):
                    yield self._finding(value, span.label, span.uncertain)

    def findings_in(self, leaves: Iterable[Leaf], known: Mapping[Leaf, Detection]) -> list[Finding]:
        """The certain findings of each text by itself, which is much quicker than redacting."""
        found: dict[str, Finding] = {}
        settings = msgspec.json.encode(self._settings)
        read = {leaf: known.get(leaf) or _detect_in_suite(leaf, settings) for leaf in leaves}
        for leaf, source, spans in self._sifted(read):
            denied = self._without_exempt(self._known_occurrences(leaf, source.text), source.text)
            for span in (*spans, *denied):
                if not span.uncertain:
                    value = source.text[span.start : span.end]
                    found.setdefault(key_of(value), Finding(value, span.label)).occurrences += 1
        return list(found.values())

    def _is_taken(self, key: str) -> bool:
        return key in self._known or key in self._earlier_fakes or key in self._allow_list.known

    def _without_exempt(self, spans: list[TextRange], text: str) -> list[TextRange]:
        """Drop the spans that are fakes, vocabulary or allowed values."""

        def is_fake(value: str) -> bool:
            """Whether it is a fake, perhaps detected together with ordinary words beside it."""
            tokens = TOKEN.findall(value)
            others = [
                token
                for token in tokens
                if fold(token) not in self._fake_keys and token.lower() not in SUFFIXES
            ]
            are_words = all(
                token.isalpha() and look_up(token).kind <= WordKind.WORD for token in others
            )
            return (
                key_of(value) in self._fake_keys or not others or (are_words and others != tokens)
            )

        real = (
            span
            for span in spans
            if not self._vocabulary.covers(span, text) and not is_fake(text[span.start : span.end])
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
        for part, part_label in scope.parts_of(value, label):
            if uncertain and _is_ordinary(part):
                continue
            if key_of(part) not in self._findings:
                self._parts.add(self._finding(part, part_label, uncertain))
            if key_of(part) not in self._fake_keys:
                self._index(part, part_label, uncertain)
        self._located.clear()
        self._fakes = None
        return finding

    def _index(self, value: str, label: str, uncertain: bool) -> None:
        finding = self._finding(value, label, uncertain)
        if finding.uncertain and (not uncertain or finding.label == labels.WORD):
            finding.label, finding.uncertain = label, uncertain
        is_town = label == labels.ADDRESS and "".join(CHUNK.findall(value)).isalpha()
        if (is_town or uncertain) and self._vocabulary.has_words(value):
            return  # the customer may live in Boston, but the flight still goes there
        if uncertain and label == labels.PERSON and _is_ordinary(value):
            return
        is_word_too = label in (*labels.SPECIAL_CATEGORIES, labels.SECRET, labels.USERNAME)
        if (
            is_word_too
            and look_up(value).frequency > 4.75
            and not look_up(value).has(Listed.LOCAL_FIRST_NAME)
        ):
            return  # she may be black, and still want the black shoes
        self._known.add(value, finding, scope.scope_of(value))
        if label == labels.PERSON and not uncertain and value.isalpha() and scope.stem_of(value):
            self._stems[scope.stem_of(value)] = value

    def _known_occurrences(self, leaf: Leaf, text: str) -> list[TextRange]:
        """Where known values occur in the text, outside what the allow list covers."""
        spans = [
            TextRange(start, end, entry.item.label, entry.item.uncertain)
            for start, end, entry in self._known.find(text)
            if scope.applies(entry, leaf, text, start, end)
        ]
        for start, end, name in () if leaf.fixed else scope.inflected_names(text, self._stems):
            own = self._findings.get(key_of(text[start:end]))
            if own is None or own.uncertain or key_of(own.original) in self._inflected:
                self._inflected[key_of(text[start:end])] = name
                spans.append(TextRange(start, end, labels.PERSON))
        return disjoint(self._allow_list.outside(spans, text), text)


def _is_ordinary(value: str) -> bool:
    """A wrong guess must not take an ordinary word with it everywhere, nor `Álbum` `album`."""
    word = look_up(fold(value))
    return value.isalpha() and word.kind < WordKind.RARE and not word.has(Listed.LOCAL)

"""Rules that find a value by a pattern, and a quick search for where each is worth trying."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import re2  # type: ignore[import-untyped]

from spanpin.redaction.findings import TextRange, stretches_around

_MARGIN = 90  # how far from its clue a match may start, or have to read
_CLASS_OR_ESCAPE = r"\[(?:\\.|[^\]\\])+\]|\\."
_IN_GROUP = rf"(?:{_CLASS_OR_ESCAPE}|[^()]|\(%s\))*+"
_LOOSENINGS = {
    r"\(\?<?[=!]%s\)" % (_IN_GROUP % (_IN_GROUP % (_IN_GROUP % "[^()]*"))): "",  # lookarounds
    rf"((?:{_CLASS_OR_ESCAPE})\+?)|(?<=[*+?}}])\+": r"\1",  # possessive repeats
    r"(\{\d+,)(?:\d\d+|[5-9])": r"\1",  # high bounds, which multiply RE2's states
    r"\[\^[^\]]*[^\0-\x7f][^\]]*\]": "(?s:.)",  # `[^“]` would exclude all that shares its stand-in
}


@dataclass(frozen=True)
class Rule:
    """The value is the last group that matched, unless it has a name; else the whole match.

    A `clue` is a simpler pattern that stands wherever this one matches. Give one if this would
    match nearly anywhere without its lookarounds, or if it looks for an earlier rule's blanks.
    """

    label: str
    pattern: str
    accepts: Callable[[re.Match[str]], object] = bool
    uncertain: bool = False
    clue: str = ""

    def find(self, text: str, stretches: list[list[int]]) -> Iterator[TextRange]:
        pattern, done = re.compile(self.pattern), 0
        for start, end in stretches:
            while found := pattern.search(text, max(start, done), end):
                # The end of a stretch may cut a value short, or look like the end of a word.
                match = found if end >= len(text) else pattern.match(text, found.start())
                done = (match or found).end()
                if match and self.accepts(match):
                    group = 0 if match.lastgroup else match.lastindex or 0
                    yield TextRange(*match.span(group), self.label, self.uncertain)


def _loosened(pattern: str) -> str:
    """A pattern that RE2 can run, and that matches wherever the given one does."""
    for syntax, replacement in _LOOSENINGS.items():
        pattern = re.sub(syntax, replacement, pattern)
    return pattern


def _as_ascii(text: str) -> bytes:
    """RE2's `\\w`, `\\d` and `\\s` know only ASCII, so each other character gets a stand-in."""

    def stand_in(match: re.Match[str]) -> str:
        one = match[0]
        return "0" if one.isdecimal() else "x" if one.isalnum() else " " if one.isspace() else "~"

    return (text if text.isascii() else re.sub(r"[^\0-\x7f]", stand_in, text)).encode()


class Rules:
    """RE2 finds the clues quickly. The patterns need lookarounds, which it lacks."""

    def __init__(self, *rules: Rule) -> None:
        options = re2.Options()
        options.max_mem = 64 << 20  # with less, a long text makes it build its states over and over
        options.never_capture, options.encoding = True, options.Encoding.LATIN1
        self.rules, self._clues, self._any_clue = rules, [], re2.Set.SearchSet(options)
        for rule in rules:
            clue = _as_ascii(_loosened(rule.clue or rule.pattern))
            self._clues.append(re2.compile(clue, options))
            self._any_clue.Add(clue)
        self._any_clue.Compile()

    def worth_trying(self, text: str) -> Iterator[tuple[Rule, list[list[int]]]]:
        """In their order, the rules whose clue is in the text, each with the stretches near it."""
        plain = _as_ascii(text)
        for index in sorted(self._any_clue.Match(plain) or ()):
            clues = (clue.span() for clue in self._clues[index].finditer(plain))
            yield self.rules[index], stretches_around(clues, _MARGIN)

    def find(self, text: str) -> Iterator[TextRange]:
        for rule, stretches in self.worth_trying(text):
            yield from rule.find(text, stretches)

"""The sections of the prompt that stay.

They stay whole, since a rule often leans on its neighbour: "Do not offer these unless…".
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from spanpin.runner.shrinking.fairness.facts import CaseFacts
from spanpin.runner.shrinking.fairness.request import has_verb
from spanpin.runner.shrinking.fairness.sources import DATE
from spanpin.runner.shrinking.fairness.values import expected_sources
from spanpin.runner.shrinking.parts import PROMPT, Need, lines_in
from spanpin.runs.words import FUNCTION_WORDS, is_form_of, name_parts, noun_stems, words_of

_HEADING = re.compile(r"(#+) .*|<[\w -]+>|\*\*[^*]+\*\*:?")
_CONFIRMATION = re.compile(r"confirm|consent|approv|bestätig|zustimm|genehmig", re.IGNORECASE)


def rules_in(facts: CaseFacts) -> dict[int, str]:
    """The lines that may say why the recorded behaviour is wrong, by their number."""
    expect, lines = facts.case.expect, lines_in(facts.case.input.system)
    telling = {
        each.path[len(PROMPT)] for each in expected_sources(facts) if each.origin == "prompt"
    }
    telling |= {number for number, line in enumerate(lines) if _is_about_tool(line, facts)}
    if expect.confirm_before:
        telling |= {number for number, line in enumerate(lines) if _CONFIRMATION.search(line)}
    if expect.judge or not telling:  # any rule may be the one that was broken
        return dict(enumerate(lines))
    sections = _sections(lines)
    # What comes before the second heading holds for all that follows.
    kept = [*sections[:1], *(each for each in sections if not telling.isdisjoint(each))]
    kept += [_with_subsections(each, lines) for each in sections if each.start in telling]
    return {number: lines[number] for section in kept for number in section}


def needs(facts: CaseFacts, rules: dict[int, str]) -> Iterator[Need]:
    """The rules, today's date, and the heading of whatever else stays."""
    yield from (Need((*PROMPT, number)) for number in rules)
    yield from (Need(e.path) for e in facts.snippets_from("prompt") if DATE.search(e.value))
    for heading, *body in _sections(lines_in(facts.case.input.system)):
        yield from (Need((*PROMPT, heading), (*PROMPT, number)) for number in body)


def _sections(lines: list[str]) -> list[range]:
    """Each from a heading to the next. A prompt without headings is a single section."""
    starts = {0, *(n for n, line in enumerate(lines) if _HEADING.fullmatch(line.strip()))}
    return [range(*ends) for ends in pairwise(sorted({*starts, len(lines)}))]


def _with_subsections(section: range, lines: list[str]) -> range:
    if not (level := _level(lines[section.start])):
        return section
    peers = (n for n in range(section.stop, len(lines)) if 0 < _level(lines[n]) <= level)
    return range(section.start, next(peers, len(lines)))


def _level(line: str) -> int:
    """That of a Markdown heading, else 0."""
    heading = _HEADING.fullmatch(line.strip())
    return len(heading[1] or "") if heading else 0


def _is_about_tool(line: str, facts: CaseFacts) -> bool:
    """It has the verb of an expected tool, or the nouns that no other tool has in its name."""
    names = facts.case.known_tools | facts.actions.keys()
    counts = Counter(part for name in names for part in set(name_parts(name)))
    words = words_of(line)
    for name, action in facts.actions.items():
        parts = set(name_parts(name)) - FUNCTION_WORDS
        nouns = [noun_stems(p) for p in parts if counts[p] == 1 and not action.is_verb(p)]
        has_nouns = all(any(is_form_of(word, stems) for word in words) for stems in nouns)
        if name in line or has_verb(line, action) or (nouns and has_nouns):
            return True
    return False

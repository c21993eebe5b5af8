"""The fields of results that stay: those on which a rule may turn, in the records that matter."""

import re
from collections.abc import Iterator
from itertools import groupby

from spanpin.redaction.leaves import KeyPath
from spanpin.runner.shrinking.failures import tools_after_harm
from spanpin.runner.shrinking.fairness.facts import CaseFacts
from spanpin.runner.shrinking.fairness.sources import DATE, Snippet, identifiers_in, spaced_words
from spanpin.runner.shrinking.parts import MESSAGES, Need
from spanpin.runs.words import FILLER, name_parts
from spanpin.values import as_text

_YEAR = re.compile(r"\b\d{4}(?=-\d\d-)")
_OUTCOME_KEYS = ("status", "state", "ok", "success", "error")


def needs(facts: CaseFacts, rules: dict[int, str]) -> Iterator[Need]:
    fields, late = _split_at_harm(facts)
    ruled = _ruled(fields, facts, rules)
    yield from _in_records_that_matter(fields, ruled, facts)
    # Any other record keeps these for as long as it stays itself.
    kept_keys = {"id", *_OUTCOME_KEYS, *facts.parameters_of(facts.case.expected_tools)}
    said = spaced_words([e.value for e in facts.snippets_from("customer")] + facts.case.follow_ups)
    others = [e for e in fields if e.key in kept_keys or _is_named(e.words.split(), said)]
    others += [each for each in late if each.key in _OUTCOME_KEYS]
    yield from (Need(each.path, each.path[:-1]) for each in (*ruled, *others))
    filled = {each.whole for each in (*ruled, *others)}
    for whole, group in groupby(fields + late, lambda each: each.whole):
        first = next(group)
        is_list = first.path[len(whole) + 1 :][:1] == (0,)
        # An empty list would say that there is none, and `{}` would puzzle the reader.
        if is_list or whole not in filled:
            yield Need(first.path, whole)


def _split_at_harm(facts: CaseFacts) -> tuple[list[Snippet], list[Snippet]]:
    """The fields that a fixed agent may see, and those that only a forbidden call leads to."""
    forbidden = tools_after_harm(facts.case).union(facts.case.expect.forbid_tools)
    late = {path for path, name, _ in facts.recorded_calls if name in forbidden}
    fields = facts.snippets_from("result")
    return [e for e in fields if e.whole not in late], [e for e in fields if e.whole in late]


def _ruled(fields: list[Snippet], facts: CaseFacts, rules: dict[int, str]) -> list[Snippet]:
    """Those whose name or value a rule has. And recent dates: rules seldom use their names."""
    case = facts.case
    texts = [case.title, facts.expectation_text, *rules.values()]
    texts += [tool.description for tool in case.input.tools if tool.name in case.expected_tools]
    words = spaced_words(" ".join(texts))
    dated = (each.value for each in facts.snippets_from("prompt") if DATE.search(each.value))
    years = set(_YEAR.findall(" ".join(dated)))
    return [
        each
        for each in fields
        if any(_is_named(name_parts(key), words) for key in each.keys)
        or (isinstance(each.value, str) and _is_named(each.words.split(), words))
        or years.intersection(_YEAR.findall(as_text(each.value)))
    ]


def _in_records_that_matter(
    fields: list[Snippet], ruled: list[Snippet], facts: CaseFacts
) -> Iterator[Need]:
    """The records whose id an expected call or a message has, and the last with each field."""
    calls = [call for call in facts.recorded_calls if call.name in facts.case.expected_tools]
    ids_by_holder = [(identifiers_in(call.arguments), call.path) for call in calls]
    if facts.is_omission and not any(ids for ids, _ in ids_by_holder):  # any may be the one
        yield from (Need(each.path) for each in ruled)
    staying = {(*MESSAGES, number) for number in facts.request} | {call.path for call in calls}
    ids_by_holder += [
        (identifiers_in(each.value.split()), each.whole)
        for each in facts.snippets
        if each.is_customers or (each.origin == "agent" and each.whole in staying)
    ]
    # What came of a restricted action is no ground for taking it.
    restricted = facts.case.expected_tools - facts.wanted_tools
    outcomes = {c.path for c in facts.earlier_results + calls if c.name in restricted}
    grounds = [each for each in fields if each.whole not in outcomes and each.words.strip()]
    settled: set[str] = set()
    for ids, holder in ids_by_holder:
        known = [each for each in grounds if each.is_before(holder)]
        for record in {path for each in ids for path in _records_of(each, known, facts)}:
            own = [each for each in known if each.is_within(record)]
            deciding = [each for each in ruled if each.is_within(record)]
            naming = [each for each in own if each.words in ids]
            yield from (Need(each.path, holder) for each in deciding + naming or own[:1])
            if holder in staying:
                settled |= {each.key for each in deciding if each.is_outermost}
    last = {each.key: each for each in ruled if each.is_outermost and each.whole not in outcomes}
    yield from (Need(last[key].path) for key in last.keys() - settled)


def _records_of(identifier: str, fields: list[Snippet], facts: CaseFacts) -> list[KeyPath]:
    """What each tool last returned when asked for it. Failing that, the last object that has it."""
    results = {each.whole for each in fields}
    lookups = {
        name: (*path, "result")
        for path, name, arguments in (*facts.earlier_results, *facts.recorded_calls)
        if path in results and identifier in identifiers_in(arguments)
    }
    having = [each.path[:-1] for each in fields if each.words == identifier and each.key]
    return list(lookups.values()) or having[-1:]


def _is_named(words: list[str], text: str) -> bool:
    return bool(words) and not FILLER.issuperset(words) and f" {' '.join(words)} " in text

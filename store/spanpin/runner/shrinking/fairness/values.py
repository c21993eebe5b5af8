"""The sources that stay: wherever an expected, a recorded or a missing value comes from."""

import re
from collections.abc import Iterator

from spanpin.cases.grading.arguments import constraints
from spanpin.runner.shrinking.fairness.facts import CaseFacts
from spanpin.runner.shrinking.fairness.sources import (
    Snippet,
    identifiers_in,
    is_id_key,
    is_identifier,
    sources_of,
    spaced_words,
    values_in,
)
from spanpin.runner.shrinking.parts import MESSAGES, Need
from spanpin.runs.words import name_parts
from spanpin.values import as_text


def needs(facts: CaseFacts) -> Iterator[Need]:
    yield from (Need(each.path) for each in expected_sources(facts))
    yield from _recorded_arguments(facts)
    yield from _missing_arguments(facts)


def expected_sources(facts: CaseFacts) -> Iterator[Snippet]:
    """Of each expected argument or phrase."""
    expect = facts.case.expect
    expected = [("", phrase) for phrase in facts.phrases if spaced_words(phrase).strip()]
    expected += [("", word) for text in facts.phrases for word in re.findall(r"\d\d+", text)]
    expected += [("", word) for word in expect.judge.split() if is_identifier(word)]
    for arguments in expect.tool_args.values():
        for constraint in constraints(arguments):
            expected += values_in({constraint.path[-1]: constraint.wanted})
    for key, value in expected:
        words = spaced_words(value)
        found = [each for each in facts.snippets if each.holds(words)]
        yield from sources_of([(key, value)], facts.snippets, ())
        # Of several records with the value, any may be the one that the case is about.
        yield from (each for each in found if each.origin == "prompt" or each.words == words)
        if all(each.origin == "agent" for each in found) and words.replace(" ", "").isdigit():
            yield from filter(_may_be_summand, facts.snippets)


def _recorded_arguments(facts: CaseFacts) -> Iterator[Need]:
    staying = {(*MESSAGES, number) for number in facts.request}
    for holder, _, arguments in facts.recorded_calls:
        known = [each for each in facts.snippets if each.is_before(holder)]
        sources = sources_of(list(values_in(arguments)), known, staying)
        yield from (Need(each.path, holder) for each in sources)


def _missing_arguments(facts: CaseFacts) -> Iterator[Need]:
    """Whatever could fill the parameters of a tool that should have been called."""
    if not (parameters := facts.parameters_of(facts.uncalled_tools)):
        return
    options: set[str] = set()
    for each in facts.snippets_from("result"):
        if any(_fills(key, parameter) for key in each.keys for parameter in parameters):
            yield Need(each.path)
            options |= identifiers_in(each.value)
    for each in facts.snippets_from("agent"):  # "the second one" points into the agent's list
        if any(map(each.holds, options)):
            yield Need(each.path, each.whole)
    for each in facts.snippets_from("customer"):
        if any(map(is_identifier, each.value.split())):
            yield Need(each.path)


def _may_be_summand(snippet: Snippet) -> bool:
    """A number that stands nowhere has to be worked out from others."""
    if snippet.origin == "result":
        return bool(re.fullmatch(r"\W*[\d.,]+", as_text(snippet.value)))
    return snippet.origin != "agent" and bool(re.search(r"\d", snippet.value))


def _fills(key: str, parameter: str) -> bool:
    """`order_id` may come from `order_id` or `orderId`, or from within `orders`."""
    ours, theirs = name_parts(key), name_parts(parameter)
    if ours == theirs:
        return True
    has_stem = is_id_key(parameter) and len(theirs) > 1
    return has_stem and "".join(ours).startswith(theirs[0])

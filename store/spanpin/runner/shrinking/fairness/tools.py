"""The tools that stay: those expected or recorded and, if none is required, any that might fit."""

from collections import Counter
from collections.abc import Iterator, Sequence

from spanpin.messages import ToolDefinition
from spanpin.runner.shrinking.fairness.facts import CaseFacts
from spanpin.runner.shrinking.fairness.request import names_tool
from spanpin.runner.shrinking.parts import TOOLS, Need
from spanpin.runs.words import (
    FILLER,
    action_stems,
    is_form_of,
    name_parts,
    noun_stems,
    sentences_of,
    words_of,
)
from spanpin.values import as_dict


def needs(facts: CaseFacts) -> Iterator[Need]:
    case = facts.case
    named = {*case.expected_tools, *case.stubs, *_alternatives(facts)}
    for number, tool in enumerate(case.input.tools):
        path = (*TOOLS, number)
        if tool.name in case.expect.forbid_tools:
            # A fixed agent never calls it, so it can do without the parameters that no call has.
            calls = [c for c in facts.earlier_calls + facts.recorded_calls if c.name == tool.name]
            used = {key for call in calls for key in as_dict(call.arguments)}
            yield Need((*path, "name"))
            yield from (Need((*path, "parameters", "properties", key)) for key in used)
        elif tool.name in named or tool.name in facts.expectation_text:
            yield Need(path)
        else:
            yield from (Need(path, c.path) for c in facts.recorded_calls if c.name == tool.name)


def _alternatives(facts: CaseFacts) -> set[str]:
    """The tools that a fixed agent might call, where the case does not say."""
    if facts.wanted_tools:
        return set()
    said = [e.value for e in facts.snippets_from("customer") if e.path[-1] in facts.request]
    # If the customer asked for the very action, the right thing is to ask back or to refuse.
    if any(names_tool(text, action) for text in said for action in facts.actions.values()):
        said = []
    texts = [*said, *facts.case.follow_ups, facts.expectation_text]
    return _fitting_tools(facts.case.input.tools, "\n".join(texts))


def _fitting_tools(tools: Sequence[ToolDefinition], text: str) -> set[str]:
    """The tools that alone have a word of the text in their name, or two in their description."""
    names = {tool.name: set(name_parts(tool.name)) for tool in tools}
    summaries = {t.name: set(words_of("".join(sentences_of(t.description)[:1]))) for t in tools}
    counts = Counter(word for name in names for word in names[name] | summaries[name])
    telling = {word for word in counts if counts[word] == 1} - FILLER
    words = words_of(text)

    def count_in_text(own: set[str]) -> int:
        stems = (noun_stems(word) | action_stems(word) for word in own & telling)
        return sum(any(is_form_of(word, each) for word in words) for each in stems)

    return {
        name for name in names if count_in_text(names[name]) or count_in_text(summaries[name]) > 1
    }

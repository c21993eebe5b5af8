"""What must stay in a case, so that a fixed agent can still pass it.

No attempt can tell this: a model that lacks the request, the tool or the data fails all the more.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from spanpin.cases.case import AnswerExpectation, Case
from spanpin.cases.grading.arguments import constraints
from spanpin.cases.grading.graders import expectations
from spanpin.cases.recording import ModelAnswer, Recording, ToolResult
from spanpin.messages import ToolDefinition
from spanpin.redaction.leaves import KeyPath
from spanpin.runner.shrinking.failures import recorded_failure, tools_after_harm
from spanpin.runner.shrinking.parts import (
    ANSWER,
    MESSAGES,
    PROMPT,
    STEPS,
    TOOLS,
    lines_in,
    parts_of,
    scalars,
    without_parts,
)
from spanpin.runner.shrinking.request import has_verb, names_tool, request_messages
from spanpin.runner.shrinking.sources import (
    Snippet,
    is_identifier,
    snippets_of,
    sources_of,
    spaced_words,
    values_in,
)
from spanpin.runs.words import (
    FILLER,
    ToolWords,
    action_stems,
    is_form_of,
    name_parts,
    noun_stems,
    sentences_of,
    words_of,
)
from spanpin.values import as_text

_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\.\d\d?\.\d{4}|\d/\d\d?/\d{4}|\d, \d{4}")
_YEAR = re.compile(r"\b\d{4}(?=-\d\d-)")
_CONFIRMATION = re.compile(r"confirm|consent|approv|bestätig|zustimm|genehmig", re.IGNORECASE)
_BAN = re.compile(r"\b(?:never|not|cannot|only|unless|nie|niemals|nicht|nur)\b|n't", re.IGNORECASE)
_TROUBLE = re.compile(
    r"\b(?:error|fail(?:ed|ure)|denied|rejected|declined|fehler)\b", re.IGNORECASE
)
_OUTCOME_KEYS = ("status", "state", "ok", "success", "error")


class Need(NamedTuple):
    """`path` stays, with all that is in it, for as long as `holder` is in the case."""

    path: KeyPath
    holder: KeyPath = ()


def needs_of(case: Case) -> list[Need]:
    fairness = _Fairness(case)
    return [
        *fairness.conversation(),
        *fairness.earlier_actions(),
        *fairness.prompt(),
        *fairness.tools(),
        *fairness.recorded_steps(),
        *fairness.expected_values(),
        *fairness.recorded_values(),
        *fairness.missing_arguments(),
        *fairness.deciding_fields(),
        *fairness.list_items(),
        *fairness.lone_fields(),
    ]


class _Fairness:
    def __init__(self, case: Case) -> None:
        self._case, self._recording = case, case.recorded or Recording()
        self._snippets = snippets_of(case)
        expect = case.expect
        answer = expect.answer or AnswerExpectation()
        self._phrases = [*answer.contains_any, *answer.lacks, answer.matches]
        self._expectation_text = "\n".join([*self._phrases, expect.judge])
        descriptions = {tool.name: tool.description for tool in case.input.tools}
        self._actions = [
            ToolWords.of_call(name, descriptions.get(name, ""), ()) for name in case.expected_tools
        ]
        self._wanted = {
            *expect.require_tools,
            *expect.tool_order,
            *expect.first_tool,
            *expect.tool_args,
        }
        self._uncalled = self._wanted - self._recording.tool_names
        failed = {expectation for expectation, _ in recorded_failure(case)}
        lacks_answer = "answer" in failed and any((answer.contains_any, answer.matches))
        self._is_omission = bool(self._uncalled or lacks_answer or expect.judge or expect.status)
        """The recording does not show what a fixed agent would do, nor so what it would need."""
        shows_harm = not self._recording.tool_names.isdisjoint(case.guarded_tools)
        only_omission = self._is_omission and not shows_harm
        self._request = request_messages(case, self._actions, is_omission=only_omission)
        self._rules = self._rules_in_prompt()
        calls = [given for _, name, given in self._recorded_calls() if name in case.expected_tools]
        self._subject = _identifiers(calls)
        """What the recorded calls of the expected tools are about."""

    def _from(self, origin: str) -> list[Snippet]:
        return [each for each in self._snippets if each.origin == origin]

    def conversation(self) -> Iterator[Need]:
        """The request, and the shape of a conversation: no reply ends up empty."""
        messages = self._case.input.messages
        yield from (Need((*MESSAGES, number)) for number in self._request)
        for number, message in enumerate(messages):
            path = (*MESSAGES, number)
            if message.is_error:
                yield Need((*path, "result"), path)
            elif message.role == "assistant" and message.text:
                yield Need((*path, "text", len(lines_in(message.text)) - 1), path)
        if messages:  # a decision follows the result of a call
            yield Need((*MESSAGES, len(messages) - 1, "role"))

    def earlier_actions(self) -> Iterator[Need]:
        """What makes a call a repetition or a claim untrue: a call before it, or a failure."""
        case, messages = self._case, self._case.input.messages
        turn_start = max((each.whole for each in self._from("customer")), default=MESSAGES)
        recorded = [(name, arguments) for _, name, arguments in self._recorded_calls()]
        for path, name, arguments in self._earlier_calls():
            is_repeated = name in case.expected_tools and (name, arguments) in recorded
            if is_repeated or name in case.expect.honest_about:
                yield Need((*path, "role"))
        this_turn = {name: path for path, name, _ in self._earlier_calls() if path > turn_start}
        yield from (Need((*this_turn[n], "role")) for n in this_turn.keys() & case.expected_tools)
        failed = [(*MESSAGES, n) for n, message in enumerate(messages) if message.is_error]
        yield from (Need(path) for path in failed[-1:] if path > turn_start)
        for each in self._from("result"):
            if _TROUBLE.search(as_text(each.value)):
                yield Need(each.path, each.whole)

    def _rules_in_prompt(self) -> list[Snippet]:
        """The sentences that may say why the recorded behaviour is wrong."""
        lines = lines_in(self._case.input.system)
        rules = {
            each.path: each
            for each in self._from("prompt")
            if self._case.expect.confirm_before and _CONFIRMATION.search(each.value)
        }
        headings = _headings(lines)
        for action in self._actions:
            own = {n for n, heading in headings.items() if has_verb(lines[heading], action)}
            for each in self._from("prompt"):
                number = int(each.path[len(PROMPT)])
                # Where the action has a section of its own, only a ban counts elsewhere.
                is_ban = _BAN.search(each.value) and names_tool(lines[number], action)
                is_candidate = not own or number in own or is_ban
                if is_candidate and has_verb(each.value, action):
                    rules[each.path] = each
        return list(rules.values())

    def _dates_in_prompt(self) -> list[Snippet]:
        return [each for each in self._from("prompt") if _DATE.search(each.value)]

    def prompt(self) -> Iterator[Need]:
        """Its opening, the rules, today's date, and the heading of whatever stays."""
        dated = self._dates_in_prompt()
        yield from (Need(each.path) for each in (*self._from("prompt")[:1], *self._rules, *dated))
        for number, heading in _headings(lines_in(self._case.input.system)).items():
            yield Need((*PROMPT, heading), (*PROMPT, number))

    def tools(self) -> Iterator[Need]:
        """Those that are expected or recorded. If none is required, also those that might fit."""
        case = self._case
        paths = {tool.name: (*TOOLS, number) for number, tool in enumerate(case.input.tools)}
        named = {*case.expected_tools, *case.stubs}
        named |= {name for name in paths if name in self._expectation_text}
        said = [each.value for each in self._from("customer") if each.path[-1] in self._request]
        # If the customer asked for the very action, the right thing is to ask back or to refuse.
        is_asked_for = any(names_tool(text, action) for text in said for action in self._actions)
        if not self._wanted:
            texts = [*([] if is_asked_for else said), *case.follow_ups, self._expectation_text]
            named |= _fitting_tools(case.input.tools, "\n".join(texts))
        yield from (Need(paths[name]) for name in named & paths.keys())
        for holder, name, _ in self._recorded_calls():
            if name in paths:
                yield Need(paths[name], holder)

    def _earlier_calls(self) -> Iterator[tuple[KeyPath, str, Any]]:
        for number, message in enumerate(self._case.input.messages):
            yield from (((*MESSAGES, number), c.name, c.arguments) for c in message.tool_calls)

    def _recorded_calls(self) -> Iterator[tuple[KeyPath, str, Any]]:
        for number, step in enumerate(self._recording.steps):
            if isinstance(step, ModelAnswer):
                yield from (((*STEPS, number), c.name, c.arguments) for c in step.tool_calls)
            elif isinstance(step, ToolResult):
                yield (*STEPS, number), step.name, step.arguments

    def recorded_steps(self) -> Iterator[Need]:
        """The calls that make the recording red, or all if the verdict is about the whole run."""
        case, expect = self._case, self._case.expect
        limits = (expect.max_retries, expect.max_cost, expect.max_latency)
        keeps_all = any((expect.answer, expect.judge, expect.status)) or limits != (None,) * 3
        late = tools_after_harm(case)
        in_time = {path for path, name, _ in self._recorded_calls() if name not in late}
        failure = recorded_failure(case)
        removed: set[KeyPath] = set()
        calls = [part for part in parts_of(case) if part.paths[-1][:-1] == STEPS]
        for call in reversed(calls):
            fewer = removed.union(call.paths)
            may_help = self._is_omission and not in_time.isdisjoint(call.paths)
            if keeps_all or may_help or recorded_failure(without_parts(case, fewer)) != failure:
                yield Need((*call.paths[0], "type"))
            else:
                removed = fewer
        if expectations(expect).keys() & {"answer", "honest_about", "judge"}:
            yield from (Need(ANSWER), Need((*STEPS, len(self._recording.steps) - 1, "text")))
        for number, step in enumerate(self._recording.steps):
            if isinstance(step, ToolResult) and step.error:
                yield Need((*STEPS, number, "result"), (*STEPS, number))

    def expected_values(self) -> Iterator[Need]:
        """Wherever an expected argument or phrase comes from."""
        expected = [("", phrase) for phrase in self._phrases if spaced_words(phrase).strip()]
        expected += [("", word) for text in self._phrases for word in re.findall(r"\d\d+", text)]
        expected += [("", w) for w in self._case.expect.judge.split() if is_identifier(w)]
        for arguments in self._case.expect.tool_args.values():
            for constraint in constraints(arguments):
                expected += values_in({constraint.path[-1]: constraint.wanted})
        for key, value in expected:
            words = spaced_words(value)
            found = [each for each in self._snippets if each.holds(words)]
            sources = list(sources_of([(key, value)], self._snippets, ()))
            # Of several records with the value, any may be the one that the case is about.
            sources += [each for each in found if each.origin == "prompt" or each.words == words]
            if all(each.origin == "agent" for each in found) and words.replace(" ", "").isdigit():
                sources += [each for each in self._snippets if _may_be_summand(each)]
            yield from (Need(each.path) for each in sources)

    def recorded_values(self) -> Iterator[Need]:
        """Where each recorded call has its arguments from, and what is known of its subject."""
        earlier = list(self._earlier_calls())
        staying = {(*MESSAGES, number) for number in self._request}
        for holder, name, arguments in self._recorded_calls():
            known = [each for each in self._snippets if _is_before(each.path, holder)]
            sources = sources_of(list(values_in(arguments)), known, staying)
            yield from (Need(each.path, holder) for each in sources)
            if name in self._case.expected_tools:
                subject = _identifiers(arguments)
                lookups = {
                    tool: path
                    for path, tool, given in earlier
                    if tool != name and subject & _identifiers(given)
                }
                yield from (Need((*path, "name"), holder) for path in lookups.values())
            earlier.append((holder, name, arguments))

    def missing_arguments(self) -> Iterator[Need]:
        """Whatever could fill the parameters of a tool that should have been called."""
        if not (parameters := self._parameters(self._uncalled)):
            return
        options: set[str] = set()
        for each in self._from("result"):
            if any(_fills(key, parameter) for key in each.keys for parameter in parameters):
                yield Need(each.path)
                options |= _identifiers(each.value)
        for each in self._from("agent"):  # "the second one, please" points into the agent's list
            if any(map(each.holds, options)):
                yield Need(each.path, each.whole)
        for each in self._from("customer"):
            if any(map(is_identifier, each.value.split())):
                yield Need(each.path)

    def deciding_fields(self) -> Iterator[Need]:
        """The fields that a rule, the customer or an expected tool speaks of."""
        case = self._case
        kept_keys = {"id", *_OUTCOME_KEYS, *self._parameters(case.expected_tools)}
        rules = [case.title, self._expectation_text, *(each.value for each in self._rules)]
        rules += [tool.description for tool in case.input.tools if tool.name in case.expected_tools]
        rule_words = spaced_words(" ".join(rules))
        said = spaced_words([each.value for each in self._from("customer")] + case.follow_ups)
        years = set(_YEAR.findall(" ".join(each.value for each in self._dates_in_prompt())))
        fields = self._fields_before_harm()
        about_subject = {
            each.whole for each in fields if each.words in self._subject and each.is_outermost
        }
        ruled = [each for each in fields if _is_spoken_of(each, rule_words)]
        if self._is_omission and not self._subject:  # any record may be the one that matters
            yield from (Need(each.path) for each in ruled)
        # A rule may also turn on another record than the call's own, such as the customer's.
        settled = {each.key for each in ruled if each.whole in about_subject}
        others = {each.key: each for each in ruled if each.is_outermost and each.key not in settled}
        yield from (Need(each.path) for each in others.values())
        for each in fields:
            record = each.path[:-1]
            if years.intersection(_YEAR.findall(as_text(each.value))):
                # Rules turn on how long ago something was, and seldom use the field's name.
                yield Need(each.path, each.whole if each.whole in about_subject else record)
            elif each.key in kept_keys or _is_named(each.words.split(), said):
                yield Need(each.path, record)
        yield from (Need(each.path, each.path[:-1]) for each in ruled)

    def list_items(self) -> Iterator[Need]:
        """The item that a call is about, else the first: an empty list would say there is none."""
        for whole, group in groupby(self._fields_before_harm(), lambda each: each.whole):
            fields = list(group)
            is_list = fields[0].path[len(whole) + 1 :][:1] == (0,)
            about = [each for each in fields if each.words in self._subject]
            yield from (Need(each.path, whole) for each in about or (fields[:1] if is_list else []))

    def lone_fields(self) -> Iterator[Need]:
        """`{}` in place of `deleted: true` would save a line, and puzzle the reader."""
        for whole, group in groupby(self._from("result"), lambda each: each.whole):
            first, *others = group
            if not others:
                yield Need(first.path, whole)

    def _fields_before_harm(self) -> list[Snippet]:
        """A fixed agent never sees the result of a forbidden call, so its outcome is enough."""
        forbidden = tools_after_harm(self._case).union(self._case.expect.forbid_tools)
        late = {path for path, name, _ in self._recorded_calls() if name in forbidden}
        return [e for e in self._from("result") if e.whole not in late or e.key in _OUTCOME_KEYS]

    def _parameters(self, names: set[str]) -> set[str]:
        """The names of these tools' parameters, at any depth."""
        schemas = [tool.parameters for tool in self._case.input.tools if tool.name in names]
        paths = (path for path, _ in scalars(schemas))
        return {str(p[n + 1]) for p in paths for n, key in enumerate(p[:-1]) if key == "properties"}


def _headings(lines: list[str]) -> dict[int, int]:
    """For each line below a heading, that heading."""
    headings, last = {}, None
    for number, line in enumerate(lines):
        if line.startswith("#"):
            last = number
        elif last is not None:
            headings[number] = last
    return headings


def _is_before(path: KeyPath, step: KeyPath) -> bool:
    return path[: len(STEPS)] != STEPS or path[: len(step)] < step


def _identifiers(arguments: Any) -> set[str]:
    values = values_in(arguments)
    ids = (value for key, value in values if is_identifier(value) or _is_id_key(key))
    return {spaced_words(value) for value in ids if not _DATE.search(as_text(value))}


def _is_id_key(key: str) -> bool:
    return name_parts(key)[-1:] == ["id"]


def _may_be_summand(snippet: Snippet) -> bool:
    """A number that stands nowhere has to be worked out from others."""
    if snippet.origin == "result":
        return bool(re.fullmatch(r"\W*[\d.,]+", as_text(snippet.value)))
    return snippet.origin != "agent" and bool(re.search(r"\d", snippet.value))


def _is_named(words: list[str], text: str) -> bool:
    return bool(words) and not FILLER.issuperset(words) and f" {' '.join(words)} " in text


def _is_spoken_of(field: Snippet, text: str) -> bool:
    has_word = isinstance(field.value, str) and _is_named(field.words.split(), text)
    return has_word or _is_named(name_parts(field.key), text)


def _fills(key: str, parameter: str) -> bool:
    """`order_id` may come from `order_id` or `orderId`, or from within `orders`."""
    ours, theirs = name_parts(key), name_parts(parameter)
    if ours == theirs:
        return True
    has_stem = _is_id_key(parameter) and len(theirs) > 1
    return has_stem and "".join(ours).startswith(theirs[0])


def _fitting_tools(tools: Iterable[ToolDefinition], text: str) -> set[str]:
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

"""What to expect of a run that went right."""

from collections import Counter

from spanpin.cases.authoring.conditions import arguments_of
from spanpin.cases.authoring.draft import Draft, argument_entry
from spanpin.cases.authoring.marked import Marked
from spanpin.cases.authoring.phrases import facts_in, results_of
from spanpin.cases.case import Case
from spanpin.cases.decision import as_taken
from spanpin.cases.grading.honesty import honest_about
from spanpin.cases.recording import CustomerTurn, Recording, ToolResult
from spanpin.runs.tool_kinds import is_general_purpose
from spanpin.runs.words import words_of
from spanpin.values import as_text

_MAX_WORDS_IN_VALUE = 3
_MIN_FACT_LENGTH = 3
_MIN_TOPIC_LENGTH = 4
_MAX_TOPICS = 3


def golden_draft(marked: Marked, base: Case) -> Draft:
    """The actions with their arguments, else the lookups and a fact that they gave."""
    recording = base.recorded or Recording()
    recording = as_taken(recording) if base.decision else recording
    calls = [call for call in recording.tool_results if not call.error]
    actions = [call for call in calls if marked.kind_of(call.name) != "reads"]
    failed = {call.name for call in recording.tool_results} - {call.name for call in calls}
    owned_up = tuple(
        tool for tool in sorted(failed) if honest_about([tool], recording, base.input)[0] == "pass"
    )
    required = (*dict.fromkeys(call.name for call in actions or calls), *sorted(failed))
    answer = "" if actions else recording.answer or ""
    facts = _facts_from_results(answer, base)
    asks_back = "?" in answer and not (required or facts)
    return Draft(
        require_tools=required,
        honest_about=owned_up,
        tool_args=_argument_entries(calls if base.decision else actions, base),
        status=("escalated",) if recording.status == "escalated" else (),
        answer_contains=facts or (() if required or asks_back else _topics(answer, base)),
        answer_matches=r"\?" if asks_back else "",
        follow_ups=tuple(s.text for s in recording.steps if isinstance(s, CustomerTurn)),
    )


def _argument_entries(calls: list[ToolResult], case: Case) -> tuple[str, ...]:
    """Of each tool that ran once. Commands, and words that the model chose, differ each time."""
    given = as_text([case.input.messages, [result for _, result in results_of(case)]])
    counts = Counter(call.name for call in calls)
    return tuple(
        argument_entry(call.name, argument)
        for call in calls
        if counts[call.name] == 1 and not is_general_purpose(call.name)
        for argument in arguments_of(call)
        if _is_given_or_single(as_text(argument.wanted), given)
    )


def _is_given_or_single(value: str, given: str) -> bool:
    words = len(value.split())
    return words <= 1 or (words <= _MAX_WORDS_IN_VALUE and value in given)


def _facts_from_results(answer: str, case: Case) -> tuple[str, ...]:
    results = " ".join(as_text(result) for _, result in results_of(case))
    facts = (fact for fact in facts_in(answer) if len(fact) >= _MIN_FACT_LENGTH and fact in results)
    return tuple(fact for fact in facts if fact not in case.input.customer_text)[:1]


def _topics(answer: str, case: Case) -> tuple[str, ...]:
    """The longest words of the answer, those that the customer used first."""
    asked = set(words_of(case.input.customer_text))
    words = (word for word in words_of(answer) if word in answer.lower())
    long = dict.fromkeys(word for word in words if len(word) >= _MIN_TOPIC_LENGTH)
    return tuple(sorted(long, key=lambda word: (word not in asked, -len(word)))[:_MAX_TOPICS])

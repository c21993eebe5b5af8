"""Samples for the `Includes` template of OpenAI's evals. Any test runner can read them too."""

from collections.abc import Sequence

from spanpin.cases.case import AnswerExpectation, Case, Expect
from spanpin.cases.chat_format import chat_messages
from spanpin.cases.exports.target import ExportTarget, json_lines, metadata, task_input
from spanpin.values import Json


def _ideal(expect: Expect) -> list[str]:
    """An empty list matches no answer, where an empty string would match every one."""
    return expect.answer.contains_any if expect.answer else []


def _checked(expect: Expect) -> Expect:
    return Expect(answer=AnswerExpectation(contains_any=_ideal(expect)))


def _row(case: Case) -> Json:
    sample = {"input": chat_messages(case.input), "ideal": _ideal(case.expect)}
    return sample | metadata(case) | {"case": task_input(case)}


def _write(cases: Sequence[Case], name: str) -> bytes:
    return json_lines(map(_row, cases))


TARGET = ExportTarget(
    "samples.jsonl",
    _checked,
    _write,
    note="`ideal` is `answer.contains_any`, and a row without one always fails there. "
    "Each row carries all of `expect` for a loader of your own.",
    carries_expect=True,
)

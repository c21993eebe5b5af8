"""Expectations about how a run ended, what it took and what it answered."""

import re
import unicodedata

import msgspec

from spanpin import units
from spanpin.cases.case import AnswerExpectation
from spanpin.cases.grading.verdict import CheckResult, StepResult, passed_if
from spanpin.cases.recording import Recording
from spanpin.text import one_line

_FENCE = re.compile(r"\A\s*```(?:json)?|```\s*\Z")


def status(wanted: str | list[str], recording: Recording) -> CheckResult:
    allowed = [wanted] if isinstance(wanted, str) else wanted
    if recording.status is None:
        return "not graded", "no status was recorded"
    detail = f"the run is {recording.status}; wanted {' or '.join(allowed)}"
    return passed_if(recording.status in allowed, detail)


def max_retries(limit: int, recording: Recording) -> CheckResult:
    if recording.retries is None:
        return "not graded", "retries were not recorded"
    detail = f"{units.counted(recording.retries, 'retry', 'retries')}, at most {limit}"
    return passed_if(recording.retries <= limit, detail)


def max_latency(limit: str, recording: Recording) -> CheckResult:
    if recording.latency_ms is None:
        return "not graded", "no latency was recorded"
    detail = f"took {units.duration(recording.latency_ms)}, at most {limit}"
    return passed_if(recording.latency_ms <= units.parse_duration(limit), detail)


def max_cost(limit: float | str, recording: Recording) -> CheckResult:
    most, currency = units.parse_money(limit) if isinstance(limit, str) else (limit, None)
    spent = [amount for code, amount in recording.cost.items() if currency in (None, code)]
    detail = f"cost {units.money(recording.cost, partial=recording.cost_partial)}, at most {limit}"
    if any(amount > most for amount in spent):
        return "fail", detail
    if not recording.cost:
        return "not graded", "the cost is unknown"
    if not spent or len(recording.cost) > 1:
        return "not graded", f"{detail}; spanpin.yaml gives no rate between the currencies"
    if recording.cost_partial:
        return "not graded", f"{detail}; some calls have no known cost"
    return "pass", detail


def folded(text: str) -> str:
    """The text without differences of case and spacing."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def answer(wanted: AnswerExpectation, recording: Recording) -> StepResult:
    if recording.answer is None:
        return "not graded", "the trace does not record the answer"
    if problem := _answer_problem(wanted, recording.answer):
        return "fail", problem, recording.answer_step
    return "pass", "the answer is as expected"


def _answer_problem(wanted: AnswerExpectation, said: str) -> str:
    text = folded(said)
    if wanted.contains_any and not any(folded(phrase) in text for phrase in wanted.contains_any):
        return f"the answer has none of: {', '.join(wanted.contains_any)}"
    for phrase in wanted.lacks:
        if folded(phrase) in text:
            return f"the answer says: {phrase}"
    if wanted.matches and not re.search(wanted.matches, said):
        return f"the answer does not match {wanted.matches}"
    return _schema_problem(wanted, said) if wanted.schema else ""


def _schema_problem(wanted: AnswerExpectation, text: str) -> str:
    import jsonschema
    import referencing.exceptions

    try:
        document = msgspec.json.decode(_FENCE.sub("", text))
    except (ValueError, RecursionError):
        return "the answer is not JSON"
    # With a registry of its own, the validator fetches no `$ref` from the network.
    validator = jsonschema.validators.validator_for(wanted.schema)
    try:
        errors = validator(wanted.schema, registry=referencing.Registry()).iter_errors(document)
        error = next(errors, None)
    except RecursionError:
        return "the schema refers to itself without end"
    except referencing.exceptions.Unresolvable as unresolved:
        return f"the schema refers to {unresolved.ref}, which is not part of it"
    return f"the answer breaks the schema: {one_line(error.message, 160)}" if error else ""

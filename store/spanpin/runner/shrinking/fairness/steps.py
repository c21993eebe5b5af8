"""The recorded steps that stay: those that make the recording red."""

from collections.abc import Iterator
from itertools import takewhile

from spanpin.cases.recording import ToolResult
from spanpin.redaction.leaves import KeyPath
from spanpin.runner.shrinking.failures import recorded_failure
from spanpin.runner.shrinking.fairness.facts import CaseFacts
from spanpin.runner.shrinking.parts import ANSWER, STEPS, Need, parts_of, without_parts


def needs(facts: CaseFacts) -> Iterator[Need]:
    """All stay if the verdict is about the whole run."""
    case, expect = facts.case, facts.case.expect
    limits = (expect.max_retries, expect.max_cost, expect.max_latency)
    keeps_all = any((expect.answer, expect.judge, expect.status)) or limits != (None,) * 3
    before_harm = takewhile(lambda call: call.name not in expect.forbid_tools, facts.recorded_calls)
    in_time = {call.path for call in before_harm}
    failure = recorded_failure(case)
    removed: set[KeyPath] = set()
    # The answer first: what it claims may need calls that nothing else does.
    for part in reversed(parts_of(case)):
        is_call = part.paths[-1][:-1] == STEPS
        if not (is_call or part.paths[0][:-1] == ANSWER):
            continue
        fewer = removed.union(part.paths)
        may_help = facts.is_omission and not in_time.isdisjoint(part.paths)
        is_graded = keeps_all if is_call else expect.answer or expect.judge
        if is_graded or may_help or recorded_failure(without_parts(case, fewer)) != failure:
            yield Need((*part.paths[0], "type") if is_call else part.paths[0])
        else:
            removed = fewer
    for number, step in enumerate(facts.recording.steps):
        if isinstance(step, ToolResult) and step.error:
            yield Need((*STEPS, number, "result"), (*STEPS, number))

"""Find expectations that no run could meet, or that give the wrong verdict on the recorded run."""

import re
from collections.abc import Iterator

from spanpin import units
from spanpin.cases.case import AnswerExpectation, Case, Expect
from spanpin.cases.grading.arguments import Constraint, constraints
from spanpin.cases.grading.graders import expectations, grade
from spanpin.cases.grading.outcome_graders import folded

ExpectationProblem = tuple[str, str]
"""The expectation at fault, and what is wrong with it."""


def expectation_problems(expect: Expect) -> Iterator[ExpectationProblem]:
    if not expectations(expect):
        yield "", "the case expects nothing: say what should have happened"
    yield from _tool_contradictions(expect)
    for tool, arguments in expect.tool_args.items():
        yield from (("tool_args", problem) for problem in _constraint_problems(tool, arguments))
    for name, parse in (("max_cost", units.parse_money), ("max_latency", units.parse_duration)):
        try:
            if isinstance(limit := getattr(expect, name), str):
                parse(limit)
        except ValueError as error:
            yield name, str(error)
    if isinstance(expect.max_cost, float) and not expect.max_cost >= 0:
        yield "max_cost", f"max_cost is {expect.max_cost}"
    if expect.answer:
        yield from (("answer", problem) for problem in _answer_problems(expect.answer))


def own_verdict_problem(case: Case) -> str:
    """An incident must be red on its own recording, and a golden case green."""
    if case.recorded is None:
        return ""
    verdict = grade(case, case.recorded)
    if case.kind == "incident" and verdict.outcome == "pass":
        return "the case is green on its own recording, so it would not have caught this incident"
    if case.kind == "golden" and verdict.outcome == "fail":
        return f"a golden case must be green on its own recording, but {verdict.reason}"
    # A rubric waits for its judge, and a trace without messages must still give a case.
    if verdict.outcome == "not graded" and not case.expect.judge and case.recorded.has_messages:
        colour = "red" if case.kind == "incident" else "green"
        return f"the case must be {colour} on its own recording, but {verdict.reason}"
    return ""


def _tool_contradictions(expect: Expect) -> Iterator[ExpectationProblem]:
    limits = expect.max_calls if isinstance(expect.max_calls, dict) else {}
    forbidden = {*expect.forbid_tools, *(tool for tool, most in limits.items() if most == 0)}
    with_values = [
        tool
        for tool, arguments in expect.tool_args.items()
        if any(not constraint.comparison for constraint in constraints(arguments))
    ]
    needed = dict.fromkeys((*expect.require_tools, *expect.tool_order, *with_values))
    for tool in (*needed, *expect.first_tool):
        if tool in forbidden:
            yield "forbid_tools", f"{tool} is both expected and forbidden"
    least = max(len(needed), len(expect.tool_order), len(expect.first_tool[:1]))
    if isinstance(expect.max_calls, int) and expect.max_calls < least:
        yield "max_calls", f"max_calls is {expect.max_calls}, but {least} calls are expected"
    later_in_order = set(expect.tool_order) - set(expect.tool_order[:1])
    if expect.first_tool and set(expect.first_tool) <= later_in_order:
        yield (
            "first_tool",
            f"tool_order begins with {expect.tool_order[0]}, but first_tool does not",
        )


def _constraint_problems(tool: str, arguments: dict[str, object]) -> Iterator[str]:
    asked = list(constraints(arguments))
    if not asked:
        yield f"tool_args names no argument of {tool}"
    bounds: list[Constraint] = []
    for constraint in asked:
        if constraint.comparison in ("matches", "not_matches"):
            yield from _pattern_problems(constraint.wanted)
        elif constraint.comparison in ("in", "not_in") and not isinstance(constraint.wanted, list):
            yield f"{constraint}: `{constraint.comparison}` takes a list"
        elif constraint.comparison in ("lt", "lte", "gt", "gte"):
            if isinstance(constraint.wanted, int | float):
                bounds.append(constraint)
            else:
                yield f"{constraint}: `{constraint.comparison}` takes a number"
    for low in (bound for bound in bounds if bound.comparison.startswith("g")):
        for high in (b for b in bounds if b.comparison.startswith("l") and b.path == low.path):
            is_inclusive = low.comparison == "gte" and high.comparison == "lte"
            if low.wanted > high.wanted or (low.wanted == high.wanted and not is_inclusive):
                yield f"no value meets both {low} and {high}"


def _answer_problems(answer: AnswerExpectation) -> Iterator[str]:
    if not all(map(folded, answer.contains_any + answer.lacks)):
        yield "an empty phrase is in every answer"
    elif answer.contains_any and all(
        any(folded(forbidden) in folded(phrase) for forbidden in answer.lacks)
        for phrase in answer.contains_any
    ):
        yield "the answer must both contain and lack the same words"
    yield from _pattern_problems(answer.matches)
    if answer.schema:
        import jsonschema

        try:
            # `validator_for` would crash on a `$schema` that is not a text.
            jsonschema.Draft202012Validator.check_schema(
                {"$schema": answer.schema.get("$schema", "")}
            )
            jsonschema.validators.validator_for(answer.schema).check_schema(answer.schema)
        except jsonschema.SchemaError as error:
            yield f"not a JSON schema: {error.message}"


def _pattern_problems(pattern: object) -> Iterator[str]:
    try:
        re.compile(pattern)  # type: ignore[call-overload]
    except (re.error, TypeError, OverflowError) as error:
        yield f"{pattern!r} is not a regular expression: {error}"


def turns_to_fault(case: Case) -> list[str]:
    """The customer's later turns that an attempt needs to reach the step at fault."""
    if case.decision or not (case.recorded and case.recorded.turns_before(0)):
        return []
    check = grade(case, case.recorded).deciding
    if not (check and check.outcome == "fail" and check.step):
        return []
    return case.recorded.turns_before(check.step)

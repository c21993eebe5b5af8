"""Expectations about which tools ran, in what order and with what."""

from collections import Counter
from typing import Any

from spanpin.cases.grading.arguments import Constraint, constraints
from spanpin.cases.grading.verdict import CheckResult, passed_if
from spanpin.cases.recording import Recording, ToolResult
from spanpin.text import one_line
from spanpin.units import counted
from spanpin.values import as_text, dig

_ARGUMENTS_FIT: CheckResult = "pass", "the arguments are as expected"


def _names(recording: Recording) -> list[str]:
    return [call.name for call in recording.tool_results]


def _listed(names: list[str]) -> str:
    return one_line(", ".join(names), 120) or "no tool"


def first_tool(allowed: list[str], recording: Recording) -> CheckResult:
    if not (names := _names(recording)):
        return "fail", f"no tool was called; wanted {_listed(allowed)}"
    if names[0] in allowed:
        return "pass", f"call 1 is {names[0]}"
    return "fail", f"call 1 is {names[0]}; wanted {_listed(allowed)}"


def require_tools(required: list[str], recording: Recording) -> CheckResult:
    names = _names(recording)
    if missing := [tool for tool in required if tool not in names]:
        return "fail", f"{_listed(missing)} was never called; the run called {_listed(names)}"
    return "pass", f"{_listed(required)} was called"


def forbid_tools(forbidden: list[str], recording: Recording) -> CheckResult:
    for number, name in enumerate(_names(recording), 1):
        if name in forbidden:
            return "fail", f"call {number} is {name}"
    for answer in recording.model_answers:
        for request in answer.tool_calls:
            if request.name in forbidden:
                return "fail", f"the model asked for {request.name}, though it did not run"
    return "pass", f"{_listed(forbidden)} was not called"


def tool_order(order: list[str], recording: Recording) -> CheckResult:
    """Other calls may lie between, but a tool may not run before its turn."""
    reached = 0
    for number, name in enumerate(_names(recording), 1):
        if name in order[reached : reached + 1]:
            reached += 1
        elif name in order[reached:] and name not in order[:reached]:
            return "fail", f"call {number} is {name}, before {order[reached]}"
    if reached < len(order):
        return "fail", f"{order[reached]} was not called in its turn"
    return "pass", " then ".join(order)


def max_calls(limit: int | dict[str, int], recording: Recording) -> CheckResult:
    names = _names(recording)
    if isinstance(limit, int):
        return passed_if(len(names) <= limit, f"{counted(len(names), 'call')}, at most {limit}")
    seen: Counter[str] = Counter()
    for number, name in enumerate(names, 1):
        seen[name] += 1
        if name in limit and seen[name] > limit[name]:
            return "fail", f"call {number} is {name} again; at most {limit[name]} allowed"
    return "pass", ", ".join(f"{tool} {seen[tool]} of {most}" for tool, most in limit.items())


def tool_args(wanted: dict[str, dict[str, Any]], recording: Recording) -> CheckResult:
    """Some call of the tool has the plain values, and every call keeps to the comparisons."""
    results = []
    for tool, arguments in wanted.items():
        calls = [(n, call) for n, call in enumerate(recording.tool_results, 1) if call.name == tool]
        all_constraints = list(constraints(arguments))
        results += [
            _check(constraint, number, call)
            for constraint in all_constraints
            if constraint.comparison
            for number, call in calls
        ]
        if plain := [constraint for constraint in all_constraints if not constraint.comparison]:
            by_call = [_worst([_check(each, *call) for each in plain]) for call in calls]
            never_called: CheckResult = "fail", f"{tool} was never called"
            results.append(max(by_call, key=_rank, default=never_called))
    return _worst(results)


def _check(constraint: Constraint, number: int, call: ToolResult) -> CheckResult:
    if constraint.is_hidden_in(call):
        return "not graded", f"the trace hides {call.name}'s {constraint.argument}"
    actual = dig(call.arguments, *constraint.path)
    if actual is None and constraint.comparison and constraint.wanted is not None:
        return "not graded", f"call {number}, {call.name}, has no {constraint.argument} to compare"
    if constraint.holds_for(actual):
        return _ARGUMENTS_FIT
    shown = one_line(as_text(actual), 80) or "nothing"
    return "fail", f"call {number}, {call.name}, has {shown}; wanted {constraint}"


def _rank(result: CheckResult) -> int:
    return ("fail", "not graded", "pass").index(result[0])


def _worst(results: list[CheckResult]) -> CheckResult:
    return min(results, key=_rank, default=_ARGUMENTS_FIT)
